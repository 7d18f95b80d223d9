/* All that rests on other people's libraries. The CLI holds the rest of this folder itself, and
 * loads libplait-media.so on first use, so that a command that needs none of this does not pay to
 * start those libraries, or need them. */
#ifndef MEDIA_LIBRARY_H
#define MEDIA_LIBRARY_H

#include "media/file.h"

#include <plait/media.h>

typedef enum image_format { IMAGE_PNG, IMAGE_JPEG, IMAGE_BMP, IMAGE_FORMAT_COUNT } image_format;

/* Rows from the top, with no padding. */
typedef struct picture {
    size_t width, height;
    size_t channels;     /* Grey, grey and alpha, RGB or RGBA. */
    size_t sample_bytes; /* 1, or 2 in this machine's order. */
    int orientation;     /* As EXIF numbers them, 1 to 8; 0 if the file does not say. */
    uint8_t *samples;
} picture;

typedef plait_status image_decoder(arena *pool, span content, uint64_t max_pixels, picture *image,
                                   plait_error *err);
/* Draws on `canvas`, which is upright 8-bit RGB, and encodes it. `mask` may be NULL. */
typedef plait_status scene_painter(arena *pool, const picture *canvas, const plait_scene *scene,
                                   const int32_t *mask, span *png, plait_error *err);

typedef struct zip_listing {
    struct zip *archive;
    size_t count;
    const char **names;
} zip_listing;

typedef plait_status zip_lister(arena *pool, span archive, zip_listing *listing, plait_error *err);
/* Unpacks a member that has at most `max_bytes` or, unless `whole`, that much of any member. */
typedef plait_status zip_reader(arena *pool, const zip_listing *listing, size_t index,
                                uint64_t max_bytes, bool whole, span *content, plait_error *err);

/* A sound file, as it is stored. */
typedef struct sound {
    int32_t rate, channels;
    struct sound_decoder *decoder;
} sound;

typedef plait_status sound_opener(arena *pool, span content, int32_t rate, int32_t channels,
                                  sound *opened, plait_error *err);
/* Gives interleaved frames at the rate and channels asked for, and fewer only at the end. */
typedef plait_status sound_reader(const sound *opened, float *samples, size_t frames, size_t *given,
                                  plait_error *err);

typedef struct media_library {
    image_decoder *decode[IMAGE_FORMAT_COUNT];
    scene_painter *paint;
    zip_lister *list_zip;
    zip_reader *read_zip;
    sound_opener *open_sound;
    sound_reader *read_sound;
} media_library;

PLAIT_API const media_library plait_media;

/* The CLI and the library each define it. The library stays loaded. */
plait_status media_open(const media_library **library, plait_error *err);

#endif

/* Image decoders and the zip reader. They are a shared object of their own, loaded on first use,
 * so that a command that needs neither does not pay to start their libraries, or need them. */
#ifndef CLI_MEDIA_MEDIA_H
#define CLI_MEDIA_MEDIA_H

#include "data/file.h"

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

typedef struct media_library {
    image_decoder *decode[IMAGE_FORMAT_COUNT];
    /* Unpacks the first member called `name` or, with `partial`, whose name contains it. If there
     * is none, `content->data` is NULL. */
    plait_status (*unzip)(arena *pool, span archive, const char *name, bool partial, span *content,
                          plait_error *err);
} media_library;

PLAIT_API const media_library plait_media;

/* For the CLI itself. The library stays loaded. */
plait_status media_open(const media_library **library, plait_error *err);

#endif

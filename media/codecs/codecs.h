/* The readers and writers of files. */
#ifndef MEDIA_CODECS_CODECS_H
#define MEDIA_CODECS_CODECS_H

#include "media/library.h"

image_decoder decode_png, decode_jpeg, decode_bmp;
zip_lister list_zip;
zip_reader read_zip;
sound_opener open_sound;
sound_reader read_sound;
/* `image` is 8-bit RGB. */
plait_status encode_png(arena *pool, const picture *image, span *file, plait_error *err);

/* Checks the size that `image` states, then gives it zeroed samples. */
plait_status picture_allocate(arena *pool, picture *image, uint64_t max_pixels, plait_error *err);
uint8_t *picture_row(const picture *image, size_t y);

/* An unsigned integer of up to 4 bytes. One that is not wholly inside `content` reads as 0. */
uint32_t unsigned_at(span content, size_t at, size_t bytes, bool big_endian);
/* From the TIFF structure of an EXIF block; 0 if it has no valid orientation. */
int exif_orientation(span tiff);

#endif

/* What the parts of the media library share. */
#ifndef CLI_MEDIA_CODECS_H
#define CLI_MEDIA_CODECS_H

#include "media/media.h"

image_decoder decode_png, decode_jpeg, decode_bmp;
plait_status unzip_member(arena *pool, span archive, const char *name, bool partial, span *content,
                          plait_error *err);

/* Checks the size that `image` states, then gives it zeroed samples. */
plait_status picture_allocate(arena *pool, picture *image, uint64_t max_pixels, plait_error *err);
uint8_t *picture_row(const picture *image, size_t y);

/* An unsigned integer of up to 4 bytes. One that is not wholly inside `content` reads as 0. */
uint32_t integer_at(span content, size_t at, size_t bytes, bool big_endian);
/* From the TIFF structure of an EXIF block; 0 if it has no valid orientation. */
int exif_orientation(span tiff);

#endif

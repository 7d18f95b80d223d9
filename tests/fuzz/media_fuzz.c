/* The same bytes as each kind of image, resized, as a zip, and as a file of labels. */
#include "fuzz.h"
#include "input/resize.h"
#include "labels/labels.h"

enum { MAX_PIXELS = 1 << 14 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    const span content = { data, bytes };
    arena pool = { 0 };
    plait_error err;
    for (image_format format = 0; format < IMAGE_FORMAT_COUNT; format++) {
        picture image;
        if (plait_media.decode[format](&pool, content, MAX_PIXELS, &image, &err) == PLAIT_OK)
            (void)resize_picture(&pool, &image, &(raster){ .width = 5, .height = 3 }, &err);
    }
    span member;
    (void)plait_media.unzip(&pool, content, "label", true, &member, &err);
    label_list labels;
    (void)labels_parse(&pool, content, &labels, &err);
    arena_release(&pool);
    return 0;
}

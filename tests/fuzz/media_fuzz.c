/* The same bytes as each kind of image, resized, as a recording, a bundle and a file of labels. */
#include "fuzz.h"
#include "media/audio/audio.h"
#include "media/bundle/bundle.h"
#include "media/model/labels.h"
#include "media/vision/resize.h"

enum { MAX_PIXELS = 1 << 14, MAX_UNPACKED_BYTES = 1 << 20 };

static void try_bundle(span content, plait_status (*add)(plait_bundle *, span, plait_error *))
{
    static bundle_member members[MAX_MEMBERS];
    plait_bundle bundle = { .max_bytes = MAX_UNPACKED_BYTES, .members = members };
    plait_error err;
    if (add(&bundle, content, &err) == PLAIT_OK && bundle.count)
        (void)bundle_unpack(&bundle, &members[0], &err);
    arena_release(&bundle.pool);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    const span content = { data, bytes };
    arena pool = { 0 };
    plait_error err;
    for (image_format format = 0; format < IMAGE_FORMAT_COUNT; format++) {
        picture image;
        if (plait_media.decode[format](&pool, content, MAX_PIXELS, &image, &err) == PLAIT_OK) {
            (void)resize_picture(&pool, &image, bytes % 2, &(raster){ .width = 5, .height = 3 },
                                 &err);
            (void)upright_copy(&pool, &image, &(picture){ 0 }, &err);
        }
    }
    const plait_audio_format format = { sizeof format, .rate = 16000, .channels = 1, .window = 16 };
    if (recording_recognised(content))
        (void)recording_start(&pool, content, &format, &(plait_recording){ 0 }, &err);
    try_bundle(content, bundle_add_zip);
    try_bundle(content, bundle_add_sections);
    label_list labels;
    (void)labels_parse(&pool, content, &labels, &err);
    arena_release(&pool);
    return 0;
}

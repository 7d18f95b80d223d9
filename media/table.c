#include "media/codecs/codecs.h"
#include "media/draw/draw.h"

const media_library plait_media = {
    .decode = { [IMAGE_PNG] = decode_png, [IMAGE_JPEG] = decode_jpeg, [IMAGE_BMP] = decode_bmp },
    .paint = paint_scene,
    .list_zip = list_zip,
    .read_zip = read_zip,
    .open_sound = open_sound,
    .read_sound = read_sound,
};

plait_status media_open(const media_library **library, plait_error *err)
{
    (void)err;
    *library = &plait_media;
    return PLAIT_OK;
}

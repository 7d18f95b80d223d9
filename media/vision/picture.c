/* A picture of a scene, as a file. */
#include "media/handle.h"
#include "media/vision/resize.h"
#include "media/vision/vision.h"

static const double MIN_LEGEND_SHARE = 0.005;

/* A segmentation's named classes, as detections that score their share of the picture. */
static plait_status make_legend(sighting *seen, const int32_t *mask, plait_scene *scene,
                                plait_error *err)
{
    const size_t pixels = seen->placed.width * seen->placed.height, classes = seen->labels.count;
    size_t *wins;
    plait_detection *legend;
    ARENA_NEW(&seen->pool, wins, classes, err);
    ARENA_NEW(&seen->pool, legend, classes, err);
    for (size_t i = 0; i < pixels; i++)
        if ((size_t)mask[i] < classes)
            wins[mask[i]]++;
    for (size_t i = 1; i < classes; i++) {
        const double share = (double)wins[i] / (double)pixels;
        if (share >= MIN_LEGEND_SHARE && seen->labels.names[i])
            legend[scene->detection_count++] =
                (plait_detection){ seen->labels.names[i], (int32_t)i, (float)share };
    }
    scene->detections = legend;
    return PLAIT_OK;
}

plait_status plait_vision_draw(plait_vision *vision, const plait_photo *photo, const char *path,
                               plait_error *err)
{
    sighting *seen = &vision->seen;
    plait_scene scene = seen->scene;
    const media_library *media;
    picture canvas;
    int32_t *mask = NULL;
    span png;
    PLAIT_TRY(require_scene(vision, err));
    if (scene.kind == PLAIT_KIND_PLAIN)
        return plait_fail(err, PLAIT_BAD_INPUT, "there is nothing to draw: %s",
                          scene.doubt
                              ? scene.doubt
                              : "no output is known to hold boxes, a mask or key points; "
                                "if one does, say so with --kind, as in --kind segmentation");
    PLAIT_TRY(upright_copy(&seen->pool, &photo->image, &canvas, err));
    if (canvas.width != seen->placed.width || canvas.height != seen->placed.height)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "that is not the photo that was fed");
    if (scene.has_mask) {
        ARENA_NEW(&seen->pool, mask, canvas.width * canvas.height, err);
        PLAIT_TRY(plait_vision_mask(vision, mask, err));
    }
    if (scene.kind == PLAIT_KIND_SEGMENTATION)
        PLAIT_TRY(make_legend(seen, mask, &scene, err));
    PLAIT_TRY(media_open(&media, err));
    PLAIT_TRY(media->paint(&seen->pool, &canvas, &scene, mask, &png, err));
    return file_write(path, &png, 1, err);
}

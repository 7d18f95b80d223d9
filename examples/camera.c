/* Runs a detector on raw frames from a pipe, and prints what it finds in each.
 *
 *   ffmpeg -loglevel error -i /dev/video0 -s 640x480 -pix_fmt nv12 -f rawvideo - |
 *       camera yolo11n.tflite nv12 640 480 */
#include <plait/media.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const formats[] = {
    [PLAIT_FRAME_RGB] = "rgb",   [PLAIT_FRAME_BGR] = "bgr",   [PLAIT_FRAME_RGBA] = "rgba",
    [PLAIT_FRAME_BGRA] = "bgra", [PLAIT_FRAME_NV12] = "nv12", [PLAIT_FRAME_NV21] = "nv21",
    [PLAIT_FRAME_I420] = "i420", [PLAIT_FRAME_YUYV] = "yuyv", [PLAIT_FRAME_UYVY] = "uyvy",
};

static int32_t number(const char *text)
{
    return (int32_t)strtol(text, NULL, 10);
}

static plait_status look(plait_vision *vision, plait_session *session, const plait_frame *frame,
                         long index, plait_error *err)
{
    const plait_scene *scene;
    PLAIT_TRY(plait_vision_feed_frame(vision, frame, err));
    PLAIT_TRY(plait_session_run(session, err));
    PLAIT_TRY(plait_vision_read(vision, &scene, err));
    if (scene->doubt && index == 0)
        fprintf(stderr, "camera: %s\n", scene->doubt);
    printf("frame %ld: %zu found\n", index, scene->detection_count);
    for (size_t i = 0; i < scene->detection_count; i++) {
        const plait_detection *each = &scene->detections[i];
        printf("  %.2f [%.0f, %.0f, %.0f, %.0f] ", each->score, each->box[0], each->box[1],
               each->box[2], each->box[3]);
        /* A model chooses its own labels, which must not drive the terminal. */
        for (const char *at = each->label; *at; at++)
            putchar(*at >= ' ' && *at <= '~' ? *at : '?');
        putchar('\n');
    }
    fflush(stdout);
    return PLAIT_OK;
}

int main(int count, char **arguments)
{
    plait_frame frame = { .size = sizeof frame };
    size_t format = 0;
    while (count > 4 && format < sizeof formats / sizeof *formats &&
           strcmp(formats[format], arguments[2]) != 0)
        format++;
    if (count == 5 || count == 6) {
        frame.format = (plait_frame_format)format;
        frame.width = number(arguments[3]);
        frame.height = number(arguments[4]);
        frame.rotation = count == 6 ? number(arguments[5]) : 0;
    }
    const size_t bytes = plait_frame_bytes(&frame);
    void *pixels = bytes ? malloc(bytes) : NULL;
    if (!pixels) {
        fputs("Usage: camera MODEL nv12|i420|yuyv|rgb|... WIDTH HEIGHT [DEGREES] <FRAMES\n",
              stderr);
        return 2;
    }
    frame.plane[0] = pixels;

    plait_model *model = NULL;
    plait_session *session = NULL;
    plait_vision *vision = NULL;
    plait_error err;
    bool failed = plait_model_open(arguments[1], NULL, &model, &err) ||
                  plait_session_new(model, &session, &err) ||
                  plait_vision_new(model, session, NULL, &vision, &err);
    size_t got = 0;
    for (long index = 0; !failed && (got = fread(pixels, 1, bytes, stdin)) == bytes; index++)
        failed = look(vision, session, &frame, index, &err) != PLAIT_OK;
    if (failed)
        fprintf(stderr, "camera: %s\n", err.message);
    else if (got)
        fprintf(stderr, "camera: the last frame has %zu of %zu bytes; is the size right?\n", got,
                bytes);

    plait_vision_free(vision);
    plait_session_free(session);
    plait_model_free(model);
    free(pixels);
    return failed || got;
}

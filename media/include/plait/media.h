/* Photos, camera frames, recordings and bundles, to and from a model. Link with -lplait-media.
 *
 * The rules of plait.h hold: the caller frees what a `new`, `open` or `from` function gives it,
 * every `err` and `settings` may be NULL, and an object is for one thread at a time. In a struct
 * that the caller fills, `size` is its sizeof, and a member left zero takes its default. */
#ifndef PLAIT_MEDIA_H
#define PLAIT_MEDIA_H

#include <plait/plait.h>

typedef struct plait_bundle plait_bundle;
typedef struct plait_labels plait_labels;
typedef struct plait_photo plait_photo;
typedef struct plait_vision plait_vision;
typedef struct plait_recording plait_recording;

/* Bundles: a MediaPipe .task, a zipped nnpackage, any other zip of models, or a .litertlm. */

/* Whether the file begins as a bundle does. */
PLAIT_API bool plait_is_bundle(const char *path);
/* The file is mapped, and must not be written over while the bundle is open. */
PLAIT_API plait_status plait_bundle_open(const char *path, const plait_settings *settings,
                                         plait_bundle **bundle, plait_error *err);
/* Free its models and their sessions first. */
PLAIT_API void plait_bundle_free(plait_bundle *bundle);
PLAIT_API size_t plait_bundle_count(const plait_bundle *bundle);
/* NULL past the end. A graph in a .litertlm is named by its model type, and any other section by
 * its kind: "llm_metadata", "sp_tokenizer", "hf_tokenizer_zlib" and so on. */
PLAIT_API const char *plait_bundle_name(const plait_bundle *bundle, size_t index);
/* `name` may leave out a member's folder and extension. The data lasts as long as the bundle. */
PLAIT_API plait_status plait_bundle_data(plait_bundle *bundle, const char *name, const void **data,
                                         size_t *bytes, plait_error *err);
/* A NULL `name` means the nnpackage, the only model, or a language model's main graph. */
PLAIT_API plait_status plait_bundle_model(plait_bundle *bundle, const char *name,
                                          const plait_settings *settings, plait_model **model,
                                          plait_error *err);

/* The names of classes. */

PLAIT_API plait_status plait_labels_open(const char *path, plait_labels **labels, plait_error *err);
/* Those in the model's metadata or packed with it. There may be none. */
PLAIT_API plait_status plait_labels_from_model(const plait_model *model, plait_labels **labels,
                                               plait_error *err);
PLAIT_API void plait_labels_free(plait_labels *labels);
PLAIT_API size_t plait_labels_count(const plait_labels *labels);
/* NULL past the end, and where a numbered list skips a number. */
PLAIT_API const char *plait_labels_name(const plait_labels *labels, size_t index);

/* Photos: PNG, JPEG and BMP, upright as EXIF says. The setting max_image_pixels limits them. */

PLAIT_API plait_status plait_photo_open(const char *path, const plait_settings *settings,
                                        plait_photo **photo, plait_error *err);
PLAIT_API plait_status plait_photo_from_memory(const void *data, size_t bytes,
                                               const plait_settings *settings, plait_photo **photo,
                                               plait_error *err);
PLAIT_API void plait_photo_free(plait_photo *photo);

/* Camera frames, with 8 bits a sample. */

typedef enum plait_frame_format {
    PLAIT_FRAME_RGB,
    PLAIT_FRAME_BGR,
    PLAIT_FRAME_RGBA, /* Like the next, its alpha is ignored. */
    PLAIT_FRAME_BGRA,
    PLAIT_FRAME_NV12,
    PLAIT_FRAME_NV21,
    PLAIT_FRAME_I420,
    PLAIT_FRAME_YUYV,
    PLAIT_FRAME_UYVY,
    PLAIT_FRAME_FORMAT_COUNT
} plait_frame_format;

/* How Y, U and V stand for colours. */
typedef enum plait_colours {
    PLAIT_BT601,      /* With Y from 16 to 235, as webcams give and OpenCV assumes. */
    PLAIT_BT601_FULL, /* With Y from 0 to 255, as in JPEG and Android's cameras. */
    PLAIT_BT709,      /* As in HD video. */
    PLAIT_BT709_FULL,
    PLAIT_COLOURS_COUNT
} plait_colours;

typedef struct plait_frame {
    size_t size;
    plait_frame_format format;
    plait_colours colours;
    int32_t width, height;
    /* A later plane that is NULL follows the one before it. */
    const void *plane[3];
    /* Bytes from row to row. At 0, the first plane has no padding, and the others follow suit. */
    size_t stride[3];
    /* The part to use, in the frame as it is stored. A size of 0 reaches to the edge. */
    int32_t crop_x, crop_y, crop_width, crop_height;
    int32_t rotation; /* Degrees clockwise, after cropping: 0, 90, 180 or 270. */
} plait_frame;

/* The bytes of a frame whose planes follow one another, or 0 if it is invalid. */
PLAIT_API size_t plait_frame_bytes(const plait_frame *frame);

/* Vision: pictures into a session, and what its model saw out of it. */

typedef enum plait_kind {
    PLAIT_KIND_AUTO,  /* As the metadata, the operators and the outputs' shapes tell. */
    PLAIT_KIND_PLAIN, /* Nothing is read from the outputs, as for a classifier. */
    PLAIT_KIND_SSD,   /* It ends in TFLite_Detection_PostProcess. */
    PLAIT_KIND_YOLOV5,
    PLAIT_KIND_YOLOV8, /* YOLO11 and YOLOv5u have this head too. */
    PLAIT_KIND_YOLOV8_POSE,
    PLAIT_KIND_YOLO26, /* Rows of corners, score and class, which need no suppression. */
    PLAIT_KIND_YOLOX,
    PLAIT_KIND_MOVENET,
    PLAIT_KIND_SEGMENTATION,
    PLAIT_KIND_COUNT
} plait_kind;

/* As the command line spells it, or NULL past the end. */
PLAIT_API const char *plait_kind_name(plait_kind kind);

/* One number for all channels, or one for each. */
typedef struct plait_channel_values {
    size_t count;
    double value[4];
} plait_channel_values;

typedef struct plait_vision_options {
    size_t size;
    size_t input;
    plait_kind kind;
    /* A pixel from 0 to 255 becomes (pixel - mean) / std. With a std below 1, both count pixels
     * from 0 to 1. By default they are the model's own. */
    plait_channel_values mean, std;
    const plait_labels *labels; /* It must outlive the vision. By default, the model's own. */
    double min_score;           /* To beat. By default it is 0.25, or 0.5 for an SSD. */
    /* Of two boxes of a class, as intersection over union. By default it is 0.7, or 0.45 for YOLOv5
     * and YOLOX, as in each one's own tools. */
    double max_overlap;
} plait_vision_options;

typedef struct plait_point {
    float x, y, score;
} plait_point;

/* Positions are in pixels of the upright photo, or of the cropped and rotated frame. */
typedef struct plait_detection {
    const char *label; /* The class's number as text, if it has no name. */
    int32_t class_index;
    float score;
    float box[4]; /* x0, y0, x1, y1 */
    const plait_point *points;
    size_t point_count;
} plait_detection;

typedef struct plait_scene {
    plait_kind kind; /* Never PLAIT_KIND_AUTO. */
    int32_t width, height;
    bool has_mask;
    const plait_detection *detections; /* The best first. */
    size_t detection_count;
    /* NULL, or why the outputs were not read although they look like a detector's. */
    const char *doubt;
} plait_scene;

/* For the session's present signature. The model and the session must outlive it. `options` may be
 * NULL. */
PLAIT_API plait_status plait_vision_new(const plait_model *model, plait_session *session,
                                        const plait_vision_options *options, plait_vision **vision,
                                        plait_error *err);
PLAIT_API void plait_vision_free(plait_vision *vision);
/* Each resizes, normalises and quantises straight into the session's own input buffer. */
PLAIT_API plait_status plait_vision_feed_photo(plait_vision *vision, const plait_photo *photo,
                                               plait_error *err);
PLAIT_API plait_status plait_vision_feed_frame(plait_vision *vision, const plait_frame *frame,
                                               plait_error *err);
/* After feeding and running. The scene lasts until the next feed or read. */
PLAIT_API plait_status plait_vision_read(plait_vision *vision, const plait_scene **scene,
                                         plait_error *err);
/* These two come after a read and before the next run. `mask` takes a number for each of the
 * scene's pixels: its class or, for a detector, 1 + the first detection to cover it, or else 0. */
PLAIT_API plait_status plait_vision_mask(plait_vision *vision, int32_t *mask, plait_error *err);
/* Writes a PNG of the photo that was fed, with the scene's boxes, mask and key points. */
PLAIT_API plait_status plait_vision_draw(plait_vision *vision, const plait_photo *photo,
                                         const char *path, plait_error *err);

/* Recordings: WAV and FLAC, window by window. A frame is a sample of each channel. */

typedef struct plait_audio_format {
    size_t size;
    int32_t rate, channels;
    size_t window; /* In frames. */
    size_t hop;    /* From the start of one window to the next; by default, a whole window. */
} plait_audio_format;

typedef struct plait_window {
    double start, end; /* In seconds. */
    size_t frames;     /* Fewer than the format's in the last window, and 0 after it. */
    int32_t channels;
    const float *samples; /* Interleaved, from -1 to 1. They last until the next window. */
} plait_window;

/* Fills the members of `format` that are zero with what an input wants. It fails if the input is
 * no waveform, or if neither `format` nor the model's metadata gives the rate. */
PLAIT_API plait_status plait_audio_format_for(const plait_model *model,
                                              const plait_session *session, size_t input,
                                              plait_audio_format *format, plait_error *err);
/* The sound is mixed and resampled to `format` as it is read. */
PLAIT_API plait_status plait_recording_open(const char *path, const plait_audio_format *format,
                                            plait_recording **recording, plait_error *err);
PLAIT_API void plait_recording_free(plait_recording *recording);
PLAIT_API plait_status plait_recording_next(plait_recording *recording, plait_window *window,
                                            plait_error *err);
/* Converts a window into the session's own input buffer, and pads it with silence. An input whose
 * length is open takes the first window's. */
PLAIT_API plait_status plait_window_feed(const plait_window *window, plait_session *session,
                                         size_t input, plait_error *err);

#endif

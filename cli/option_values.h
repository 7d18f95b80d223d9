/* The kinds of value that options take. */
#ifndef CLI_OPTION_VALUES_H
#define CLI_OPTION_VALUES_H

#define KIND_NAMES \
    "ssd, yolov5, yolov8, yolo11, yolov8-pose, yolo26, yolox, movenet, segmentation or plain"

/* Each reader stores `text` in `field` and returns NULL, or says what it wanted instead. */
typedef const char *option_reader(const char *text, void *field);

option_reader read_flag; /* To a bool. */
option_reader read_text; /* To a string, as does read_threads. */
option_reader read_threads;
option_reader read_item; /* To a string_list, as does read_assignment. */
option_reader read_assignment;
option_reader read_count;     /* To a size_t. */
option_reader read_seconds;   /* To a double. */
option_reader read_fraction;  /* To a double, which is never quite 0, since that is no value. */
option_reader read_tolerance; /* To a double: 0.005 for "0.5%". */
option_reader read_kind;      /* To a plait_kind. */
option_reader read_channels;  /* To plait_channel_values, as does read_deviations. */
option_reader read_deviations;

#endif

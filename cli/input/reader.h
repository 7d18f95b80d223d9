/* From a file's content to the values of one input. */
#ifndef CLI_INPUT_READER_H
#define CLI_INPUT_READER_H

#include "job.h"

/* It holds all that it needs of the session, so other threads may use it during a run. */
typedef struct input_reader {
    const options *given;
    const plait_settings *settings;
    const char *name;
    plait_tensor wanted;
    plait_vision *vision;
    plait_audio_format audio;
    plait_error no_vision, no_audio; /* Why the input takes no such file, if it does not. */
} input_reader;

/* For files like `sample` or, if that is NULL, for any. */
const input_reader *reader_new(const job *work, size_t index, const span *sample);
/* Reads a .npy, a photo, a recording or raw bytes. The content tells which. */
plait_status reader_decode(const input_reader *reader, arena *pool, const char *path, span content,
                           input *loaded, plait_error *err);
/* Moves a recording on. After its last window, `loaded->window` has no frames. */
plait_status input_next_window(input *loaded, plait_error *err);

#endif

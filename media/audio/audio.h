/* Recordings as a model's input. */
#ifndef MEDIA_AUDIO_AUDIO_H
#define MEDIA_AUDIO_AUDIO_H

#include "media/library.h"

struct plait_recording {
    arena pool;
    const char *path; /* For messages, or NULL. */
    const media_library *media;
    sound stored;
    plait_audio_format format;
    /* Frames `first` to `first + count` of the converted sound, with room for `room`. */
    float *samples;
    uint64_t first;
    size_t count, room;
    bool ended;
    uint64_t next_start,
        covered; /* The frames at which the next window starts, and the last ended. */
};

/* recording.c */
bool recording_recognised(span content);
/* `self` is zeroed, and `pool` owns what it needs. It decodes about a minute at once, so
 * that a short file needs no more. `content` must outlive it. */
plait_status recording_start(arena *pool, span content, const plait_audio_format *format,
                             plait_recording *self, plait_error *err);
/* The length so far, which is the whole once the last window has been given. */
double recording_seconds(const plait_recording *self);

/* waveform.c. `wanted` is an input for which plait_audio_format_for has succeeded. */

/* The shape that it has for `window`. */
plait_tensor waveform_shape(const plait_tensor *wanted, const plait_window *window);
void waveform_store(const plait_tensor *shaped, const plait_window *window, void *data);

#endif

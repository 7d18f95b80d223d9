#include "base/number.h"
#include "media/audio/audio.h"
#include "media/handle.h"

enum { AHEAD_FRAMES = 1 << 20, MAX_WINDOW_FRAMES = 1 << 28, MAX_AUDIO_CHANNELS = 64 };

static bool has_at(span content, size_t at, const char *text)
{
    return content.bytes > at &&
           span_starts_with((span){ content.data + at, content.bytes - at }, text);
}

bool recording_recognised(span content)
{
    enum { FORM_AT = 8 };
    /* The forms of WAV, FLAC, and the others that libsndfile reads: Ogg, AIFF and tagged MP3. */
    static const char *const magics[][2] = {
        { "RIFF", "WAVE" }, { "RIFX", "WAVE" }, { "RF64", "WAVE" }, { "fLaC", "" },
        { "OggS", "" },     { "FORM", "AIF" },  { "ID3", "" },
    };
    for (size_t i = 0; i < COUNT_OF(magics); i++)
        if (has_at(content, 0, magics[i][0]) && has_at(content, FORM_AT, magics[i][1]))
            return true;
    return false;
}

/* Drops the frames before `start`, and fills the room that is left. */
static plait_status advance(plait_recording *self, uint64_t start, plait_error *err)
{
    const size_t channels = (size_t)self->format.channels;
    const size_t dropped = (size_t)MIN(start - self->first, self->count);
    size_t given;
    self->first += dropped;
    self->count -= dropped;
    memmove(self->samples, self->samples + dropped * channels,
            self->count * channels * sizeof *self->samples);
    PLAIT_TRY(self->media->read_sound(&self->stored, self->samples + self->count * channels,
                                      self->room - self->count, &given, err));
    self->count += given;
    self->ended = self->count < self->room;
    return PLAIT_OK;
}

plait_status recording_start(arena *pool, span content, const plait_audio_format *format,
                             plait_recording *self, plait_error *err)
{
    PLAIT_TRY(copy_sized(&self->format, sizeof self->format, format, err));
    format = &self->format;
    if (format->rate < 1 || format->channels < 1 || format->channels > MAX_AUDIO_CHANNELS ||
        !format->window || format->window > MAX_WINDOW_FRAMES / (size_t)format->channels)
        return plait_fail(err, PLAIT_BAD_ARGUMENT,
                          "cannot make windows of %zu frames of %d channels at %d Hz",
                          format->window, format->channels, format->rate);
    if (!format->hop)
        self->format.hop = format->window;
    self->room = format->window + AHEAD_FRAMES;
    ARENA_NEW(pool, self->samples, self->room * (size_t)format->channels, err);
    PLAIT_TRY(media_open(&self->media, err));
    PLAIT_TRY(
        self->media->open_sound(pool, content, format->rate, format->channels, &self->stored, err));
    PLAIT_TRY(advance(self, 0, err));
    return self->count ? PLAIT_OK : plait_fail(err, PLAIT_BAD_INPUT, "it holds no sound");
}

double recording_seconds(const plait_recording *self)
{
    return (double)(self->first + self->count) / self->format.rate;
}

plait_status plait_recording_next(plait_recording *self, plait_window *window, plait_error *err)
{
    ENSURE_ERROR(err);
    const uint64_t start = self->next_start;
    *window = (plait_window){ .channels = self->format.channels };
    while (!self->ended && self->first + self->count < start + self->format.window)
        if (advance(self, start, err) != PLAIT_OK)
            return self->path ? plait_context(err, "'%s'", self->path) : err->status;
    const uint64_t end = MIN(start + self->format.window, self->first + self->count);
    /* Where windows overlap, one with nothing new in it is not wanted. */
    if (end <= MAX(start, self->covered))
        return PLAIT_OK;
    window->start = (double)start / self->format.rate;
    window->end = (double)end / self->format.rate;
    window->frames = (size_t)(end - start);
    window->samples = self->samples + (start - self->first) * (size_t)self->format.channels;
    self->covered = end;
    self->next_start += MIN(self->format.hop, (size_t)PTRDIFF_MAX);
    return PLAIT_OK;
}

static plait_status read_file(plait_recording *self, const char *path,
                              const plait_audio_format *format, plait_error *err)
{
    span content;
    if (!(self->path = arena_format(&self->pool, "%s", path)))
        return out_of_memory(err);
    PLAIT_TRY(file_read(&self->pool, path, &content, err));
    if (recording_start(&self->pool, content, format, self, err) != PLAIT_OK)
        return plait_context(err, "'%s'", path);
    return PLAIT_OK;
}

plait_status plait_recording_open(const char *path, const plait_audio_format *format,
                                  plait_recording **recording, plait_error *err)
{
    ENSURE_ERROR(err);
    plait_recording *made = handle_new(sizeof *made);
    const plait_status status = made ? read_file(made, path, format, err) : out_of_memory(err);
    *recording = handle_if(status, made);
    return status;
}

void plait_recording_free(plait_recording *recording)
{
    handle_free(recording);
}

/* Sound files through libsndfile, mixed to the channels asked for, and resampled by Speex. */
#include "base/number.h"
#include "media/codecs/codecs.h"

#include <math.h>
#include <sndfile.h>
#include <speex/speex_resampler.h>

/* At this quality the stop band is about 100 dB down. The filter grows with the rates' ratio. */
enum { QUALITY = 8, MIN_RATE = 1000, MAX_RATE = 1000000, BLOCK_FRAMES = 4096 };

typedef struct sound_decoder {
    span content;
    sf_count_t position;
    SNDFILE *file;
    SF_INFO stored;
    int32_t rate, channels;
    SpeexResamplerState *resampler; /* NULL if the rates are the same. */
    float *block, *mixed;
    size_t mixed_at, mixed_count;
    uint64_t frames_read, frames_given;
    bool ended;
} sound_decoder;

static sf_count_t file_length(void *decoder)
{
    return (sf_count_t)((sound_decoder *)decoder)->content.bytes;
}

static sf_count_t file_tell(void *decoder)
{
    return ((sound_decoder *)decoder)->position;
}

static sf_count_t file_seek(sf_count_t offset, int whence, void *decoder)
{
    sound_decoder *self = decoder;
    const sf_count_t length = file_length(self);
    const sf_count_t base = whence == SEEK_CUR ? self->position : whence == SEEK_END ? length : 0;
    self->position = base + CLAMP(offset, -base, length - base);
    return self->position;
}

static sf_count_t file_copy(void *to, sf_count_t bytes, void *decoder)
{
    sound_decoder *self = decoder;
    bytes = CLAMP(bytes, 0, file_length(self) - self->position);
    memcpy(to, self->content.data + self->position, (size_t)bytes);
    self->position += bytes;
    return bytes;
}

static void close_decoder(void *decoder)
{
    sound_decoder *self = decoder;
    if (self->file)
        sf_close(self->file);
    if (self->resampler)
        speex_resampler_destroy(self->resampler);
}

static plait_status check_rate(int32_t rate, const char *whose, plait_error *err)
{
    if (rate < MIN_RATE || rate > MAX_RATE)
        return plait_fail(err, PLAIT_BAD_INPUT, "%s is %d Hz, and must be from %d to %d", whose,
                          rate, MIN_RATE, MAX_RATE);
    return PLAIT_OK;
}

static plait_status start_resampler(sound_decoder *self, plait_error *err)
{
    if (self->stored.samplerate == self->rate)
        return PLAIT_OK;
    PLAIT_TRY(check_rate(self->stored.samplerate, "its sample rate", err));
    PLAIT_TRY(check_rate(self->rate, "the rate asked for", err));
    self->resampler =
        speex_resampler_init((uint32_t)self->channels, (uint32_t)self->stored.samplerate,
                             (uint32_t)self->rate, QUALITY, NULL);
    if (!self->resampler)
        return out_of_memory(err);
    speex_resampler_skip_zeros(self->resampler);
    return PLAIT_OK;
}

plait_status open_sound(arena *pool, span content, int32_t rate, int32_t channels, sound *opened,
                        plait_error *err)
{
    SF_VIRTUAL_IO access = { file_length, file_seek, file_copy, NULL, file_tell };
    sound_decoder *self;
    ARENA_NEW(pool, self, 1, err);
    *self = (sound_decoder){ content, .rate = rate, .channels = channels };
    PLAIT_TRY(arena_adopt(pool, self, close_decoder, err));
    self->file = sf_open_virtual(&access, SFM_READ, &self->stored, self);
    if (!self->file)
        return plait_fail(err, PLAIT_BAD_INPUT, "it is a recording that cannot be read: %s",
                          sf_strerror(NULL));
    ARENA_NEW(pool, self->block, (size_t)BLOCK_FRAMES * (size_t)self->stored.channels, err);
    ARENA_NEW(pool, self->mixed, (size_t)BLOCK_FRAMES * (size_t)channels, err);
    *opened = (sound){ self->stored.samplerate, self->stored.channels, self };
    return start_resampler(self, err);
}

/* Channels are kept if there are as many as were asked for. Otherwise each is the mean of all. */
static void mix_frame(const float *from, size_t from_count, float *to, size_t to_count)
{
    float sum = 0;
    for (size_t i = 0; i < from_count; i++)
        sum += from[i];
    for (size_t i = 0; i < to_count; i++)
        to[i] = from_count == to_count ? from[i] : sum / (float)from_count;
}

/* A FLAC states its length, unless it was written to a pipe. A WAV's is cut to fit its file. */
static bool ends_early(const sound_decoder *self)
{
    return (self->stored.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC &&
           self->stored.frames != SF_COUNT_MAX && self->frames_read < (uint64_t)self->stored.frames;
}

/* After the end comes silence, which pushes the last frames out of the resampler. */
static plait_status refill(sound_decoder *self, plait_error *err)
{
    const size_t stored = (size_t)self->stored.channels, channels = (size_t)self->channels;
    const size_t count = (size_t)sf_readf_float(self->file, self->block, BLOCK_FRAMES);
    self->frames_read += count;
    self->ended = count < BLOCK_FRAMES;
    if (sf_error(self->file) || (self->ended && ends_early(self)))
        return plait_fail(err, PLAIT_BAD_INPUT, "it is damaged or cut short after %.2f s",
                          (double)self->frames_read / self->stored.samplerate);
    for (size_t i = 0; i < count * stored; i++)
        if (!isfinite(self->block[i]))
            return plait_fail(err, PLAIT_BAD_INPUT, "it has samples that are NaN or infinite");
    memset(self->mixed, 0, BLOCK_FRAMES * channels * sizeof *self->mixed);
    for (size_t i = 0; i < count; i++)
        mix_frame(self->block + i * stored, stored, self->mixed + i * channels, channels);
    self->mixed_at = 0;
    self->mixed_count = BLOCK_FRAMES;
    return PLAIT_OK;
}

static uint64_t frames_left(const sound_decoder *self)
{
    const uint64_t from = (uint64_t)self->stored.samplerate;
    const uint64_t total = (self->frames_read * (uint64_t)self->rate + from - 1) / from;
    return self->ended ? total - MIN(total, self->frames_given) : UINT64_MAX;
}

plait_status read_sound(const sound *opened, float *samples, size_t frames, size_t *given,
                        plait_error *err)
{
    sound_decoder *self = opened->decoder;
    const size_t channels = (size_t)self->channels;
    for (*given = 0; *given < frames && frames_left(self);) {
        if (self->mixed_at == self->mixed_count) {
            PLAIT_TRY(refill(self, err));
            continue;
        }
        const float *from = self->mixed + self->mixed_at * channels;
        float *to = samples + *given * channels;
        uint32_t taken = (uint32_t)(self->mixed_count - self->mixed_at);
        uint32_t made = (uint32_t)MIN(MIN(frames - *given, BLOCK_FRAMES), frames_left(self));
        if (self->resampler) {
            speex_resampler_process_interleaved_float(self->resampler, from, &taken, to, &made);
        } else {
            taken = made = MIN(taken, made);
            memcpy(to, from, made * channels * sizeof *to);
        }
        self->mixed_at += taken;
        self->frames_given += made;
        *given += made;
    }
    return PLAIT_OK;
}

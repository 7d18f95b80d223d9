#include "input/reader.h"

#include "data/npy.h"
#include "media/audio/audio.h"
#include "media/vision/resize.h"
#include "media/vision/vision.h"

#include <math.h>

/* Files that people try, so that the message can say more than that the size is wrong. */
static const struct {
    const char *magic, *name;
} foreign_formats[] = {
    { "PK\3\4", "a zip or .npz archive" },
    { "GIF8", "a GIF image" },
    { "RIFF", "a WebP image or an AVI video" },
    { "II*", "a TIFF image" },
    { "version https://git-lfs", "a Git LFS pointer" },
    { "<!DOCTYPE", "a web page" },
};

static plait_status from_npy(arena *pool, const plait_tensor *wanted, span content, input *loaded,
                             plait_error *err)
{
    PLAIT_TRY(npy_parse(pool, content, &loaded->values, err));
    if (loaded->values.tensor.dtype == wanted->dtype)
        return PLAIT_OK;
    const char *hint = wanted->quant.count == 1 && !is_float(wanted->dtype)
                           ? FORMAT(pool, ", quantised with scale %.9g and zero point %d",
                                    wanted->quant.scale[0], wanted->quant.zero_point[0])
                           : "";
    return plait_fail(err, PLAIT_BAD_INPUT, "it holds %s, but the model wants %s%s",
                      tensor_text(pool, &loaded->values.tensor), tensor_text(pool, wanted), hint);
}

static plait_status refuse_raw(arena *pool, const plait_tensor *wanted, span content,
                               plait_error *err)
{
    const char *given = FORMAT(pool, "%zu bytes of raw data", content.bytes);
    for (size_t i = 0; i < COUNT_OF(foreign_formats); i++)
        if (span_starts_with(content, foreign_formats[i].magic))
            given = foreign_formats[i].name;
    const char *forms = wanted->dtype == PLAIT_STRING
                            ? "a .npy file"
                            : FORMAT(pool,
                                     "a .npy file, a PNG, JPEG or BMP image, a WAV or FLAC "
                                     "recording, or %zu raw bytes",
                                     plait_tensor_bytes(wanted));
    return plait_fail(err, PLAIT_BAD_INPUT, "it is %s, but the model wants %s, as %s", given,
                      tensor_text(pool, wanted), forms);
}

static plait_status from_raw(arena *pool, const plait_tensor *wanted, span content, input *loaded,
                             plait_error *err)
{
    if (wanted->dtype == PLAIT_STRING || content.bytes != plait_tensor_bytes(wanted))
        return refuse_raw(pool, wanted, content, err);
    for (size_t i = 0; wanted->dtype == PLAIT_BOOL && i < content.bytes; i++)
        if (content.data[i] > 1)
            return plait_fail(err, PLAIT_BAD_INPUT, "byte %zu is %d, but a bool is 0 or 1", i,
                              content.data[i]);
    loaded->values = (array){ *wanted, content.data };
    loaded->origin = FORMAT(pool, "%s, as raw bytes", loaded->path);
    return PLAIT_OK;
}

static const char *values_text(arena *pool, const plait_channel_values *values)
{
    const char *text = "";
    for (size_t i = 0; i < values->count; i++)
        text = FORMAT(pool, "%s%s%g", text, i ? "," : "", values->value[i]);
    return text;
}

/* The samples lie in `scratch`. */
static plait_status convert_photo(const input_reader *reader, arena *pool, arena *scratch,
                                  span content, input *loaded, plait_error *err)
{
    const plait_vision *vision = reader->vision;
    plait_tensor *shaped = &loaded->values.tensor;
    plait_photo *photo = NEW(pool, plait_photo, 1);
    placement *placed = NEW(pool, placement, 1);
    uint8_t *data;
    PLAIT_TRY(photo_decode(scratch, content, reader->settings, &photo->image, err));
    const raster size = upright_size(&photo->image);
    *placed = vision_place(vision, size.width, size.height, shaped);
    ARENA_NEW(pool, data, plait_tensor_bytes(shaped), err);
    PLAIT_TRY(vision_store_photo(vision, &photo->image, placed, shaped, data, err));
    loaded->values.data = data;
    loaded->photo = photo;
    loaded->placed = placed;
    loaded->vision = reader->vision;
    loaded->origin =
        FORMAT(pool, "%s, %zu x %zu, %swith mean %s and std %s (%s)", loaded->path, size.width,
               size.height, vision->fit == FIT_STRETCH ? "" : "letterboxed, ",
               values_text(pool, &vision->rule.mean), values_text(pool, &vision->rule.std),
               vision->rule.source);
    return PLAIT_OK;
}

static plait_status from_photo(const input_reader *reader, arena *pool, span content, input *loaded,
                               plait_error *err)
{
    if (!reader->vision)
        return (*err = reader->no_vision).status;
    arena scratch = { 0 };
    const plait_status status =
        convert_photo(reader, pool, reader->given->draw ? pool : &scratch, content, loaded, err);
    arena_release(&scratch);
    return status;
}

static plait_status from_recording(const input_reader *reader, arena *pool, span content,
                                   input *loaded, plait_error *err)
{
    if (reader->no_audio.status)
        return (*err = reader->no_audio).status;
    plait_recording *recording = NEW(pool, plait_recording, 1);
    uint8_t *data;
    PLAIT_TRY(recording_start(pool, content, &reader->audio, recording, err));
    PLAIT_TRY(plait_recording_next(recording, &loaded->window, err));
    loaded->values.tensor = waveform_shape(&reader->wanted, &loaded->window);
    ARENA_NEW(pool, data, plait_tensor_bytes(&loaded->values.tensor), err);
    waveform_store(&loaded->values.tensor, &loaded->window, data);
    loaded->values.data = data;
    loaded->recording = recording;
    loaded->origin = FORMAT(pool, "%s, %s at %d Hz, as %d at %d Hz", loaded->path,
                            counted(pool, (size_t)recording->stored.channels, "channel"),
                            recording->stored.rate, reader->audio.channels, reader->audio.rate);
    return PLAIT_OK;
}

plait_status input_next_window(input *loaded, plait_error *err)
{
    PLAIT_TRY(plait_recording_next(loaded->recording, &loaded->window, err));
    if (loaded->window.frames)
        waveform_store(&loaded->values.tensor, &loaded->window, (void *)loaded->values.data);
    return PLAIT_OK;
}

static plait_status decode(const input_reader *reader, arena *pool, span content, input *loaded,
                           plait_error *err)
{
    const plait_tensor *wanted = &reader->wanted;
    if (npy_recognised(content))
        return from_npy(pool, wanted, content, loaded, err);
    const bool photo = photo_recognised(content);
    if (!photo && !recording_recognised(content))
        return from_raw(pool, wanted, content, loaded, err);
    /* Raw pixels can begin as an image file does: a JPEG's first three bytes are a pink. */
    const plait_status status =
        (photo ? from_photo : from_recording)(reader, pool, content, loaded, err);
    if (status != PLAIT_OK && content.bytes == plait_tensor_bytes(wanted) &&
        !span_starts_with(content, "RIFF"))
        return from_raw(pool, wanted, content, loaded, err);
    return status;
}

plait_status reader_decode(const input_reader *reader, arena *pool, const char *path, span content,
                           input *loaded, plait_error *err)
{
    *loaded = (input){ .path = path, .origin = path };
    if (decode(reader, pool, content, loaded, err) != PLAIT_OK)
        return plait_context(err, "'%s' for input '%s'", path, reader->name);
    return PLAIT_OK;
}

static void free_vision(void *vision)
{
    plait_vision_free(vision);
}

static void prepare_for_photos(const job *work, size_t index, input_reader *reader)
{
    const options *given = work->given;
    const plait_vision_options asked = { sizeof asked,     index,
                                         given->kind,      given->mean,
                                         given->std,       work->given_labels,
                                         given->min_score, given->max_overlap };
    if (plait_vision_new(work->model, work->session, &asked, &reader->vision, &reader->no_vision) ==
            PLAIT_OK &&
        arena_adopt(work->pool, reader->vision, free_vision, &reader->no_vision) != PLAIT_OK)
        reader->vision = NULL;
}

static void prepare_for_recordings(const job *work, size_t index, input_reader *reader)
{
    plait_audio_format *format = &reader->audio;
    *format = (plait_audio_format){ sizeof *format, (int32_t)work->given->rate };
    if (plait_audio_format_for(work->model, work->session, index, format, &reader->no_audio) ==
            PLAIT_OK &&
        work->given->hop > 0)
        format->hop = (size_t)fmin(fmax(1, round(work->given->hop * format->rate)), INT32_MAX);
}

const input_reader *reader_new(const job *work, size_t index, const span *sample)
{
    input_reader *reader = NEW(work->pool, input_reader, 1);
    reader->given = work->given;
    reader->settings = work->settings;
    reader->name = plait_session_input_name(work->session, index);
    reader->wanted = *plait_session_input(work->session, index);
    if (!sample || photo_recognised(*sample))
        prepare_for_photos(work, index, reader);
    if (!sample || recording_recognised(*sample))
        prepare_for_recordings(work, index, reader);
    return reader;
}

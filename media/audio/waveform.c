#include "media/audio/audio.h"
#include "media/handle.h"
#include "media/model/metadata.h"
#include "media/numbers.h"

/* A longer second axis is taken for the features of a spectrogram, and not for channels. */
enum { MAX_CHANNELS_ON_AXIS = 8, MIN_FRAMES = 16, OPEN_WINDOW_SECONDS = 30, NO_AXIS = -1 };

typedef struct waveform_axes {
    int32_t time, channel;
    bool open; /* The recording sets the length. */
} waveform_axes;

/* Time is the longest axis or, if none is long, the last that the model leaves open. A batch's
 * axis is open too, but it comes first. */
static bool find_axes(const plait_tensor *tensor, waveform_axes *axes)
{
    *axes = (waveform_axes){ NO_AXIS, NO_AXIS, false };
    for (int32_t i = 0; i < tensor->rank; i++)
        if (tensor->dim[i] >= MIN_FRAMES &&
            (axes->time == NO_AXIS || tensor->dim[i] > tensor->dim[axes->time]))
            axes->time = i;
    for (int32_t i = tensor->rank - 1; i >= 0 && axes->time == NO_AXIS; i--)
        if (axis_is_open(tensor, i) && (i > 0 || tensor->rank == 1))
            axes->time = i;
    if (axes->time == NO_AXIS || !holds_plain_numbers(tensor) || !plait_element_count(tensor))
        return false;
    axes->open = axis_is_open(tensor, axes->time);
    for (int32_t i = 0; i < tensor->rank; i++) {
        if (i > 0 && i != axes->time && axis_is_open(tensor, i))
            return false;
        if (i == axes->time || tensor->dim[i] == 1)
            continue;
        if (axes->channel != NO_AXIS || tensor->dim[i] > MAX_CHANNELS_ON_AXIS)
            return false;
        axes->channel = i;
    }
    /* Plain integers of another width are more likely to be tokens. */
    return dtype_is_float(tensor->dtype) || is_quantised(tensor) || tensor->dtype == PLAIT_I16;
}

static plait_status check_input(const plait_session *session, size_t input, waveform_axes *axes,
                                plait_error *err)
{
    const plait_tensor *wanted = plait_session_input(session, input);
    if (!wanted)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the model has no input %zu", input);
    if (!find_axes(wanted, axes))
        return plait_fail(
            err, PLAIT_BAD_INPUT,
            "it is a recording, but the model wants %s, which is no waveform; if "
            "that is a spectrogram, compute it as in training, and give it as an array",
            tensor_words(wanted).text);
    return PLAIT_OK;
}

plait_status plait_audio_format_for(const plait_model *model, const plait_session *session,
                                    size_t input, plait_audio_format *format, plait_error *err)
{
    waveform_axes axes;
    int32_t rate, channels;
    PLAIT_TRY(check_input(session, input, &axes, err));
    const plait_tensor *wanted = plait_session_input(session, input);
    metadata_audio(model, session, input, &rate, &channels);
    if (!format->rate && rate < 1)
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "the model does not say which sample rate it was trained at; give the "
                          "rate, as in --rate 16000");
    if (!format->rate)
        format->rate = rate;
    /* With no axis for them, the metadata's channels are interleaved along the one that there is.
     */
    const int32_t length = wanted->dim[axes.time];
    const bool interleaved = axes.channel == NO_AXIS && channels > 1 && length % channels == 0;
    if (!format->channels)
        format->channels = axes.channel != NO_AXIS ? wanted->dim[axes.channel]
                           : interleaved           ? channels
                                                   : 1;
    if (!format->window && axes.open && length < MIN_FRAMES)
        format->window = OPEN_WINDOW_SECONDS * (size_t)format->rate;
    else if (!format->window)
        format->window = (size_t)(interleaved ? length / channels : length);
    return PLAIT_OK;
}

plait_tensor waveform_shape(const plait_tensor *wanted, const plait_window *window)
{
    plait_tensor shaped = *wanted;
    waveform_axes axes;
    if (!find_axes(wanted, &axes) || !axes.open)
        return shaped;
    const int32_t length =
        (int32_t)window->frames * (axes.channel == NO_AXIS ? window->channels : 1);
    /* The last of several windows is padded, since it may be too short for the model. */
    shaped.dim[axes.time] = window->start > 0 ? MAX(length, shaped.dim[axes.time]) : length;
    return shaped;
}

void waveform_store(const plait_tensor *shaped, const plait_window *window, void *data)
{
    waveform_axes axes;
    (void)find_axes(shaped, &axes);
    const bool quantised = is_quantised(shaped),
               planar = axes.channel != NO_AXIS && axes.channel < axes.time;
    const double gain = quantised                    ? 1.0 / shaped->quant.scale[0]
                        : shaped->dtype == PLAIT_I16 ? -INT16_MIN
                                                     : 1;
    const double silence = quantised ? shaped->quant.zero_point[0] : 0;
    const size_t channels = (size_t)window->channels, count = plait_element_count(shaped);
    for (size_t i = 0; i < count; i++) {
        const size_t frame = i / channels,
                     at = planar ? i % channels * (count / channels) + frame : i;
        element_store(shaped->dtype, data, at,
                      silence + (frame < window->frames ? window->samples[i] * gain : 0));
    }
}

plait_status plait_window_feed(const plait_window *window, plait_session *session, size_t input,
                               plait_error *err)
{
    waveform_axes axes;
    void *data;
    PLAIT_TRY(check_input(session, input, &axes, err));
    const plait_tensor shaped = waveform_shape(plait_session_input(session, input), window);
    if (!window->frames || window->channels < 1 ||
        (axes.channel != NO_AXIS && shaped.dim[axes.channel] != window->channels) ||
        window->frames * (size_t)window->channels > plait_element_count(&shaped))
        return plait_fail(err, PLAIT_BAD_INPUT, "%zu frames of %d channels do not fit %s",
                          window->frames, window->channels, tensor_words(&shaped).text);
    if (axes.open)
        PLAIT_TRY(plait_session_resize(session, input, shaped.rank, shaped.dim, err));
    PLAIT_TRY(plait_session_input_buffer(session, input, &data, err));
    waveform_store(&shaped, window, data);
    return PLAIT_OK;
}

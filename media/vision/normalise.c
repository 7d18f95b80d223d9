#include "media/vision/normalise.h"

#include "media/model/metadata.h"

#include <math.h>
#include <plait/error.h>

static const double HALF_RANGE = UINT8_MAX / 2.0;

static plait_channel_values uniform(double value)
{
    return (plait_channel_values){ 1, { value } };
}

static double channel_value(const plait_channel_values *values, size_t channel)
{
    return values->value[values->count == 1 ? 0 : channel];
}

double normalise(const normalisation *rule, size_t channel, double pixel)
{
    const double real =
        (pixel - channel_value(&rule->mean, channel)) / channel_value(&rule->std, channel);
    return real / rule->scale + rule->zero_point;
}

static bool suits(const plait_channel_values *values, size_t channels)
{
    return values->count <= 1 || values->count == channels;
}

static plait_status check_options(const plait_vision_options *given, size_t channels,
                                  plait_error *err)
{
    if (!suits(&given->mean, channels) || !suits(&given->std, channels))
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "the input has %zu channel%s, so the mean and the std each take one "
                          "number, or one for each",
                          channels, channels == 1 ? "" : "s");
    for (size_t i = 0; i < given->std.count; i++)
        if (!(given->std.value[i] > 0))
            return plait_fail(err, PLAIT_BAD_INPUT, "the std must be above 0");
    return PLAIT_OK;
}

static void take_from_options(const plait_vision_options *given, normalisation *rule)
{
    rule->mean = given->mean.count ? given->mean : uniform(0);
    rule->std = given->std.count ? given->std : uniform(1);
    rule->source = "as given";
    for (size_t i = 0; i < rule->std.count; i++)
        if (rule->std.value[i] >= 1)
            return;
    for (size_t i = 0; i < COUNT_OF(rule->mean.value); i++) {
        rule->mean.value[i] *= UINT8_MAX;
        rule->std.value[i] *= UINT8_MAX;
    }
    rule->source = "as given for pixels from 0 to 1";
}

/* LiteRT's task library ignores the metadata of an 8-bit input, so nothing has made it agree with
 * the quantisation. Where it does, black and white land near the ends of the type's range. */
static bool fills_byte(const normalisation *rule, size_t channels, double lowest)
{
    const double slack = UINT8_MAX / 4.0;
    for (size_t i = 0; i < channels; i++)
        if (fabs(normalise(rule, i, 0) - lowest) > slack ||
            fabs(normalise(rule, i, UINT8_MAX) - lowest - UINT8_MAX) > slack)
            return false;
    return true;
}

plait_status normalisation_choose(const plait_model *model, const plait_session *session,
                                  const plait_vision_options *options, size_t channels,
                                  double family_std, normalisation *chosen, plait_error *err)
{
    const plait_tensor *tensor = plait_session_input(session, options->input);
    const bool quantised = is_quantised(tensor), real = quantised || dtype_is_float(tensor->dtype);
    *chosen = (normalisation){ .scale = quantised ? tensor->quant.scale[0] : 1,
                               .zero_point = quantised ? tensor->quant.zero_point[0] : 0,
                               .source = "from the model's metadata" };
    if (options->mean.count || options->std.count) {
        PLAIT_TRY(check_options(options, channels, err));
        take_from_options(options, chosen);
        return PLAIT_OK;
    }
    const bool byte = tensor->dtype == PLAIT_U8 || tensor->dtype == PLAIT_I8;
    const double lowest = tensor->dtype == PLAIT_I8 ? INT8_MIN : 0;
    if (metadata_normalisation(model, session, options->input, &chosen->mean, &chosen->std) &&
        suits(&chosen->mean, channels) && suits(&chosen->std, channels) &&
        (!byte || fills_byte(chosen, channels, lowest)))
        return PLAIT_OK;
    if (family_std > 0 && real) {
        chosen->mean = uniform(0);
        chosen->std = uniform(family_std);
        chosen->source = "as YOLO is trained";
        return PLAIT_OK;
    }
    if (byte || !real)
        *chosen = (normalisation){ uniform(fabs(lowest)), uniform(1), .scale = 1 };
    else
        chosen->mean = chosen->std = uniform(HALF_RANGE);
    chosen->source = "the default for its type";
    return PLAIT_OK;
}

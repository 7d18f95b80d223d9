#include "input/normalise.h"

#include "metadata.h"

#include <math.h>

static const double HALF_RANGE = UINT8_MAX / 2.0;

static channel_values uniform(double value)
{
    return (channel_values){ 1, { value } };
}

static double channel_value(const channel_values *values, size_t channel)
{
    return values->value[values->count == 1 ? 0 : channel];
}

double normalise(const normalisation *rule, size_t channel, double pixel)
{
    const double real =
        (pixel - channel_value(&rule->mean, channel)) / channel_value(&rule->std, channel);
    return real / rule->scale + rule->zero_point;
}

static bool suits(const normalisation *rule, size_t channels)
{
    return (rule->mean.count == 1 || rule->mean.count == channels) &&
           (rule->std.count == 1 || rule->std.count == channels);
}

static void take_from_flags(const options *given, normalisation *rule)
{
    rule->mean = given->mean.count ? given->mean : uniform(0);
    rule->std = given->std.count ? given->std : uniform(1);
    rule->source = "as given";
    for (size_t i = 0; i < rule->std.count; i++)
        if (rule->std.value[i] >= 1)
            return;
    for (size_t i = 0; i < MAX_CHANNELS; i++) {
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

plait_status normalisation_choose(const job *work, size_t input_index, size_t channels,
                                  normalisation *chosen, plait_error *err)
{
    const plait_tensor *tensor = plait_session_input(work->session, input_index);
    const bool quantised = tensor->quant.count == 1 && !is_float(tensor->dtype);
    *chosen = (normalisation){ .scale = quantised ? tensor->quant.scale[0] : 1,
                               .zero_point = quantised ? tensor->quant.zero_point[0] : 0,
                               .source = "from the model's metadata" };
    if (work->given->mean.count || work->given->std.count) {
        take_from_flags(work->given, chosen);
        if (suits(chosen, channels))
            return PLAIT_OK;
        return plait_fail(err, PLAIT_BAD_INPUT,
                          "the input has %s, so --mean and --std take one number, or one for each",
                          counted(work->pool, channels, "channel"));
    }
    const bool byte = tensor->dtype == PLAIT_U8 || tensor->dtype == PLAIT_I8;
    const double lowest = tensor->dtype == PLAIT_I8 ? INT8_MIN : 0;
    if (metadata_normalisation(work, input_index, &chosen->mean, &chosen->std) &&
        suits(chosen, channels) && (!byte || fills_byte(chosen, channels, lowest)))
        return PLAIT_OK;
    if (byte || (!quantised && !is_float(tensor->dtype)))
        *chosen = (normalisation){ uniform(fabs(lowest)), uniform(1), .scale = 1 };
    else
        chosen->mean = chosen->std = uniform(HALF_RANGE);
    chosen->source = FORMAT(work->pool, "the default for %s", plait_dtype_name(tensor->dtype));
    return PLAIT_OK;
}

static const char *values_text(arena *pool, const channel_values *values)
{
    const char *text = "";
    for (size_t i = 0; i < values->count; i++)
        text = FORMAT(pool, "%s%s%g", text, i ? "," : "", values->value[i]);
    return text;
}

const char *normalisation_text(arena *pool, const normalisation *rule)
{
    return FORMAT(pool, "mean %s and std %s (%s)", values_text(pool, &rule->mean),
                  values_text(pool, &rule->std), rule->source);
}

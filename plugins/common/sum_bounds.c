#include "common/sum_bounds.h"

#include "base/number.h"
#include "common/quant.h"
#include "semantics/operand.h"

#include <stdlib.h>

typedef struct signed_sums {
    int64_t above, below; /* The magnitudes of a filter's positive and negative weights. */
} signed_sums;

/* In pieces of a constant length, which compilers vectorise. */
static void add_weights(signed_sums *sums, const uint8_t *w, size_t count, uint8_t flip,
                        int16_t zero)
{
    enum { PIECE = 64 };
    for (; count >= PIECE; count -= PIECE, w += PIECE) {
        int16_t above = 0, total = 0;
        for (int i = 0; i < PIECE; i++) {
            const int16_t centred = (int16_t)((int8_t)(w[i] ^ flip) - zero);
            above = (int16_t)(above + MAX(centred, 0));
            total = (int16_t)(total + centred);
        }
        sums->above += above;
        sums->below += above - total;
    }
    for (size_t i = 0; i < count; i++) {
        const int centred = (int8_t)(w[i] ^ flip) - zero;
        sums->above += MAX(centred, 0);
        sums->below += MAX(-centred, 0);
    }
}

/* With 128 taken from a uint8. Weights that meet floats are int8 with no zero point. */
static int32_t zero_of(const sum_layer *layer, size_t filter)
{
    if (layer->x->dtype == PLAIT_F32)
        return 0;
    return quant_zero(layer->w, filter) - (layer->w->dtype == PLAIT_U8 ? 128 : 0);
}

/* The greatest magnitude of a filter's sum, by the types alone. */
static int64_t rough_reach(const sum_layer *layer, size_t filter)
{
    const int64_t input = layer->x->dtype == PLAIT_I16 ? 32768 : 255;
    return (int64_t)(layer->taps * layer->depth) * (128 + abs(zero_of(layer, filter))) * input;
}

/* The same by its weights, where those are known. */
static int64_t reach_of(const sum_layer *layer, size_t filter)
{
    const plait_tensor *w = layer->w;
    const bool dynamic = layer->x->dtype == PLAIT_F32;
    if (!w->constant || (w->dtype != PLAIT_I8 && w->dtype != PLAIT_U8))
        return rough_reach(layer, filter);
    const uint8_t *weights = (const uint8_t *)w->constant->data + filter * layer->filter_stride;
    const uint8_t flip = w->dtype == PLAIT_U8 && !dynamic ? 0x80 : 0;
    signed_sums sums = { 0, 0 };
    for (size_t tap = 0; tap < layer->taps; tap++)
        add_weights(&sums, weights + tap * layer->tap_stride, layer->depth, flip,
                    (int16_t)zero_of(layer, filter));
    const quant_output x = quant_output_of(layer->x, PLAIT_ACT_NONE);
    const int64_t up = dynamic ? 255 : x.max - x.zero_point,
                  down = dynamic ? 255 : x.zero_point - x.min;
    return MAX(up * sums.above + down * sums.below, up * sums.below + down * sums.above);
}

static int64_t room_beside(int64_t bias)
{
    return INT32_MAX - llabs(CLAMP(bias, -INT32_MAX, INT32_MAX));
}

static int32_t result_of(const sum_layer *layer, size_t filter, int64_t sum)
{
    const float factor = quant_product_factor(layer->x, layer->w, filter, layer->y);
    return quant_round((float)sum * factor, quant_output_of(layer->y, PLAIT_ACT_NONE));
}

/* Results never fall as sums rise, so they are all the same if those at the ends are. */
int64_t sums_bias(const sum_layer *layer, size_t filter, int64_t bias)
{
    if (rough_reach(layer, filter) <= room_beside(bias) || !layer->bias->constant)
        return bias;
    const int64_t reach = reach_of(layer, filter), most = INT32_MAX - reach;
    if (most <= 0 || bias < -INT64_MAX / 2 || bias > INT64_MAX / 2)
        return bias;
    const int64_t smaller = CLAMP(bias, -most, most);
    const bool same = result_of(layer, filter, MIN(bias, smaller) - reach) ==
                      result_of(layer, filter, MAX(bias, smaller) + reach);
    return same ? smaller : bias;
}

bool sums_fit(const sum_layer *layer, int spare)
{
    const plait_constant *biases = layer->bias ? layer->bias->constant : NULL;
    const bool all_alike = !biases && layer->x->dtype == PLAIT_F32;
    if (all_alike && rough_reach(layer, 0) * spare <= room_beside(0))
        return true;
    for (size_t filter = 0; filter < layer->filters; filter++) {
        int64_t bias = biases ? index_at(layer->bias, biases->data, filter) : 0;
        if (biases && spare == 1)
            bias = sums_bias(layer, filter, bias);
        if (bias < -INT32_MAX || bias > INT32_MAX)
            return false;
        if (rough_reach(layer, filter) * spare > room_beside(bias) &&
            reach_of(layer, filter) * spare > room_beside(bias))
            return false;
    }
    return true;
}

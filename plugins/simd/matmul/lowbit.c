#include "simd/matmul/lowbit.h"

#include "common/weight_fields.h"

#include <stdlib.h>

bool lowbit_can_pack(const plait_tensor *w)
{
    enum { LARGEST_PRODUCT = 32 * 128 };
    if (!fields_bits(w))
        return false;
    const size_t group = fields_group_depth(w), depth = (size_t)w->dim[1];
    if (!group)
        return depth <= INT32_MAX / LARGEST_PRODUCT;
    return group <= INT32_MAX / LARGEST_PRODUCT && group % LOWBIT_BLOCK == 0 && depth % group == 0;
}

typedef struct weights_key {
    char tag[8];
    uint64_t weights, bias, depth;
} weights_key;

static plait_status find_layout(void *weights, void **object, plait_error *err)
{
    const plait_tensor *w = weights;
    const size_t depth = (size_t)w->dim[1],
                 group = fields_group_depth(w) ? fields_group_depth(w) : depth;
    lowbit_layout *layout = *object = malloc(sizeof *layout);
    if (!layout)
        return out_of_memory(err);
    *layout = (lowbit_layout){ fields_bits(w), (uint32_t)(depth / group),
                               (uint32_t)divide_up(group, LOWBIT_BLOCK), fields_have_zeros(w),
                               group < depth && fields_scales_fit_bfloat16(w) };
    return PLAIT_OK;
}

/* Finding the layout reads every scale, so the programs of a model share it. */
plait_status lowbit_describe(cpu_builder *builder, const plait_tensor *w, lowbit_panels *panels)
{
    const weights_key key = { "layout", w->constant->id, 0, (uint64_t)w->dim[1] };
    const plait_recipe recipe = { .size = sizeof recipe,
                                  .key = &key,
                                  .key_bytes = sizeof key,
                                  .context = (void *)w,
                                  .make = find_layout,
                                  .release = free };
    void *layout;
    PLAIT_TRY(
        builder->device->host->share(builder->partition->weights, &recipe, &layout, builder->err));
    lowbit_panels p = { *(lowbit_layout *)layout, .width = LOWBIT_VECTORS * builder->isa->lanes };
    p.count = divide_up((size_t)w->dim[0], p.width);
    p.tail_offset =
        p.layout.groups * lowbit_group_vectors(&p.layout) * builder->isa->lanes * sizeof(float);
    p.bytes = p.tail_offset + LOWBIT_TAIL_COUNT * p.width * sizeof(float);
    *panels = p;
    return PLAIT_OK;
}

/* Moves a word's first four nibbles to the low halves of its bytes, and the rest to the high. */
static uint32_t interleave_nibbles(uint32_t word)
{
    uint32_t change = (word ^ word >> 8) & 0x0000ff00;
    word ^= change ^ change << 8;
    change = (word ^ word >> 4) & 0x00f000f0;
    return word ^ change ^ change << 4;
}

/* Interleaves each word, and returns the sum of their fields. Compilers vectorise the loop. */
static uint32_t arrange_nibbles(uint32_t words[FIELD_WORDS])
{
    uint32_t bytes = 0;
    for (size_t i = 0; i < FIELD_WORDS; i++) {
        bytes += (words[i] & 0x0f0f0f0f) + (words[i] >> 4 & 0x0f0f0f0f);
        words[i] = interleave_nibbles(words[i]);
    }
    const uint32_t halves = (bytes & 0x00ff00ff) + (bytes >> 8 & 0x00ff00ff);
    return (halves & UINT16_MAX) + (halves >> 16);
}

typedef struct order {
    const plait_tensor *w, *bias;
    const lowbit_panels *panels;
} order;

/* Writes `count` fields from `first` on, a word in each row, and returns their sum if they are
 * nibbles. */
static int64_t pack_fields(const plait_constant *stored, size_t bits, size_t first, size_t count,
                           float *row, size_t width)
{
    const size_t at_once = FIELD_WORDS * (bits == 4 ? 8 : 4);
    int64_t sum = 0;
    for (size_t at = 0; at < count; at += at_once, row += FIELD_WORDS * width) {
        uint32_t words[FIELD_WORDS];
        fields_words(stored, first + at, MIN(at_once, count - at), words);
        sum += bits == 4 ? arrange_nibbles(words) : 0;
#pragma GCC unroll FIELD_WORDS
        for (size_t i = 0; i < FIELD_WORDS; i++)
            memcpy(row + i * width, &words[i], sizeof *words);
    }
    return sum;
}

/* A column's one scale waits until the end, so that sums of integers stay exact. Only 4-bit fields
 * meet bytes, so only they need a total. */
static void pack_column(const order *self, size_t column, float *to)
{
    const plait_tensor *w = self->w;
    const lowbit_layout layout = self->panels->layout;
    const size_t width = self->panels->width, lanes = width / LOWBIT_VECTORS;
    const size_t length = (size_t)w->dim[1] / layout.groups, vector = column % width / lanes;
    double total = 0;
    for (size_t index = column * layout.groups; index < (column + 1) * layout.groups; index++) {
        const field_scale m = fields_scale(w, index);
        const float scale = layout.groups > 1 ? m.scale : 1;
        const uint16_t high_bits = (uint16_t)(bits_of_float(scale) >> 16);
        if (layout.short_scales)
            memcpy((uint16_t *)(to - vector * lanes) + vector, &high_bits, sizeof high_bits);
        else
            *to = scale;
        if (layout.has_zeros)
            to[lowbit_scale_vectors(&layout) * lanes] = m.zero;
        const int64_t sum = pack_fields(w->constant, layout.bits, index * length, length,
                                        to + lowbit_head_vectors(&layout) * lanes, width);
        total += ((double)sum - (double)length * m.zero) * scale;
        to += lowbit_group_vectors(&layout) * lanes;
    }
    to[LOWBIT_FACTOR * width] = layout.groups > 1 ? 1 : fields_scale(w, column).scale;
    to[LOWBIT_TOTAL * width] = layout.bits == 4 ? (float)total : 0;
}

static plait_status fill(cpu_builder *builder, const void *context, void *memory)
{
    const order *self = context;
    const lowbit_panels *p = self->panels;
    const plait_host *host = builder->device->host;
    for (size_t first = 0; first < (size_t)self->w->dim[0]; first += p->width) {
        const size_t count = MIN(p->width, (size_t)self->w->dim[0] - first);
        char *panel = (char *)memory + first / p->width * p->bytes;
        for (size_t i = 0; i < count; i++)
            pack_column(self, first + i, (float *)panel + i);
        if (self->bias)
            host->decode(self->bias, first, count,
                         (float *)(panel + p->tail_offset) + LOWBIT_BIAS * p->width);
    }
    host->evict(host, self->w->constant);
    return PLAIT_OK;
}

plait_status lowbit_pack(cpu_builder *builder, const plait_tensor *w, const plait_tensor *bias,
                         lowbit_panels *panels)
{
    const weights_key key = { "lowbit", w->constant->id, bias ? bias->constant->id : 0,
                              (uint64_t)w->dim[1] };
    const cpu_packing packing = { &key, sizeof key, panels->count * panels->bytes, fill,
                                  &(order){ w, bias, panels } };
    return cpu_pack(builder, &packing, (const void **)&panels->data);
}

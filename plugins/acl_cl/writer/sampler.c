#include "acl_cl/writer/sampler.h"

#include "acl_cl/writer/flow.h"

static const char *memo_key(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes)
{
    return kw_format(kw, "%d@%s:%d", tensor->index, kw_text(kw, at), lanes);
}

static kw_value read_each_lane(kw_writer *kw, const plait_tensor *tensor, kw_index at,
                               int64_t stride)
{
    kw_value scalars[KW_QUAD];
    for (int lane = 0; lane < KW_QUAD; lane++)
        scalars[lane] = kw_read(kw, tensor, kw_shift(at, lane * stride), 1);
    return kw_from_lanes(kw, scalars, KW_QUAD);
}

bool kw_computes_quads(kw_granularity granularity, const plait_tensor *tensor)
{
    return granularity == KW_ANY_QUADS || (granularity == KW_ALIGNED_QUADS && tensor->rank &&
                                           tensor->dim[tensor->rank - 1] % KW_QUAD == 0);
}

void kw_hold(kw_writer *kw, kw_held *held)
{
    held->next = kw->held;
    kw->held = held;
}

static const kw_held *find_held(const kw_writer *kw, const plait_tensor *tensor)
{
    const kw_held *held = kw->held;
    while (held && held->tensor != tensor)
        held = held->next;
    return held;
}

static bool is_computed_here(const kw_writer *kw, const kw_source *source)
{
    return source->formula && (source->group == KW_INLINED || source->group == kw->group);
}

/* In a buffer of its own. */
static bool is_in_memory(const kw_writer *kw, const plait_tensor *tensor)
{
    const kw_source *source = &kw->context->sources[tensor->index];
    return !is_computed_here(kw, source) && !source->home.tensor && !find_held(kw, tensor);
}

bool kw_is_stored_as_halves(const kw_writer *kw, const plait_tensor *tensor)
{
    return is_in_memory(kw, tensor) && kw->context->sources[tensor->index].half;
}

static kw_index place_in_home(kw_writer *kw, kw_home home, kw_index at)
{
    if (home.length == home.stride)
        return at;
    const kw_index column = kw_split(kw, &at, home.length);
    return kw_join(kw, at, home.stride, kw_shift(column, (int64_t)home.column));
}

/* The kernel may be writing another part of the same buffer, so that cannot be an image. */
kw_value kw_load_from_home(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes)
{
    const kw_home home = kw->context->sources[tensor->index].home;
    if (lanes == KW_QUAD && !kw_is_multiple(at, KW_QUAD))
        return read_each_lane(kw, tensor, at, 1);
    const bool reads_images = kw->reads_images;
    kw->reads_images = false;
    const kw_value value = kw_load(kw, home.tensor, place_in_home(kw, home, at), lanes);
    kw->reads_images = reads_images;
    return value;
}

static void deliver(kw_writer *kw, const plait_tensor *tensor, kw_index at, kw_value value)
{
    const kw_home home = kw->context->sources[tensor->index].home;
    const kw_held *held = find_held(kw, tensor);
    if (held && held->write)
        held->write(kw, held, at, value);
    else if (!home.tensor)
        kw_store(kw, tensor, at, value);
    else if (value.lanes == 1 || kw_is_multiple(at, KW_QUAD))
        kw_store(kw, home.tensor, place_in_home(kw, home, at), value);
    else
        for (int lane = 0; lane < KW_QUAD; lane++)
            deliver(kw, tensor, kw_shift(at, lane), kw_lane(kw, value, lane));
}

static kw_value produce(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes)
{
    const kw_source *source = &kw->context->sources[tensor->index];
    const kw_held *held = find_held(kw, tensor);
    if (held && source->group != kw->group)
        return held->read(kw, held, at, lanes);
    if (!is_computed_here(kw, source))
        return (source->home.tensor ? kw_load_from_home : kw_load)(kw, tensor, at, lanes);
    const bool aligned = source->granularity == KW_ANY_QUADS || kw_is_multiple(at, KW_QUAD);
    if (lanes == KW_QUAD && !(aligned && kw_computes_quads(source->granularity, tensor)))
        return read_each_lane(kw, tensor, at, 1);
    kw_cover(kw, source->position);
    return source->formula(kw, source->node, (kw_place){ tensor, source->output, at, lanes });
}

kw_value kw_read(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes)
{
    const char *key = memo_key(kw, tensor, at, lanes), *known = kw_recall(kw, key);
    if (known)
        return (kw_value){ kw_type_of(tensor->dtype), lanes, known };
    const kw_value value = kw_widen(kw, produce(kw, tensor, at, lanes), lanes);
    kw_remember(kw, key, value.text);
    return value;
}

kw_value kw_read_halves(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes)
{
    if (is_in_memory(kw, tensor))
        return kw_load_halves(kw, tensor, at, lanes);
    return kw_cast(kw, kw_read(kw, tensor, at, lanes), KW_HALF);
}

kw_value kw_word_of(kw_writer *kw, kw_value quad)
{
    return kw_let(kw, KW_INT, 1, "as_int(convert_char4(%s))", quad.text);
}

kw_value kw_read_words(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes)
{
    if (is_in_memory(kw, tensor) && kw_is_multiple(at, KW_WORD_BYTES))
        return kw_load_words(kw, tensor, at, lanes);
    kw_value words[KW_QUAD];
    for (int lane = 0; lane < lanes; lane++) {
        const kw_index first = kw_shift(at, (int64_t)lane * KW_WORD_BYTES);
        words[lane] = kw_word_of(kw, kw_read(kw, tensor, first, KW_QUAD));
    }
    return kw_from_lanes(kw, words, lanes);
}

kw_value kw_read_strided(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes,
                         int64_t stride)
{
    if (lanes == 1 || stride == 1)
        return kw_read(kw, tensor, at, lanes);
    return read_each_lane(kw, tensor, at, stride);
}

kw_index kw_view_source(kw_writer *kw, const view *v, kw_index at)
{
    kw_index source = kw_fixed(v->offset);
    for (int axis = v->rank - 1; axis >= 0; axis--) {
        const kw_index coordinate = axis ? kw_split(kw, &at, v->dim[axis]) : at;
        source = kw_add(kw, kw_scale(coordinate, v->stride[axis]), source);
    }
    return source;
}

kw_index kw_broadcast_source(kw_writer *kw, const broadcast *shape, int operand, kw_index at)
{
    view stretched = { 0 };
    for (int axis = 0; axis < shape->rank; axis++)
        view_append(&stretched, shape->dim[axis], (ptrdiff_t)shape->stride[operand][axis]);
    return kw_view_source(kw, &stretched, at);
}

kw_value kw_read_broadcast(kw_writer *kw, const plait_tensor *operand, kw_place place)
{
    return kw_read_stretched(kw, operand, operand, place);
}

kw_value kw_read_stretched(kw_writer *kw, const plait_tensor *operand, const plait_tensor *seen_as,
                           kw_place place)
{
    const size_t count = plait_element_count(operand);
    if (count == plait_element_count(place.tensor))
        return kw_read(kw, operand, place.at, place.lanes);
    if (count == 1)
        return kw_read(kw, operand, kw_fixed(0), 1);
    const broadcast shape = broadcast_of(place.tensor, &seen_as, 1);
    const int last = shape.rank - 1;
    if (shape.dim[last] % KW_QUAD == 0 && kw_is_multiple(place.at, KW_QUAD))
        return kw_read(kw, operand, kw_broadcast_source(kw, &shape, 0, place.at),
                       shape.stride[0][last] ? place.lanes : 1);
    kw_value scalars[KW_QUAD];
    for (int lane = 0; lane < place.lanes; lane++)
        scalars[lane] =
            kw_read(kw, operand, kw_broadcast_source(kw, &shape, 0, kw_shift(place.at, lane)), 1);
    return kw_from_lanes(kw, scalars, place.lanes);
}

void kw_axis(kw_writer *kw, kw_sampler *sampler, kw_index coordinate, size_t extent, kw_edge edge)
{
    if (edge == KW_NEAREST)
        coordinate = kw_clamp_index(kw, coordinate, extent);
    if (edge == KW_FILL)
        coordinate = kw_require(kw, &sampler->inside, coordinate, extent);
    sampler->at = kw_join(kw, sampler->at, extent, coordinate);
}

kw_value kw_sample_with(kw_writer *kw, kw_reader *read, const plait_tensor *tensor,
                        kw_sampler sampler, int lanes, kw_value fill)
{
    if (!sampler.inside)
        return read(kw, tensor, sampler.at, lanes);
    const kw_value value = kw_mutable(kw, fill, lanes);
    kw_if(kw, sampler.inside);
    kw_assign(kw, value, read(kw, tensor, sampler.at, lanes));
    kw_end(kw);
    return value;
}

kw_value kw_sample(kw_writer *kw, const plait_tensor *tensor, kw_sampler sampler, int lanes,
                   kw_value fill)
{
    return kw_sample_with(kw, kw_read, tensor, sampler, lanes, fill);
}

static void emit_formulas(kw_writer *kw, kw_index at, int lanes)
{
    for (size_t i = 0; i < kw->stored_count; i++)
        deliver(kw, kw->stored[i], at, kw_read(kw, kw->stored[i], at, lanes));
}

void kw_emit(kw_writer *kw, const plait_tensor *result, kw_index at, kw_value value)
{
    kw_remember(kw, memo_key(kw, result, at, value.lanes), value.text);
    emit_formulas(kw, at, value.lanes);
}

void kw_write_formulas(kw_writer *kw, const plait_tensor *result)
{
    const size_t count = plait_element_count(result);
    const kw_granularity granularity = kw->context->sources[result->index].granularity;
    const int lanes = count % KW_QUAD == 0 && kw_computes_quads(granularity, result) ? KW_QUAD : 1;
    emit_formulas(kw, kw_scale(kw_items(kw, count / (size_t)lanes), lanes), lanes);
}

#include "import/onnx/ops/builder.h"

#include "import/common/emit.h"

/* Tables of indices and weights take far less, for any shape that could be run. */
enum { MAX_SCRATCH_BYTES = 256 << 20 };

void refuse(builder *b, plait_status status, const char *format, ...)
{
    plait_error *err = b->writer->err;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->status = status;
    longjmp(b->failure, 1);
}

void implemented(builder *b, bool condition, const char *what)
{
    if (!condition)
        refuse(b, PLAIT_UNSUPPORTED, "%s is not implemented", what);
}

static void check(builder *b, plait_status status)
{
    if (status)
        longjmp(b->failure, 1);
}

void *scratch(builder *b, size_t count, size_t item_bytes)
{
    if (count > MAX_SCRATCH_BYTES / item_bytes)
        refuse(b, PLAIT_OVER_LIMIT, "at this size, it needs a table of over %d bytes",
               MAX_SCRATCH_BYTES);
    void *memory = arena_alloc(&b->scratch, count, item_bytes);
    if (!memory)
        refuse(b, PLAIT_NO_MEMORY, "out of memory");
    return memory;
}

bool begin_lasting(builder *b)
{
    const bool before = b->writer->lasting;
    b->writer->lasting = true;
    return before;
}

bool begin_lasting_for(builder *b, value x)
{
    return b->writer->is_lasting(x) ? begin_lasting(b) : b->writer->lasting;
}

void end_lasting(builder *b, bool before)
{
    b->writer->lasting = before;
}

value recalled(builder *b, const macro_recipe *recipe)
{
    return b->writer->recall(b->writer, recipe);
}

value remembered(builder *b, const macro_recipe *recipe, value made)
{
    check(b, b->writer->remember(b->writer, recipe, made));
    return made;
}

void add_results(builder *b, plait_op op, const plait_attrs *attrs, values in, value *out,
                 int32_t out_count)
{
    const plait_node like = { .op = op,
                              .in_count = in.count,
                              .out_count = out_count,
                              .in = in.at,
                              .out = out,
                              .attrs = attrs };
    check(b, b->writer->add_node(b->writer, &like, out));
}

value add_node(builder *b, plait_op op, const plait_attrs *attrs, value like, values in)
{
    value result = &(plait_tensor){ .dtype = like->dtype, .quant = like->quant };
    add_results(b, op, attrs, in, &result, 1);
    return result;
}

value add_like_first(builder *b, plait_op op, const plait_attrs *attrs, values in)
{
    return add_node(b, op, attrs, in.at[0], in);
}

const plait_node *computed_by(const builder *b, value x, plait_op op)
{
    const plait_node *node = b->writer->writer_of(x);
    return node && node->op == op ? node : NULL;
}

plait_tensor described(builder *b, plait_dtype dtype, sizes shape)
{
    implemented(b, shape.count <= PLAIT_MAX_RANK, "a tensor of more than 8 axes");
    (void)product_of(b, shape);
    plait_tensor like = { .dtype = dtype, .rank = shape.count };
    for (int32_t i = 0; i < shape.count; i++)
        like.dim[i] = (int32_t)shape.at[i];
    return like;
}

value constant(builder *b, plait_dtype dtype, sizes shape, const void *data)
{
    const plait_tensor like = described(b, dtype, shape);
    value made = NULL;
    check(b, b->writer->add_constant(b->writer, &like, data, &made));
    return made;
}

value restated(builder *b, value source, const plait_tensor *like)
{
    value made = NULL;
    check(b, b->writer->restate(b->writer, source, like, &made));
    return made;
}

value scalar(builder *b, plait_dtype dtype, double amount)
{
    if (!dtype_is_in(dtype, TYPES_NUMBER | DTYPE(PLAIT_BOOL)))
        refuse(b, PLAIT_UNSUPPORTED, "it is not implemented for %s", plait_dtype_name(dtype));
    const uint64_t bits = emit_stored_bits(dtype, amount);
    return constant(b, dtype, (sizes){ 0 }, &bits);
}

value integers(builder *b, plait_dtype dtype, int32_t rank, sizes list)
{
    int32_t narrow[COUNT_OF(list.at)];
    for (int32_t i = 0; i < list.count && dtype == PLAIT_I32; i++) {
        NEED(b, list.at[i] >= INT32_MIN && list.at[i] <= INT32_MAX, "%" PRId64 " is too large",
             list.at[i]);
        narrow[i] = (int32_t)list.at[i];
    }
    return constant(b, dtype, repeated(rank, list.count),
                    dtype == PLAIT_I32 ? (void *)narrow : list.at);
}

value int32s(builder *b, sizes list)
{
    return integers(b, PLAIT_I32, 1, list);
}

value filled(builder *b, sizes shape, value element)
{
    return NODE_AS(b, FILL, NULL, element, int32s(b, shape), element);
}

value counting(builder *b, plait_dtype dtype, int64_t count, int32_t after)
{
    const sizes shape = joined(b, SIZES(count), repeated(after, 1));
    int32_t *steps = scratch(b, (size_t)product_of(b, shape), sizeof *steps);
    for (int32_t i = 0; i < count; i++)
        steps[i] = i;
    value list = constant(b, PLAIT_I32, shape, steps);
    return dtype == PLAIT_I32 ? list : NODE_AS(b, CAST, NULL, TYPED(dtype), list);
}

sizes shape_of(value x)
{
    sizes shape = { x->rank };
    for (int32_t i = 0; i < x->rank; i++)
        shape.at[i] = x->dim[i];
    return shape;
}

sizes repeated(int32_t count, int64_t entry)
{
    sizes list = { 0 };
    while (list.count < count)
        list.at[list.count++] = entry;
    return list;
}

sizes all_axes(int32_t rank)
{
    sizes list = { rank };
    for (int32_t i = 0; i < rank; i++)
        list.at[i] = i;
    return list;
}

sizes part_of(sizes list, int32_t first, int32_t end)
{
    sizes part = { 0 };
    for (int32_t i = MAX(first, 0); i < MIN(end, list.count); i++)
        part.at[part.count++] = list.at[i];
    return part;
}

void append(builder *b, sizes *list, int64_t entry)
{
    implemented(b, list->count < (int32_t)COUNT_OF(list->at), "a tensor of more than 8 axes");
    list->at[list->count++] = entry;
}

sizes joined(builder *b, sizes first, sizes second)
{
    for (int32_t i = 0; i < second.count; i++)
        append(b, &first, second.at[i]);
    return first;
}

bool same_sizes(sizes a, sizes b)
{
    return a.count == b.count && memcmp(a.at, b.at, (size_t)a.count * sizeof *a.at) == 0;
}

int64_t product_of(builder *b, sizes list)
{
    int64_t product = 1, without_zeros = 1;
    for (int32_t i = 0; i < list.count; i++) {
        NEED(b, list.at[i] >= 0, "a size is %" PRId64, list.at[i]);
        if (list.at[i] > INT32_MAX / without_zeros)
            refuse(b, PLAIT_OVER_LIMIT, "a tensor must have fewer than 2^31 elements");
        without_zeros *= MAX(list.at[i], 1);
        product *= list.at[i];
    }
    return product;
}

sizes broadcast_shape(builder *b, sizes first, sizes second)
{
    sizes longer = first.count < second.count ? second : first;
    const sizes shorter = first.count < second.count ? first : second;
    for (int32_t i = 0; i < shorter.count; i++) {
        int64_t *size = &longer.at[longer.count - shorter.count + i];
        NEED(b, *size == shorter.at[i] || *size == 1 || shorter.at[i] == 1,
             "the sizes %" PRId64 " and %" PRId64 " do not broadcast", *size, shorter.at[i]);
        *size = *size == 1 ? shorter.at[i] : *size;
    }
    return longer;
}

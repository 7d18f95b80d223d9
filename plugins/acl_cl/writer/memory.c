#include "acl_cl/writer/memory.h"

#include "acl_cl/writer/sampler.h"
#include "common/weight_fields.h"

static const struct storage {
    const char *element;
    kw_type type;
    const char *image_reader; /* NULL if no image holds it. */
} storages[PLAIT_DTYPE_COUNT] = {
    [PLAIT_F32] = { "float", KW_FLOAT, "read_imagef" },
    [PLAIT_F16] = { "ushort", KW_FLOAT, "read_imagef" },
    [PLAIT_I8] = { "char", KW_INT, "read_imagei" },
    [PLAIT_U8] = { "uchar", KW_INT, "read_imageui" },
    [PLAIT_I16] = { "short", KW_INT, "read_imagei" },
    [PLAIT_U16] = { "ushort", KW_INT },
    [PLAIT_I32] = { "int", KW_INT, "read_imagei" },
    [PLAIT_I64] = { "long", KW_LONG },
    [PLAIT_BOOL] = { "uchar", KW_INT },
};

bool kw_has_dtype(plait_dtype dtype)
{
    return (unsigned)dtype < PLAIT_DTYPE_COUNT && storages[dtype].element;
}

kw_type kw_type_of(plait_dtype dtype)
{
    return storages[dtype].type;
}

static const char *suffix_of(int lanes)
{
    return lanes == KW_QUAD ? "4" : "";
}

static const char *element_name(kw_writer *kw, plait_dtype dtype, int lanes)
{
    return kw_format(kw, "%s%s", storages[dtype].element, suffix_of(lanes));
}

static bool is_narrow_integer(plait_dtype dtype)
{
    return storages[dtype].type == KW_INT && dtype != PLAIT_I32;
}

kw_value kw_narrow(kw_writer *kw, kw_value value, plait_dtype dtype)
{
    if (!is_narrow_integer(dtype))
        return value;
    const char *element = element_name(kw, dtype, value.lanes);
    return KW_APPLY(kw, KW_INT, kw_format(kw, "convert_$T(convert_%s($0))", element), value);
}

plait_dtype kw_storage_of(const kw_context *context, const plait_tensor *tensor)
{
    return context->sources[tensor->index].half ? PLAIT_F16 : tensor->dtype;
}

static bool same_buffer(const kw_argument *a, const kw_argument *b)
{
    const kw_constant *x = &a->constant, *y = &b->constant;
    return a->kind == b->kind && a->tensor == b->tensor && a->element == b->element &&
           a->image.quads == b->image.quads && x->tensor == y->tensor && x->half == y->half &&
           x->words == y->words && x->layout == y->layout && x->columns == y->columns &&
           x->table_bytes == y->table_bytes &&
           (!x->table_bytes || !memcmp(x->table, y->table, x->table_bytes));
}

/* The name of the kernel's argument for a buffer. */
static const char *pointer_to(kw_writer *kw, kw_argument wanted)
{
    size_t at = 0;
    while (at < kw->argument_count && !same_buffer(&kw->arguments[at], &wanted))
        at++;
    if (at == kw->context->limits.arguments) {
        kw->status = PLAIT_UNSUPPORTED;
        return "";
    }
    if (at == kw->argument_count) {
        kw_constant *data = &wanted.constant;
        if (data->table &&
            !(data->table = arena_copy(kw->lasting, data->table, data->table_bytes, 1))) {
            kw->status = PLAIT_NO_MEMORY;
            return "";
        }
        kw->arguments[kw->argument_count++] = wanted;
    }
    kw->arguments[at].written |= wanted.written;
    return kw_format(kw, "p%zu", at);
}

/* A buffer that is read as `count` elements of one type. */
typedef struct buffer_view {
    kw_argument argument;
    plait_dtype dtype;
    size_t count;
} buffer_view;

static buffer_view view_of_constant(kw_constant constant, plait_dtype dtype, size_t count)
{
    const char *element = storages[dtype].element;
    return (buffer_view){ { KW_CONSTANT, .constant = constant, .element = element }, dtype, count };
}

static buffer_view view_of_tensor(const plait_tensor *tensor, plait_dtype dtype, size_t count)
{
    const bool is_rounded = tensor->dtype == PLAIT_F32 && dtype == PLAIT_F16;
    if (tensor->constant)
        return view_of_constant((kw_constant){ tensor, .half = is_rounded }, dtype, count);
    return (buffer_view){ { KW_TENSOR, tensor, .element = storages[dtype].element }, dtype, count };
}

/* An element as an lvalue. A signed index costs Mali seven instructions of 64-bit arithmetic for
 * each load, whereas a constant that is added last costs none. */
static const char *element_at(kw_writer *kw, const buffer_view *in, kw_index at)
{
    const char *pointer = pointer_to(kw, in->argument);
    const size_t bytes = plait_dtype_bytes(in->dtype, 1);
    if (!kw->context->features.plain_compiler || in->count > UINT32_MAX / bytes)
        return kw_format(kw, "%s[%s]", pointer, kw_text(kw, at));
    const kw_index constants = kw_take_constants(&at);
    return kw_format(kw, "((global %s *)((global char *)%s + (uint)(%s) * %zu))[%s]",
                     in->argument.element, pointer, kw_text(kw, at), bytes, kw_text(kw, constants));
}

/* The elements as they lie in memory. Halves are moved as their bits, and converted in private. */
static const char *stored_at(kw_writer *kw, const buffer_view *from, kw_index at, int lanes)
{
    const char *first = element_at(kw, from, at);
    if (lanes == 1)
        return first;
    if (kw_is_multiple(at, KW_QUAD))
        return kw_format(kw, "*(global const %s *)&%s", element_name(kw, from->dtype, lanes),
                         first);
    return kw_format(kw, "vload4(0, &%s)", first);
}

/* An image is made once, so its buffer must not be one that a run may replace. Nor may the kernel
 * write to it. */
static bool can_be_image(const kw_writer *kw, const buffer_view *from)
{
    enum { ARGUMENTS_PER_IMAGE = 16 }; /* Which keeps to the 8 that every device takes. */
    const kw_limits *limits = &kw->context->limits;
    const plait_tensor *tensor = from->argument.tensor;
    if (tensor && (tensor->index < kw->context->bound_count || tensor == kw->workspace))
        return false;
    size_t others = 0;
    for (const kw_argument *each = kw->arguments; each < kw->arguments + kw->argument_count; each++)
        others += each->image.quads && (each->tensor != tensor ||
                                        each->constant.tensor != from->argument.constant.tensor);
    return storages[from->dtype].image_reader && !from->argument.constant.table &&
           from->count >= KW_QUAD && from->count / KW_QUAD <= limits->image_quads &&
           others < limits->arguments / ARGUMENTS_PER_IMAGE;
}

/* Where mad24 is quick, a 32-bit multiplication takes up to five instructions. The constants come
 * last, so that the reads of an unrolled loop share the rest. */
static const char *pixel_at(kw_writer *kw, kw_index at)
{
    kw_index pixel = kw_quotient(kw, at, KW_QUAD);
    if (!kw->context->features.quick_mad24)
        return kw_text(kw, pixel);
    const kw_index constants = kw_take_constants(&pixel);
    return kw_format(kw, "%s + (%s)", kw_text_by_mad24(kw, pixel), kw_text(kw, constants));
}

static kw_value load_pixel(kw_writer *kw, buffer_view from, kw_index at, kw_type type)
{
    from.argument.image = (kw_image){ from.dtype, from.count / KW_QUAD };
    const char *reader = type == KW_HALF ? "read_imageh" : storages[from.dtype].image_reader;
    const char *pixel = pixel_at(kw, at);
    return kw_let(kw, type, KW_QUAD, "as_%s(%s(%s, %s))", kw_type_name(type, KW_QUAD), reader,
                  pointer_to(kw, from.argument), pixel);
}

static kw_value from_half_bits(kw_writer *kw, const char *stored, int lanes, kw_type type)
{
    if (kw->context->features.halves)
        return kw_cast(kw, kw_let(kw, KW_HALF, lanes, "as_half%s(%s)", suffix_of(lanes), stored),
                       type);
    const char *bits = kw_new_name(kw, "bits");
    kw_line(kw, "const %s %s = %s;", element_name(kw, PLAIT_F16, lanes), bits, stored);
    return kw_let(kw, KW_FLOAT, lanes, "vload_half%s(0, (private const half *)&%s)",
                  suffix_of(lanes), bits);
}

/* `type` is that of the elements or, for float16, it may be KW_HALF. */
static kw_value load_as(kw_writer *kw, buffer_view from, kw_index at, int lanes, kw_type type)
{
    if (kw->reads_images && lanes == KW_QUAD && kw_is_multiple(at, KW_QUAD) &&
        can_be_image(kw, &from))
        return load_pixel(kw, from, at, type);
    const char *stored = stored_at(kw, &from, at, lanes);
    if (is_narrow_integer(from.dtype))
        return kw_let(kw, KW_INT, lanes, "convert_%s(%s)", kw_type_name(KW_INT, lanes), stored);
    if (from.dtype == PLAIT_F16)
        return from_half_bits(kw, stored, lanes, type);
    return kw_let(kw, type, lanes, "%s", stored);
}

static kw_value load(kw_writer *kw, buffer_view from, kw_index at, int lanes)
{
    return load_as(kw, from, at, lanes, kw_type_of(from.dtype));
}

static kw_value literal_of(kw_writer *kw, const plait_tensor *tensor)
{
    union {
        float f32;
        int32_t i32;
    } value;
    kw->context->host->decode(tensor, 0, 1, &value);
    return tensor->dtype == PLAIT_F32 ? kw_float(kw, value.f32) : kw_integer(kw, KW_INT, value.i32);
}

kw_value kw_load(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes)
{
    const plait_dtype dtype = kw_storage_of(kw->context, tensor);
    const size_t count = plait_element_count(tensor);
    if (tensor->constant && count == 1 && (dtype == PLAIT_F32 || dtype == PLAIT_I32))
        return literal_of(kw, tensor);
    return load(kw, view_of_tensor(tensor, dtype, count), at, lanes);
}

kw_value kw_load_halves(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes)
{
    if (!tensor->constant && kw_storage_of(kw->context, tensor) != PLAIT_F16)
        return kw_cast(kw, kw_load(kw, tensor, at, lanes), KW_HALF);
    const buffer_view halves = view_of_tensor(tensor, PLAIT_F16, plait_element_count(tensor));
    return load_as(kw, halves, at, lanes, KW_HALF);
}

kw_value kw_load_words(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes)
{
    const size_t words = plait_element_count(tensor) / KW_WORD_BYTES;
    return load(kw, view_of_tensor(tensor, PLAIT_I32, words), kw_quotient(kw, at, KW_WORD_BYTES),
                lanes);
}

static const char *as_stored(kw_writer *kw, kw_value value, plait_dtype dtype)
{
    const char *element = element_name(kw, dtype, value.lanes);
    if (is_narrow_integer(dtype))
        return kw_format(kw, "convert_%s(%s)", element, value.text);
    if (dtype != PLAIT_F16)
        return value.text;
    if (kw->context->features.halves)
        return kw_format(kw, "as_%s(%s)", element, kw_cast(kw, value, KW_HALF).text);
    const char *bits = kw_new_name(kw, "bits");
    kw_line(kw, "%s %s;", element, bits);
    kw_line(kw, "vstore_half%s(%s, 0, (private half *)&%s);", suffix_of(value.lanes), value.text,
            bits);
    return bits;
}

void kw_store(kw_writer *kw, const plait_tensor *tensor, kw_index at, kw_value value)
{
    const plait_dtype dtype = kw_storage_of(kw->context, tensor);
    buffer_view target = view_of_tensor(tensor, dtype, plait_element_count(tensor));
    target.argument.written = true;
    const char *first = element_at(kw, &target, at), *stored = as_stored(kw, value, dtype);
    if (value.lanes == 1)
        kw_line(kw, "%s = %s;", first, stored);
    else if (kw_is_multiple(at, KW_QUAD))
        kw_line(kw, "*(global %s *)&%s = %s;", element_name(kw, dtype, KW_QUAD), first, stored);
    else
        kw_line(kw, "vstore4(%s, 0, &%s);", stored, first);
}

kw_value kw_load_table(kw_writer *kw, plait_dtype dtype, const void *entries, size_t count,
                       kw_index at, int lanes)
{
    if (!entries) {
        kw->status = PLAIT_NO_MEMORY;
        return kw_zero(kw, kw_type_of(dtype));
    }
    const kw_constant table = { .table = entries, .table_bytes = plait_dtype_bytes(dtype, count) };
    return load(kw, view_of_constant(table, dtype, count), at, lanes);
}

kw_value kw_look_up(kw_writer *kw, plait_dtype dtype, const void *entries, size_t count,
                    kw_value positions)
{
    kw_value found[KW_QUAD];
    for (int lane = 0; lane < positions.lanes; lane++) {
        const kw_index at = kw_variable(kw_lane(kw, positions, lane).text, count);
        found[lane] = kw_load_table(kw, dtype, entries, count, at, 1);
    }
    return kw_from_lanes(kw, found, positions.lanes);
}

static size_t depth_of(const kw_constant *packed)
{
    return plait_element_count(packed->tensor) / packed->columns;
}

size_t kw_packed_lines(const kw_constant *packed)
{
    if (packed->layout == KW_FIELDS)
        return divide_up(depth_of(packed), KW_QUAD);
    if (packed->layout != KW_LINES) {
        const size_t group = fields_group_depth(packed->tensor);
        return group ? depth_of(packed) / group : 1;
    }
    if (!packed->words)
        return depth_of(packed);
    return round_up(divide_up(depth_of(packed), KW_WORD_BYTES), KW_QUAD) + 1;
}

static buffer_view view_of_packed(kw_constant packed, plait_dtype dtype)
{
    const size_t count = kw_packed_lines(&packed) * round_up(packed.columns, KW_QUAD) + KW_QUAD;
    return view_of_constant(packed, dtype, count);
}

static kw_index packed_at(kw_writer *kw, size_t columns, kw_index line, kw_index column)
{
    return kw_join(kw, line, round_up(columns, KW_QUAD), column);
}

kw_value kw_packed_quad(kw_writer *kw, const plait_tensor *weights, size_t columns, kw_index k,
                        kw_index column)
{
    const bool is_float = weights->dtype == PLAIT_F32, half = is_float && kw->context->fp16;
    const plait_dtype floats = half ? PLAIT_F16 : PLAIT_F32, dtype = is_float ? floats : PLAIT_I16;
    const kw_constant packed = { .tensor = weights, .half = half, .columns = columns };
    return load(kw, view_of_packed(packed, dtype), packed_at(kw, columns, k, column), KW_QUAD);
}

kw_value kw_packed_halves(kw_writer *kw, const plait_tensor *weights, size_t columns, kw_index k,
                          kw_index column)
{
    const kw_constant packed = { .tensor = weights, .half = true, .columns = columns };
    return load_as(kw, view_of_packed(packed, PLAIT_F16), packed_at(kw, columns, k, column),
                   KW_QUAD, KW_HALF);
}

kw_value kw_packed_words(kw_writer *kw, const plait_tensor *weights, size_t columns, kw_index word,
                         kw_index column)
{
    const kw_constant packed = { .tensor = weights, .words = true, .columns = columns };
    return load(kw, view_of_packed(packed, PLAIT_I32), packed_at(kw, columns, word, column),
                KW_QUAD);
}

kw_value kw_packed_sums(kw_writer *kw, const plait_tensor *weights, size_t columns, kw_index column,
                        int lanes)
{
    const kw_constant packed = { .tensor = weights, .words = true, .columns = columns };
    const kw_index last_line = kw_fixed((int64_t)kw_packed_lines(&packed) - 1);
    return load(kw, view_of_packed(packed, PLAIT_I32), packed_at(kw, columns, last_line, column),
                lanes);
}

int kw_field_bits(const plait_tensor *weights)
{
    const plait_dtype stored = weights->constant->dtype;
    return stored == PLAIT_I8 || stored == PLAIT_Q8_0 ? 8 : 4;
}

plait_dtype kw_field_dtype(const kw_constant *packed)
{
    if (packed->layout == KW_FIELD_SCALES)
        return PLAIT_F32;
    return packed->layout == KW_FIELDS && kw_field_bits(packed->tensor) == 4 ? PLAIT_U16
                                                                             : PLAIT_I32;
}

kw_value kw_packed_fields(kw_writer *kw, const plait_tensor *weights, kw_layout layout,
                          kw_index line, kw_index column, int lanes)
{
    const kw_constant packed = { weights, .columns = (size_t)weights->dim[0], .layout = layout };
    return load(kw, view_of_packed(packed, kw_field_dtype(&packed)),
                packed_at(kw, packed.columns, line, column), lanes);
}

kw_value kw_packed_fragments(kw_writer *kw, const plait_tensor *weights, kw_index at, int lanes)
{
    const kw_constant packed = { weights, .columns = (size_t)weights->dim[0],
                                 .layout = KW_FRAGMENTS };
    return load(kw, view_of_constant(packed, PLAIT_I32, 0), kw_scale(at, KW_QUAD), lanes);
}

kw_value kw_load_half_pairs(kw_writer *kw, const plait_tensor *tensor, kw_index at, int lanes)
{
    const buffer_view pairs = view_of_tensor(tensor, PLAIT_I32, plait_element_count(tensor) / 2);
    return load(kw, pairs, kw_scale(kw_quotient(kw, at, KW_FRAGMENT_RUN), KW_QUAD), lanes);
}

const char *kw_scratch(kw_writer *kw, size_t bytes)
{
    const char *start = pointer_to(
        kw, (kw_argument){ .kind = KW_SCRATCH, .element = "volatile char", .written = true });
    const size_t offset = kw->scratch_bytes;
    kw->scratch_bytes += round_up(bytes, sizeof(int64_t));
    return kw_format(kw, "(%s + %zu)", start, offset);
}

void kw_fault(kw_writer *kw, const plait_tensor *result, const char *condition)
{
    const char *flag = pointer_to(
        kw, (kw_argument){ .kind = KW_FAULT, .element = "volatile int", .written = true });
    kw_line(kw, "if (%s) atomic_max(%s, %d);", condition, flag,
            kw->context->sources[result->index].position + 1);
}

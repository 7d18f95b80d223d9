#include "acl_cl/writer/memory.h"

#include "acl_cl/writer/sampler.h"

static const struct storage {
    const char *element;
    kw_type type;
} storages[PLAIT_DTYPE_COUNT] = {
    [PLAIT_F32] = { "float", KW_FLOAT }, [PLAIT_F16] = { "ushort", KW_FLOAT },
    [PLAIT_I8] = { "char", KW_INT },     [PLAIT_U8] = { "uchar", KW_INT },
    [PLAIT_I16] = { "short", KW_INT },   [PLAIT_U16] = { "ushort", KW_INT },
    [PLAIT_I32] = { "int", KW_INT },     [PLAIT_I64] = { "long", KW_LONG },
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
           x->tensor == y->tensor && x->half == y->half && x->columns == y->columns &&
           x->table_bytes == y->table_bytes &&
           (!x->table_bytes || !memcmp(x->table, y->table, x->table_bytes));
}

/* The name of the kernel's pointer to a buffer. */
static const char *pointer_to(kw_writer *kw, kw_argument wanted)
{
    size_t at = 0;
    while (at < kw->argument_count && !same_buffer(&kw->arguments[at], &wanted))
        at++;
    if (at == KW_MAX_ARGUMENTS) {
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

static const char *constant_pointer(kw_writer *kw, plait_dtype dtype, kw_constant constant)
{
    const char *element = storages[dtype].element;
    return pointer_to(
        kw, (kw_argument){ .kind = KW_CONSTANT, .constant = constant, .element = element });
}

static const char *tensor_pointer(kw_writer *kw, const plait_tensor *tensor, bool written)
{
    const char *element = storages[kw_storage_of(kw->context, tensor)].element;
    return pointer_to(
        kw, (kw_argument){
                .kind = KW_TENSOR, .tensor = tensor, .element = element, .written = written });
}

/* The elements as they lie in memory. Halves are moved as their bits, and converted in private. */
static const char *stored_at(kw_writer *kw, const char *pointer, plait_dtype dtype, kw_index at,
                             int lanes)
{
    const char *offset = kw_text(kw, at);
    if (lanes == 1)
        return kw_format(kw, "%s[%s]", pointer, offset);
    if (kw_is_multiple(at, KW_QUAD))
        return kw_format(kw, "*(global const %s *)&%s[%s]", element_name(kw, dtype, lanes), pointer,
                         offset);
    return kw_format(kw, "vload4(0, &%s[%s])", pointer, offset);
}

static kw_value load(kw_writer *kw, const char *pointer, plait_dtype dtype, kw_index at, int lanes)
{
    const char *stored = stored_at(kw, pointer, dtype, at, lanes);
    if (is_narrow_integer(dtype))
        return kw_let(kw, KW_INT, lanes, "convert_%s(%s)", kw_type_name(KW_INT, lanes), stored);
    if (dtype != PLAIT_F16)
        return kw_let(kw, kw_type_of(dtype), lanes, "%s", stored);
    const char *bits = kw_new_name(kw, "bits");
    kw_line(kw, "const %s %s = %s;", element_name(kw, dtype, lanes), bits, stored);
    return kw_let(kw, KW_FLOAT, lanes, "vload_half%s(0, (const half *)&%s)", suffix_of(lanes),
                  bits);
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
    const plait_dtype dtype = tensor->dtype;
    if (!tensor->constant)
        return load(kw, tensor_pointer(kw, tensor, false), kw_storage_of(kw->context, tensor), at,
                    lanes);
    if (plait_element_count(tensor) == 1 && (dtype == PLAIT_F32 || dtype == PLAIT_I32))
        return literal_of(kw, tensor);
    return load(kw, constant_pointer(kw, dtype, (kw_constant){ .tensor = tensor }), dtype, at,
                lanes);
}

static const char *as_stored(kw_writer *kw, kw_value value, plait_dtype dtype)
{
    const char *element = element_name(kw, dtype, value.lanes);
    if (is_narrow_integer(dtype))
        return kw_format(kw, "convert_%s(%s)", element, value.text);
    if (dtype != PLAIT_F16)
        return value.text;
    const char *bits = kw_new_name(kw, "bits");
    kw_line(kw, "%s %s;", element, bits);
    kw_line(kw, "vstore_half%s(%s, 0, (half *)&%s);", suffix_of(value.lanes), value.text, bits);
    return bits;
}

void kw_store(kw_writer *kw, const plait_tensor *tensor, kw_index at, kw_value value)
{
    const plait_dtype dtype = kw_storage_of(kw->context, tensor);
    const char *pointer = tensor_pointer(kw, tensor, true), *offset = kw_text(kw, at);
    const char *stored = as_stored(kw, value, dtype);
    if (value.lanes == 1)
        kw_line(kw, "%s[%s] = %s;", pointer, offset, stored);
    else if (kw_is_multiple(at, KW_QUAD))
        kw_line(kw, "*(global %s *)&%s[%s] = %s;", element_name(kw, dtype, KW_QUAD), pointer,
                offset, stored);
    else
        kw_line(kw, "vstore4(%s, 0, &%s[%s]);", stored, pointer, offset);
}

kw_value kw_load_table(kw_writer *kw, plait_dtype dtype, const void *entries, size_t count,
                       kw_index at, int lanes)
{
    if (!entries) {
        kw->status = PLAIT_NO_MEMORY;
        return kw_zero(kw, kw_type_of(dtype));
    }
    const kw_constant table = { .table = entries, .table_bytes = plait_dtype_bytes(dtype, count) };
    return load(kw, constant_pointer(kw, dtype, table), dtype, at, lanes);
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

kw_value kw_packed_quad(kw_writer *kw, const plait_tensor *weights, size_t columns, kw_index k,
                        kw_index column)
{
    const bool is_float = weights->dtype == PLAIT_F32, half = is_float && kw->context->fp16;
    const plait_dtype floats = half ? PLAIT_F16 : PLAIT_F32, dtype = is_float ? floats : PLAIT_I16;
    const kw_constant packed = { .tensor = weights, .half = half, .columns = columns };
    const kw_index at = kw_join(kw, k, round_up(columns, KW_QUAD), column);
    return load(kw, constant_pointer(kw, dtype, packed), dtype, at, KW_QUAD);
}

void kw_fault(kw_writer *kw, const plait_tensor *result, const char *condition)
{
    const char *flag = pointer_to(
        kw, (kw_argument){ .kind = KW_FAULT, .element = "volatile int", .written = true });
    kw_line(kw, "if (%s) atomic_max(%s, %d);", condition, flag,
            kw->context->sources[result->index].position + 1);
}

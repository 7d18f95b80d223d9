/* A node's inputs, attributes and outputs, and the frame in which it is expanded. */
#include "import/onnx/ops/layout.h"

bool onnx_dtype(int64_t code, plait_dtype *dtype)
{
    static const struct {
        uint8_t code, dtype;
    } types[] = {
        { 1, PLAIT_F32 },  { 2, PLAIT_U8 },   { 3, PLAIT_I8 },    { 4, PLAIT_U16 },
        { 5, PLAIT_I16 },  { 6, PLAIT_I32 },  { 7, PLAIT_I64 },   { 8, PLAIT_STRING },
        { 9, PLAIT_BOOL }, { 10, PLAIT_F16 }, { 11, PLAIT_F64 },  { 12, PLAIT_U32 },
        { 13, PLAIT_U64 }, { 14, PLAIT_C64 }, { 15, PLAIT_C128 }, { 16, PLAIT_BF16 },
        { 21, PLAIT_U4 },  { 22, PLAIT_I4 },  { 26, PLAIT_I2 },
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (types[i].code == code) {
            *dtype = (plait_dtype)types[i].dtype;
            return true;
        }
    }
    return false;
}

static bool is_half(plait_dtype dtype)
{
    return dtype == PLAIT_F16 || dtype == PLAIT_BF16;
}

/* A result that was narrowed only for the file's sake is passed on as it was computed. */
static value widened(builder *b, value x)
{
    if (!x || !is_half(x->dtype) || b->node->op->traits & ONNX_OWN_TYPES)
        return x;
    value before = undone(b, x, PLAIT_OP_CAST);
    if (before && before->dtype == PLAIT_F32)
        return before;
    const bool lasting = begin_lasting_for(b, x);
    x = cast(b, x, PLAIT_F32);
    end_lasting(b, lasting);
    return x;
}

value optional(builder *b, int32_t i)
{
    return i >= 0 && i < b->node->in_count ? widened(b, b->in[i]) : NULL;
}

value input(builder *b, int32_t i)
{
    value x = optional(b, i);
    NEED(b, x, "input %d is absent, but is needed", i);
    return x;
}

value ranked_input(builder *b, int32_t i, int32_t least, int32_t most)
{
    value x = input(b, i);
    NEED(b, x->rank >= least && x->rank <= most, "input %d has the shape %s, but needs %s%d axes",
         i, dims_to_text(x->rank, x->dim).text,
         least == most     ? ""
         : x->rank < least ? "at least "
                           : "at most ",
         x->rank < least ? least : most);
    return x;
}

value extra_input(builder *b, int32_t i)
{
    return widened(b, b->in[b->node->in_count + i]);
}

bool gives(const builder *b, int32_t i)
{
    return i < b->node->out_count && !(i < 32 && b->node->unnamed_outputs >> i & 1);
}

void give(builder *b, int32_t i, value result)
{
    if (gives(b, i))
        b->out[i] = result;
}

double real_at(builder *b, value x, size_t i)
{
    NEED(b, i < plait_element_count(x), "'%.200s' has too few elements", x->name);
    NEED(b, x->constant && dtype_is_in(x->dtype, TYPES_NUMBER | DTYPE(PLAIT_BOOL)),
         "'%.200s' cannot be read as numbers", x->name);
    uint64_t stored;
    tensor_decode(x, i, 1, &stored);
    return element_number(x->dtype, &stored, 0);
}

int64_t integer_at(builder *b, value x, size_t i)
{
    const int64_t far = INT64_C(1) << 62;
    const double real = real_at(b, x, i);
    if (fabs(real) >= (double)far || isnan(real))
        return real < 0 ? -far : far;
    return x->dtype == PLAIT_I64 ? element_integer(x->dtype, x->constant->data, i) : (int64_t)real;
}

const onnx_attribute *attribute(builder *b, const char *name)
{
    for (int32_t i = 0; i < b->node->attribute_count; i++) {
        if (strcmp(b->node->attributes[i].name, name) == 0) {
            b->read_attributes |= UINT64_C(1) << i;
            return &b->node->attributes[i];
        }
    }
    return NULL;
}

int32_t integer_attribute(builder *b, const char *name, int32_t otherwise)
{
    const onnx_attribute *given = attribute(b, name);
    if (!given)
        return otherwise;
    NEED(b, given->integer > INT32_MIN && given->integer <= INT32_MAX, "its %s is out of range",
         name);
    return (int32_t)given->integer;
}

float real_attribute(builder *b, const char *name, float otherwise)
{
    const onnx_attribute *given = attribute(b, name);
    return given ? given->real : otherwise;
}

plait_dtype type_attribute(builder *b, const char *name, plait_dtype otherwise)
{
    const int32_t code = integer_attribute(b, name, 0);
    if (code && !onnx_dtype(code, &otherwise))
        refuse(b, PLAIT_UNSUPPORTED, "the element type number %d is not implemented", code);
    return otherwise;
}

int32_t choice_attribute(builder *b, const char *name, const char *choices)
{
    const onnx_attribute *given = attribute(b, name);
    if (!given || !given->text || !*given->text)
        return 0;
    for (int32_t position = 0; *choices; position++) {
        const size_t length = strcspn(choices, " ");
        if (strlen(given->text) == length && memcmp(given->text, choices, length) == 0)
            return position;
        choices += length + (choices[length] == ' ');
    }
    refuse(b, PLAIT_UNSUPPORTED, "the %s '%.80s' is not implemented", name, given->text);
}

bool list_operand(builder *b, const char *name, int32_t i, sizes *list)
{
    const int64_t far = INT64_C(1) << 40; /* As good as infinite, and safe to add. */
    const onnx_attribute *listed = name ? attribute(b, name) : NULL;
    value given = optional(b, i);
    const size_t count = given    ? plait_element_count(given)
                         : listed ? (size_t)listed->integer_count
                                  : 0;
    list->count = 0;
    for (size_t j = 0; j < count; j++) {
        const int64_t entry = given ? integer_at(b, given, j) : listed->integers[j];
        append(b, list, CLAMP(entry, -far, far));
    }
    return given || listed;
}

sizes sizes_attribute(builder *b, const char *name, int32_t count, int32_t least)
{
    sizes list;
    if (!list_operand(b, name, -1, &list) || !list.count)
        return repeated(count, least);
    NEED(b, list.count == count, "its %s has %d entries, but needs %d", name, list.count, count);
    for (int32_t i = 0; i < count; i++)
        NEED(b, list.at[i] >= least && list.at[i] <= INT32_MAX, "its %s is out of range", name);
    return list;
}

int32_t checked_axis(builder *b, int64_t axis, int32_t rank)
{
    NEED(b, axis >= -rank && axis < rank, "axis %" PRId64 " is out of range for %d axes", axis,
         rank);
    return (int32_t)(axis < 0 ? axis + rank : axis);
}

int32_t axis_attribute(builder *b, int32_t otherwise, int32_t rank)
{
    return checked_axis(b, integer_attribute(b, "axis", otherwise), rank);
}

unsigned checked_axes(builder *b, sizes axes, int32_t rank)
{
    unsigned bits = 0;
    for (int32_t i = 0; i < axes.count; i++)
        bits |= 1U << checked_axis(b, axes.at[i], rank);
    return bits;
}

static void refuse_unread_attributes(builder *b)
{
    for (int32_t i = 0; i < b->node->attribute_count; i++) {
        const onnx_attribute *each = &b->node->attributes[i];
        if (!(b->read_attributes >> i & 1) &&
            (each->integer || each->real != 0 || each->text || each->integer_count))
            refuse(b, PLAIT_UNSUPPORTED, "its attribute '%.80s' is not implemented", each->name);
    }
}

/* The type of the node's first input that is a float. */
static plait_dtype float_type(const builder *b)
{
    for (int32_t i = 0; i < b->node->in_count; i++)
        if (b->in[i] && dtype_is_float(b->in[i]->dtype))
            return b->in[i]->dtype;
    return PLAIT_F32;
}

static void expand(builder *b)
{
    const onnx_node *node = b->node;
    b->addend = node->has_addend ? extra_input(b, 0) : NULL;
    node->op->expand(b);
    if (b->addend)
        give(b, 0, APPLY(b, ADD, b->out[0], b->addend));
    if (node->op->traits & ONNX_MICROSOFT)
        refuse_unread_attributes(b);
    const bool narrows = !(node->op->traits & ONNX_OWN_TYPES) && is_half(float_type(b));
    for (int32_t i = 0; i < node->out_count; i++) {
        if (!gives(b, i))
            b->out[i] = scalar(b, PLAIT_I32, 0);
        if (!b->out[i])
            refuse(b, PLAIT_UNSUPPORTED, "its output %d is not implemented", i);
        if (narrows && b->out[i]->dtype == PLAIT_F32)
            b->out[i] = cast(b, b->out[i], float_type(b));
        value declared = node->declared ? node->declared[i] : NULL;
        NEED(b, !declared || declared->dtype == b->out[i]->dtype,
             "output '%.200s' is %s, but is declared as %s", declared->name,
             plait_dtype_name(b->out[i]->dtype), plait_dtype_name(declared->dtype));
    }
}

static plait_status try_to_expand(builder *b)
{
    if (setjmp(b->failure))
        return b->writer->err->status;
    expand(b);
    return PLAIT_OK;
}

plait_status onnx_expand(const ir_macro *macro, macro_writer *writer, const value *in, value *out)
{
    const onnx_node *node = (const onnx_node *)macro;
    builder b = { writer, node, in, out, node->result_grid };
    const plait_status status = try_to_expand(&b);
    arena_release(&b.scratch);
    return status;
}

/* Elementwise nodes on the types that do not fit a lane, and on integers that wrap around. They go
 * a chunk at a time through int64 or double. */
#include "semantics/operand.h"
#include "simd/ops/eltwise/expression.h"

enum { CHUNK = 512 };

// clang-format off
static const bool computes[PLAIT_OP_COUNT] = {
    [PLAIT_OP_ADD] = 1, [PLAIT_OP_SUB] = 1, [PLAIT_OP_MUL] = 1, [PLAIT_OP_NEG] = 1,
    [PLAIT_OP_ABS] = 1, [PLAIT_OP_MAXIMUM] = 1, [PLAIT_OP_MINIMUM] = 1, [PLAIT_OP_BITWISE_XOR] = 1,
    [PLAIT_OP_RIGHT_SHIFT] = 1, [PLAIT_OP_LESS] = 1, [PLAIT_OP_LESS_EQUAL] = 1,
    [PLAIT_OP_GREATER] = 1, [PLAIT_OP_GREATER_EQUAL] = 1, [PLAIT_OP_EQUAL] = 1,
    [PLAIT_OP_NOT_EQUAL] = 1, [PLAIT_OP_SELECT] = 1, [PLAIT_OP_SELECT_V2] = 1, [PLAIT_OP_DIV] = 1,
    [PLAIT_OP_FLOOR_DIV] = 1, [PLAIT_OP_FLOOR_MOD] = 1, [PLAIT_OP_BITWISE_AND] = 1,
    [PLAIT_OP_BITWISE_OR] = 1, [PLAIT_OP_LEFT_SHIFT] = 1,
};
// clang-format on

/* Floats are held as doubles, and all else as int64. */
typedef union chunk {
    int64_t integer[CHUNK];
    uint64_t bits[CHUNK];
    double real[CHUNK];
} chunk;

typedef struct workspace {
    chunk in[ELTWISE_OPERANDS], stored, result;
} workspace;

#define EACH(label, statement)             \
    case label:                            \
        for (size_t i = 0; i < count; i++) \
            (statement);                   \
        break

static void widen(chunk *restrict to, const void *restrict from, plait_dtype dtype, size_t count)
{
    switch (dtype) {
        EACH(PLAIT_BOOL, to->integer[i] = ((const uint8_t *)from)[i] != 0);
        EACH(PLAIT_I8, to->integer[i] = ((const int8_t *)from)[i]);
        EACH(PLAIT_U8, to->integer[i] = ((const uint8_t *)from)[i]);
        EACH(PLAIT_I16, to->integer[i] = ((const int16_t *)from)[i]);
        EACH(PLAIT_U16, to->integer[i] = ((const uint16_t *)from)[i]);
        EACH(PLAIT_I32, to->integer[i] = ((const int32_t *)from)[i]);
        EACH(PLAIT_U32, to->integer[i] = ((const uint32_t *)from)[i]);
        EACH(PLAIT_F16, to->real[i] = float_from_half(((const uint16_t *)from)[i]));
        EACH(PLAIT_F32, to->real[i] = ((const float *)from)[i]);
    default:
        memcpy(to, from, count * sizeof(int64_t));
    }
}

/* An integer keeps its low bits. */
static void narrow(void *restrict to, const chunk *restrict from, plait_dtype dtype, size_t count)
{
    switch (dtype) {
        EACH(PLAIT_BOOL, ((uint8_t *)to)[i] = from->bits[i] != 0);
    case PLAIT_I8:
        EACH(PLAIT_U8, ((uint8_t *)to)[i] = (uint8_t)from->bits[i]);
    case PLAIT_I16:
        EACH(PLAIT_U16, ((uint16_t *)to)[i] = (uint16_t)from->bits[i]);
    case PLAIT_I32:
        EACH(PLAIT_U32, ((uint32_t *)to)[i] = (uint32_t)from->bits[i]);
        EACH(PLAIT_F16, ((uint16_t *)to)[i] = half_from_float((float)from->real[i]));
        EACH(PLAIT_F32, ((float *)to)[i] = (float)from->real[i]);
    default:
        memcpy(to, from, count * sizeof(int64_t));
    }
}

/* Rounds towards 0 and saturates. NaN gives 0, but is true. */
static int64_t integer_of(double x, plait_dtype dtype)
{
    const bool is_signed = dtype != PLAIT_U8 && dtype != PLAIT_U16 && dtype != PLAIT_U32;
    const int64_t highest =
        (int64_t)(UINT64_MAX >> (64 - 8 * plait_dtype_bytes(dtype, 1) + is_signed));
    const int64_t lowest = is_signed ? -highest - 1 : 0;
    if (dtype == PLAIT_BOOL)
        return x != 0;
    if (x >= (double)highest)
        return highest;
    if (x <= (double)lowest)
        return lowest;
    return isnan(x) ? 0 : (int64_t)x;
}

/* Dividing the lowest integer by -1 would trap. */
static int64_t divide(const cpu_kernel *kernel, const cpu_task *task, int64_t a, int64_t b)
{
    if (b == 0)
        cpu_fault(task, kernel->node, "integer division by zero");
    const bool usual = b != 0 && b != -1;
    const int64_t quotient = usual ? a / b : (int64_t)(0 - (uint64_t)a), rest = usual ? a % b : 0;
    const bool floors = kernel->node->op != PLAIT_OP_DIV && rest && (rest < 0) != (b < 0);
    if (kernel->node->op == PLAIT_OP_FLOOR_MOD)
        return floors ? rest + b : rest;
    return floors ? quotient - 1 : quotient;
}

/* Integers wrap around. */
static void compute(const cpu_kernel *kernel, const cpu_task *task, workspace *w, size_t count)
{
    const int64_t *a = w->in[0].integer, *b = w->in[1].integer, *c = w->in[2].integer;
    int64_t *y = w->result.integer;
    switch (kernel->node->op) {
        EACH(PLAIT_OP_ADD, w->result.bits[i] = w->in[0].bits[i] + w->in[1].bits[i]);
        EACH(PLAIT_OP_SUB, w->result.bits[i] = w->in[0].bits[i] - w->in[1].bits[i]);
        EACH(PLAIT_OP_MUL, w->result.bits[i] = w->in[0].bits[i] * w->in[1].bits[i]);
        EACH(PLAIT_OP_NEG, w->result.bits[i] = -w->in[0].bits[i]);
        EACH(PLAIT_OP_ABS, w->result.bits[i] = a[i] < 0 ? -w->in[0].bits[i] : w->in[0].bits[i]);
        EACH(PLAIT_OP_MAXIMUM, y[i] = MAX(a[i], b[i]));
        EACH(PLAIT_OP_MINIMUM, y[i] = MIN(a[i], b[i]));
        EACH(PLAIT_OP_BITWISE_AND, y[i] = a[i] & b[i]);
        EACH(PLAIT_OP_BITWISE_OR, y[i] = a[i] | b[i]);
        EACH(PLAIT_OP_LEFT_SHIFT,
             w->result.bits[i] = w->in[1].bits[i] < 64 ? w->in[0].bits[i] << b[i] : 0);
        EACH(PLAIT_OP_BITWISE_XOR, y[i] = a[i] ^ b[i]);
        EACH(PLAIT_OP_RIGHT_SHIFT,
             y[i] = a[i] >> CLAMP(b[i], 0, 8 * (int64_t)cpu_element_bytes(kernel->out) - 1));
        EACH(PLAIT_OP_LESS, y[i] = a[i] < b[i]);
        EACH(PLAIT_OP_LESS_EQUAL, y[i] = a[i] <= b[i]);
        EACH(PLAIT_OP_GREATER, y[i] = a[i] > b[i]);
        EACH(PLAIT_OP_GREATER_EQUAL, y[i] = a[i] >= b[i]);
        EACH(PLAIT_OP_EQUAL, y[i] = a[i] == b[i]);
        EACH(PLAIT_OP_NOT_EQUAL, y[i] = a[i] != b[i]);
    case PLAIT_OP_SELECT:
        EACH(PLAIT_OP_SELECT_V2, y[i] = a[i] ? b[i] : c[i]);
    default:
        for (size_t i = 0; i < count; i++)
            y[i] = divide(kernel, task, a[i], b[i]);
    }
}

static void load(const cpu_kernel *kernel, const cpu_task *task, int32_t input, cpu_range positions)
{
    const view *v = (const view *)kernel->state + input;
    const cpu_port *port = &kernel->in[input];
    const size_t bytes = cpu_element_bytes(port);
    workspace *w = task->scratch;
    const void *from = &w->stored;
    if (v->rank == 1 && v->stride[0] == 1)
        from = cpu_origin(task, port) + ((size_t)v->offset + positions.first) * bytes;
    else
        cpu_copy_view(kernel->isa->ukernels, v, bytes, (char *)&w->stored, cpu_origin(task, port),
                      positions);
    widen(&w->in[input], from, port->dtype, positions.end - positions.first);
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const cpu_range mine = cpu_task_elements(kernel, task, ELTWISE_BLOCK);
    const plait_dtype dtype = kernel->out->dtype;
    const bool from_real = dtype_is_float(kernel->in->dtype), to_real = dtype_is_float(dtype);
    workspace *w = task->scratch;
    for (size_t at = mine.first; at < mine.end; at += CHUNK) {
        const size_t count = MIN(CHUNK, mine.end - at);
        for (int32_t i = 0; i < kernel->in_count; i++)
            load(kernel, task, i, (cpu_range){ at, at + count });
        chunk *y = &w->in[0];
        if (computes[kernel->node->op]) {
            compute(kernel, task, w, count);
            y = &w->result;
        }
        if (from_real && !to_real)
            for (size_t i = 0; i < count; i++)
                y->integer[i] = integer_of(y->real[i], dtype);
        if (to_real && !from_real)
            for (size_t i = 0; i < count; i++)
                y->real[i] = (double)y->integer[i];
        narrow((char *)cpu_origin(task, kernel->out) + at * cpu_element_bytes(kernel->out), y,
               dtype, count);
    }
}

bool wide_takes(const plait_node *node)
{
    const bool converts = node->op == PLAIT_OP_CAST || node->op == PLAIT_OP_DEQUANTIZE;
    const bool on_bits = node->op == PLAIT_OP_BITWISE_AND || node->op == PLAIT_OP_BITWISE_OR ||
                         node->op == PLAIT_OP_BITWISE_XOR || node->op == PLAIT_OP_LEFT_SHIFT ||
                         node->op == PLAIT_OP_RIGHT_SHIFT;
    bool takes = (converts || computes[node->op]) && node->attrs->activation == PLAIT_ACT_NONE;
    for (int32_t i = 0; i <= node->in_count; i++) {
        const plait_tensor *tensor = i < node->in_count ? node->in[i] : node->out[0];
        const plait_dtype dtype = tensor->dtype;
        if (dtype_is_float(dtype))
            takes &= converts && dtype != PLAIT_BF16;
        else
            takes &= dtype_is_in(dtype, TYPES_NUMBER | DTYPE(PLAIT_BOOL)) && dtype != PLAIT_U64 &&
                     node->op != PLAIT_OP_DEQUANTIZE && (converts || on_bits || !quant_is(tensor));
    }
    /* Through float32, a double would be rounded twice. */
    return takes && !(node->in[0]->dtype == PLAIT_F64 && node->out[0]->dtype == PLAIT_F16);
}

plait_status eltwise_emit_alone(cpu_builder *builder, const cpu_kernel_type *type,
                                const plait_node *node, double vector_cycles, size_t scratch_bytes)
{
    const plait_tensor *y = node->out[0];
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, type, node, node->in_count, 1, &kernel));
    view *views = kernel->state;
    kernel->rows = cpu_natural_rows(y);
    kernel->splits_itself = true;
    kernel->cycles = vector_cycles * (double)plait_element_count(y) / (double)builder->isa->lanes;
    kernel->scratch_bytes = scratch_bytes;
    for (int32_t i = 0; i < node->in_count; i++) {
        const cpu_source source = { node->in[i], expression_operand_view(node, i) };
        views[i] = source.over;
        kernel->in[i] = cpu_read_source(&source, node->in[i]->dtype, kernel->rows);
    }
    *kernel->out = cpu_write(y, false, kernel->rows);
    return cpu_emit(builder, kernel);
}

plait_status wide_lower(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type type = { "eltwise_wide", ELTWISE_OPERANDS * sizeof(view),
                                          .run = run };
    if (!computes[node->op] && node->out[0]->dtype == node->in[0]->dtype)
        return cpu_alias(builder, node->out[0], node->in[0], 0);
    return eltwise_emit_alone(builder, &type, node, builder->costs->wide_vector, sizeof(workspace));
}

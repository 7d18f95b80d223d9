/* Elementwise nodes on the types that do not fit a lane, and on integers that wrap around. They go
 * a chunk at a time through int64 or double, in plain C. */
#include "simd/ops/map/wide.h"

#include "base/operand.h"

enum { CHUNK = 512 };

typedef union number {
    int64_t integer;
    double real;
} number;

#define INTEGER_TYPES(X)                        \
    X(PLAIT_I8, int8_t, INT8_MIN, INT8_MAX)     \
    X(PLAIT_U8, uint8_t, 0, UINT8_MAX)          \
    X(PLAIT_I16, int16_t, INT16_MIN, INT16_MAX) \
    X(PLAIT_U16, uint16_t, 0, UINT16_MAX)       \
    X(PLAIT_I32, int32_t, INT32_MIN, INT32_MAX) \
    X(PLAIT_U32, uint32_t, 0, UINT32_MAX)       \
    X(PLAIT_I64, int64_t, INT64_MIN, INT64_MAX)

/* These loops have a constant length, which lets the compiler vectorise them. */
#define EACH(...)                                      \
    for (size_t block = 0; block < count; block += 16) \
        for (size_t i = block; i < block + 16; i++)    \
    __VA_ARGS__

static void widen(number *restrict to, const void *restrict from, plait_dtype dtype, size_t count)
{
#define WIDEN(name, type, lowest, highest) \
    if (dtype == (name))                   \
        EACH(to[i].integer = ((const type *)from)[i]);
    INTEGER_TYPES(WIDEN)
    if (dtype == PLAIT_BOOL)
        EACH(to[i].integer = ((const uint8_t *)from)[i] != 0);
    if (dtype == PLAIT_F16)
        EACH(to[i].real = float_from_half(((const uint16_t *)from)[i]));
    if (dtype == PLAIT_F32)
        EACH(to[i].real = ((const float *)from)[i]);
    if (dtype == PLAIT_F64)
        EACH(to[i].real = ((const double *)from)[i]);
}

static void narrow(void *restrict to, const number *restrict from, plait_dtype dtype, size_t count)
{
#define NARROW(name, type, lowest, highest) \
    if (dtype == (name))                    \
        EACH(((type *)to)[i] = (type)from[i].integer);
    INTEGER_TYPES(NARROW)
    if (dtype == PLAIT_BOOL)
        EACH(((uint8_t *)to)[i] = from[i].integer != 0);
    if (dtype == PLAIT_F16)
        EACH(((uint16_t *)to)[i] = half_from_float((float)from[i].real));
    if (dtype == PLAIT_F32)
        EACH(((float *)to)[i] = (float)from[i].real);
    if (dtype == PLAIT_F64)
        EACH(((double *)to)[i] = from[i].real);
}

static inline int64_t saturated(double x, int64_t lowest, int64_t highest)
{
    if (x > (double)lowest && x < (double)highest)
        return (int64_t)x;
    return x > 0 ? highest : x < 0 ? lowest : 0;
}

static void cast(number *values, plait_dtype from, plait_dtype to, size_t count)
{
    if (dtype_is_float(from) == dtype_is_float(to))
        return;
    if (dtype_is_float(to))
        EACH(values[i].real = (double)values[i].integer);
    if (to == PLAIT_BOOL)
        EACH(values[i].integer = values[i].real != 0);
#define SATURATE(name, type, lowest, highest) \
    if (to == (name))                         \
        EACH(values[i].integer = saturated(values[i].real, lowest, highest));
    INTEGER_TYPES(SATURATE)
}

/* The result replaces the first operand. */
typedef void formula_loop(number in[restrict][CHUNK], size_t count);

#define FORMULA(name, expression)                                                           \
    static void name(number in[restrict][CHUNK], size_t count)                              \
    {                                                                                       \
        EACH({                                                                              \
            const int64_t a = in[0][i].integer, b = in[1][i].integer, c = in[2][i].integer; \
            (void)b, (void)c;                                                               \
            in[0][i].integer = (int64_t)(expression);                                       \
        })                                                                                  \
    }

FORMULA(add, (uint64_t)a + (uint64_t)b)
FORMULA(subtract, (uint64_t)a - (uint64_t)b)
FORMULA(multiply, ((uint64_t)a * (uint64_t)b))
FORMULA(negate, -(uint64_t)a)
FORMULA(absolute, a < 0 ? -(uint64_t)a : (uint64_t)a)
FORMULA(maximum, MAX(a, b))
FORMULA(minimum, MIN(a, b))
FORMULA(exclusive_or, a ^ b)
FORMULA(less, a < b)
FORMULA(less_equal, a <= b)
FORMULA(greater, a > b)
FORMULA(greater_equal, a >= b)
FORMULA(equal, a == b)
FORMULA(not_equal, a != b)
FORMULA(choose, a ? b : c)

static formula_loop *const formulas[PLAIT_OP_COUNT] = {
    [PLAIT_OP_ADD] = add,         [PLAIT_OP_SUB] = subtract,
    [PLAIT_OP_MUL] = multiply,    [PLAIT_OP_NEG] = negate,
    [PLAIT_OP_ABS] = absolute,    [PLAIT_OP_MAXIMUM] = maximum,
    [PLAIT_OP_MINIMUM] = minimum, [PLAIT_OP_BITWISE_XOR] = exclusive_or,
    [PLAIT_OP_LESS] = less,       [PLAIT_OP_LESS_EQUAL] = less_equal,
    [PLAIT_OP_GREATER] = greater, [PLAIT_OP_GREATER_EQUAL] = greater_equal,
    [PLAIT_OP_EQUAL] = equal,     [PLAIT_OP_NOT_EQUAL] = not_equal,
    [PLAIT_OP_SELECT] = choose,   [PLAIT_OP_SELECT_V2] = choose,
};

typedef struct wide {
    const vector_kernels *kernels;
    view inputs[MAP_OPERANDS];
} wide;

typedef struct workspace {
    number in[MAP_OPERANDS][CHUNK], stored[CHUNK];
} workspace;

static void load(const cpu_stage *stage, const cpu_task *task, int32_t input, cpu_range positions)
{
    const wide *self = stage->state;
    const cpu_port *port = &stage->in[input];
    const plait_dtype dtype = port->buffer->form.dtype;
    workspace *w = task->scratch;
    cpu_copy_view(self->kernels, &self->inputs[input], cpu_element_bytes(port),
                  (char *)(dtype == PLAIT_I64 ? w->in[input] : w->stored), cpu_origin(task, port),
                  positions);
    if (dtype != PLAIT_I64)
        widen(w->in[input], w->stored, dtype, positions.end - positions.first);
}

static void run(const cpu_stage *stage, const cpu_task *task)
{
    const plait_node *node = stage->node;
    const plait_dtype dtype = node->out[0]->dtype;
    const cpu_range mine = cpu_task_elements(stage, task, MAP_BLOCK);
    const size_t bytes = plait_dtype_bytes(dtype, 1);
    workspace *w = task->scratch;
    for (size_t at = mine.first; at < mine.end; at += CHUNK) {
        const size_t count = MIN(CHUNK, mine.end - at);
        for (int32_t i = 0; i < stage->in_count; i++)
            load(stage, task, i, (cpu_range){ at, at + count });
        if (node->op == PLAIT_OP_CAST)
            cast(w->in[0], node->in[0]->dtype, dtype, count);
        else if (formulas[node->op])
            formulas[node->op](w->in, count);
        if (dtype != PLAIT_I64)
            narrow(w->stored, w->in[0], dtype, count);
        memcpy((char *)cpu_origin(task, stage->out) + at * bytes,
               dtype == PLAIT_I64 ? w->in[0] : w->stored, count * bytes);
    }
}

bool wide_takes(const plait_node *node)
{
    const bool converts = node->op == PLAIT_OP_CAST || node->op == PLAIT_OP_DEQUANTIZE;
    bool takes = (converts || formulas[node->op]) && node->attrs->activation == PLAIT_ACT_NONE;
    for (int32_t i = 0; i <= node->in_count; i++) {
        const plait_tensor *tensor = i < node->in_count ? node->in[i] : node->out[0];
        const plait_dtype dtype = tensor->dtype;
        if (dtype_is_float(dtype))
            takes &= converts && dtype != PLAIT_BF16;
        else
            takes &= dtype <= PLAIT_BOOL && dtype != PLAIT_U64 && node->op != PLAIT_OP_DEQUANTIZE &&
                     (converts || !quant_is(tensor));
    }
    /* Through float32, a double would be rounded twice. */
    return takes && !(node->in[0]->dtype == PLAIT_F64 && node->out[0]->dtype == PLAIT_F16);
}

plait_status wide_lower(cpu_builder *builder, const plait_node *node)
{
    static const cpu_stage_type type = { "map_wide", sizeof(wide), .run = run };
    const plait_tensor *y = node->out[0];
    cpu_stage *stage;
    PLAIT_TRY(cpu_stage_new(builder, &type, node, node->in_count, 1, &stage));
    wide *self = stage->state;
    self->kernels = builder->isa->vector;
    stage->rows = cpu_natural_rows(y);
    stage->splits_itself = true;
    stage->cycles = 3 * (double)plait_element_count(y);
    stage->scratch_bytes = sizeof(workspace);
    for (int32_t i = 0; i < node->in_count; i++) {
        const cpu_source source = { node->in[i], expression_operand_view(node, i) };
        self->inputs[i] = source.over;
        PLAIT_TRY(
            cpu_read_source(builder, &source, node->in[i]->dtype, stage->rows, &stage->in[i]));
    }
    PLAIT_TRY(cpu_write(builder, y, false, stage->rows, stage->out));
    return cpu_emit(builder, stage);
}

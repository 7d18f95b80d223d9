/* Elementwise nodes on the types that do not fit a lane, and on integers that wrap around. They go
 * a chunk at a time through int64 or double, in plain C. */
#include "simd/ops/map/wide.h"

#include "base/operand.h"

enum { CHUNK = 512, BLOCK = 16 };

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
#define EACH(...)                                         \
    for (size_t block = 0; block < count; block += BLOCK) \
    _Pragma("GCC unroll 4") for (size_t i = block; i < block + BLOCK; i++) __VA_ARGS__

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

/* Between an integer and a float. */
static void cast(number *restrict to, const number *restrict from, plait_dtype dtype, size_t count)
{
    if (dtype_is_float(dtype))
        EACH(to[i].real = (double)from[i].integer);
    if (dtype == PLAIT_BOOL)
        EACH(to[i].integer = from[i].real != 0);
#define SATURATE(name, type, lowest, highest) \
    if (dtype == (name))                      \
        EACH(to[i].integer = saturated(from[i].real, lowest, highest));
    INTEGER_TYPES(SATURATE)
}

/* A comparison gives bools, and the rest numbers. */
typedef void formula_loop(void *restrict to, const void *const in[MAP_OPERANDS], size_t count);

#define LOOP(name, type, expression)                                                         \
    static void name(void *restrict to, const void *const in[MAP_OPERANDS], size_t count)    \
    {                                                                                        \
        const number *first = in[0], *second = in[1], *third = in[2];                        \
        EACH({                                                                               \
            const int64_t a = first[i].integer, b = second[i].integer, c = third[i].integer; \
            (void)b, (void)c;                                                                \
            ((type *)to)[i] = (type)(expression);                                            \
        })                                                                                   \
    }
#define FORMULA(name, expression) LOOP(name, int64_t, expression)
#define COMPARISON(name, expression) LOOP(name, uint8_t, expression)

FORMULA(add, (uint64_t)a + (uint64_t)b)
FORMULA(subtract, (uint64_t)a - (uint64_t)b)
FORMULA(multiply, ((uint64_t)a * (uint64_t)b))
FORMULA(negate, -(uint64_t)a)
FORMULA(absolute, a < 0 ? -(uint64_t)a : (uint64_t)a)
FORMULA(maximum, MAX(a, b))
FORMULA(minimum, MIN(a, b))
FORMULA(exclusive_or, a ^ b)
COMPARISON(less, a < b)
COMPARISON(less_equal, a <= b)
COMPARISON(greater, a > b)
COMPARISON(greater_equal, a >= b)
COMPARISON(equal, a == b)
COMPARISON(not_equal, a != b)

/* Its first operand is bools as they are stored. */
static void choose(void *restrict to, const void *const in[MAP_OPERANDS], size_t count)
{
    const uint8_t *truths = in[0];
    const number *if_true = in[1], *if_false = in[2];
    EACH({
        const int64_t a = if_true[i].integer, b = if_false[i].integer;
        ((int64_t *)to)[i] = truths[i] ? a : b;
    })
}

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

static bool is_comparison(formula_loop *formula)
{
    return formula == less || formula == less_equal || formula == greater ||
           formula == greater_equal || formula == equal || formula == not_equal;
}

typedef struct wide {
    const vector_kernels *kernels;
    view inputs[MAP_OPERANDS];
} wide;

typedef struct workspace {
    number in[MAP_OPERANDS][CHUNK], stored[CHUNK], result[CHUNK], last[CHUNK];
} workspace;

/* The loops run on to the end of a block, so only whole blocks are read or written where they lie.
 */
static const void *load(const cpu_stage *stage, const cpu_task *task, int32_t input,
                        cpu_range positions, number *room)
{
    const wide *self = stage->state;
    const view *v = &self->inputs[input];
    const cpu_port *port = &stage->in[input];
    const plait_dtype dtype = port->buffer->form.dtype;
    const size_t count = positions.end - positions.first, bytes = cpu_element_bytes(port);
    workspace *w = task->scratch;
    const bool as_stored = dtype == PLAIT_I64 || (!input && formulas[stage->node->op] == choose);
    const void *from = as_stored ? w->in[input] : w->stored;
    if (v->rank == 1 && v->stride[0] == 1 && count % BLOCK == 0)
        from = cpu_origin(task, port) + ((size_t)v->offset + positions.first) * bytes;
    else
        cpu_copy_view(self->kernels, v, bytes, (char *)from, cpu_origin(task, port), positions);
    if (as_stored)
        return from;
    widen(room, from, dtype, count);
    return room;
}

static void run_chunk(const cpu_stage *stage, const cpu_task *task, cpu_range positions, void *to)
{
    const plait_node *node = stage->node;
    const plait_dtype dtype = node->out[0]->dtype;
    const size_t count = positions.end - positions.first;
    formula_loop *formula = formulas[node->op];
    const bool casts = !formula && dtype_is_float(node->in[0]->dtype) != dtype_is_float(dtype);
    const bool compares = is_comparison(formula);
    workspace *w = task->scratch;
    number *result = dtype == PLAIT_I64 || compares ? to : w->result;
    const void *in[MAP_OPERANDS];
    in[0] = in[1] = in[2] = load(stage, task, 0, positions, formula || casts ? w->in[0] : result);
    for (int32_t i = 1; i < stage->in_count; i++)
        in[i] = load(stage, task, i, positions, w->in[i]);
    if (formula)
        formula(result, in, count);
    else if (casts)
        cast(result, in[0], dtype, count);
    const number *computed = formula || casts ? result : in[0];
    if (computed != to)
        narrow(to, computed, dtype, count);
}

static void run(const cpu_stage *stage, const cpu_task *task)
{
    const cpu_range mine = cpu_task_elements(stage, task, MAP_BLOCK);
    const size_t bytes = cpu_element_bytes(stage->out);
    workspace *w = task->scratch;
    for (size_t at = mine.first; at < mine.end; at += CHUNK) {
        const size_t count = MIN(CHUNK, mine.end - at);
        char *to = (char *)cpu_origin(task, stage->out) + at * bytes;
        run_chunk(stage, task, (cpu_range){ at, at + count }, count % BLOCK ? (char *)w->last : to);
        if (count % BLOCK)
            memcpy(to, w->last, count * bytes);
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
    stage->cycles = 2 * (double)plait_element_count(y);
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

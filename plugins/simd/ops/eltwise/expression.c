/* Making values. Pairs of instructions become one, and what one byte decides becomes a table. */
#include "simd/ops/eltwise/expression.h"

#include "common/formula.h"

static void *allocate(expression *e, size_t count, size_t bytes)
{
    void *memory = arena_alloc(e->builder->temporary, count, bytes);
    if (!memory)
        e->status = out_of_memory(e->builder->err);
    return memory;
}

static eltwise_value *new_value(expression *e, value_kind kind, const plait_tensor *like)
{
    eltwise_value *value = e->status == PLAIT_OK ? allocate(e, 1, sizeof *value) : NULL;
    if (!value) {
        e->spare = (eltwise_value){ .kind = VALUE_CONSTANT };
        return &e->spare;
    }
    value->kind = kind;
    value->node = e->node;
    value->dtype = like ? like->dtype : PLAIT_F32;
    value->zero = like && quant_is(like) ? quant_zero(like, 0) : 0;
    if (e->last)
        e->last->next = value;
    else
        e->first = value;
    e->last = value;
    e->count++;
    return value;
}

static bool start_samples(expression *e, eltwise_value *value, eltwise_value *byte)
{
    value->samples = allocate(e, BYTE_VALUES, sizeof(float));
    value->byte = value->samples ? byte : NULL;
    return value->samples;
}

/* An 8-bit value that no other decides can be the index of a table. */
static eltwise_value *as_index(expression *e, eltwise_value *value)
{
    if (cpu_is_byte(value->dtype) && start_samples(e, value, value))
        for (int32_t i = 0; i < BYTE_VALUES; i++)
            value->samples[i] = (float)(value_lowest(value) + i);
    return value;
}

eltwise_value *expression_integer(expression *e, int32_t constant)
{
    eltwise_value *value = new_value(e, VALUE_CONSTANT, &(plait_tensor){ .dtype = PLAIT_I32 });
    value->bits = (uint32_t)constant;
    return value;
}

eltwise_value *expression_real(expression *e, float constant)
{
    eltwise_value *value = new_value(e, VALUE_CONSTANT, NULL);
    value->bits = bits_of_float(constant);
    return value;
}

static eltwise_value *scalar_of(expression *e, const plait_tensor *tensor)
{
    union {
        float real;
        int32_t integer;
        uint16_t half;
        int16_t word;
        int8_t signed_byte;
        uint8_t byte;
    } x;
    e->builder->device->host->decode(tensor, 0, 1, &x);
    if (tensor->dtype == PLAIT_F16)
        return expression_real(e, float_from_half(x.half));
    if (tensor->dtype == PLAIT_F32 || tensor->dtype == PLAIT_I32)
        return tensor->dtype == PLAIT_F32 ? expression_real(e, x.real)
                                          : expression_integer(e, x.integer);
    const int32_t byte = tensor->dtype == PLAIT_I8 ? x.signed_byte : x.byte;
    const int32_t zero = quant_is(tensor) ? quant_zero(tensor, 0) : 0;
    return expression_real(e, (float)((tensor->dtype == PLAIT_I16 ? x.word : byte) - zero));
}

/* Converters often write one value once for each channel. */
static bool is_uniform(const plait_tensor *tensor)
{
    const plait_constant *stored = tensor->constant;
    const size_t bytes = plait_dtype_bytes(stored->dtype, 1);
    if (plait_element_count(tensor) == 1)
        return true;
    return stored->dtype == tensor->dtype &&
           memcmp(stored->data, (const char *)stored->data + bytes,
                  plait_tensor_bytes(tensor) - bytes) == 0;
}

eltwise_value *expression_input(expression *e, const cpu_source *source)
{
    const plait_tensor *tensor = source->tensor;
    if (tensor->constant && !tensor->variable && is_uniform(tensor))
        return scalar_of(e, tensor);
    eltwise_value *value = new_value(e, VALUE_INPUT, tensor);
    if ((value->source = allocate(e, 1, sizeof *source)))
        *value->source = *source;
    return as_index(e, value);
}

/* The one byte that decides all of an instruction's operands, or NULL. */
static eltwise_value *deciding_byte(const eltwise_value *value)
{
    eltwise_value *byte = NULL;
    for (int i = 0; i < ELTWISE_OPERANDS && value->in[i]; i++) {
        if (value->in[i]->kind == VALUE_CONSTANT)
            continue;
        if (!value->in[i]->byte || (byte && byte != value->in[i]->byte))
            return NULL;
        byte = value->in[i]->byte;
    }
    const eltwise_code code = value->instr.code;
    const bool on_reals = code < ELTWISE_LOOK_UP_16 || (code >= ELTWISE_LESS && code <= ELTWISE_OR);
    return on_reals && value->dtype != PLAIT_I32 ? byte : NULL;
}

/* Runs the instruction's own micro-kernel on its operands' samples. */
static void sample(const expression *e, eltwise_value *value)
{
    float constants[ELTWISE_OPERANDS][ELTWISE_BLOCK];
    eltwise_call call = { .to = (char *)value->samples, .count = BYTE_VALUES };
    for (int i = 0; i < ELTWISE_OPERANDS; i++) {
        const eltwise_value *in = value->in[i] ? value->in[i] : value->in[0];
        if (in->samples) {
            call.from[i] = (const char *)in->samples;
            call.moves[i] = SIZE_MAX;
            continue;
        }
        for (int lane = 0; lane < ELTWISE_BLOCK; lane++)
            constants[i][lane] = float_from_bits(in->bits);
        call.from[i] = (const char *)constants[i];
    }
    eltwise_ukernel_of(e->builder->isa->ukernels, value->instr.code)(&value->instr, &call);
}

static eltwise_value *as_table(eltwise_value *value)
{
    value->instr = eltwise_instr_of(ELTWISE_LOOK_UP);
    value->in[0] = value->byte;
    value->in[1] = value->in[2] = NULL;
    return value;
}

/* A table costs about as much as two instructions. */
static eltwise_value *tabulate(expression *e, eltwise_value *value)
{
    eltwise_value *byte = deciding_byte(value);
    if (!byte || !start_samples(e, value, byte))
        return as_index(e, value);
    sample(e, value);
    if (!cpu_is_byte(value->dtype))
        return value;
    for (int i = 0; i < ELTWISE_OPERANDS; i++)
        if (value->in[i] && value->in[i] != byte && value->in[i]->kind != VALUE_CONSTANT)
            return as_table(value);
    return value;
}

static bool is_unclamped(const eltwise_value *value, eltwise_code code)
{
    return value->kind == VALUE_INSTR && value->instr.code == code && isinf(value->instr.min) &&
           isinf(value->instr.max);
}

static void fuse_pair(eltwise_value *value)
{
    for (int i = 0; i < 2; i++) {
        eltwise_value *inner = value->in[i], *other = value->in[1 - i];
        if (value->instr.code == ELTWISE_ADD && is_unclamped(inner, ELTWISE_MULTIPLY)) {
            value->instr.code = ELTWISE_MULTIPLY_ADD;
            memcpy(value->in, (eltwise_value *[]){ inner->in[0], inner->in[1], other },
                   sizeof value->in);
        } else if (is_unclamped(value, ELTWISE_MULTIPLY) && is_unclamped(inner, ELTWISE_LOGISTIC) &&
                   inner->in[0] == other) {
            value->instr.code = ELTWISE_SILU;
            memcpy(value->in, (eltwise_value *[]){ other, NULL, NULL }, sizeof value->in);
        }
    }
}

eltwise_value *expression_instr(expression *e, eltwise_instr instr, const plait_tensor *like,
                                eltwise_value *a, eltwise_value *b, eltwise_value *c)
{
    eltwise_value *in[ELTWISE_OPERANDS] = { a, b, c };
    for (int i = 0; i < ELTWISE_OPERANDS && in[i]; i++) {
        const bool narrow = in[i]->kind == VALUE_INPUT && !fills_lane(in[i]->dtype);
        if (narrow && instr.code > ELTWISE_LAST_ANY_FORM)
            in[i] = expression_instr(e, eltwise_instr_of(ELTWISE_SCALE), NULL, in[i], NULL, NULL);
        instr.in[i] = in[i]->dtype == PLAIT_I32 ? PLAIT_I32 : PLAIT_F32;
    }
    eltwise_value *value = new_value(e, VALUE_INSTR, like);
    if (e->status != PLAIT_OK)
        return value;
    value->instr = instr;
    memcpy(value->in, in, sizeof in);
    fuse_pair(value);
    return tabulate(e, value);
}

static int32_t centred_formula(const plait_node *node, int32_t x)
{
    return formula_quantised(node, x + quant_zero(node->in[0], 0)) - quant_zero(node->out[0], 0);
}

enum { I16_VALUES = 1 << 16 };

static plait_status fill_i16(cpu_builder *builder, const void *node, void *memory)
{
    (void)builder;
    for (int32_t i = 0; i < I16_VALUES; i++)
        ((int16_t *)memory)[i] = (int16_t)formula_quantised(node, INT16_MIN + i);
    return PLAIT_OK;
}

/* Nodes that compute the same share a table. */
static eltwise_value *i16_formula(expression *e, const plait_node *node, eltwise_value *x)
{
    const plait_tensor *in = node->in[0], *y = node->out[0];
    const struct {
        char tag[8];
        int32_t op, approximate, zeros[2];
        float alpha, scales[2];
    } key = { "formula",
              (int32_t)node->op,
              node->attrs->approximate,
              { quant_zero(in, 0), quant_zero(y, 0) },
              node->attrs->alpha,
              { quant_scale(in, 0), quant_scale(y, 0) } };
    const cpu_packing packing = { &key, sizeof key, I16_VALUES * sizeof(int16_t), fill_i16, node };
    const void *table;
    if (e->status != PLAIT_OK || (e->status = cpu_pack(e->builder, &packing, &table)) != PLAIT_OK)
        return x;
    eltwise_instr instr = eltwise_instr_of(ELTWISE_LOOK_UP_16),
                  centre = eltwise_instr_into(ELTWISE_SCALE, y, PLAIT_ACT_NONE);
    instr.table = table;
    instr.k[0] = (float)(quant_zero(in, 0) - INT16_MIN);
    centre.shift[0] = (float)-quant_zero(y, 0);
    return expression_instr(e, centre, y, expression_instr(e, instr, NULL, x, NULL, NULL), NULL,
                            NULL);
}

eltwise_value *expression_formula(expression *e, const plait_node *node, eltwise_value *x)
{
    if (x->kind == VALUE_CONSTANT)
        return expression_real(e, (float)centred_formula(node, (int32_t)float_from_bits(x->bits)));
    if (x->dtype == PLAIT_I16)
        return i16_formula(e, node, x);
    eltwise_value *value = new_value(e, VALUE_INSTR, node->out[0]);
    if (e->status != PLAIT_OK || !start_samples(e, value, x->byte))
        return value;
    uint8_t table[BYTE_VALUES];
    formula_table(node, table);
    for (int i = 0; i < BYTE_VALUES; i++) {
        const uint8_t stored = table[(uint8_t)((int32_t)x->samples[i] + x->zero)];
        value->samples[i] =
            (float)((value->dtype == PLAIT_I8 ? (int8_t)stored : stored) - value->zero);
    }
    return as_table(value);
}

/* Turning the values that an expression's result needs into a kernel's ports and instructions. */
#include "simd/ops/eltwise/eltwise.h"

/* A few chunks of this many floats fit the first-level cache beside the data that streams by. */
enum { CHUNK = 1024, LONGEST_PERIOD = 2048 };

/* For ELTWISE_LOOK_UP, once the forms are final. */
static plait_status make_table(cpu_builder *builder, eltwise_statement *it)
{
    const eltwise_value *value = it->value;
    const int32_t first = value_lowest(value->byte) - (int32_t)it->instr.shift[0];
    const int32_t bias =
        cpu_is_byte(it->instr.form.dtype) ? -it->instr.form.zero : value_lowest(value) - INT8_MIN;
    uint8_t *table;
    ARENA_NEW(builder->arena, table, BYTE_VALUES, builder->err);
    for (int32_t i = 0; i < BYTE_VALUES; i++)
        table[(uint8_t)(first + i)] = (uint8_t)((int32_t)value->samples[i] - bias);
    it->instr.table = table;
    it->instr.k[0] = (float)bias;
    it->instr.extras = builder->isa->gemm_i8; /* So that a lesser `isa` reaches the plain one. */
    return PLAIT_OK;
}

/* Whether an instruction is quickest with bytes for all of its operands and its result. */
static bool works_on_bytes(const eltwise_value *value)
{
    if (value->kind != VALUE_INSTR || !cpu_is_byte(value->dtype))
        return false;
    return value->instr.code == ELTWISE_LOOK_UP ||
           (eltwise_suits_bytes(&value->instr) && cpu_is_byte(value->in[0]->dtype) &&
            cpu_is_byte(value->in[1]->dtype));
}

/* A value stays in bytes if all of its readers are quickest on those. */
static cpu_form form_in_flight(const eltwise *self, const eltwise_statement *it)
{
    const eltwise_value *value = it->value;
    bool bytes = cpu_is_byte(value->dtype) && it->instr.code <= ELTWISE_LAST_ANY_FORM;
    while (++it < self->instructions + self->count)
        for (int i = 0; i < ELTWISE_OPERANDS; i++)
            if (it->value->in[i] == value)
                bytes &= works_on_bytes(it->value) &&
                         (it->instr.code == ELTWISE_LOOK_UP || cpu_is_byte(it->instr.form.dtype));
    return bytes ? (cpu_form){ value->dtype, value->zero } : value->instr.form;
}

static void read_as(eltwise_instr *instr, int operand, cpu_form form)
{
    instr->in[operand] = form.dtype;
    instr->shift[operand] -= (float)form.zero;
}

static void choose_forms(const eltwise *self, cpu_form result)
{
    eltwise_statement *end = self->instructions + self->count;
    end[-1].instr.form = result;
    for (eltwise_statement *it = end - 1; it-- > self->instructions;) {
        it->instr.form = form_in_flight(self, it);
        for (eltwise_statement *reader = it + 1; reader < end; reader++)
            for (int i = 0; i < ELTWISE_OPERANDS; i++)
                if (reader->value->in[i] == it->value && cpu_is_byte(it->instr.form.dtype))
                    read_as(&reader->instr, i, it->instr.form);
    }
}

static plait_status prepare(cpu_builder *builder, cpu_kernel *kernel)
{
    const eltwise *self = kernel->state;
    choose_forms(self, kernel->out->buffer->form);
    for (eltwise_statement *it = self->instructions; it < self->instructions + self->count; it++) {
        for (int i = 0; i < ELTWISE_OPERANDS; i++)
            if (it->in[i].kind == VALUE_INPUT)
                read_as(&it->instr, i, kernel->in[it->in[i].place].buffer->form);
        if (it->instr.code == ELTWISE_LOOK_UP)
            PLAIT_TRY(make_table(builder, it));
    }
    return PLAIT_OK;
}

/* Only some micro-kernels can store in a narrow form, and only an instruction can store at all. */
static eltwise_value *storable(expression *e, eltwise_value *result, const plait_tensor *y)
{
    const bool computed = result->kind == VALUE_INSTR;
    if (fills_lane(y->dtype))
        return computed
                   ? result
                   : expression_instr(e, eltwise_instr_of(ELTWISE_COPY), y, result, NULL, NULL);
    if (computed && (result->instr.code <= ELTWISE_LAST_ANY_FORM ||
                     (result->instr.code >= ELTWISE_FIRST_TRUTH && y->dtype == PLAIT_BOOL)))
        return result;
    return expression_instr(e, eltwise_instr_into(ELTWISE_SCALE, y, PLAIT_ACT_NONE), y, result,
                            NULL, NULL);
}

/* Also counts the values of each kind that are read at all. */
static void add_reader(eltwise_value *value, size_t *counts)
{
    if (value->readers++)
        return;
    counts[value->kind]++;
    for (int i = 0; i < ELTWISE_OPERANDS && value->in[i]; i++)
        add_reader(value->in[i], counts);
}

/* A chunk that is a multiple of a broadcast's period can use one copy of it throughout. Bytes
 * that a large result goes through again and again are read as floats, unless `on_bytes`. */
static void add_input(cpu_builder *builder, cpu_kernel *kernel, eltwise_value *value, size_t place,
                      bool on_bytes)
{
    eltwise *self = kernel->state;
    const view *v = &value->source->over;
    const size_t run = v->dim[v->rank - 1];
    const bool periodic = v->rank > 1 && v->stride[v->rank - 2] == 0 && run <= LONGEST_PERIOD;
    const bool gathered = v->rank > 1 && !periodic;
    if (periodic || (gathered && run <= LONGEST_PERIOD && !self->period))
        self->period = run;
    if (gathered) {
        self->keeps_rows = true;
        kernel->cycles +=
            (double)view_count(v) * (builder->costs->reduce_vector / (double)builder->isa->lanes +
                                     builder->costs->move_run / (double)run);
    }
    if (v->rank > 1 || (v->stride[0] != 0 && v->stride[0] != 1))
        self->whole = false;
    self->inputs[place] = *v;
    value->place = place;
    const plait_tensor *x = value->source->tensor;
    const bool as_floats = periodic && !on_bytes && cpu_is_byte(x->dtype) && cpu_has_one_scale(x) &&
                           !x->variable &&
                           view_count(v) >= MAX(8 * CHUNK, 16 * plait_element_count(x));
    kernel->in[place] =
        cpu_read_source(value->source, as_floats ? PLAIT_F32 : CPU_ANY_FORM, kernel->rows);
}

static plait_status operand_of(cpu_builder *builder, const eltwise_value *value,
                               eltwise_operand *operand)
{
    uint32_t *block = NULL;
    if (value->kind == VALUE_CONSTANT) {
        ARENA_NEW(builder->arena, block, ELTWISE_BLOCK, builder->err);
        const bool is_halved = builder->isa == builder->device->isa->halves;
        const uint32_t two_halves = half_from_float(float_from_bits(value->bits)) * 0x10001U;
        for (int i = 0; i < ELTWISE_BLOCK; i++)
            block[i] = is_halved ? two_halves : value->bits;
    }
    *operand = (eltwise_operand){ value->kind, value->place, block };
    return PLAIT_OK;
}

/* Whether the chunk holds a value with readers left. An instruction's own operands count. */
static bool is_taken(const eltwise *self, size_t place)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->instructions[i].place == place && self->instructions[i].value->readers)
            return true;
    return false;
}

static plait_status add_instruction(cpu_builder *builder, cpu_kernel *kernel, eltwise_value *value)
{
    eltwise *self = kernel->state;
    value->place = (size_t)kernel->in_count;
    while (is_taken(self, value->place))
        value->place++;
    eltwise_statement *it = &self->instructions[self->count++];
    *it = (eltwise_statement){ eltwise_ukernel_of(self->ukernels, value->instr.code), value->instr,
                               .place = value->place, .node = value->node, .value = value };
    for (int i = 0; i < ELTWISE_OPERANDS; i++) {
        it->in[i] = it->in[0];
        if (value->in[i]) {
            PLAIT_TRY(operand_of(builder, value->in[i], &it->in[i]));
            value->in[i]->readers--;
        }
    }
    const double cycles = cpu_eltwise_cycles(builder->costs, value->instr.code);
    kernel->cycles += cycles * (double)kernel->out->count / (double)builder->isa->lanes;
    return PLAIT_OK;
}

static void lay_out_scratch(cpu_kernel *kernel)
{
    eltwise *self = kernel->state;
    size_t places = 0;
    for (size_t i = 0; i < self->count; i++)
        places = MAX(places, self->instructions[i].place + 1);
    /* Where few chunks are in flight, longer ones are fewer gathers. */
    const size_t wanted = self->keeps_rows && places <= 3 ? 3 * CHUNK : CHUNK;
    self->chunk = self->period ? MAX(wanted / self->period, 1) * self->period : wanted;
    const size_t longest = self->whole ? 0 : MIN(self->chunk, kernel->out->count);
    self->chunk_bytes = round_up(longest + ELTWISE_BLOCK, 16) * sizeof(float);
    self->first_chunk = round_up((size_t)kernel->in_count * sizeof(fetched), 64);
    kernel->scratch_bytes = self->first_chunk + places * self->chunk_bytes;
}

plait_status expression_emit(expression *e, const plait_node *node, eltwise_value *result,
                             const plait_tensor *y)
{
    static const cpu_kernel_type type = { "eltwise", sizeof(eltwise), prepare, eltwise_run };
    cpu_builder *builder = e->builder;
    result = storable(e, result, y);
    PLAIT_TRY(e->status);
    size_t counts[VALUE_CONSTANT + 1] = { 0 }, inputs = 0;
    add_reader(result, counts);

    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, (int32_t)counts[VALUE_INPUT], 1, &kernel));
    eltwise *self = kernel->state;
    *self = (eltwise){ .ukernels = builder->isa->ukernels, .whole = counts[VALUE_INSTR] == 1 };
    ARENA_NEW(builder->arena, self->inputs, counts[VALUE_INPUT], builder->err);
    ARENA_NEW(builder->arena, self->instructions, counts[VALUE_INSTR], builder->err);
    kernel->rows = cpu_natural_rows(y);
    kernel->splits_itself = true;
    *kernel->out = cpu_write(y, true, kernel->rows);
    /* Without 8-bit dot products, the next layer will want the result wider than bytes. */
    const bool on_bytes =
        result->instr.code == ELTWISE_SUM || (works_on_bytes(result) && builder->isa->gemm_i8);
    for (eltwise_value *value = e->first; value; value = value->next) {
        if (value->readers && value->kind == VALUE_INPUT)
            add_input(builder, kernel, value, inputs++, on_bytes);
        if (value->readers && value->kind == VALUE_INSTR)
            PLAIT_TRY(add_instruction(builder, kernel, value));
    }
    lay_out_scratch(kernel);
    return cpu_emit(builder, kernel);
}

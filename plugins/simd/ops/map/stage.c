/* Turning the values that an expression's result needs into a stage's ports and instructions. */
#include "simd/ops/map/map.h"

/* A few chunks of this many floats fit the first-level cache beside the data that streams by. */
enum { CHUNK = 1024, LONGEST_PERIOD = 2048 };

/* For one vector; 0 stands for the 1.5 of a step that only waits on its loads and stores. */
static const uint8_t step_cycles[MAP_CODE_COUNT] = {
    [MAP_SCALE] = 2,
    [MAP_SUM] = 3,
    [MAP_PRODUCT] = 3,
    [MAP_RECTIFY] = 4,
    [MAP_LOOK_UP] = 4,
    [MAP_DIVIDE] = 4,
    [MAP_SQRT] = 5,
    [MAP_RSQRT] = 4,
    [MAP_EXP] = 6,
    [MAP_LOG] = 8,
    [MAP_SIN] = 8,
    [MAP_COS] = 8,
    [MAP_TANH] = 8,
    [MAP_LOGISTIC] = 6,
    [MAP_SILU] = 6,
    [MAP_ELU] = 7,
    [MAP_GELU] = 10,
    [MAP_GELU_BY_TANH] = 8,
    [MAP_POW] = 200,
    [MAP_ATAN2] = 250,
    [MAP_FLOOR_DIVIDE] = 40,
    [MAP_FLOOR_MODULO] = 10,
    [MAP_LOOK_UP_16] = 16,
    [MAP_INT_DIVIDE] = 40,
    [MAP_INT_FLOOR_DIVIDE] = 40,
    [MAP_INT_FLOOR_MODULO] = 40,
    [MAP_INT_POWER] = 30,
};

/* Arithmetic with one value for each row needs no copy of those values spread along their rows. */
static void try_by_row(const cpu_builder *builder, const cpu_stage *stage, int same)
{
    map *self = stage->state;
    const map_instruction *it = self->instructions;
    const bool of_reals = it->step.code >= MAP_ADD && it->step.code <= MAP_DIVIDE;
    if (self->count > 1 || stage->in_count != 2 || !(of_reals || map_is_byte_sum(&it->step)))
        return;
    const view *each = &self->inputs[it->in[same].place],
               *dense = &self->inputs[it->in[!same].place];
    if (each->rank != 2 || each->stride[1] || dense->stride[dense->rank - 1] != 1)
        return;
    const size_t columns = each->dim[1];
    if (columns < builder->isa->lanes * (of_reals ? 1 : 4) ||
        stage->out->count / stage->rows % columns ||
        (dense->rank > 1 && (dense->rank > 2 || dense->dim[1] != columns)))
        return;
    self->by_row = (map_rows){ .columns = columns, .same = same };
    self->by_row.row_stride[same] = each->stride[0];
    self->by_row.row_stride[!same] = dense->rank == 2 ? dense->stride[0] : (ptrdiff_t)columns;
}

static plait_status prepare(cpu_builder *builder, cpu_stage *stage)
{
    const map *self = stage->state;
    self->instructions[self->count - 1].step.form = stage->out->buffer->form;
    for (map_instruction *it = self->instructions; it < self->instructions + self->count; it++) {
        for (int i = 0; i < MAP_OPERANDS; i++)
            if (it->in[i].kind == VALUE_INPUT) {
                const cpu_form form = stage->in[it->in[i].place].buffer->form;
                it->step.in[i] = form.dtype;
                it->step.shift[i] -= (float)form.zero;
            }
        if (it->step.code == MAP_LOOK_UP)
            PLAIT_TRY(map_make_table(builder, it));
    }
    try_by_row(builder, stage, 0);
    try_by_row(builder, stage, 1);
    return PLAIT_OK;
}

/* Only some kernels can store in a narrow form, and only a step can store at all. */
static map_value *storable(expression *e, map_value *result, const plait_tensor *y)
{
    const bool computed = result->kind == VALUE_STEP;
    if (plait_dtype_bytes(y->dtype, 1) == 4)
        return computed ? result : expression_step(e, cpu_step_of(MAP_COPY), y, result, NULL, NULL);
    if (computed && (result->step.code <= MAP_LAST_ANY_FORM ||
                     (result->step.code >= MAP_FIRST_TRUTH && y->dtype == PLAIT_BOOL)))
        return result;
    return expression_step(e, cpu_step_into(MAP_SCALE, y, PLAIT_ACT_NONE), y, result, NULL, NULL);
}

/* Also counts the values of each kind that are read at all. */
static void add_reader(map_value *value, size_t *counts)
{
    if (value->readers++)
        return;
    counts[value->kind]++;
    for (int i = 0; i < MAP_OPERANDS && value->in[i]; i++)
        add_reader(value->in[i], counts);
}

/* A chunk that is a multiple of a broadcast's period can use one copy of it throughout. Bytes
 * that a large result goes through again and again are read as floats, except by a sum. */
static plait_status add_input(cpu_builder *builder, cpu_stage *stage, map_value *value,
                              size_t place, bool for_sum)
{
    map *self = stage->state;
    const view *v = &value->source->over;
    const size_t run = v->dim[v->rank - 1];
    const bool periodic = v->rank > 1 && v->stride[v->rank - 2] == 0 && run <= LONGEST_PERIOD;
    const bool gathered = v->rank > 1 && !periodic;
    self->keeps_rows |= gathered;
    if (periodic || (gathered && run <= LONGEST_PERIOD && !self->period))
        self->period = run;
    if (gathered)
        stage->cycles +=
            (double)view_count(v) * (1 / (double)builder->isa->lanes + 3 / (double)run);
    self->whole &= v->rank == 1 && (v->stride[0] == 0 || v->stride[0] == 1);
    self->inputs[place] = *v;
    value->place = place;
    const plait_tensor *x = value->source->tensor;
    const bool as_floats = periodic && !for_sum && cpu_is_byte(x->dtype) && cpu_has_one_scale(x) &&
                           !x->variable &&
                           view_count(v) >= MAX(8 * CHUNK, 16 * plait_element_count(x));
    return cpu_read_source(builder, value->source, as_floats ? PLAIT_F32 : CPU_ANY_FORM,
                           stage->rows, &stage->in[place]);
}

static plait_status operand_of(cpu_builder *builder, const map_value *value, map_operand *operand)
{
    uint32_t *block = NULL;
    if (value->kind == VALUE_CONSTANT)
        ARENA_NEW(builder->arena, block, MAP_BLOCK, builder->err);
    for (int i = 0; block && i < MAP_BLOCK; i++)
        block[i] = value->bits;
    *operand = (map_operand){ value->kind, value->place, block };
    return PLAIT_OK;
}

/* The first chunk that holds no value with readers left. An instruction's own operands count. */
static size_t free_place(const map *self, size_t first)
{
    size_t place = first;
    for (size_t i = 0; i < self->count;) {
        const bool taken =
            self->instructions[i].place == place && self->instructions[i].value->readers;
        place += taken;
        i = taken ? 0 : i + 1;
    }
    return place;
}

static plait_status add_instruction(cpu_builder *builder, cpu_stage *stage, map_value *value)
{
    map *self = stage->state;
    value->place = free_place(self, (size_t)stage->in_count);
    map_instruction *it = &self->instructions[self->count++];
    *it = (map_instruction){ map_kernel_of(self->kernels, value->step.code), value->step,
                             .place = value->place, .value = value };
    for (int i = 0; i < MAP_OPERANDS; i++) {
        it->in[i] = it->in[0];
        if (value->in[i]) {
            PLAIT_TRY(operand_of(builder, value->in[i], &it->in[i]));
            value->in[i]->readers--;
        }
    }
    const double cycles = MAX(step_cycles[value->step.code], 1.5);
    stage->cycles += cycles * (double)stage->out->count / (double)builder->isa->lanes;
    return PLAIT_OK;
}

static void lay_out_scratch(cpu_stage *stage)
{
    map *self = stage->state;
    size_t places = 0;
    for (size_t i = 0; i < self->count; i++)
        places = MAX(places, self->instructions[i].place + 1);
    /* Where few chunks are in flight, longer ones are fewer gathers. */
    const size_t wanted = self->keeps_rows && places <= 3 ? 3 * CHUNK : CHUNK;
    self->chunk = self->period ? MAX(wanted / self->period, 1) * self->period : wanted;
    const size_t longest = self->whole ? 0 : MIN(self->chunk, stage->out->count);
    self->chunk_bytes = round_up(longest + MAP_BLOCK, 16) * sizeof(float);
    self->first_chunk = round_up((size_t)stage->in_count * sizeof(fetched), 64);
    stage->scratch_bytes = self->first_chunk + places * self->chunk_bytes;
}

plait_status expression_emit(expression *e, const plait_node *node, map_value *result,
                             const plait_tensor *y)
{
    static const cpu_stage_type type = { "map", sizeof(map), prepare, map_run, NULL };
    cpu_builder *builder = e->builder;
    result = storable(e, result, y);
    PLAIT_TRY(e->status);
    size_t counts[VALUE_CONSTANT + 1] = { 0 }, inputs = 0;
    add_reader(result, counts);

    cpu_stage *stage;
    PLAIT_TRY(cpu_stage_new(builder, &type, node, (int32_t)counts[VALUE_INPUT], 1, &stage));
    map *self = stage->state;
    *self = (map){ .kernels = builder->isa->vector, .whole = counts[VALUE_STEP] == 1 };
    ARENA_NEW(builder->arena, self->inputs, counts[VALUE_INPUT], builder->err);
    ARENA_NEW(builder->arena, self->instructions, counts[VALUE_STEP], builder->err);
    stage->rows = cpu_natural_rows(y);
    stage->splits_itself = true;
    PLAIT_TRY(cpu_write(builder, y, true, stage->rows, stage->out));
    for (map_value *value = e->first; value; value = value->next) {
        if (value->readers && value->kind == VALUE_INPUT)
            PLAIT_TRY(add_input(builder, stage, value, inputs++, result->step.code == MAP_SUM));
        if (value->readers && value->kind == VALUE_STEP)
            PLAIT_TRY(add_instruction(builder, stage, value));
    }
    lay_out_scratch(stage);
    return cpu_emit(builder, stage);
}

/* Rewrites a partition with halves, and with a CAST wherever a reader wants the other type. */
#include "neon/halves/halve.h"

/* A float32 tensor of the given partition, and its twin. */
typedef struct twins {
    const plait_tensor *narrow; /* Once it has been computed. */
    bool is_narrow_first;       /* It was computed as halves, */
    bool is_widened;            /* and has been cast since. */
    bool is_wanted;             /* A reader would take halves. */
} twins;

typedef struct rewriter {
    cpu_builder *builder;
    plait_partition *partition;
    const plait_node **nodes;
    twins *twins; /* By tensor. */
} rewriter;

static plait_status append(rewriter *self, const plait_node *like, const plait_tensor ***operands)
{
    cpu_builder *builder = self->builder;
    plait_node *node;
    ARENA_NEW(builder->arena, node, 1, builder->err);
    ARENA_NEW(builder->arena, *operands, (size_t)like->in_count + (size_t)like->out_count,
              builder->err);
    *node = *like;
    node->in = *operands;
    node->out = *operands + like->in_count;
    self->nodes[self->partition->node_count++] = node;
    return PLAIT_OK;
}

static plait_status append_cast(rewriter *self, const plait_node *reader, const plait_tensor *from,
                                const plait_tensor *to)
{
    static const plait_attrs none = { .size = sizeof none };
    const plait_node cast = { sizeof cast, PLAIT_OP_CAST, reader->version, reader->index, 1,
                              1,           .attrs = &none };
    const plait_tensor **operands;
    PLAIT_TRY(append(self, &cast, &operands));
    operands[0] = from;
    operands[1] = to;
    return PLAIT_OK;
}

static plait_status narrow_values(cpu_builder *builder, const void *context, void *memory)
{
    const plait_tensor *wide = context;
    const size_t count = plait_element_count(wide);
    float values[256];
    for (size_t done = 0; done < count; done += COUNT_OF(values)) {
        const size_t piece = MIN(count - done, COUNT_OF(values));
        builder->device->host->decode(wide, done, piece, values);
        builder->isa->ukernels->halves->narrow((uint16_t *)memory + done, values, PLAIT_F16, piece);
    }
    return PLAIT_OK;
}

static plait_status narrow_constant(cpu_builder *builder, const plait_tensor *wide,
                                    plait_tensor *narrow)
{
    const struct {
        char tag[8];
        uint64_t id;
    } key = { "halved", wide->constant->id };
    plait_constant *constant;
    ARENA_NEW(builder->arena, constant, 1, builder->err);
    *constant = (plait_constant){ sizeof *constant, .bytes = plait_tensor_bytes(narrow), PLAIT_F16,
                                  .id = ~key.id };
    narrow->constant = constant;
    const cpu_packing packing = { &key, sizeof key, constant->bytes, narrow_values, wide };
    return cpu_pack(builder, &packing, &constant->data);
}

static plait_status add_twin(rewriter *self, const plait_tensor *wide)
{
    plait_tensor *narrow;
    ARENA_NEW(self->builder->arena, narrow, 1, self->builder->err);
    *narrow = *wide;
    narrow->dtype = PLAIT_F16;
    narrow->index = self->partition->tensor_count++;
    self->twins[wide->index].narrow = narrow;
    return wide->constant ? narrow_constant(self->builder, wide, narrow) : PLAIT_OK;
}

static plait_status narrow(rewriter *self, const plait_node *reader, const plait_tensor *wide)
{
    const twins *both = &self->twins[wide->index];
    if (both->narrow)
        return PLAIT_OK;
    PLAIT_TRY(add_twin(self, wide));
    return wide->constant ? PLAIT_OK : append_cast(self, reader, wide, both->narrow);
}

static plait_status widen(rewriter *self, const plait_node *reader, const plait_tensor *wide)
{
    twins *both = &self->twins[wide->index];
    if (!both->is_narrow_first || both->is_widened)
        return PLAIT_OK;
    both->is_widened = true;
    return append_cast(self, reader, both->narrow, wide);
}

static plait_status append_halved(rewriter *self, const plait_node *node)
{
    for (int32_t i = 0; i < node->in_count; i++)
        if (halving_takes_input(node, i))
            PLAIT_TRY(narrow(self, node, node->in[i]));
    const plait_tensor **operands;
    PLAIT_TRY(append(self, node, &operands));
    for (int32_t i = 0; i < node->in_count; i++)
        *operands++ =
            halving_takes_input(node, i) ? self->twins[node->in[i]->index].narrow : node->in[i];
    for (int32_t i = 0; i < node->out_count; i++) {
        twins *both = &self->twins[node->out[i]->index];
        both->is_narrow_first = halving_takes_outputs(node);
        if (both->is_narrow_first)
            PLAIT_TRY(add_twin(self, node->out[i]));
        *operands++ = both->is_narrow_first ? both->narrow : node->out[i];
    }
    return PLAIT_OK;
}

static plait_status append_as_it_is(rewriter *self, const plait_node *node)
{
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i])
            PLAIT_TRY(widen(self, node, node->in[i]));
    self->nodes[self->partition->node_count++] = node;
    return PLAIT_OK;
}

static bool is_result_wanted(const rewriter *self, const plait_node *node)
{
    for (int32_t i = 0; i < node->out_count; i++)
        if (self->twins[node->out[i]->index].is_wanted)
            return true;
    return false;
}

/* Whether at least half of what it reads is at hand as halves, constants aside. */
static bool has_narrow_inputs(const rewriter *self, const plait_node *node)
{
    size_t narrow = 0, all = 0;
    for (int32_t i = 0; i < node->in_count; i++)
        if (halving_takes_input(node, i) && !node->in[i]->constant) {
            all += plait_element_count(node->in[i]);
            narrow += self->twins[node->in[i]->index].narrow ? plait_element_count(node->in[i]) : 0;
        }
    return narrow && narrow >= all - narrow;
}

static bool takes_halves(const rewriter *self, const plait_node *node, halving rule, bool has_them)
{
    switch (rule) {
    case HALVING_LEADS:
        return halving_gains(self->builder, node, !has_them);
    case HALVING_JOINS:
        return has_them;
    case HALVING_SPANS:
        return has_them || is_result_wanted(self, node);
    case HALVING_FOLLOWS:
        return has_them && is_result_wanted(self, node);
    case HALVING_PRECEDES:
        return is_result_wanted(self, node);
    default:
        return false;
    }
}

plait_status neon_halve(cpu_builder *builder, const int32_t **positions)
{
    const plait_partition *given = builder->partition;
    const int32_t bound = given->input_count + given->variable_count + given->output_count;
    rewriter self = { builder };
    halving *rules;
    int32_t *places;
    ARENA_NEW(builder->temporary, self.partition, 1, builder->err);
    /* A tensor is cast at most once. */
    ARENA_NEW(builder->temporary, self.nodes,
              (size_t)given->node_count + (size_t)given->tensor_count, builder->err);
    ARENA_NEW(builder->temporary, self.twins, (size_t)given->tensor_count, builder->err);
    ARENA_NEW(builder->temporary, rules, (size_t)given->node_count, builder->err);
    ARENA_NEW(builder->temporary, places, (size_t)given->node_count, builder->err);
    *self.partition = *given;
    self.partition->nodes = self.nodes;
    self.partition->node_count = 0;
    self.partition->tensors = NULL; /* Lowering goes by the nodes. */

    for (int32_t at = given->node_count; at--;) {
        const plait_node *node = given->nodes[at];
        rules[at] = halving_of(builder, node);
        if (takes_halves(&self, node, rules[at], true))
            for (int32_t i = 0; i < node->in_count; i++)
                if (halving_takes_input(node, i))
                    self.twins[node->in[i]->index].is_wanted = true;
    }
    for (int32_t at = 0; at < given->node_count; at++) {
        const plait_node *node = given->nodes[at];
        const bool halves = rules[at] != HALVING_NEVER &&
                            takes_halves(&self, node, rules[at], has_narrow_inputs(&self, node));
        PLAIT_TRY(halves ? append_halved(&self, node) : append_as_it_is(&self, node));
        places[at] = self.partition->node_count - 1;
        for (int32_t i = 0; i < node->out_count; i++)
            if (node->out[i]->index < bound)
                PLAIT_TRY(widen(&self, node, node->out[i]));
    }
    builder->partition = self.partition;
    *positions = places;
    return PLAIT_OK;
}

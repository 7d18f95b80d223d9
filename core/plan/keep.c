/* Making a stage independent of the model's file: each mapped constant that a run will read where
 * it lies is copied. One that the plugins have packed is not. */
#include "plan/stage.h"

/* A run reads a few rows of a lookup table, so copying a large one would multiply the time and the
 * memory that loading takes. It stays mapped, and each run checks the file instead. */
enum { MAX_KEPT_TABLE_BYTES = 8 << 20 };

/* A hash table of the uses of constants that a program's packed copies serve. */
typedef struct packed_uses {
    struct packed_use {
        struct packed_use *next;
        uint64_t constant_id;
    } * *buckets;
    uint32_t bucket_count;
} packed_uses;

static struct packed_use **bucket_of(const packed_uses *uses, uint64_t constant_id)
{
    return &uses->buckets[(uint32_t)constant_id % uses->bucket_count];
}

static plait_status list_packings(const program *compiled, packed_uses *uses, arena *temporary,
                                  plait_error *err)
{
    uses->bucket_count = (uint32_t)compiled->partition.tensor_count | 1;
    ARENA_NEW(temporary, uses->buckets, uses->bucket_count, err);
    for (const packing *each = compiled->weights.packings; each; each = each->next) {
        struct packed_use *fresh, **bucket = bucket_of(uses, each->constant_id);
        ARENA_NEW(temporary, fresh, 1, err);
        *fresh = (struct packed_use){ *bucket, each->constant_id };
        *bucket = fresh;
    }
    return PLAIT_OK;
}

/* Spends one of the constant's packed uses, if any is left. */
static bool take_packed_use(const packed_uses *uses, const plait_constant *constant)
{
    struct packed_use **link = bucket_of(uses, constant->id);
    while (*link && (*link)->constant_id != constant->id)
        link = &(*link)->next;
    if (!*link)
        return false;
    *link = (*link)->next;
    return true;
}

static held_file *files_of(const stage *self)
{
    return self->draft.lowered->module->held;
}

static bool is_mapped(const stage *self, const plait_tensor *tensor)
{
    return tensor && tensor->constant && held_files_find(files_of(self), tensor->constant->data);
}

static plait_status keep(const stage *self, const plait_tensor *tensor, plait_error *err)
{
    if (!is_mapped(self, tensor))
        return PLAIT_OK;
    return held_files_keep(files_of(self), tensor->constant->data, tensor->constant->bytes, err);
}

static bool is_table(const plait_node *node, int32_t input)
{
    if (node->op == PLAIT_OP_GATHER || node->op == PLAIT_OP_GATHER_ND)
        return input == 0;
    return node->op == PLAIT_OP_EMBEDDING_LOOKUP && input == 1;
}

static plait_status keep_operands(stage *self, const plait_node *node, const packed_uses *uses,
                                  plait_error *err)
{
    for (int32_t i = 0; i < node->in_count; i++) {
        const plait_tensor *in = node->in[i];
        if (!is_mapped(self, in))
            continue;
        if (is_table(node, i) && in->constant->bytes > MAX_KEPT_TABLE_BYTES)
            self->reads_file = true;
        else if (!take_packed_use(uses, in->constant))
            PLAIT_TRY(keep(self, in, err));
    }
    return PLAIT_OK;
}

static plait_status keep_for_program(stage *self, const program *compiled, plait_error *err)
{
    arena temporary = { 0 };
    packed_uses uses;
    plait_status status = list_packings(compiled, &uses, &temporary, err);
    for (int32_t i = 0; i < compiled->partition.node_count && !status; i++)
        status = keep_operands(self, compiled->partition.nodes[i], &uses, err);
    arena_release(&temporary);
    return status;
}

/* The core itself reads what the stage exports, and the operands of the cut or the return. */
static plait_status keep_for_core(const stage *self, plait_error *err)
{
    for (int32_t i = 0; i < self->export_count; i++)
        PLAIT_TRY(keep(self, &self->exports[i]->tensor, err));
    const routine *within = self->draft.routine;
    const ir_list fetched =
        self->draft.exit == EXIT_RETURN ? within->out : within->nodes[self->draft.end].in;
    for (int32_t i = 0; i < fetched.count; i++)
        if (fetched.at[i] >= 0)
            PLAIT_TRY(keep(self, within->tensors[fetched.at[i]].fixed, err));
    return PLAIT_OK;
}

plait_status stage_keep_constants(stage *self, plait_error *err)
{
    for (int32_t p = 0; p < self->partition_count; p++)
        PLAIT_TRY(keep_for_program(self, &self->partitions[p].program, err));
    return keep_for_core(self, err);
}

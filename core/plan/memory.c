/* The arena: tensors that pass between a stage's partitions, and each partition's scratch. Blocks
 * whose waves do not overlap share memory. */
#include "base/lifetime.h"
#include "plan/stage.h"

/* The blocks are in the order of their first partitions. */
static plait_status assign_offsets(stage *self, arena *temporary, plait_error *err)
{
    lifetime *spans;
    ARENA_NEW(temporary, spans, (size_t)self->block_count, err);
    for (int32_t i = 0; i < self->block_count; i++) {
        const block *each = &self->blocks[i];
        spans[i] = (lifetime){ .bytes = each->bytes,
                               .first = self->partitions[each->first].wave,
                               .last = self->partitions[each->last].wave };
    }
    self->arena_bytes = lifetimes_place(spans, (size_t)self->block_count, PLAIT_SCRATCH_ALIGNMENT);
    for (int32_t i = 0; i < self->block_count; i++)
        self->blocks[i].offset = spans[i].offset;
    return PLAIT_OK;
}

static bool is_in_arena(const draft_value *value)
{
    return value->writer && !value->exported;
}

static plait_status list_blocks(stage *self, block **block_of, plait_error *err)
{
    size_t most = 0;
    for (int32_t p = 0; p < self->partition_count; p++)
        most += 1 + (size_t)self->partitions[p].program.partition.output_count;
    ARENA_NEW(&self->arena, self->blocks, most, err);
    for (int32_t p = 0; p < self->partition_count; p++) {
        const program *compiled = &self->partitions[p].program;
        for (int32_t i = 0; i < compiled->bound_count; i++) {
            const draft_value *value = value_of(compiled->originals[i]);
            block **own = &block_of[value->tensor.index];
            if (!is_in_arena(value))
                continue;
            if (!*own) {
                *own = &self->blocks[self->block_count++];
                **own = (block){ value, .bytes = plait_tensor_bytes(&value->tensor), .first = p };
            }
            (*own)->last = p;
        }
        if (compiled->info.scratch_bytes > PTRDIFF_MAX / 2 / (size_t)self->partition_count)
            return out_of_memory(err);
        if (compiled->info.scratch_bytes)
            self->blocks[self->block_count++] =
                (block){ .bytes = compiled->info.scratch_bytes, .first = p, .last = p };
    }
    return PLAIT_OK;
}

static location locate(const draft_value *value, block *const *block_of)
{
    if (value->tensor.variable)
        return (location){ IN_STATE, (size_t)value->state };
    if (is_in_arena(value))
        return (location){ IN_ARENA, block_of[value->tensor.index]->offset };
    return (location){ IN_FRAME, (size_t)value->origin };
}

static plait_status lay_out(stage *self, arena *temporary, plait_error *err)
{
    block **block_of;
    ARENA_NEW(temporary, block_of, (size_t)self->draft.value_count, err);
    PLAIT_TRY(list_blocks(self, block_of, err));
    PLAIT_TRY(assign_offsets(self, temporary, err));
    for (const block *each = self->blocks; each < self->blocks + self->block_count; each++)
        if (!each->value)
            self->partitions[each->first].scratch_offset = each->offset;
    for (int32_t p = 0; p < self->partition_count; p++) {
        partition *part = &self->partitions[p];
        ARENA_NEW(&self->arena, part->bound, (size_t)part->program.bound_count, err);
        for (int32_t i = 0; i < part->program.bound_count; i++)
            part->bound[i] = locate(value_of(part->program.originals[i]), block_of);
    }
    return PLAIT_OK;
}

plait_status stage_lay_out(stage *self, plait_error *err)
{
    arena temporary = { 0 };
    const plait_status status = lay_out(self, &temporary, err);
    arena_release(&temporary);
    return status;
}

int32_t stage_updated_input(const stage *self, int32_t result)
{
    const routine *whole = self->draft.routine;
    for (int32_t i = 0; i < self->export_count; i++) {
        const draft_node *update = self->exports[i]->writer;
        if (self->exports[i]->origin != result || self->exports[i]->tensor.constant ||
            (update->node.op != PLAIT_OP_DYNAMIC_UPDATE_SLICE &&
             update->node.op != PLAIT_OP_SCATTER_INTO))
            continue;
        const draft_value *cache = draft_in(update, 0);
        const bool is_input = cache->origin >= 0 && cache->origin < whole->in.count;
        if (is_input && cache->readers == 1 && !cache->tensor.variable &&
            whole->tensors[cache->origin].last_use < whole->node_count &&
            self->nodes[update->number].backend->plugin.features & PLAIT_UPDATES_IN_PLACE)
            return cache->origin;
    }
    return -1;
}

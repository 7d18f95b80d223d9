/* The arena: tensors that pass between a stage's partitions, and each partition's scratch. Blocks
 * whose waves do not overlap share memory. */
#include "base/number.h"
#include "plan/stage.h"

#include <stdlib.h>

typedef struct hole {
    size_t offset, bytes;
} hole;

/* The holes are in order, and no two touch. */
typedef struct heap {
    hole *holes;
    size_t count, top;
} heap;

static void remove_hole(heap *self, size_t index)
{
    memmove(&self->holes[index], &self->holes[index + 1], (--self->count - index) * sizeof(hole));
}

/* Takes the smallest hole that fits, or else grows the heap, from a hole at its top if it has one. */
static size_t take(heap *self, size_t bytes)
{
    hole *best = NULL;
    for (hole *each = self->holes; each < self->holes + self->count; each++)
        if (each->bytes >= bytes && (!best || each->bytes < best->bytes))
            best = each;
    if (!best) {
        const hole *last = self->count ? &self->holes[self->count - 1] : NULL;
        const bool at_top = last && last->offset + last->bytes == self->top;
        const size_t offset = at_top ? self->holes[--self->count].offset : self->top;
        self->top = offset + bytes;
        return offset;
    }
    const size_t offset = best->offset;
    *best = (hole){ offset + bytes, best->bytes - bytes };
    if (!best->bytes)
        remove_hole(self, (size_t)(best - self->holes));
    return offset;
}

static void join_with_next(heap *self, size_t index)
{
    hole *left = &self->holes[index];
    if (index + 1 < self->count && left->offset + left->bytes == left[1].offset) {
        left->bytes += left[1].bytes;
        remove_hole(self, index + 1);
    }
}

static void give_back(heap *self, hole freed)
{
    size_t index = self->count++;
    for (; index && self->holes[index - 1].offset > freed.offset; index--)
        self->holes[index] = self->holes[index - 1];
    self->holes[index] = freed;
    join_with_next(self, index);
    if (index)
        join_with_next(self, index - 1);
}

static size_t padded(const block *each)
{
    return round_up(MAX(each->bytes, 1), PLAIT_SCRATCH_ALIGNMENT);
}

static int by_last(const void *left, const void *right)
{
    const block *a = *(block *const *)left, *b = *(block *const *)right;
    return a->last != b->last ? a->last - b->last : (a > b) - (a < b);
}

/* The blocks are in the order of their first partitions. */
static plait_status assign_offsets(stage *self, arena *temporary, plait_error *err)
{
    const size_t count = (size_t)self->block_count;
    heap memory = { 0 };
    block **ending;
    ARENA_NEW(temporary, memory.holes, count, err);
    ARENA_NEW(temporary, ending, count, err);
    for (size_t i = 0; i < count; i++)
        ending[i] = &self->blocks[i];
    qsort(ending, count, sizeof(block *), by_last);
    for (block *each = self->blocks; each < self->blocks + count; each++) {
        const int32_t wave = self->partitions[each->first].wave;
        for (; self->partitions[(*ending)->last].wave < wave; ending++)
            give_back(&memory, (hole){ (*ending)->offset, padded(*ending) });
        each->offset = take(&memory, padded(each));
    }
    self->arena_bytes = memory.top;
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

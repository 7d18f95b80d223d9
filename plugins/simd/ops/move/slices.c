#include "simd/ops/move/slices.h"

#include "semantics/operand.h"

static bool convert(const slicing *how, const void *indices, cpu_range wanted, int32_t *slices)
{
    size_t at = wanted.first * (size_t)how->depth;
    for (size_t i = 0; i < wanted.end - wanted.first; i++) {
        int32_t slice = 0;
        bool inside = true;
        for (int axis = 0; axis < how->depth; axis++) {
            const int64_t index = index_at(how->indices, indices, at++);
            inside &= index >= how->lowest && index < how->limit[axis];
            slice = inside ? slice * how->limit[axis] + (int32_t)index : -1;
        }
        if (!inside && !how->passes_over)
            return false;
        slices[i] = slice;
    }
    return true;
}

const int32_t *cpu_find_slices(const slicing *how, const cpu_task *task, const cpu_port *indices,
                               cpu_range wanted, int32_t *room)
{
    const void *data = cpu_data(task, indices);
    if (how->depth == 1 && how->indices->dtype == PLAIT_I32) {
        const int32_t *slices = (const int32_t *)data + wanted.first;
        int outside = 0;
        for (size_t i = 0; i < wanted.end - wanted.first; i++)
            outside |= (slices[i] < how->lowest) | (slices[i] >= how->limit[0]);
        if (!outside)
            return slices;
    }
    if (convert(how, data, wanted, room))
        return room;
    cpu_fault(task, how->node, "an index is out of range");
    return NULL;
}

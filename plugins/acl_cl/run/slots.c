#include "acl_cl/run/program.h"

typedef struct slot_planner {
    slot_plan *plan;
    size_t *last_use;   /* By tensor: the last kernel that touches it. */
    size_t *busy_until; /* By slot, likewise. */
} slot_planner;

/* The smallest that is large enough or, failing that, the largest. */
static bool fits_better(size_t a, size_t b, size_t wanted)
{
    return a >= wanted && b >= wanted ? a < b : a > b;
}

static size_t free_slot(const slot_planner *p, size_t kernel, size_t bytes)
{
    const slot_plan *plan = p->plan;
    size_t best = plan->count;
    for (size_t slot = 0; slot < plan->count; slot++)
        if (p->busy_until[slot] < kernel &&
            (best == plan->count || fits_better(plan->bytes[slot], plan->bytes[best], bytes)))
            best = slot;
    return best;
}

static void assign(const slot_planner *p, const kw_context *context, const plait_tensor *tensor,
                   size_t kernel, bool bound)
{
    slot_plan *plan = p->plan;
    const size_t bytes =
        plait_dtype_bytes(kw_storage_of(context, tensor), plait_element_count(tensor));
    const size_t slot = bound ? plan->count : free_slot(p, kernel, bytes);
    plan->count += slot == plan->count;
    plan->slot_of[tensor->index] = (int32_t)slot;
    plan->bytes[slot] = MAX(plan->bytes[slot], bytes);
    plan->is_bound[slot] = bound;
    p->busy_until[slot] = bound ? SIZE_MAX : p->last_use[tensor->index];
}

plait_status plan_slots(arena *pool, const plait_partition *partition, const kernel_list *kernels,
                        slot_plan *plan, plait_error *err)
{
    const int32_t bound =
        partition->input_count + partition->variable_count + partition->output_count;
    slot_planner p = { .plan = plan };
    ARENA_NEW(pool, plan->slot_of, kernels->tensor_count, err);
    ARENA_NEW(pool, plan->bytes, kernels->tensor_count, err);
    ARENA_NEW(pool, plan->is_bound, kernels->tensor_count, err);
    ARENA_NEW(pool, p.last_use, kernels->tensor_count, err);
    ARENA_NEW(pool, p.busy_until, kernels->tensor_count, err);
    for (size_t i = 0; i < kernels->tensor_count; i++)
        plan->slot_of[i] = NO_SLOT;
    for (size_t k = 0; k < kernels->count; k++) {
        const kw_kernel *code = &kernels->kernels[k].code;
        for (size_t i = 0; i < code->argument_count; i++)
            if (code->arguments[i].tensor)
                p.last_use[code->arguments[i].tensor->index] = k;
    }
    for (size_t k = 0; k < kernels->count; k++) {
        const kw_kernel *code = &kernels->kernels[k].code;
        for (size_t i = 0; i < code->argument_count; i++) {
            const plait_tensor *tensor = code->arguments[i].tensor;
            if (tensor && plan->slot_of[tensor->index] == NO_SLOT)
                assign(&p, &kernels->context, tensor, k, tensor->index < bound);
        }
    }
    return PLAIT_OK;
}

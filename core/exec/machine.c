#include "exec/machine.h"

#include "base/clock.h"
#include "base/team.h"

plait_status machine_open(machine *self, planner *plans, plait_error *err)
{
    const lowering *lowered = &plans->lowered;
    self->planner = plans;
    self->budget.limit = lowered->config->max_memory;
    self->deadline_ms = lowered->config->deadline_ms;
    ARENA_NEW(&self->arena, self->initialised, (size_t)lowered->module->graph_count, err);
    ARENA_NEW(&self->arena, self->callees, (size_t)lowered->module->graph_count, err);
    PLAIT_TRY(store_open(&self->states, lowered->state_count, &self->budget, &self->arena, err));
    self->states.holds_states = true;
    return PLAIT_OK;
}

void machine_close(machine *self)
{
    arena_release(&self->arena);
    buffer_free(&self->memory, &self->budget);
    team_free(self->team);
}

/* As in LiteRT, only an int8 variable starts at its zero point. */
plait_status machine_reset_variable(machine *self, int32_t state, live_tensor shape,
                                    plait_error *err)
{
    const plait_tensor *declared = self->planner->lowered.states[state].declared;
    PLAIT_TRY(store_reserve(&self->states, state, shape, NULL, err));
    void *data = self->states.live[state].data;
    const bool has_zero_point = declared->dtype == PLAIT_I8 && declared->quant.count == 1;
    if (declared->constant && live_count(&shape) == plait_element_count(declared))
        tensor_decode(declared, 0, plait_element_count(declared), data);
    else
        memset(data, has_zero_point ? declared->quant.zero_point[0] : 0, live_bytes(&shape));
    return PLAIT_OK;
}

plait_status machine_reset(machine *self, plait_error *err)
{
    const lowering *lowered = &self->planner->lowered;
    self->states_ready = false;
    memset(self->initialised, 0, (size_t)lowered->module->graph_count * sizeof(bool));
    for (int32_t i = 0; i < lowered->state_count; i++) {
        const state_def *def = &lowered->states[i];
        live_tensor *live = &self->states.live[i];
        if (def->kind == STATE_TENSOR)
            PLAIT_TRY(machine_reset_variable(self, i, live->data ? *live : live_like(def->declared),
                                             err));
        else
            *live = (live_tensor){ .rank = RANK_UNSET };
    }
    self->states_ready = true;
    return PLAIT_OK;
}

plait_status machine_start(machine *self, routine *entry, plait_error *err)
{
    PLAIT_TRY(planner_start(self->planner, entry, err));
    const config_numbers cpus = self->planner->lowered.config->affinity;
    if (!self->team &&
        !(self->team = team_new(self->planner->backends.threads, cpus.at, cpus.count)))
        return out_of_memory(err);
    self->allocator = planner_allocator(self->planner);
    return self->states_ready ? PLAIT_OK : machine_reset(self, err);
}

static bool is_cancelled(machine *self)
{
    if (self->interrupt && self->interrupt(self->interrupt_context))
        __atomic_store_n(&self->cancel, 1, __ATOMIC_RELAXED);
    return __atomic_load_n(&self->cancel, __ATOMIC_RELAXED);
}

static bool is_late(const machine *self)
{
    return self->deadline && clock_seconds() > self->deadline;
}

plait_status machine_check_stop(machine *self, plait_error *err)
{
    if (is_cancelled(self))
        return plait_fail(err, PLAIT_CANCELLED, "the run was cancelled");
    if (is_late(self))
        return plait_fail(err, PLAIT_CANCELLED, "the run passed its deadline of %llu ms",
                          (unsigned long long)self->deadline_ms);
    return PLAIT_OK;
}

bool machine_overdue(const plait_run *run)
{
    machine *self = (void *)((char *)run->cancel - offsetof(machine, cancel));
    return is_cancelled(self) || is_late(self);
}

plait_status machine_callee(machine *self, int32_t graph, frame **callee, plait_error *err)
{
    if (!self->callees[graph]) {
        PLAIT_TRY(frame_new(self, self->planner->lowered.routines[graph], callee, err));
        PLAIT_TRY(arena_adopt(&self->arena, *callee, frame_free, err));
        self->callees[graph] = *callee;
    }
    *callee = self->callees[graph];
    return PLAIT_OK;
}

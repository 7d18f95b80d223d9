/* Automatic placement. Every node starts on the CPU. Those that another device takes are tried
 * there, and each partition that results must then pay for its launches and transfers. */
#include "base/number.h"
#include "plan/stage.h"

/* Below this, no device is worth loading: a few dozen launches take as long. */
static const double smallest_offloaded_seconds = 200e-6;
/* Starting a device must cost less than this many runs on the CPU. */
static const double runs_to_repay_start = 10000;
/* Estimates are rough, and a wrong move costs more than a missed one. */
static const double required_speedup = 1.5;
/* For a backend that gives no estimate, such as the reference: seconds for a MAC or an element. */
static const double plain_c_seconds = 1e-9;

static double estimate(const backend *on, const draft_node *node)
{
    if (on->plugin.estimate)
        return on->plugin.estimate(on->device, &node->node);
    const size_t elements = node->node.out_count ? plait_element_count(node->node.out[0]) : 0;
    return plain_c_seconds * (draft_node_macs(node) + (double)elements);
}

double stage_node_seconds(const placed_node *node)
{
    return estimate(node->backend, node->drafted);
}

static bool is_free_to_move(const placed_node *node)
{
    return node->cause == PLACED_BY_ORDER;
}

/* Failing to start a device that nobody asked for is no error, unless memory ran out. */
static plait_status try_to_start(backend *device, double seconds, bool *started, plait_error *err)
{
    plait_error cause;
    *started = false;
    const plait_kind kind = device->declared.kind;
    if (kind == PLAIT_KIND_REFERENCE || kind == PLAIT_KIND_CPU ||
        (!device->open && !backend_may_be_present(device)))
        return PLAIT_OK;
    plait_status status = backend_load(device, &cause);
    if (!status &&
        (!device->plugin.estimate || device->plugin.start_seconds > seconds * runs_to_repay_start))
        return PLAIT_OK;
    if (!status)
        status = backend_open(device, &cause);
    if (status == PLAIT_NO_MEMORY || status == PLAIT_BAD_SETTING) {
        *err = cause;
        return status;
    }
    if (status)
        config_log(device->set->config, PLAIT_LOG_INFO, "not using %s: %s", device->name,
                   cause.message);
    *started = !status;
    return PLAIT_OK;
}

static double seconds_on(const partition *part, backend *const *hosts)
{
    double seconds = 0;
    for (int32_t i = 0; i < part->node_count; i++) {
        const draft_node *node = part->nodes[i]->drafted;
        seconds += estimate(hosts ? hosts[node->number] : part->backend, node);
    }
    return seconds;
}

/* Adds to bytes[p] the size of each tensor that enters or leaves partition p. */
static plait_status count_traffic(const stage *self, double *bytes, arena *temporary,
                                  plait_error *err)
{
    int32_t *last_entered; /* By value: a partition plus one. */
    ARENA_NEW(temporary, last_entered, (size_t)self->draft.value_count, err);
    for (int32_t p = 0; p < self->partition_count; p++) {
        for (int32_t n = 0; n < self->partitions[p].node_count; n++) {
            const draft_node *node = self->partitions[p].nodes[n]->drafted;
            for (int32_t i = 0; i < node->node.in_count; i++) {
                const draft_value *in = draft_in(node, i);
                if (!in || in->tensor.constant || last_entered[in->tensor.index] == p + 1 ||
                    (in->writer && self->nodes[in->writer->number].partition == p))
                    continue;
                last_entered[in->tensor.index] = p + 1;
                bytes[p] += (double)plait_tensor_bytes(&in->tensor) * (in->tensor.variable ? 2 : 1);
            }
        }
    }
    for (const draft_value *value = self->draft.values; value; value = value->next)
        if (value->writer && value->writer->fate == FATE_RUNS &&
            (value->exported || last_entered[value->tensor.index]))
            bytes[self->nodes[value->writer->number].partition] +=
                (double)plait_tensor_bytes(&value->tensor);
    return PLAIT_OK;
}

static plait_status send_back(stage *self, const partition *part, backend *const *hosts,
                              double there, double here, plait_error *err)
{
    const char *reason = arena_format(
        &self->arena, "with transfers, its part would take about %lld us there and %lld us here",
        (long long)MIN(there * 1e6, 1e15), (long long)MIN(here * 1e6, 1e15));
    if (!reason)
        return out_of_memory(err);
    for (int32_t i = 0; i < part->node_count; i++) {
        placed_node *node = part->nodes[i];
        if (node->cause != PLACED_BY_ESTIMATE)
            continue;
        PLAIT_TRY(stage_refuse(self, node, part->backend, reason, err));
        node->backend = hosts[node->drafted->number];
        node->cause = PLACED_BY_ORDER;
    }
    return PLAIT_OK;
}

/* `hosts` is where each node was before it moved to `device`. */
static plait_status absorb_islands(stage *self, const backend *device, backend *const *hosts,
                                   arena *temporary, plait_error *err)
{
    double *bytes;
    PLAIT_TRY(stage_split(self, err));
    ARENA_NEW(temporary, bytes, (size_t)self->partition_count, err);
    PLAIT_TRY(count_traffic(self, bytes, temporary, err));
    const double rate = device->info.transfer_bytes_per_second;
    for (int32_t p = 0; p < self->partition_count; p++) {
        const partition *part = &self->partitions[p];
        if (part->backend != device)
            continue;
        const double here = seconds_on(part, hosts);
        const double there = seconds_on(part, NULL) + device->info.round_trip_seconds +
                             (rate > 0 ? bytes[p] / rate : 0);
        if (there * required_speedup <= here) {
            self->seconds -= here - there;
            self->offloaded_in = getpid();
        } else {
            PLAIT_TRY(send_back(self, part, hosts, there, here, err));
        }
    }
    return PLAIT_OK;
}

static plait_status try_device(stage *self, backend *device, arena *temporary, plait_error *err)
{
    backend **hosts;
    ARENA_NEW(temporary, hosts, (size_t)self->node_count, err);
    for (int32_t n = 0; n < self->node_count; n++) {
        placed_node *node = &self->nodes[n];
        hosts[n] = node->backend;
        if (!is_free_to_move(node) || node->backend == device || stage_refusal(node, device))
            continue;
        const char *reason = backend_validate(device, &node->drafted->node);
        if (reason) {
            if (node->drafted->made)
                self->hindered = device;
            PLAIT_TRY(stage_refuse(self, node, device, reason, err));
            continue;
        }
        node->backend = device;
        node->cause = PLACED_BY_ESTIMATE;
    }
    return absorb_islands(self, device, hosts, temporary, err);
}

plait_status stage_offload(stage *self, const choices *from, plait_error *err)
{
    double seconds = 0;
    for (int32_t n = 0; from->automatic && n < self->node_count; n++)
        if (is_free_to_move(&self->nodes[n]))
            seconds += estimate(self->nodes[n].backend, self->nodes[n].drafted);
    self->seconds = seconds;
    if (seconds < smallest_offloaded_seconds)
        return PLAIT_OK;
    for (backend *device = from->backends->first; device; device = device->next) {
        bool started;
        PLAIT_TRY(try_to_start(device, seconds, &started, err));
        if (!started)
            continue;
        arena temporary = { 0 };
        const plait_status status = try_device(self, device, &temporary, err);
        arena_release(&temporary);
        PLAIT_TRY(status);
    }
    return PLAIT_OK;
}

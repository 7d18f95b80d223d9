#include "plan/fallback.h"

#include "base/number.h"
#include "ops/op.h"
#include "plan/stage.h"

static const double largest_quiet_share = 0.1;

static bool fell_back(const placed_node *node, const choices *from)
{
    const backend *reference = from->backends->reference;
    return node->backend == reference && from->order[0] != reference &&
           node->cause == PLACED_BY_ORDER;
}

/* The backends' estimates are for placement. They leave out the cost of a call, and the products
 * of recurrent cells, which are all the time of a streaming model. */
static double seconds_of(const placed_node *node, const choices *from)
{
    const double call_seconds = 1e-7;
    const double product_seconds = node->backend == from->backends->reference ? 1e-9 : 5e-11;
    const op_def *def = op_find(node->drafted->node.op);
    const double products = def && def->state_inputs ? draft_node_macs(node->drafted) : 0;
    return MAX(stage_node_seconds(node), call_seconds) + products * product_seconds;
}

void stage_weigh_fallback(stage *self, const choices *from)
{
    fallback_share *share = &self->fallback;
    const placed_node *slowest = NULL;
    for (const placed_node *node = self->nodes; node < self->nodes + self->node_count; node++) {
        const double seconds = seconds_of(node, from);
        share->seconds += seconds;
        if (!fell_back(node, from))
            continue;
        share->reference_seconds += seconds;
        if (seconds > share->slowest_seconds) {
            share->slowest_seconds = seconds;
            slowest = node;
        }
    }
    if (slowest)
        (void)snprintf(share->slowest, sizeof share->slowest,
                       "operator %d (%.64s), which %s declined: %s",
                       slowest->drafted->source->index, slowest->drafted->source->source->op_name,
                       from->order[0]->name, stage_refusal(slowest, from->order[0]));
}

void fallback_add(fallback_share *total, const fallback_share *part)
{
    total->seconds += part->seconds;
    total->reference_seconds += part->reference_seconds;
    if (part->slowest_seconds > total->slowest_seconds) {
        total->slowest_seconds = part->slowest_seconds;
        memcpy(total->slowest, part->slowest, sizeof total->slowest);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the exchange writes it.
void fallback_warn(const fallback_share *run, const config *settings, bool *warned)
{
    if (run->reference_seconds > largest_quiet_share * run->seconds &&
        !__atomic_exchange_n(warned, true, __ATOMIC_RELAXED))
        config_log(settings, PLAIT_LOG_WARNING,
                   "the slow reference backend takes an estimated %d%% of a run, above all for %s",
                   (int)(100 * run->reference_seconds / run->seconds), run->slowest);
}

#include "exec/passing.h"

#include "base/hash.h"

/* A stage takes about 1 KB for each value. */
enum { LEAST_VALUES = 256 };

/* Only the CPU compiles quickly enough to risk doing so twice. */
static bool is_large_and_quick(const stage *planned)
{
    for (int32_t i = 0; i < planned->partition_count; i++) {
        const plait_kind kind = planned->partitions[i].backend->declared.kind;
        if (kind != PLAIT_KIND_CPU && kind != PLAIT_KIND_REFERENCE)
            return false;
    }
    return planned->draft.value_count >= LEAST_VALUES;
}

/* Two stages that share one by chance are merely kept. */
static uint32_t fingerprint(const stage *planned)
{
    uint64_t hash = cursor_slot(planned->draft.begin);
    for (const guard *each = planned->draft.guards; each; each = each->next) {
        const live_tensor *expected = &each->expected;
        hash = hash_more(hash, expected->dim, (size_t)MAX(expected->rank, 0) * sizeof(int32_t));
        if (expected->data)
            hash = hash_more(hash, expected->data, live_bytes(expected));
    }
    return (uint32_t)(hash >> 32);
}

static bool has_passed(const frame *within, const stage *planned)
{
    const uint32_t wanted = fingerprint(planned);
    for (size_t i = 0; i < MIN(within->passed_count, COUNT_OF(within->passed)); i++)
        if (within->passed[i] == wanted)
            return true;
    return false;
}

void passing_make_way(frame *within, runner *newest)
{
    newest->may_pass = is_large_and_quick(newest->stage) && !has_passed(within, newest->stage);
    for (runner **link = &newest->older; *link;) {
        runner *each = *link;
        if (!each->may_pass || each->runs != 1) {
            link = &each->older;
            continue;
        }
        within->passed[within->passed_count++ % COUNT_OF(within->passed)] =
            fingerprint(each->stage);
        *link = each->older;
        planner_uncache(each->planner, each->stage);
        runner_free(each);
    }
}

/* One of the kit's graphs, mutated. Where the reference runs it, the CPU's plugin must decline it
 * or agree; where the reference refuses it, the plugin must do no harm. */
#include "fuzz/fuzz.h"
#include "fuzz/mutation.h"
#include "kit/element.h"
#include "kit/expect.h"
#include "kit/session.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_MUTATIONS = 6, FIRST_LARGE_SEED = 0xf8 };

/* The input is this, and then mutations. */
typedef struct recipe {
    uint8_t generator, type, seed, flags;
} recipe;

static kit_case case_of(recipe chosen)
{
    const kit_generator *generator = kit_generator_at(chosen.generator % kit_generator_count());
    unsigned type = chosen.type;
    while (!kit_generates(generator, type % KIT_TYPE_COUNT))
        type++;
    const uint32_t seed = chosen.seed * 4U + (chosen.seed >= FIRST_LARGE_SEED ? 3 : 0);
    return (kit_case){ generator, type % KIT_TYPE_COUNT, seed };
}

static void forget_results(kit_graph *graph)
{
    for (kit_tensor *each = graph->tensors; each < graph->tensors + graph->tensor_count; each++) {
        each->info.constant = NULL;
        each->disturbed = NULL;
        each->tolerance = 0;
        each->bad_index = 0;
        if (each->role == KIT_CONSTANT)
            kit_make_constant(graph, each);
        if (each->role == KIT_RESULT)
            each->info.rank = 0;
    }
}

/* Returns whether the reference ran every node. */
static bool expect_again(kit_graph *graph)
{
    if (setjmp(graph->escape))
        return false;
    forget_results(graph);
    for (int32_t i = 0; i < graph->node_count; i++)
        kit_expect(graph, &graph->nodes[i]);
    return true;
}

static bool is_exact(const kit_graph *graph)
{
    return graph->node_count == 1 && graph->nodes[0].out[0]->info.dtype != PLAIT_F32 &&
           graph->nodes[0].out[0]->tolerance == 0;
}

/* Whether a float sum or product overflows depends on the order of its terms. */
static bool overflows(const kit_graph *graph)
{
    for (const kit_tensor *each = graph->tensors; each < graph->tensors + graph->tensor_count;
         each++)
        for (size_t i = 0; each->tolerance > 0 && i < element_number_count(&each->info); i++)
            if (!isfinite(element_number(each->info.dtype, each->value, i)))
                return true;
    return false;
}

static plait_status run_unchecked(arena *pool, const kit_graph *graph, const kit_target *target,
                                  plait_error *err)
{
    kit_session opened;
    PLAIT_TRY(kit_open_graph(pool, graph, target, &opened, err));
    for (size_t i = 0; i < opened.input_count; i++)
        PLAIT_TRY(plait_session_bind_input(opened.session, i, opened.inputs[i]->value,
                                           plait_tensor_bytes(&opened.inputs[i]->info), err));
    return kit_session_run(&opened, err);
}

static bool met_a_limit(const plait_error *err)
{
    return err->status == PLAIT_OVER_LIMIT || err->status == PLAIT_CANCELLED;
}

static _Noreturn void report(const kit_graph *graph, const char *what, const plait_error *err)
{
    (void)fprintf(stderr, "%s: %s: %s\n", kit_case_name(graph->which).text, what, err->message);
    kit_graph_print(graph, stderr);
    abort();
}

static void judge(kit_graph *graph, const kit_target *target, bool wild)
{
    plait_error err;
    const bool runs = expect_again(graph);
    if (runs && (is_exact(graph) || !(wild || overflows(graph)))) {
        if (kit_compare(graph, target, &err) == KIT_FAILED && !met_a_limit(&err))
            report(graph, "the plugin differs", &err);
        return;
    }
    arena pool = { 0 };
    const plait_status status = run_unchecked(&pool, graph, target, &err);
    arena_release(&pool);
    if (!runs && status == PLAIT_OK && graph->node_count == 1 && !met_a_limit(graph->err))
        report(graph, "only the reference refuses it", graph->err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    static const char *const threads[][2] = { { "threads=1" }, { "threads=3" } };
    /* The kit opens its sessions on the reference with no settings but the environment's. */
    if (bytes < sizeof(recipe) || setenv("PLAIT_MAX_MEMORY", "2M", 0) != 0)
        return 0;
    const recipe *chosen = (const recipe *)data;
    const mutation *changes = (const mutation *)(chosen + 1);
    plait_error err;
    kit_graph *graph;
    if (kit_generate(case_of(*chosen), &graph, &err) != PLAIT_OK) {
        if (met_a_limit(&err))
            return 0;
        (void)fprintf(stderr, "%s\n", err.message);
        abort();
    }
    bool wild = false;
    for (size_t i = 0; i < MIN((bytes - sizeof *chosen) / sizeof *changes, MAX_MUTATIONS); i++)
        wild |= mutate(graph, changes[i]);
    judge(graph, &(kit_target){ CPU_PLUGIN, threads[chosen->flags % 2] }, wild);
    kit_graph_free(graph);
    return 0;
}

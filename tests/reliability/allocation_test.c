/* Allocations by the core and the CPU's plugins, on a graph from each of the kit's generators: each
 * may fail, and a steady run makes none. The plugins here are copies whose allocations the linker
 * sends to this program. AddressSanitizer shows that a failure leaks no heap. */
#include "kit/compare.h"
#include "support/failing_memory.h"
#include "support/suite.h"

#define WRAPPED_PLUGINS "plugin_path=" BUILD_DIR "/tests/wrapped"

static const struct subject {
    kit_type type;
    kit_target target;
} subjects[] = {
    { KIT_F32, { CPU_PLUGIN, (const char *const[]){ WRAPPED_PLUGINS, "threads=2", NULL } } },
    { KIT_I8, { CPU_PLUGIN, (const char *const[]){ WRAPPED_PLUGINS, NULL } } },
    { KIT_DYNAMIC, { CPU_PLUGIN, (const char *const[]){ WRAPPED_PLUGINS, NULL } } },
    { KIT_F16, { "reference", (const char *const[]){ WRAPPED_PLUGINS, NULL } } },
};

static void for_each_graph(size_t generator, void (*check)(const kit_graph *, const kit_target *))
{
    for (const struct subject *each = subjects; each < subjects + COUNT_OF(subjects); each++) {
        const kit_case which = { kit_generator_at(generator), each->type, 1 };
        if (!kit_generates(which.generator, which.type))
            continue;
        kit_graph *graph;
        ASSERT_OK(kit_generate(which, &graph, &err));
        if (kit_compare(graph, &each->target, &(plait_error){ 0 }) != KIT_DECLINED)
            check(graph, &each->target);
        kit_graph_free(graph);
    }
}

/* Returns whether the failing allocation was reached. */
static bool recovers(const kit_graph *graph, const kit_target *target, long failing)
{
    const kit_name name = kit_case_name(graph->which);
    arena pool = { 0 };
    kit_session opened;
    plait_error failure;
    ASSERT_OK(kit_open_unprepared(&pool, graph, target, &opened, &err));
    memory_fail_after(failing);
    const plait_status status = plait_session_prepare(opened.session, &failure);
    const bool reached = memory_stop_failing();
    if (status && status != PLAIT_NO_MEMORY)
        ck_abort_msg("%s, allocation %ld: %s", name.text, failing, failure.message);
    if (kit_run_and_check(&opened, KIT_GUARD_END, &failure))
        ck_abort_msg("%s, after allocation %ld: %s", name.text, failing, failure.message);
    arena_release(&pool);
    return reached;
}

static void fail_each_allocation(const kit_graph *graph, const kit_target *target)
{
    long failing = 0;
    while (recovers(graph, target, failing))
        failing++;
    ck_assert_int_gt(failing, 0);
    ck_assert_int_eq(memory_mapped_bytes(), 0);
}

START_TEST(a_session_outlives_any_failed_allocation)
{
    for_each_graph((size_t)_i, fail_each_allocation);
}
END_TEST

static void count_steady_allocations(const kit_graph *graph, const kit_target *target)
{
    arena pool = { 0 };
    kit_session opened;
    ASSERT_OK(kit_open_graph(&pool, graph, target, &opened, &err));
    for (size_t i = 0; i < opened.input_count; i++)
        ASSERT_OK(plait_session_bind_input(opened.session, i, opened.inputs[i]->value,
                                           plait_tensor_bytes(&opened.inputs[i]->info), &err));
    ASSERT_OK(plait_session_run(opened.session, &err));
    memory_fail_after(0);
    const plait_status status = plait_session_run(opened.session, NULL);
    ck_assert_msg(!memory_stop_failing(), "%s allocates", kit_case_name(graph->which).text);
    ck_assert_int_eq(status, PLAIT_OK);
    arena_release(&pool);
}

START_TEST(a_steady_run_allocates_nothing)
{
    for_each_graph((size_t)_i, count_steady_allocations);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("allocation");
    add_test_rows(suite, a_session_outlives_any_failed_allocation, kit_generator_count());
    add_test_rows(suite, a_steady_run_allocates_nothing, kit_generator_count());
    return suite;
}

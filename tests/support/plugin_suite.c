#include "support/plugin_suite.h"

#include "kit/device.h"
#include "kit/isolate.h"

#include <stdlib.h>

enum { MOST_CONFIGURATIONS = 16, MOST_SETTINGS = 8, TEXT_BYTES = 256, ROWS = 32 };

typedef struct configuration {
    const char *text;
    char words[TEXT_BYTES];
    const char *settings[MOST_SETTINGS + 1];
    bool available;
} configuration;

static plugin_tests plan;
static char plugin_path[TEXT_BYTES];
static configuration configurations[MOST_CONFIGURATIONS];
static size_t configuration_count, available_count;
static plait_error unavailable;

static void try_configuration(void *context, size_t index, kit_outcome *outcome)
{
    (void)context;
    arena pool = { 0 };
    kit_device *device;
    /* Any other failure is left for the tests to report. */
    if (kit_device_open(&pool, plugin_path, configurations[index].settings, &device,
                        &outcome->err) == PLAIT_UNAVAILABLE)
        outcome->verdict = KIT_DECLINED;
    arena_release(&pool);
}

static void note_configuration(void *context, size_t index, const kit_outcome *outcome)
{
    (void)context;
    configurations[index].available = outcome->verdict != KIT_DECLINED;
    available_count += configurations[index].available;
    if (configurations[index].available)
        return;
    unavailable = outcome->err;
    printf("%s with %s: SKIPPED: %s\n", plan.name, configurations[index].text, unavailable.message);
}

/* In a child, since a driver that has started threads does not survive Check's forks. */
static plait_status find_configurations(plait_error *err)
{
    for (; plan.configurations[configuration_count]; configuration_count++) {
        configuration *each = &configurations[configuration_count];
        each->text = plan.configurations[configuration_count];
        (void)snprintf(each->words, sizeof each->words, "%s", each->text);
        char *rest = each->words;
        for (size_t i = 0; i < MOST_SETTINGS; i++)
            each->settings[i] = strtok_r(rest, " ", &rest);
    }
    const kit_checks checks = { configuration_count, NULL, try_configuration, note_configuration };
    return kit_run_isolated(&checks, err);
}

static void fail_on_broken_rule(void *context, const char *name, kit_verdict verdict,
                                const char *detail)
{
    (void)context;
    ck_assert_msg(verdict == KIT_PASSED, "%s: %s", name, detail);
}

START_TEST(keeps_the_rules_of_the_abi)
{
    const configuration *last = &configurations[configuration_count - 1];
    while (!last->available)
        last--;
    const kit_options options = { .plugin = plugin_path,
                                  .settings = last->settings,
                                  .only = "abi",
                                  .report = fail_on_broken_rule };
    kit_totals totals;
    ASSERT_OK(kit_test_plugin(&options, &totals, &err));
    ck_assert_uint_gt(totals.passed, 0);
}
END_TEST

static void compare(const kit_graph *graph, const configuration *with)
{
    char rerun[2 * TEXT_BYTES];
    (void)snprintf(rerun, sizeof rerun, BUILD_DIR "/tools/plait-kit %s %s %s", plan.name,
                   kit_case_name(graph->which).text, with->text);
    _mark_point(rerun, 0); /* Check gives this as the place of a crash. */
    plait_error err;
    const kit_verdict verdict =
        kit_compare(graph, &(kit_target){ plan.name, with->settings }, &err);
    const bool must_take = kit_graph_is_essential(graph) || strcmp(plan.name, "reference") == 0;
    if (verdict == KIT_FAILED || (verdict == KIT_DECLINED && must_take))
        ck_abort_msg("%s\n  To see the graph: make kit && %s", err.message, rerun);
}

static void check_case(kit_case which, kit_precision precision)
{
    plait_error err;
    kit_graph *graph = NULL;
    which.precision = precision;
    for (const configuration *each = configurations; each < configurations + configuration_count;
         each++) {
        if (!each->available || kit_precision_of(each->settings) != precision)
            continue;
        if (!graph && kit_generate(which, &graph, &err) != PLAIT_OK)
            ck_abort_msg("%s: %s", kit_case_name(which).text, err.message);
        compare(graph, each);
    }
    kit_graph_free(graph);
}

/* Each row is a stretch of the cases, so that one failure hides few others. */
START_TEST(matches_the_reference)
{
    const char *only = getenv("KIT_ONLY"), *seeds = getenv("KIT_SEEDS");
    kit_case *cases;
    size_t count;
    ASSERT_OK(kit_select(only ? only : "*", seeds ? strtoul(seeds, NULL, 10) : plan.seeds, &cases,
                         &count, &err));
    ck_assert_uint_gt(count, 0);
    const size_t thinning = only || !plan.thinning ? 1 : plan.thinning;
    for (size_t i = count * (size_t)_i / ROWS; i < count * ((size_t)_i + 1) / ROWS; i++) {
        if (i % thinning)
            continue;
        check_case(cases[i], KIT_PRECISION_FP32);
        if (cases[i].type != KIT_F32 && cases[i].type != KIT_F16)
            continue;
        check_case(cases[i], KIT_PRECISION_FP16);
        check_case(cases[i], KIT_PRECISION_FAST);
    }
    free(cases);
}
END_TEST

Suite *plugin_suite(const plugin_tests *tests)
{
    plan = *tests;
    (void)snprintf(plugin_path, sizeof plugin_path, BUILD_DIR "/lib/plait/%s.so", plan.name);
    if (find_configurations(&unavailable) != PLAIT_OK || !available_count)
        return skip_suite(unavailable.message);
    Suite *suite = suite_create(plan.name);
    ADD_TEST(suite, keeps_the_rules_of_the_abi);
    add_test_rows(suite, matches_the_reference, ROWS);
    return suite;
}

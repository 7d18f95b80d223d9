/* The kit must catch each kind of mistake that it claims to. */
#include "kit/kit.h"
#include "support/suite.h"

#define FAULTY BUILD_DIR "/tests/kit/plugins/faulty.so"

/* Under a sanitizer a fault becomes a report and an exit. */
#ifdef PLAIT_SANITIZE
#define CRASH "SEGV"
#else
#define CRASH "crashed"
#endif

enum { SEEDS = 4 };

static char failures[1 << 16];

static void note(void *context, const char *name, kit_verdict verdict, const char *detail)
{
    (void)context;
    const size_t used = strlen(failures);
    if (verdict == KIT_FAILED)
        (void)snprintf(failures + used, sizeof failures - used, "%s: %s\n", name, detail);
}

static plait_status test_with(const char *plugin, const char *fault, const char *only,
                              kit_totals *totals, plait_error *err)
{
    char setting[64];
    (void)snprintf(setting, sizeof setting, "faulty.fault=%s", fault);
    const kit_options options = {
        plugin, (const char *[]){ setting, NULL }, only, SEEDS, note, NULL
    };
    return kit_test_plugin(&options, totals, err);
}

static const struct {
    const char *fault, *only, *words;
    size_t failed; /* A crash must not end the run, so every seed reports. */
} mistakes[] = {
    { "imprecise", "SQUARE/float32", "1 of", SEEDS },
    { "skips-last", "SQUARE/float32", "nan, expected", SEEDS },
    { "reads-past-end", "SQUARE/float32", CRASH, SEEDS },
    { "writes-before-start", "SQUARE/float32", CRASH, SEEDS },
    { "writes-input", "SQUARE/float32", CRASH, SEEDS },
    { "prints", "SQUARE/float32", "it printed: squaring", SEEDS },
    { "exits", "SQUARE/float32", "ended the process with status 3", SEEDS },
    { "nameless", "abi", "abi/vtable: open gives no description", 1 },
    { "takes-unknown", "abi", "abi/unknown-operators", 1 },
    { "never-cancels", "abi", "abi/cancel", 1 },
};

START_TEST(a_mistake_is_caught_and_named)
{
    kit_totals totals;
    ASSERT_OK(test_with(FAULTY, mistakes[_i].fault, mistakes[_i].only, &totals, &err));
    ASSERT_CONTAINS(failures, mistakes[_i].words);
    ck_assert_uint_eq(totals.failed, mistakes[_i].failed);
}
END_TEST

static const struct {
    const char *why, *fault, *only;
    size_t passed, declined;
} verdicts[] = {
    { "a sound plugin keeps the rules", "none", "abi", 7, 0 },
    { "and passes what it takes", "none", "SQUARE/float32", SEEDS, 0 },
    { "one case, by its whole name", "none", "SQUARE/float32/1234", 1, 0 },
    { "the reference never stands in for a validator's refusal", "none", "SIN/float32", 0, SEEDS },
    { "nor for a compiler's", "refuses-late", "SQUARE/float32", 0, SEEDS },
};

START_TEST(only_the_plugins_own_work_passes)
{
    kit_totals totals;
    ASSERT_OK(test_with(FAULTY, verdicts[_i].fault, verdicts[_i].only, &totals, &err));
    ck_assert_str_eq(failures, "");
    ck_assert_msg(totals.passed == verdicts[_i].passed && totals.declined == verdicts[_i].declined,
                  "%s: %zu passed and %zu declined", verdicts[_i].why, totals.passed,
                  totals.declined);
}
END_TEST

static const struct {
    const char *why, *fault, *precision;
    bool passes;
} roundings[] = {
    { "bfloat16 is allowed", "faulty.fault=keeps-8-bits", "precision=fast", true },
    { "but not as half precision", "faulty.fault=keeps-8-bits", "precision=fp16", false },
    { "and nothing much coarser is", "faulty.fault=keeps-5-bits", "precision=fast", false },
};

START_TEST(each_precision_has_its_own_bound)
{
    const char *settings[] = { roundings[_i].fault, roundings[_i].precision, NULL };
    const kit_options options = { FAULTY, settings, "SQUARE/float32", SEEDS };
    kit_totals totals;
    ASSERT_OK(kit_test_plugin(&options, &totals, &err));
    ck_assert_msg((totals.passed == SEEDS) == roundings[_i].passes, "%s", roundings[_i].why);
}
END_TEST

static const struct {
    const char *plugin, *fault, *only;
    plait_status status;
    const char *words;
} refusals[] = {
    { FAULTY, "no-device", NULL, PLAIT_UNAVAILABLE, "the card is unplugged" },
    { FAULTY, "takes-nothing", NULL, PLAIT_UNSUPPORTED, "takes none" },
    { FAULTY, "none", "SQAURE", PLAIT_BAD_ARGUMENT, "no case matches 'SQAURE'" },
    { BUILD_DIR "/absent.so", "none", NULL, PLAIT_BAD_PLUGIN, "No such file" },
    { "Makefile", "none", NULL, PLAIT_BAD_PLUGIN, "BACKEND.so" },
};

START_TEST(what_cannot_be_tested_is_an_error)
{
    kit_totals totals;
    ASSERT_FAILS(
        test_with(refusals[_i].plugin, refusals[_i].fault, refusals[_i].only, &totals, &err),
        refusals[_i].status, refusals[_i].words);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("kit faults");
    ADD_TABLE_TEST(suite, a_mistake_is_caught_and_named, mistakes);
    ADD_TABLE_TEST(suite, only_the_plugins_own_work_passes, verdicts);
    ADD_TABLE_TEST(suite, each_precision_has_its_own_bound, roundings);
    ADD_TABLE_TEST(suite, what_cannot_be_tested_is_an_error, refusals);
    return suite;
}

#include "kit/isolate.h"
#include "kit/rules.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>

enum { DEFAULT_SEEDS = 8 };

/* Checks are numbered with the rules first, then the cases. */
typedef struct trial {
    arena arena;
    const kit_options *options;
    const char *path;
    kit_target target;
    size_t rule_count, case_count;
    kit_case *cases;
    kit_totals *totals;
    plait_error *err;

    /* Only in a child. */
    kit_device *device;
    kit_graph *sample;
} trial;

static plait_status open_subject(trial *self, plait_error *err)
{
    if (self->sample)
        return PLAIT_OK;
    PLAIT_TRY(kit_device_open(&self->arena, self->path, self->target.settings, &self->device, err));
    return kit_find_sample(self->device, kit_precision_of(self->target.settings), &self->sample,
                           err);
}

static void try_opening(void *context, size_t index, kit_outcome *outcome)
{
    (void)index;
    if (open_subject(context, &outcome->err) != PLAIT_OK)
        outcome->verdict = KIT_FAILED;
}

static void keep_error(void *context, size_t index, const kit_outcome *outcome)
{
    (void)index;
    const trial *self = context;
    *self->err = outcome->verdict == KIT_PASSED ? (plait_error){ 0 } : outcome->err;
}

static kit_verdict check_rule(const trial *self, const kit_rule *rule, plait_error *err)
{
    arena pool = { 0 };
    const kit_subject subject = { &pool, self->device, &self->target, self->sample };
    const plait_status status = rule->check(&subject, err);
    arena_release(&pool);
    return status == PLAIT_OK ? KIT_PASSED : KIT_FAILED;
}

static kit_verdict check_case(const trial *self, kit_case which, plait_error *err)
{
    kit_graph *graph;
    which.precision = kit_precision_of(self->target.settings);
    if (kit_generate(which, &graph, err) != PLAIT_OK)
        return KIT_FAILED;
    const kit_verdict verdict = kit_compare(graph, &self->target, err);
    kit_graph_free(graph);
    return verdict;
}

static void run_check(void *context, size_t index, kit_outcome *outcome)
{
    trial *self = context;
    if (open_subject(self, &outcome->err) != PLAIT_OK)
        outcome->verdict = KIT_FAILED;
    else if (index < self->rule_count)
        outcome->verdict = check_rule(self, &kit_rules[index], &outcome->err);
    else
        outcome->verdict = check_case(self, self->cases[index - self->rule_count], &outcome->err);
}

static void report_check(void *context, size_t index, const kit_outcome *outcome)
{
    const trial *self = context;
    self->totals->passed += outcome->verdict == KIT_PASSED;
    self->totals->declined += outcome->verdict == KIT_DECLINED;
    self->totals->failed += outcome->verdict == KIT_FAILED;
    kit_name name;
    if (index < self->rule_count)
        (void)snprintf(name.text, sizeof name.text, "%s", kit_rules[index].name);
    else
        name = kit_case_name(self->cases[index - self->rule_count]);
    if (self->options->report)
        self->options->report(self->options->context, name.text, outcome->verdict,
                              outcome->verdict == KIT_PASSED ? "" : outcome->err.message);
}

/* The core finds the plugin by its name, in its folder. */
static plait_status aim_at_plugin(trial *self, plait_error *err)
{
    char *file = arena_format(&self->arena, "%s", self->options->plugin);
    char *parent = arena_format(&self->arena, "%s", self->options->plugin);
    if (!file || !parent)
        return out_of_memory(err);
    char *folder = realpath(dirname(parent), NULL);
    if (!folder)
        return plait_fail(err, PLAIT_IO_ERROR, "%s", strerror(errno));
    PLAIT_TRY(arena_adopt(&self->arena, folder, free, err));
    char *name = basename(file);
    const size_t length = strlen(name);
    if (length <= 3 || strcmp(name + length - 3, ".so") != 0)
        return plait_fail(err, PLAIT_BAD_PLUGIN, "a plugin's file is named BACKEND.so");

    size_t count = 0;
    while (self->options->settings && self->options->settings[count])
        count++;
    const char **settings;
    ARENA_NEW(&self->arena, settings, count + 2, err);
    for (size_t i = 0; i < count; i++)
        settings[i] = self->options->settings[i];
    settings[count] = arena_format(&self->arena, "plugin_path=%s", folder);
    self->path = arena_format(&self->arena, "%s/%s", folder, name);
    name[length - 3] = 0;
    self->target = (kit_target){ name, settings };
    return settings[count] && self->path ? PLAIT_OK : out_of_memory(err);
}

static plait_status choose_checks(trial *self, plait_error *err)
{
    const kit_options *options = self->options;
    self->rule_count = !options->only || strcmp(options->only, "abi") == 0 ? kit_rule_count : 0;
    PLAIT_TRY(kit_select(options->only ? options->only : "*",
                         options->seeds ? options->seeds : DEFAULT_SEEDS, &self->cases,
                         &self->case_count, err));
    PLAIT_TRY(arena_adopt(&self->arena, self->cases, free, err));
    if (self->rule_count + self->case_count == 0)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "no case matches '%s'", options->only);
    return PLAIT_OK;
}

static plait_status run_trial(trial *self, plait_error *err)
{
    PLAIT_TRY(aim_at_plugin(self, err));
    PLAIT_TRY(choose_checks(self, err));
    PLAIT_TRY(kit_run_isolated(&(kit_checks){ 1, self, try_opening, keep_error }, err));
    PLAIT_TRY(err->status);
    const kit_checks checks = { self->rule_count + self->case_count, self, run_check,
                                report_check };
    return kit_run_isolated(&checks, err);
}

plait_status kit_test_plugin(const kit_options *options, kit_totals *totals, plait_error *err)
{
    trial self = { .options = options, .totals = totals, .err = err };
    *totals = (kit_totals){ 0 };
    const plait_status status = run_trial(&self, err);
    arena_release(&self.arena);
    return status == PLAIT_OK ? PLAIT_OK : plait_context(err, "plugin '%s'", options->plugin);
}

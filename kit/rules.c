#include "kit/rules.h"

#include "kit/compare.h"
#include "kit/probe.h"

#include <math.h>
#include <pthread.h>

#define REQUIRE(condition, ...)                                    \
    do {                                                           \
        if (!(condition))                                          \
            return plait_fail(err, PLAIT_BAD_PLUGIN, __VA_ARGS__); \
    } while (0)

static plait_status vtable(const kit_subject *subject, plait_error *err)
{
    const plait_plugin *plugin = &subject->device->plugin;
    REQUIRE(strcmp(plugin->name, subject->target->backend) == 0,
            "the plugin calls itself '%s', so its file must be %s.so", plugin->name, plugin->name);
    REQUIRE(plugin->node_version >= 1, "node_version must be PLAIT_NODE_VERSION");
    REQUIRE(!plugin->instantiate == !plugin->destroy, "instantiate and destroy come as a pair");
    REQUIRE(!plugin->allocate == !plugin->deallocate, "allocate and deallocate come as a pair");
    REQUIRE(subject->device->info.description, "open gives no description of the device");
    for (const plait_key *key = plugin->keys; key && key->name; key++)
        REQUIRE(key->default_value && key->help, "the key '%s' needs a default and help",
                key->name);
    return PLAIT_OK;
}

/* Later releases add operators, and models carry custom ones, that a plugin has never heard of. */
static plait_status unknown_operators(const kit_subject *subject, plait_error *err)
{
    static const int codes[] = { PLAIT_OP_CUSTOM, PLAIT_OP_COUNT, PLAIT_OP_COUNT + 1, 1 << 28 };
    kit_node node = subject->sample->nodes[0];
    node.attrs.name = "NoSuchOperator";
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        kit_view view;
        node.op = (plait_op)codes[i];
        kit_view_of(&node, &view);
        const char *reason = subject->device->plugin.validate(subject->device->device, &view.node);
        REQUIRE(reason, "validate takes an unknown operator, with the code %d", codes[i]);
        REQUIRE(*reason, "validate declines with an empty reason");
    }
    return PLAIT_OK;
}

static plait_status pure_validator(const kit_subject *subject, plait_error *err)
{
    for (int call = 0; call < 16; call++)
        REQUIRE(!kit_device_validate(subject->device, subject->sample),
                "validate took a node and later declined it");
    return PLAIT_OK;
}

static plait_status estimate(const kit_subject *subject, plait_error *err)
{
    const plait_plugin *plugin = &subject->device->plugin;
    kit_view view;
    kit_view_of(&subject->sample->nodes[0], &view);
    const double seconds =
        plugin->estimate ? plugin->estimate(subject->device->device, &view.node) : 0;
    REQUIRE(isfinite(seconds) && seconds >= 0, "estimate gives %g seconds", seconds);
    return PLAIT_OK;
}

static plait_status compile_sample(const kit_subject *subject, kit_probe **probe, plait_error *err)
{
    return kit_probe_compile(subject->pool, subject->device, &subject->sample->nodes[0], probe,
                             err);
}

static plait_status steps(const kit_subject *subject, plait_error *err)
{
    kit_probe *probe;
    PLAIT_TRY(compile_sample(subject, &probe, err));
    const plait_program_info *info = &probe->info;
    REQUIRE(info->step_count > 0 && info->steps, "compile lists no steps");
    double *seconds;
    ARENA_NEW(subject->pool, seconds, (size_t)info->step_count, err);
    PLAIT_TRY(kit_probe_run(probe, false, seconds, err));
    int32_t covered = 0;
    for (int32_t i = 0; i < info->step_count; i++) {
        const plait_step *step = (const void *)((const char *)info->steps + i * info->steps->size);
        REQUIRE(step->size >= offsetof(plait_step, source) && step->name,
                "step %d lacks its size or its name", i);
        REQUIRE(isfinite(seconds[i]) && seconds[i] >= 0, "step %d took %g seconds", i, seconds[i]);
        for (int32_t n = 0; n < step->node_count; n++, covered++)
            REQUIRE(step->nodes[n] == 0, "step %d lists a node that is not in the partition", i);
    }
    REQUIRE(covered, "no step lists the partition's node");
    return PLAIT_OK;
}

static plait_status cancel(const kit_subject *subject, plait_error *err)
{
    kit_probe *probe;
    PLAIT_TRY(compile_sample(subject, &probe, err));
    REQUIRE(kit_probe_run(probe, true, NULL, err) == PLAIT_CANCELLED,
            "a run that was cancelled before its first step did not fail with PLAIT_CANCELLED");
    if (kit_probe_run(probe, false, NULL, err) != PLAIT_OK)
        return plait_context(err, "in the run after a cancelled one");
    return PLAIT_OK;
}

typedef struct runner {
    kit_session session;
    pthread_t thread;
    plait_status status;
    plait_error err;
} runner;

static void *run_repeatedly(void *context)
{
    runner *self = context;
    for (int i = 0; i < 20 && self->status == PLAIT_OK; i++)
        self->status = kit_run_and_check(&self->session, KIT_GUARD_END, &self->err);
    return NULL;
}

static plait_status shared_program(const kit_subject *subject, plait_error *err)
{
    enum { THREADS = 3 };
    runner *runners;
    ARENA_NEW(subject->pool, runners, THREADS, err);
    PLAIT_TRY(
        kit_open_graph(subject->pool, subject->sample, subject->target, &runners[0].session, err));
    for (int i = 1; i < THREADS; i++)
        PLAIT_TRY(kit_open_twin(subject->pool, &runners[0].session, &runners[i].session, err));
    int started = 0;
    while (started < THREADS &&
           pthread_create(&runners[started].thread, NULL, run_repeatedly, &runners[started]) == 0)
        started++;
    for (int i = 0; i < started; i++)
        pthread_join(runners[i].thread, NULL);
    for (int i = 0; i < started; i++)
        REQUIRE(runners[i].status == PLAIT_OK, "with sessions on %d threads: %s", THREADS,
                runners[i].err.message);
    return started == THREADS ? PLAIT_OK : out_of_memory(err);
}

const kit_rule kit_rules[] = {
    { "abi/vtable", vtable },
    { "abi/unknown-operators", unknown_operators },
    { "abi/pure-validator", pure_validator },
    { "abi/estimate", estimate },
    { "abi/steps", steps },
    { "abi/cancel", cancel },
    { "abi/shared-program", shared_program },
};
const size_t kit_rule_count = COUNT_OF(kit_rules);

plait_status kit_find_sample(const kit_device *device, kit_precision precision, kit_graph **sample,
                             plait_error *err)
{
    enum { SEEDS = 8 };
    const size_t each_seed = kit_generator_count() * KIT_TYPE_COUNT;
    for (size_t i = 0; i < SEEDS * each_seed; i++) {
        const kit_case which = { kit_generator_at(i % each_seed / KIT_TYPE_COUNT),
                                 (kit_type)(i % KIT_TYPE_COUNT), (uint32_t)(i / each_seed),
                                 precision };
        if (which.generator->name || !kit_generates(which.generator, which.type))
            continue;
        PLAIT_TRY(kit_generate(which, sample, err));
        if ((*sample)->node_count == 1 && !(*sample)->unrepeatable &&
            !kit_device_validate(device, *sample))
            return PLAIT_OK;
        kit_graph_free(*sample);
    }
    *sample = NULL;
    return plait_fail(err, PLAIT_UNSUPPORTED, "it takes none of the nodes that the kit generates");
}

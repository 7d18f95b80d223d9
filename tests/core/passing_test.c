/* Which stages make way for a new shape. The plugin is the reference, with its programs counted. */
#include "support/graphs.h"
#include "support/suite.h"

#include <plait/plugin.h>

#include <dlfcn.h>

enum { LARGE = 300, SMALL = 4, LONGEST = 9 };

PLAIT_DECLARATION(cpu, PLAIT_KIND_CPU, PLAIT_RANK_NATIVE, "");

static const plait_plugin *reference;
static int compiled, alive;

static plait_status compile(plait_device *device, const plait_partition *partition,
                            plait_program **program, plait_program_info *info, plait_error *error)
{
    compiled++;
    alive++;
    return reference->compile(device, partition, program, info, error);
}

static void release(plait_program *program)
{
    alive--;
    reference->release(program);
}

/* An even number of NEGs. */
static plait_model *chain(int nodes, const plait_declaration *declaration)
{
    static plait_plugin counted;
    void *library = dlopen(BUILD_DIR "/lib/plait/reference.so", RTLD_NOW);
    ck_assert_msg(library, "%s", dlerror());
    counted = *(reference = dlsym(library, "plait_plugin_v1"));
    counted.name = "counted";
    counted.declaration = declaration;
    counted.compile = compile;
    counted.release = release;
    compiled = alive = 0;

    plait_settings *settings = settings_from("backends=counted strict=true");
    ASSERT_OK(plait_settings_add_plugin(settings, &counted, NULL, &err));
    plait_graph *graph = plait_graph_new();
    int32_t y = plait_graph_input(graph, TENSOR(PLAIT_F32, SHAPE(1)));
    for (int i = 0; i < nodes; i++)
        y = APPLY(graph, PLAIT_OP_NEG, NULL, TENSOR(PLAIT_F32), y);
    plait_graph_output(graph, y);
    plait_model *model;
    ASSERT_OK(plait_model_from_graph(graph, settings, &model, &err));
    plait_graph_free(graph);
    plait_settings_free(settings);
    return model;
}

static const struct row {
    const char *why;
    /* A digit runs that length. After 'p' it is only prepared, and after 'o' another session's. */
    const char *lengths;
    int nodes, compiled, alive;
    bool undeclared;
} rows[] = {
    { "lengths that never return leave one stage", "123456", LARGE, 6, 1 },
    { "one that has run twice stays", "112341", LARGE, 4, 2 },
    { "those that return are compiled once more", "123123123123", LARGE, 6, 3 },
    { "those that are prepared ahead stay", "p1p2p3123", LARGE, 3, 3 },
    { "another session's stays", "1o123o1", LARGE, 3, 2 },
    { "small stages stay", "123123", SMALL, 3, 3 },
    { "and so do an accelerator's", "123123", LARGE, 3, 3, true },
};

START_TEST(stages_make_way)
{
    static const float values[LONGEST] = { 1, -2, 3, -4, 5, -6, 7, -8, 9 };
    const struct row *row = &rows[_i];
    plait_model *model = chain(row->nodes, row->undeclared ? NULL : &cpu);
    plait_session *own, *other;
    ASSERT_OK(plait_session_new(model, &own, &err));
    ASSERT_OK(plait_session_new(model, &other, &err));
    for (const char *at = row->lengths; *at; at++) {
        const char how = *at > '9' ? *at++ : 0;
        const int32_t length = *at - '0';
        plait_session *session = how == 'o' ? other : own;
        ASSERT_OK(plait_session_resize(session, 0, 1, &length, &err));
        ASSERT_OK(plait_session_prepare(session, &err));
        if (how != 'p') {
            RUN(session, values);
            assert_output_near(session, 0, 0, values, (size_t)length);
        }
    }
    ck_assert_msg(compiled == row->compiled && alive == row->alive, "%s: %d compiled, %d alive",
                  row->why, compiled, alive);
    plait_session_free(own);
    plait_session_free(other);
    plait_model_free(model);
    ck_assert_int_eq(alive, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("passing");
    ADD_TABLE_TEST(suite, stages_make_way, rows);
    return suite;
}

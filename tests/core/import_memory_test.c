/* Each allocation of an import and of its settings fails in turn. Under a sanitizer, arenas
 * allocate every item alone, so that build reaches them all and shows that nothing leaks. */
#include "config/config.h"
#include "support/failing_memory.h"
#include "support/imported.h"
#include "support/scratch.h"
#include "support/suite.h"

static const char *write_package(void)
{
    const flat_file model = tflite_add_model();
    (void)scratch_file("package/add", model.data, model.bytes);
    (void)scratch_text("package/metadata/a.cfg", "BACKENDS=cpu\nOP_BACKEND_MAP=1=cpu");
    (void)scratch_text("package/metadata/MANIFEST",
                       "{\"models\":[\"add\",\"add\"],\"configs\":[\"a.cfg\"],"
                       "\"model-connect\":[{\"from\":\"0:0:0\",\"to\":[\"1:0:0\"]}]}");
    return scratch_path("package");
}

static plait_status open_all(const char *package, const char *ini, plait_settings **settings,
                             config *merged, plait_error *err)
{
    PLAIT_TRY(plait_settings_new(settings, err));
    PLAIT_TRY(plait_settings_load(*settings, ini, err));
    PLAIT_TRY(plait_settings_set(*settings, "affinity", "0", err));
    PLAIT_TRY(config_open(merged, *settings, err));
    PLAIT_TRY(import_from(package, err));
    return config_bind(merged, &imported, (config_names){ 0 }, err);
}

START_TEST(any_allocation_may_fail)
{
    const char *package = write_package();
    const char *ini = scratch_text("a.ini", "plugin_path = lib\n[ops]\nADD = reference, fp32");
    long which = 0;
    for (bool reached = true; reached; which++) {
        plait_settings *settings = NULL;
        config merged = { 0 };
        plait_error err;
        memory_fail_after(which);
        const plait_status status = open_all(package, ini, &settings, &merged, &err);
        reached = memory_stop_failing();
        ck_assert_int_eq(status, reached ? PLAIT_NO_MEMORY : PLAIT_OK);
        config_close(&merged);
        plait_settings_free(settings);
    }
    ck_assert_int_gt(which, 5);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("import_memory");
    ADD_TEST(suite, any_allocation_may_fail);
    return suite;
}

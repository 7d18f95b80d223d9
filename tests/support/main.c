#include "support/scratch.h"
#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *skip_reason;

Suite *skip_suite(const char *reason)
{
    skip_reason = reason;
    return NULL;
}

void add_test_rows(Suite *suite, const TTest *test, size_t rows)
{
    TCase *test_case = tcase_create(test->name);
    tcase_add_loop_test(test_case, test, 0, (int)rows);
    suite_add_tcase(suite, test_case);
}

static void unset_variables(const char *prefix)
{
    for (char **entry = environ; *entry;) {
        char name[256];
        (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        if (strncmp(name, prefix, strlen(prefix)) == 0 && getenv(name) && unsetenv(name) == 0)
            entry = environ;
        else
            entry++;
    }
}

static int run_suite(const char *program)
{
    Suite *suite = test_suite();
    if (!suite) {
        printf("%s: SKIPPED: %s\n", program, skip_reason);
        return EXIT_SUCCESS;
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_SILENT);
    const int run = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner);
    if (failed)
        srunner_print(runner, CK_NORMAL);
    srunner_free(runner);
    printf("%s: %d passed, %d failed\n", program, run - failed, failed);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    (void)argc;
    unset_variables("PLAIT_");
    unset_variables("OP_BACKEND_");
    unset_variables("USE_SIMPLE_");
    /* Time-outs are there to end a hang, and must hold under emulation on a loaded machine. */
    setenv("CK_DEFAULT_TIMEOUT", "900", 0);
    check_set_max_msg_size(1 << 16);

    if (!scratch_begin()) {
        perror("making a scratch folder");
        return EXIT_FAILURE;
    }
    const int status = run_suite(argv[0]);
    scratch_end();
    return status;
}

#ifdef PLAIT_SANITIZE
/* LeakSanitizer calls this. PoCL's compiler never frees much of what it allocates; the plugin's own
 * OpenCL objects are counted by tests/plugins/acl_cl/driver_test.c. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);

const char *__lsan_default_suppressions(void)
{
    return "leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\n";
}
#endif

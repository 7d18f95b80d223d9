/* What every test program shares. Programs run from the top of the source tree, with none of
 * plait's environment variables set, and BUILD_DIR names the build that they belong to. */
#ifndef SUPPORT_SUITE_H
#define SUPPORT_SUITE_H

#include <check.h>
#include <plait/base.h>
#include <string.h>

/* Each NAME_test.c defines this. */
Suite *test_suite(void);

/* For test_suite to return when this machine cannot run the suite. The reason is printed. */
Suite *skip_suite(const char *reason);

/* Adds a test in a case of its own, so that CK_RUN_CASE=name runs it alone. */
void add_test_rows(Suite *suite, const TTest *test, size_t rows);
#define ADD_TEST(suite, test) add_test_rows(suite, test, 1)
/* Runs the test once for each row of an array, with the row's index in `_i`. */
#define ADD_TABLE_TEST(suite, test, table) \
    add_test_rows(suite, test, sizeof(table) / sizeof((table)[0]))

/* `call` may use `&err`, which these declare. */
#define ASSERT_OK(call)                                                          \
    do {                                                                         \
        plait_error err = { 0 };                                                 \
        const plait_status status_ = (call);                                     \
        ck_assert_msg(status_ == PLAIT_OK, "%s failed: %s", #call, err.message); \
    } while (0)

#define ASSERT_FAILS(call, wanted_status, words)  \
    do {                                          \
        plait_error err = { 0 };                  \
        const plait_status status_ = (call);      \
        ck_assert_int_ne(status_, PLAIT_OK);      \
        ASSERT_CONTAINS(err.message, words);      \
        ck_assert_int_eq(status_, wanted_status); \
    } while (0)

#define ASSERT_CONTAINS(text, words) \
    ck_assert_msg(strstr(text, words), "\"%.2000s\" lacks \"%s\"", text, words)

#endif

#include "support/scratch.h"
#include "support/suite.h"

#include <unistd.h>

START_TEST(a_file_is_read_back_and_unseen_by_the_next_test)
{
    ck_assert_int_ne(access(scratch_path("a"), F_OK), 0);
    size_t bytes;
    ck_assert_str_eq(read_whole_file(scratch_text("a/b/c.txt", "text"), &bytes), "text");
    ck_assert_uint_eq(bytes, 4);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("scratch");
    add_test_rows(suite, a_file_is_read_back_and_unseen_by_the_next_test, 2);
    return suite;
}

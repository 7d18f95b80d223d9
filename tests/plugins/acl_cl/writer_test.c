/* The kernel writer alone, which needs no device. */
#include "acl_cl/writer/sampler.h"
#include "support/suite.h"

#include <math.h>

static arena lasting;
static kw_writer kw;

static void begin(void)
{
    static const kw_context context = { .limits = { 1, 64, 0, 64, .watchdog_seconds = INFINITY } };
    kw = (kw_writer){ .context = &context, .lasting = &lasting };
}

static void assert_code_is(const char *wanted)
{
    kw_kernel kernel;
    ASSERT_OK(kw_finish(&kw, &kernel, &err));
    ck_assert_str_eq(kernel.text + strlen("()\n{\n"), wanted);
    arena_release(&lasting);
}

static const struct split_case {
    const char *why;
    kw_index index;
    size_t size;
    const char *quotient, *remainder, *code;
} splits[] = {
    { "a join is undone for free",
      { 0, 2, { { "a", 12, 5 }, { "b", 4, 3 } } },
      12,
      "a",
      "b * 4",
      "}\n" },
    { "a negative offset borrows from the quotient",
      { -3, 2, { { "a", 8, 5 }, { "b", 1, 3 } } },
      8,
      "a - 1",
      "b + 5",
      "}\n" },
    { "a reversed axis", { 6, 2, { { "a", 7, 2 }, { "b", -1, 7 } } }, 7, "a", "-b + 6", "}\n" },
    { "only the term that needs it is divided",
      { 0, 2, { { "a", 16, 9 }, { "b", 4, 4 } } },
      48,
      "i0",
      "i1 * 16 + b * 4",
      "    const int i0 = (uint)(a) / 3;\n    const int i1 = (uint)(a) % 3;\n}\n" },
    { "a remainder that can carry keeps its quads aligned",
      { 4, 2, { { "a", 12, 5 }, { "b", 4, 3 } } },
      12,
      "i0",
      "i1 * 4",
      "    const int i0 = (uint)(a * 3 + b + 1) / 3;\n    const int i1 = (uint)(a * 3 + b + 1) % "
      "3;\n}\n" },
};

START_TEST(splitting_divides_only_where_it_must)
{
    const struct split_case *c = &splits[_i];
    begin();
    kw_index quotient = c->index;
    const kw_index remainder = kw_split(&kw, &quotient, c->size);
    ck_assert_str_eq(kw_text(&kw, quotient), c->quotient);
    ck_assert_str_eq(kw_text(&kw, remainder), c->remainder);
    assert_code_is(c->code);
}
END_TEST

START_TEST(an_edge_is_tested_only_where_it_can_be_crossed)
{
    begin();
    kw_sampler sampler = { 0 };
    kw_axis(&kw, &sampler, kw_shift(kw_variable("y", 4), 1), 5, KW_FILL);
    ck_assert_ptr_null(sampler.inside);
    kw_axis(&kw, &sampler, kw_shift(kw_variable("x", 4), -1), 5, KW_FILL);
    ck_assert_str_eq(sampler.inside, "(uint)(x - 1) < 5");
    kw_axis(&kw, &sampler, kw_variable("c", 4), 3, KW_NEAREST);
    ck_assert_str_eq(kw_text(&kw, sampler.at), "y * 15 + i0 * 3 + i1 + 15");
    assert_code_is("    const int i0 = x - 1;\n    const int i1 = min(c, 2);\n}\n");
}
END_TEST

static const struct mad24_case {
    const char *why;
    kw_index index;
    const char *text;
} mad24s[] = {
    { "a stride of 1 needs no product",
      { 7, 2, { { "a", -12, 5 }, { "b", 1, 3 } } },
      "mad24(a, -12, b + 7)" },
    { "the largest variable", { 0, 1, { { "a", 255, 1 << 23 } } }, "mad24(a, 255, 0)" },
    { "a variable of 24 bits and a sign", { 0, 1, { { "a", 2, (1 << 23) + 1 } } }, "a * 2" },
    { "a stride of 24 bits and a sign", { 0, 1, { { "a", 1 << 23, 2 } } }, "a * 8388608" },
};

START_TEST(mad24_takes_only_factors_that_fit)
{
    begin();
    ck_assert_str_eq(kw_text_by_mad24(&kw, mad24s[_i].index), mad24s[_i].text);
    assert_code_is("}\n");
}
END_TEST

static const struct literal_case {
    const char *why;
    float value;
    const char *text;
} literals[] = {
    { "a sign cannot join the operator before it", -6, "(-6.0f)" },
    { "a fraction has no decimal point to localise", 0.1F, "as_float(0x3dcccccdU)" },
    { "zero keeps its sign", -0.0F, "as_float(0x80000000U)" },
    { "too large for an int", -INFINITY, "as_float(0xff800000U)" },
};

START_TEST(floats_are_spelled_exactly)
{
    begin();
    ck_assert_str_eq(kw_float(&kw, literals[_i].value).text, literals[_i].text);
    assert_code_is("}\n");
}
END_TEST

START_TEST(too_many_buffers_are_refused)
{
    begin();
    for (int32_t i = 0; i <= KW_MAX_ARGUMENTS; i++)
        (void)kw_load_table(&kw, PLAIT_I32, &i, 1, kw_fixed(0), 1);
    kw_kernel kernel;
    ASSERT_FAILS(kw_finish(&kw, &kernel, &err), PLAIT_UNSUPPORTED, "too many operands");
    arena_release(&lasting);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("acl_cl writer");
    ADD_TABLE_TEST(suite, splitting_divides_only_where_it_must, splits);
    ADD_TEST(suite, an_edge_is_tested_only_where_it_can_be_crossed);
    ADD_TABLE_TEST(suite, mad24_takes_only_factors_that_fit, mad24s);
    ADD_TABLE_TEST(suite, floats_are_spelled_exactly, literals);
    ADD_TEST(suite, too_many_buffers_are_refused);
    return suite;
}

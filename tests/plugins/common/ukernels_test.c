/* Every micro-kernel of every instruction set that this CPU has. See kernels/harness.h. */
#include "plugins/common/ukernels/harness.h"
#include "support/suite.h"

static const void *table_of(size_t index, size_t member)
{
    const void *table;
    memcpy(&table, (const char *)&cpu_family_here.sets[index] + member, sizeof table);
    return table;
}

/* Sets share many of their tables, and the first to have one checks it. */
static bool is_first_with(size_t index, size_t member)
{
    for (size_t i = 0; i < index; i++)
        if (table_of(i, member) == table_of(index, member))
            return false;
    return table_of(index, member) != NULL;
}

static size_t present[16]; /* Positions in cpu_family_here.sets. */

START_TEST(products_match_plain_c)
{
    static const struct {
        const char *name;
        size_t member;
    } tables[] = { { "float32", offsetof(cpu_isa, gemm_f32) },
                   { "half", offsetof(cpu_isa, gemm_f16) },
                   { "int16 by int16", offsetof(cpu_isa, gemm_i16) },
                   { "int16 by int8", offsetof(cpu_isa, gemm_i16_i8) },
                   { "bytes", offsetof(cpu_isa, gemm_i8) },
                   { "nonzero bytes", offsetof(cpu_isa, gemm_i8_nonzero) },
                   { "wide bytes", offsetof(cpu_isa, gemm_i8_wide) } };
    const size_t set = present[_i];
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (is_first_with(set, tables[i].member))
            check_products(tables[i].name, &cpu_family_here.sets[set],
                           table_of(set, tables[i].member));
    if (cpu_family_here.sets[set].on_matrix_unit)
        check_matrix_unit(&cpu_family_here.sets[set]);
    if (is_first_with(set, offsetof(cpu_isa, depthwise_dots)))
        check_depthwise_dots(&cpu_family_here.sets[set]);
}
END_TEST

static size_t with_own_helpers[16];

START_TEST(depthwise_matches_plain_c)
{
    check_depthwise(&cpu_family_here.sets[with_own_helpers[_i]]);
}
END_TEST

START_TEST(winograd_matches_plain_c)
{
    check_winograd(&cpu_family_here.sets[with_own_helpers[_i]]);
}
END_TEST

START_TEST(conversions_match_plain_c)
{
    check_conversions(&cpu_family_here.sets[with_own_helpers[_i]]);
}
END_TEST

Suite *test_suite(void)
{
    size_t sets = 0, helpers = 0;
    for (size_t i = 0; i < cpu_family_here.count; i++) {
        if (!cpu_family_here.is_present(i)) {
            printf("kernels for %s: SKIPPED: this CPU lacks it\n", cpu_family_here.sets[i].name);
            continue;
        }
        present[sets++] = i;
        if (is_first_with(i, offsetof(cpu_isa, convert)))
            with_own_helpers[helpers++] = i;
    }
    if (!sets)
        return skip_suite(cpu_family_here.why_none);
    (void)fflush(stdout);
    Suite *suite = suite_create("kernels");
    add_test_rows(suite, products_match_plain_c, sets);
    add_test_rows(suite, depthwise_matches_plain_c, helpers);
    add_test_rows(suite, winograd_matches_plain_c, helpers);
    add_test_rows(suite, conversions_match_plain_c, helpers);
    return suite;
}

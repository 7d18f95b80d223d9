/* Running damaged copies of a node case. It finds most under the sanitizers. */
#ifndef SUPPORT_NODE_DAMAGE_H
#define SUPPORT_NODE_DAMAGE_H

#include "support/node_case.h"

/* Each copy has other types, shapes, values or attributes, and must run or fail with a reason. */
void assert_damage_is_survived(const node_case *row, unsigned seed);

/* As REFERENCE_SUITE, with a second test that damages each row. */
#define DAMAGED_REFERENCE_SUITE(name, table)                              \
    START_TEST(rows_hold)                                                 \
    {                                                                     \
        assert_node_case(&(table)[_i], "backends=reference strict=true"); \
    }                                                                     \
    END_TEST                                                              \
    START_TEST(damage_is_survived)                                        \
    {                                                                     \
        assert_damage_is_survived(&(table)[_i], (unsigned)_i);            \
    }                                                                     \
    END_TEST                                                              \
    Suite *test_suite(void)                                               \
    {                                                                     \
        Suite *suite = suite_create(name);                                \
        ADD_TABLE_TEST(suite, rows_hold, table);                          \
        ADD_TABLE_TEST(suite, damage_is_survived, table);                 \
        return suite;                                                     \
    }

#endif

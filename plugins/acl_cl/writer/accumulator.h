/* A running total. A float that takes in a long chain of terms drifts, by 2% over two million equal
 * ones, so a long sum carries each rounding error into the next term, by Kahan's method. */
#ifndef ACL_CL_WRITER_ACCUMULATOR_H
#define ACL_CL_WRITER_ACCUMULATOR_H

#include "acl_cl/writer/value.h"

#define KW_SUM "$0 + $1"

/* The most terms that are added plainly. Compensating a product costs several times its one
 * instruction, and its terms' rounding errors mostly cancel. */
enum { KW_PLAIN_TERMS = 256, KW_PLAIN_PRODUCTS = 8192 };
/* The most products that are added in half precision, before their sum moves to a float. */
enum { KW_HALF_PRODUCTS = 64 };

typedef struct kw_accumulator {
    kw_value total;
    kw_value excess; /* What rounding last added. Its text is NULL without compensation. */
    const char *formula;
} kw_accumulator;

/* It combines the total, $0, with each of at most `terms` terms, $1, by a formula such as KW_SUM.
 */
kw_accumulator kw_accumulator_new(kw_writer *kw, kw_value start, int lanes, const char *formula,
                                  size_t terms);
void kw_accumulate(kw_writer *kw, const kw_accumulator *into, kw_value term);

/* The same for a sum of products, from 0. */
kw_accumulator kw_dot_new(kw_writer *kw, kw_type type, int lanes, size_t terms);
void kw_dot_add(kw_writer *kw, const kw_accumulator *into, kw_value a, kw_value b);

#endif

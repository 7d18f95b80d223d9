/* The meaning of each operator that maps one number to another, and the tables made from it. */
#ifndef COMMON_FORMULA_H
#define COMMON_FORMULA_H

#include <plait/node.h>

typedef double (*formula)(double x, const plait_attrs *attrs);

/* The function of an activation or a unary mathematical operator, or NULL for any other. */
formula formula_of(plait_op op);

/* What a quantised node that has a formula, or a QUANTIZE between integers, stores for `x`. */
int32_t formula_quantised(const plait_node *node, int32_t x);

/* The same for every value of an 8-bit node: table[the input's byte] is the output's byte. */
void formula_table(const plait_node *node, uint8_t table[256]);

#endif

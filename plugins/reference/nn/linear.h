/* A matrix times one vector of real values, for the operators that do so among other steps. */
#ifndef REFERENCE_NN_LINEAR_H
#define REFERENCE_NN_LINEAR_H

#include "common/scratch.h"
#include "reference/nn/operand.h"

typedef struct linear {
    const plait_node *node;
    double *vector, *row;
} linear;

/* With room for any of the node's matrices. */
linear linear_of(const plait_node *node, scratch *block);

/* y = w x. Where the node's input is float32 and `w` is not, x is quantised on the fly. */
void linear_apply(const linear *work, operand w, const double *x, double *y);

/* Adds a bias to `y`, if there is one. An integer bias counts in steps of `unit` times the scale of
 * `w`, whatever its own scale claims. */
void linear_add_bias(operand bias, operand w, double unit, double *y);

/* The real values of weights that apply one by one. `x` is the node's first input. */
void load_diagonal(const plait_tensor *x, operand w, strip elements, double *to);

static inline double logistic(double x)
{
    return 1 / (1 + exp(-x));
}

#endif

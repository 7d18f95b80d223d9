/* Normalising a row of real values in place, for the operators that do so as one of their steps. */
#ifndef REFERENCE_NN_NORMALISE_H
#define REFERENCE_NN_NORMALISE_H

#include <stddef.h>

void softmax_row(double *row, size_t count, double beta);
/* To a mean of 0 and a variance of 1, with `epsilon` added to the variance. */
void standardise_row(double *row, size_t count, double epsilon);

#endif

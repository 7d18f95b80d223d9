/* Walking several tensors at once, each stretched to one shape. */
#ifndef COMMON_BROADCAST_H
#define COMMON_BROADCAST_H

#include <plait/base.h>

enum { BROADCAST_MAX_OPERANDS = 3 };

/* The result's shape with axes of 1 dropped and neighbours merged where every operand allows, so
 * that the last axis is as long as can be. The rank is at least 1. Strides count elements, and are
 * 0 along an axis that is stretched. */
typedef struct broadcast {
    int rank;
    size_t dim[PLAIT_MAX_RANK];
    size_t stride[BROADCAST_MAX_OPERANDS][PLAIT_MAX_RANK];
} broadcast;

broadcast broadcast_of(const plait_tensor *result, const plait_tensor *const *operands, int count);

/* The element of an operand that element `at` of the result reads. */
size_t broadcast_source(const broadcast *shape, int operand, size_t at);

#endif

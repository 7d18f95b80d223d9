/* How much arithmetic a node is, for a plugin's `estimate`. */
#ifndef COMMON_WORK_H
#define COMMON_WORK_H

#include <plait/node.h>

/* The multiply-adds behind each result of a convolution or a matrix product; otherwise 0. */
double products_per_result(const plait_node *node);

#endif

/* Under `precision = fast`, tensors between convolutions are stored as halves. */
#ifndef NEON_HALVES_HALVE_H
#define NEON_HALVES_HALVE_H

#include "simd/builder/builder.h"

/* See cpu_family.halve. */
plait_status neon_halve(cpu_builder *builder, const int32_t **positions);

/* When a node that could work on halves does so. */
typedef enum halving {
    HALVING_NEVER,
    HALVING_LEADS,   /* If its input is in halves, or it gains more than narrowing that costs. */
    HALVING_JOINS,   /* If its input is in halves. */
    HALVING_SPANS,   /* If its input is, or its result is wanted so. */
    HALVING_FOLLOWS, /* If its input is, and its result is wanted so. */
    HALVING_PRECEDES /* If its result is wanted so. */
} halving;

halving halving_of(const cpu_builder *builder, const plait_node *node);
/* Whether that operand becomes halves with the node. Weights, and a mean's result, do not. */
bool halving_takes_input(const plait_node *node, int32_t input);
bool halving_takes_outputs(const plait_node *node);
/* For a node that leads. */
bool halving_gains(const cpu_builder *builder, const plait_node *node, bool narrows_input);

#endif

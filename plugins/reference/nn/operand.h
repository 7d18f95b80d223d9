/* A tensor together with its elements, and evenly spaced strips of them. */
#ifndef REFERENCE_NN_OPERAND_H
#define REFERENCE_NN_OPERAND_H

#include "reference/element.h"

typedef struct operand {
    const plait_tensor *tensor; /* NULL if absent. */
    void *data;
    plait_dtype dtype; /* How the data is read, which may differ from what the tensor declares. */
    bool plain;        /* Its zero points and blocks are to be ignored. */
} operand;

typedef struct strip {
    size_t first, count, stride;
} strip;

static inline strip row_of(size_t row, size_t length)
{
    return (strip){ row * length, length, 1 };
}

operand input_of(const ref_call *call, int32_t position);
operand output_of(const ref_call *call, int32_t position);

static inline int32_t operand_zero(operand from, size_t channel)
{
    return from.plain ? 0 : quant_zero(from.tensor, channel);
}

static inline double operand_stored(operand from, size_t at)
{
    return ref_load(from.dtype, from.data, at);
}

static inline double operand_real(operand from, size_t at)
{
    return ref_load_real(from.tensor, from.data, at);
}

static inline void operand_store(operand to, size_t at, double value)
{
    ref_store(to.dtype, to.data, at, value);
}

static inline void operand_store_real(operand to, size_t at, double value)
{
    ref_store_real(to.tensor, to.data, at, value);
}

void operand_load_stored(operand from, strip elements, double *to);
void operand_load_real(operand from, strip elements, double *to);
void operand_store_reals(operand to, strip elements, const double *values);

#endif

/* Reading a convolution's weights, and packing them once or, if they are no constants, each run. */
#ifndef SIMD_OPS_CONV_WEIGHTS_H
#define SIMD_OPS_CONV_WEIGHTS_H

#include "simd/ops/conv/conv.h"

typedef struct weight_source {
    const conv *conv;
    const plait_host *host;
    const convert_ukernels *ukernels;
    const void *w, *bias; /* NULL for float32 weights that are stored as another type. */
    size_t position;
} weight_source;

/* Stores weights of filter `filter` as float32 or int16, less their zero point, or as int8, with
 * 128 taken from a uint8. */
void weights_read(const weight_source *source, size_t filter, size_t first, size_t count,
                  plait_dtype dtype, void *to);
/* The same for one tap of every filter of a depthwise layer. */
void weights_read_tap(const weight_source *source, size_t tap, plait_dtype dtype, void *to);
float weights_real_bias(const weight_source *source, size_t filter);
/* Sets an element of an array of floats, or for a halved layer of halves. */
void weights_store_real(const conv *c, void *array, size_t index, float value);
int64_t weights_integer_bias(const weight_source *source, size_t filter);

/* Whether every integer sum fits 32 bits, even with `spare` times as much. */
bool weights_sums_fit(const conv *c, int spare);

/* Fills `c->survey`, where the dense algorithm could gain by it. */
plait_status weights_survey(cpu_builder *builder, conv *c);

/* How an algorithm lays out weights, bias and scales. `fill` writes every byte that is read. */
typedef struct weight_layout {
    size_t key[8]; /* All that tells this layout from another of the same convolution. */
    size_t bytes, scratch_bytes;
    void (*fill)(const weight_source *source, const void *context, char *memory, void *scratch);
    const void *context; /* Lives as long as the program. */
} weight_layout;

/* For lowering: if the weights are no constants, emits the kernel that packs them, for `port`. */
plait_status weights_lower(cpu_builder *builder, const conv *c, const weight_layout *layout,
                           cpu_port *port);
/* For `prepare`: otherwise, packs them now and points `port` at them. */
plait_status weights_prepare(cpu_builder *builder, const conv *c, const weight_layout *layout,
                             cpu_port *port);

#endif

/* Choosing a token from logits. */
#ifndef GENERATE_SAMPLER_H
#define GENERATE_SAMPLER_H

#include <plait/generate.h>

typedef struct candidate {
    float weight;
    int32_t token;
} candidate;

typedef struct sampler {
    float temperature, top_p;
    size_t top_k;
    uint64_t random;
    candidate *candidates; /* Room for every token. */
} sampler;

/* Takes the options and the seed, or refuses them and changes nothing. */
plait_status sampler_configure(sampler *self, const plait_generation *how, plait_error *err);
/* A logit that is NaN or minus infinity is never chosen. Returns -1 if all are. */
int32_t sampler_choose(sampler *self, const float *logits, size_t count);

#endif

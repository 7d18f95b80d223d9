/* A constant matrix of low-bit weights, of any stored type, as unsigned fields that stand for
 * scale * (field - zero). Each row is one or more groups, which have a scale and a zero each. */
#ifndef COMMON_WEIGHT_FIELDS_H
#define COMMON_WEIGHT_FIELDS_H

#include <plait/node.h>

/* 4 or 8; or 0 if the weights are not of that kind. */
unsigned fields_bits(const plait_tensor *w);
/* The weights in a group, or 0 if it is a whole row. */
size_t fields_group_depth(const plait_tensor *w);
/* Otherwise each zero is half way up the fields' range. */
bool fields_have_zeros(const plait_tensor *w);
/* Whether no scale loses anything in that type. LiteRT's quantiser rounds those of blocks so. */
bool fields_scales_fit_bfloat16(const plait_tensor *w);
/* Up to 32 bits of fields, from weight `first` on, the first in the lowest. */
uint32_t fields_word(const plait_constant *stored, size_t first, size_t count);

enum { FIELD_WORDS = 4 };
/* Likewise for several words at once. Those past the last field are 0. */
void fields_words(const plait_constant *stored, size_t first, size_t count,
                  uint32_t words[FIELD_WORDS]);

typedef struct field_scale {
    float scale, zero;
} field_scale;

/* Of the `index`th group, in row-major order. */
field_scale fields_scale(const plait_tensor *w, size_t index);

#endif

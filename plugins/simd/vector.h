/* The contract between the micro-kernels and an instruction set. Each plugin has the three headers
 * that this includes; those of plugins/portable are plain C, and are where a port starts.
 *
 * C's operators work on vectors lane by lane, and a cast between two keeps the bits. A *mask* is
 * the result of a comparison, and a *line* is 16 bytes of a vector. */
#ifndef SIMD_VECTOR_H
#define SIMD_VECTOR_H

#include "simd/types.h"

#define ISA_PASTE_(name, isa) name##_##isa
#define ISA_EXPAND_(name, isa) ISA_PASTE_(name, isa)
#define ISA_NAME(name) ISA_EXPAND_(name, ISA)

/* A sanitizer's checks on every inlined and unrolled copy would take minutes to compile. */
#ifdef PLAIT_SANITIZE
#define INLINE static inline
#else
#define INLINE __attribute__((always_inline)) static inline
#endif

/* For a loop whose bound is a constant once inlined, so that arrays of vectors are registers. */
// NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared.
#ifdef PLAIT_SANITIZE
#define UNROLLED_FOR(i, count) for (int i = 0; i < (count); i++)
#elif defined(__clang__)
#define UNROLLED_FOR(i, count) _Pragma("clang loop unroll(full)") for (int i = 0; i < (count); i++)
#else
#define UNROLLED_FOR(i, count) _Pragma("GCC unroll 32") for (int i = 0; i < (count); i++)
#endif
// NOLINTEND(bugprone-macro-parentheses)

/* VEC_LANES             The floats in a vector: 4, 8 or 16.
 * VEC_REGISTERS         The vectors that fit in registers.
 * VEC_ALIGNMENT         What vec_load and vec_store need of an address: 1 or 4.
 * VEC_FUSES             Whether vec_fma is one instruction.
 * VEC_DOTS_BYTES        Whether one instruction adds four products of bytes to each lane.
 * VEC_KEEP_IN_REGISTER  A statement that stops the compiler from loading a value for each use. */
#include "vec_traits.h"

enum { VEC_BYTES = VEC_LANES * 4 };

typedef float vec __attribute__((vector_size(VEC_BYTES)));
typedef double dvec __attribute__((vector_size(VEC_BYTES)));
typedef uint8_t bvec __attribute__((vector_size(VEC_BYTES)));
typedef int16_t wvec __attribute__((vector_size(VEC_BYTES)));
typedef int32_t ivec __attribute__((vector_size(VEC_BYTES)));
typedef uint32_t uvec __attribute__((vector_size(VEC_BYTES)));
typedef int64_t lvec __attribute__((vector_size(VEC_BYTES)));
typedef uint64_t ulvec __attribute__((vector_size(VEC_BYTES)));
typedef struct byte_table byte_table; /* 256 bytes, in the form that bvec_look_up wants. */

/* Arithmetic. Rounding is to the nearest, with ties to even. */
INLINE vec vec_fma(vec a, vec b, vec c); /* a * b + c, rounded once, whatever that costs. */
INLINE vec vec_sqrt(vec value);
INLINE vec vec_rsqrt(vec value); /* 1 / sqrt, to 1.5 units in the last place. */
INLINE vec vec_round(vec value);
INLINE vec vec_floor(vec value);
INLINE ivec vec_to_int(vec value);  /* Rounds values that are under 2^22. */
INLINE vec vec_in_order(vec value); /* `value`, which may be computed here and not at its use. */
INLINE ivec ivec_dot_i16(ivec a, ivec b); /* For each lane, the dot product of its signed halves. */
/* The whole products of the lower and of the upper half of each line. */
INLINE void wvec_multiply_wide(wvec a, wvec b, ivec halves[2]);
#ifndef VEC_NIBBLE_BLOCKS
INLINE ivec ivec_join_pairs(ivec pairs); /* For each lane, the sum of its signed halves. */
/* Each lane gains the products of its four nibbles, one to a byte, with four signed bytes. Unless
 * VEC_DOTS_BYTES, each 16-bit half gains two of them, and eight such steps cannot overflow. */
INLINE ivec ivec_add_nibble_products(ivec sums, ivec nibbles, ivec bytes);
#endif

/* Extremes. NaN in `b` gives NaN, and NaN in `a` gives NaN or `b`. For `number`, NaN in `a` gives
 * `b`, which is a number. For `strict`, NaN in any operand gives NaN. */
INLINE vec vec_min(vec a, vec b), vec_max(vec a, vec b);
INLINE vec vec_min_number(vec a, vec b), vec_max_number(vec a, vec b);
INLINE vec vec_min_strict(vec a, vec b), vec_max_strict(vec a, vec b);
INLINE ivec ivec_min(ivec a, ivec b), ivec_max(ivec a, ivec b);
INLINE bvec bvec_min(bvec a, bvec b), bvec_max(bvec a, bvec b);

/* Across the lanes. */
INLINE float vec_total(vec value), vec_greatest(vec value);
INLINE bool vec_any(ivec mask);
INLINE size_t vec_first_set(ivec mask);      /* Given that a lane is set. */
INLINE unsigned vec_nonzero_bits(vec value); /* A bit for each lane that is not zero. */

/* Loads that widen and stores that narrow, at any address. Stored values fit an int16. */
INLINE ivec ivec_load_i8(const void *from), ivec_load_u8(const void *from);
INLINE ivec ivec_load_i16(const void *from);
INLINE wvec wvec_load_bytes(const void *from, bool is_signed);
INLINE vec lvec_load_ints(const void *from); /* int32, as the bits of int64. */
INLINE void ivec_store_8(void *to, ivec value), ivec_store_16(void *to, ivec value);

/* The low bits of several vectors, one after another. They fit an int16. */
INLINE bvec bvec_of_i16(const ivec values[2]), bvec_of_bytes(const ivec values[4]);
/* Rounds values under 2^15, adds `zero` and saturates to uint8. NaN gives 0. */
INLINE bvec bvec_of_reals(const vec values[4], wvec zero);
/* The same within +-2^15, but each line of the result takes that line of each vector in turn. */
INLINE bvec bvec_pack_lines(const vec values[4], wvec zero);

/* Rearranging. */
INLINE void vec_transpose(vec rows[VEC_LANES]);
INLINE bvec bvec_load_line(const char *from);                    /* The first line, or */
INLINE bvec bvec_load_lines(const char *from, ptrdiff_t stride); /* all, from `stride` apart. */
/* Interleaves the lower and the upper halves of each line, in elements of 1, 2, 4 or 8 bytes. */
INLINE void bvec_zip(size_t bytes, bvec a, bvec b, bvec halves[2]);
/* Each byte becomes the one of its line that `order` names; or 0, for 0x80. */
INLINE bvec bvec_shuffle(bvec value, bvec order);
INLINE void byte_table_load(byte_table *table, const uint8_t *entries); /* They outlive it. */
INLINE bvec bvec_look_up(const byte_table *table, bvec index);

/* These touch only `count` floats, up to a vector's worth, or `count` bytes, which are fewer than
 * that. The rest loads as 0. A set with masked accesses supplies its own. */
#ifndef VEC_MASKS_LANES
INLINE vec vec_load_first(const float *from, size_t count)
{
    vec value = { 0 };
    UNROLLED_FOR (i, VEC_LANES)
        if ((size_t)i < count)
            value[i] = from[i];
    return value;
}

INLINE void vec_store_first(float *to, vec value, size_t count)
{
    UNROLLED_FOR (i, VEC_LANES)
        if ((size_t)i < count)
            to[i] = value[i];
}
#endif

#ifndef VEC_MASKS_BYTES
INLINE vec vec_load_bytes(const void *from, size_t count)
{
    vec value = { 0 };
    memcpy(&value, from, count);
    return value;
}

INLINE void vec_store_bytes(void *to, vec value, size_t count)
{
    memcpy(to, &value, count);
}
#endif

/* What follows is the same for every set. Compilers send a memcpy of a vector through the stack at
 * times, but never these types. Only bvec_load and bvec_store take any address. */
typedef vec loose_vec __attribute__((aligned(VEC_ALIGNMENT), may_alias));
typedef vec unaligned_vec __attribute__((aligned(1), may_alias));

INLINE vec vec_load(const void *from)
{
    return *(const loose_vec *)from;
}

INLINE void vec_store(void *to, vec value)
{
    *(loose_vec *)to = value;
}

INLINE bvec bvec_load(const void *from)
{
    return (bvec)(*(const unaligned_vec *)from);
}

INLINE void bvec_store(void *to, bvec value)
{
    *(unaligned_vec *)to = (vec)value;
}

INLINE ivec ivec_load(const void *from)
{
    return (ivec)vec_load(from);
}

INLINE vec vec_splat(float value)
{
    return value - (vec){ 0 }; /* Adding would turn -0 into 0. */
}

INLINE ivec ivec_splat(int32_t value)
{
    return (ivec){ 0 } + value;
}

INLINE vec vec_from_int(ivec value)
{
    return __builtin_convertvector(value, vec);
}

/* a * b + c, rounded once or twice: for floats, and for whole numbers that need no rounding. */
INLINE vec vec_muladd(vec a, vec b, vec c)
{
    return VEC_FUSES ? vec_fma(a, b, c) : a * b + c;
}

INLINE ivec vec_is_nan(vec value)
{
    return value != value; /* NOLINT(misc-redundant-expression) */
}

/* NaN stays NaN. */
INLINE vec vec_clamp(vec value, vec low, vec high)
{
    return vec_min(high, vec_max(low, value));
}

INLINE vec vec_select(ivec mask, vec if_set, vec if_clear)
{
    return (vec)(((ivec)if_set & mask) | ((ivec)if_clear & ~mask));
}

/* One vector of elements of type `dtype`, as numbers. With a constant type there is no branch. */
INLINE vec vec_load_as(plait_dtype dtype, const void *from)
{
    if (dtype == PLAIT_F32)
        return vec_load(from);
    if (dtype == PLAIT_I16)
        return vec_from_int(ivec_load_i16(from));
    return vec_from_int(dtype == PLAIT_I8 ? ivec_load_i8(from) : ivec_load_u8(from));
}

/* Rounds to even and stores in a form, whose range the values must already be in. */
INLINE void vec_store_rounded(plait_dtype dtype, ivec zero, void *to, vec value)
{
    if (dtype == PLAIT_F32)
        vec_store(to, vec_round(value));
    else if (dtype == PLAIT_I16)
        ivec_store_16(to, vec_to_int(value));
    else
        ivec_store_8(to, vec_to_int(value) + zero);
}

#include "vec_isa.h"
#include "vec_math_isa.h"

#endif

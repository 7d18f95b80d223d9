/* A row of taps for the shared depthwise tiles. All columns are loaded first, and the multiply-adds
 * go tap by tap, so that an in-order core waits for neither. Each sum keeps its order of terms. */
#ifndef NEON_DEPTHWISE_SLIDING_H
#define NEON_DEPTHWISE_SLIDING_H

enum { MOST_COLUMNS = 2 * (DEPTHWISE_MAX_TILE - 1) + DEPTHWISE_MOST_SLIDING_TAPS };

/* A multiple of the stride keeps a register, where the compiler would add its way to each. */
INLINE size_t held(size_t offset)
{
    __asm__("" : "+r"(offset));
    return offset;
}

/* Loads the columns from `first` to `last`, and adds their products. */
INLINE void add_columns(shape s, tile *t, const char *in, size_t stride, const vec *w, int first,
                        int last)
{
    vec x[MOST_COLUMNS];
    UNROLLED_FOR (i, last - first + 1)
        x[first + i] = *(const volatile loose_vec *)(in + held((size_t)(first + i) * stride));
    UNROLLED_FOR (tap, s.width)
        UNROLLED_FOR (i, t->rows) {
            const int column = i * s.stride + tap;
            if (column >= first && column <= last)
                __asm__ volatile("fmla %0.4s, %1.4s, %2.4s"
                                 : "+w"(t->sum[i][0])
                                 : "w"(x[column]), "w"(w[tap]));
        }
}

INLINE void add_sliding_taps(shape s, tile *t, const char *in, size_t stride, const char *weights,
                             ptrdiff_t missing_before, ptrdiff_t missing_after)
{
    const int edge = s.width / 2, last = (t->rows - 1) * s.stride + s.width - 1;
    vec w[DEPTHWISE_MOST_SLIDING_TAPS];
    UNROLLED_FOR (tap, s.width)
        w[tap] = vec_load(weights + (size_t)tap * VEC_BYTES);
    if (missing_before <= 0)
        add_columns(s, t, in, stride, w, 0, edge - 1);
    else if (missing_before < edge)
        add_columns(s, t, in, stride, w, 1, edge - 1);
    add_columns(s, t, in, stride, w, edge, last - edge);
    if (missing_after <= 0)
        add_columns(s, t, in, stride, w, last - edge + 1, last);
    else if (missing_after < edge)
        add_columns(s, t, in, stride, w, last - edge + 1, last - 1);
}

#endif

/* A row of taps for the shared depthwise tiles. Columns are loaded together, and the multiply-adds
 * go tap by tap, so that an in-order core waits for neither. Each sum keeps its order of terms. */
#ifndef NEON_DEPTHWISE_SLIDING_H
#define NEON_DEPTHWISE_SLIDING_H

enum { MOST_COLUMNS = 2 * (DEPTHWISE_MAX_TILE - 1) + DEPTHWISE_MOST_SLIDING_TAPS };
/* A tile by lines reads more places at once than a core's prefetcher follows. */
enum { BYTES_AHEAD = 2 * LINE_VECTORS * VEC_BYTES };

typedef vec tap_weights[DEPTHWISE_MOST_SLIDING_TAPS][LINE_VECTORS];

/* A multiple of the stride keeps a register, where the compiler would add its way to each. */
INLINE size_t held(size_t offset)
{
    __asm__("" : "+r"(offset));
    return offset;
}

/* Loads the columns from `first` to `last`, and adds their products. */
INLINE void add_columns(shape s, tile *t, const char *in, size_t stride, tap_weights w, int first,
                        int last)
{
    vec x[MOST_COLUMNS][LINE_VECTORS];
    UNROLLED_FOR (i, last - first + 1) {
        const char *from = in + held((size_t)(first + i) * stride);
        if (s.by_lines)
            ADVANCE(from, 0);
        UNROLLED_FOR (j, t->vectors)
            x[first + i][j] = ((const volatile loose_vec *)from)[j];
    }
    UNROLLED_FOR (tap, s.width)
        FOR_TILE (t, i, j) {
            const int column = i * s.stride + tap;
            if (column >= first && column <= last)
                __asm__ volatile(REAL_FMLA
                                 : "+w"(t->sum[i][j])
                                 : "w"(x[column][j]), "w"(w[tap][j]));
        }
}

INLINE void add_sliding_taps(shape s, tile *t, const char *in, size_t stride, const char *weights,
                             size_t weight_stride, ptrdiff_t missing_before,
                             ptrdiff_t missing_after)
{
    const int edge = s.width / 2, last = (t->rows - 1) * s.stride + s.width - 1;
    if (s.by_lines)
        UNROLLED_FOR (column, last + 1)
            __builtin_prefetch(in + BYTES_AHEAD + held((size_t)column * stride), 0, 2);
    tap_weights w;
    UNROLLED_FOR (j, t->vectors)
        UNROLLED_FOR (tap, s.width)
            w[tap][j] = vec_load(weights + j * weight_stride + (size_t)tap * VEC_BYTES);
    if (missing_before <= 0)
        add_columns(s, t, in, stride, w, 0, edge - 1);
    else if (missing_before < edge)
        add_columns(s, t, in, stride, w, 1, edge - 1);
    if (s.by_lines) /* The registers hold one column. */
        UNROLLED_FOR (i, last - 2 * edge + 1)
            add_columns(s, t, in, stride, w, edge + i, edge + i);
    else
        add_columns(s, t, in, stride, w, edge, last - edge);
    if (missing_after <= 0)
        add_columns(s, t, in, stride, w, last - edge + 1, last);
    else if (missing_after < edge)
        add_columns(s, t, in, stride, w, last - edge + 1, last - 1);
}

#endif

/* Strided copies, gathers, and the first half of a bilinear resize. */
#include "semantics/element.h"
#include "simd/ukernels/block.h"
#include "simd/ukernels/move/transpose.h"

/* How an item is copied: as one piece of a constant size, as two that overlap, or as many. */
typedef enum pieces { ONE, TWO, MANY } pieces;

enum { MOST_IN_PIECES = 1024 };

#define WITH_PIECES(function, bytes, ...)           \
    do {                                            \
        if ((bytes) > MIN(64, 2 * VEC_BYTES))       \
            function(MANY, VEC_BYTES, __VA_ARGS__); \
        else if ((bytes) == 4)                      \
            function(ONE, 4, __VA_ARGS__);          \
        else if ((bytes) == 1)                      \
            function(ONE, 1, __VA_ARGS__);          \
        else if ((bytes) > 32)                      \
            function(TWO, 32, __VA_ARGS__);         \
        else if ((bytes) > 16)                      \
            function(TWO, 16, __VA_ARGS__);         \
        else if ((bytes) >= 8)                      \
            function(TWO, 8, __VA_ARGS__);          \
        else if ((bytes) > 4)                       \
            function(TWO, 4, __VA_ARGS__);          \
        else                                        \
            function(TWO, 2, __VA_ARGS__);          \
    } while (0)

INLINE void copy_piece(size_t piece, char *to, const char *from)
{
    typedef char bytes_32 __attribute__((vector_size(32), aligned(1), may_alias));
    if (piece == VEC_BYTES)
        bvec_store(to, bvec_load(from));
    else if (piece == 32)
        *(bytes_32 *)to = *(const bytes_32 *)from;
    else
        memcpy(to, from, piece);
}

INLINE void copy_item(pieces how, size_t piece, char *to, const char *from, size_t bytes)
{
    copy_piece(piece, to, from);
    for (size_t at = piece; how == MANY && at < bytes - piece; at += piece) {
        copy_piece(piece, to + at, from + at);
        __asm__(""); /* Keeps the loop from becoming a call of memcpy. */
    }
    if (how != ONE)
        copy_piece(piece, to + bytes - piece, from + bytes - piece);
}

/* One of the two loops over items. */
typedef struct walk {
    size_t count, to_stride;
    ptrdiff_t stride;
} walk;

INLINE void walk_items(pieces how, size_t piece, char *to, const char *from, walk outer, walk inner,
                       size_t bytes)
{
    for (size_t o = 0; o < outer.count; o++) {
        char *next = to + o * outer.to_stride;
        ptrdiff_t at = (ptrdiff_t)o * outer.stride;
        size_t left = inner.count;
        for (; how == ONE && left >= 4; left -= 4)
            UNROLLED_FOR (i, 4) {
                copy_piece(piece, next, from + at);
                next += inner.to_stride, at += inner.stride;
            }
        for (; left; left--, next += inner.to_stride, at += inner.stride)
            copy_item(how, piece, next, from + at, bytes);
    }
}

static void copy_items(char *to, const char *from, const walk *outer, const walk *inner,
                       size_t bytes)
{
    WITH_PIECES(walk_items, bytes, to, from, *outer, *inner, bytes);
}

/* Short rows are filled a column at a time, in blocks that stay in cache. */
static void copy_elements(const grid *g)
{
    enum { SHORT = 8, BLOCK = 128 };
    const walk across = { g->columns, g->element_bytes, g->column_stride };
    walk down = { g->rows, g->to_stride, g->row_stride };
    if (g->columns >= SHORT)
        copy_items(g->to, g->from, &down, &across, g->element_bytes);
    for (size_t row = 0; g->columns < SHORT && row < g->rows; row += BLOCK) {
        down.count = MIN(BLOCK, g->rows - row);
        copy_items(g->to + row * g->to_stride, g->from + (ptrdiff_t)row * g->row_stride, &across,
                   &down, g->element_bytes);
    }
}

static void copy_dense_rows(const grid *g, size_t bytes)
{
    if (g->to_stride == bytes && g->row_stride == (ptrdiff_t)bytes)
        memcpy(g->to, g->from, g->rows * bytes);
    else if (bytes <= MOST_IN_PIECES)
        copy_items(g->to, g->from, &(walk){ .count = 1 },
                   &(walk){ g->rows, g->to_stride, g->row_stride }, bytes);
    else
        for (size_t row = 0; row < g->rows; row++)
            memcpy(g->to + row * g->to_stride, g->from + (ptrdiff_t)row * g->row_stride, bytes);
}

/* The bytes of an element of 1, 2, 4 or 8, repeated. */
INLINE vec repeated(const char *element, size_t bytes)
{
    if (bytes == 4)
        return (vec)ivec_splat(ELEMENT_AT(int32_t, element, 0));
    if (bytes == 1)
        return (vec)((bvec){ 0 } + (uint8_t)*element);
    return bytes == 2 ? (vec)((wvec){ 0 } + ELEMENT_AT(int16_t, element, 0))
                      : (vec)((lvec){ 0 } + ELEMENT_AT(int64_t, element, 0));
}

/* Rows of at least 8 bytes, each of one value. Where they follow each other, all but the last few
 * can run over. */
static void spread(const grid *job)
{
    const grid g = *job;
    const size_t bytes = g.columns * g.element_bytes;
    const size_t spare = bytes >= VEC_BYTES ? 0 : g.to_stride == bytes ? VEC_BYTES / 8 : g.rows;
    for (size_t row = 0; row < g.rows; row++) {
        const vec value = repeated(g.from + (ptrdiff_t)row * g.row_stride, g.element_bytes);
        char *to = g.to + row * g.to_stride;
        if (row + spare >= g.rows) {
            FOR_PIECES (at, 8, bytes)
                memcpy(to + at, &(int64_t){ ((lvec)value)[0] }, 8);
            continue;
        }
        FOR_PIECES (at, VEC_BYTES, bytes)
            bvec_store(to + at, (bvec)value);
    }
}

static void copy_grid(const grid *g)
{
    const size_t bytes = g->element_bytes, row_bytes = g->columns * bytes;
    const bool fits_lane = bytes <= 8 && !(bytes & (bytes - 1));
    if (!row_bytes)
        return;
    if (g->column_stride == (ptrdiff_t)bytes || g->columns == 1) {
        copy_dense_rows(g, row_bytes);
    } else if (!g->column_stride && !g->row_stride && fits_lane && row_bytes <= VEC_BYTES) {
        const vec value = repeated(g->from, bytes);
        copy_items(g->to, (const char *)&value, &(walk){ .count = 1 },
                   &(walk){ g->rows, g->to_stride, 0 }, row_bytes);
    } else if (!g->column_stride && fits_lane && row_bytes >= 8) {
        spread(g);
    } else if (fits_lane && g->row_stride == (ptrdiff_t)bytes) {
        const grid rest = ISA_NAME(transpose_grid)(g);
        if (rest.rows)
            copy_elements(&rest);
    } else {
        copy_elements(g);
    }
}

INLINE void pick_items(pieces how, size_t piece, char *to, const char *from, const int32_t *indices,
                       size_t count, size_t bytes)
{
    for (size_t i = 0; i < count; i++, to += bytes)
        copy_item(how, piece, to, from + (size_t)indices[i] * (how == ONE ? piece : bytes), bytes);
}

static void pick(void *to, const void *from, const int32_t *indices, size_t count, size_t bytes)
{
    if (bytes && bytes <= MOST_IN_PIECES)
        WITH_PIECES(pick_items, bytes, to, from, indices, count, bytes);
    for (size_t i = 0; bytes > MOST_IN_PIECES && i < count; i++)
        memcpy((char *)to + i * bytes, (const char *)from + (size_t)indices[i] * bytes, bytes);
}

const move_ukernels ISA_NAME(move) = { copy_grid, pick };

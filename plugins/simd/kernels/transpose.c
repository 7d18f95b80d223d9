/* Transposing a grid in registers, a square block at a time. */
#include "simd/kernels/block.h"
#include "simd/kernels/tables.h"

INLINE void transpose_vectors(const grid *g, size_t row, size_t column)
{
    const char *from = g->from + row * sizeof(float) + (ptrdiff_t)column * g->column_stride;
    vec block[VEC_LANES];
    UNROLLED_FOR (i, VEC_LANES)
        block[i] = vec_load(from + i * g->column_stride);
    vec_transpose(block);
    UNROLLED_FOR (i, VEC_LANES)
        vec_store(g->to + (row + i) * g->to_stride + column * sizeof(float), block[i]);
}

/* With fewer rows than a block has, it reads on past them. With fewer columns, it writes on past
 * them, into the next row, which is written afterwards. */
INLINE void transpose_lines(size_t bytes, const grid *g, size_t row, size_t column)
{
    const int side = (int)(sizeof(bytes_16) / bytes);
    const char *from = g->from + row * bytes + (ptrdiff_t)column * g->column_stride;
    bytes_16 block[sizeof(bytes_16)], zipped[sizeof(bytes_16)];
    UNROLLED_FOR (i, side)
        memcpy(&block[i], from + (ptrdiff_t)MIN((size_t)i, g->columns - 1) * g->column_stride,
               sizeof(bytes_16));
    UNROLLED_FOR (round, __builtin_ctz((unsigned)side)) {
        UNROLLED_FOR (i, side / 2)
            zip_16_bytes(bytes, block[i], block[i + side / 2], &zipped[2 * i]);
        UNROLLED_FOR (i, side)
            block[i] = zipped[i];
    }
    UNROLLED_FOR (i, side)
        if ((size_t)i < g->rows)
            memcpy(g->to + (row + i) * g->to_stride + column * bytes, &block[i], sizeof(bytes_16));
}

/* A strip of rows uses up whole cache lines of the source. */
INLINE void transpose_blocks(size_t bytes, size_t side, grid g)
{
    const size_t strip = MIN(64 / bytes, g.rows);
    FOR_PIECES (first, strip, g.rows)
        FOR_PIECES (column, side, g.columns)
            FOR_PIECES (row, side, strip) {
                if (side * bytes == sizeof(bytes_16))
                    transpose_lines(bytes, &g, first + row, column);
                else
                    transpose_vectors(&g, first + row, column);
            }
}

/* The last few rows or columns are left out where a block would pass the end of the grid. */
grid ISA_NAME(transpose_grid)(grid g)
{
    const size_t bytes = g.element_bytes, side = sizeof(bytes_16) / bytes;
    grid most = g, rest = g;
    if (g.rows >= side && g.columns >= side) {
        rest.rows = 0;
    } else if (g.rows < side && g.rows > side / 8 && g.columns >= 2 * side && g.column_stride > 0) {
        rest.columns = MIN(divide_up(sizeof(bytes_16), (size_t)g.column_stride), side);
        most.columns -= rest.columns;
        rest.to += most.columns * bytes;
        rest.from += (ptrdiff_t)most.columns * g.column_stride;
    } else if (g.columns > side / 8 && g.rows >= 2 * side && g.to_stride == g.columns * bytes &&
               g.columns < side) {
        rest.rows = divide_up(side, g.columns);
        most.rows -= rest.rows;
        rest.to += most.rows * g.to_stride;
        rest.from += most.rows * bytes;
    } else {
        return g;
    }
    if (bytes == 4 && MIN(most.rows, most.columns) >= VEC_LANES)
        transpose_blocks(4, VEC_LANES, most);
    else if (bytes == 4)
        transpose_blocks(4, sizeof(bytes_16) / 4, most);
    else if (bytes == 2)
        transpose_blocks(2, sizeof(bytes_16) / 2, most);
    else
        transpose_blocks(1, sizeof(bytes_16), most);
    return rest;
}

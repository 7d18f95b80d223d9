/* Strided copies, gathers, and the first half of a bilinear resize. */
#include "simd/kernels/block.h"
#include "simd/kernels/conv.h"
#include "simd/kernels/tables.h"

extern const conv_kernels ISA_NAME(conv);

/* Calls `function` with a size that is a constant in the usual cases. */
#define WITH_CONSTANT_SIZE(function, bytes, ...) \
    do {                                         \
        if ((bytes) == 4)                        \
            function(4, __VA_ARGS__);            \
        else if ((bytes) == 1)                   \
            function(1, __VA_ARGS__);            \
        else if ((bytes) == 2)                   \
            function(2, __VA_ARGS__);            \
        else if ((bytes) == 8)                   \
            function(8, __VA_ARGS__);            \
        else if ((bytes) == 3)                   \
            function(3, __VA_ARGS__);            \
        else                                     \
            function(bytes, __VA_ARGS__);        \
    } while (0)

INLINE void copy_line(size_t bytes, char *to, size_t to_stride, const char *from, ptrdiff_t stride,
                      size_t count)
{
    _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + (ptrdiff_t)i * stride, bytes);
}

/* Short rows are filled a column at a time, in blocks that stay in cache. */
INLINE void copy_elements(size_t bytes, grid g)
{
    enum { SHORT = 8, BLOCK = 128 };
    for (size_t row = 0; g.columns >= SHORT && row < g.rows; row++)
        copy_line(bytes, g.to + row * g.to_stride, bytes, g.from + (ptrdiff_t)row * g.row_stride,
                  g.column_stride, g.columns);
    for (size_t row = 0; g.columns < SHORT && row < g.rows; row += BLOCK)
        for (size_t column = 0; column < g.columns; column++)
            copy_line(bytes, g.to + row * g.to_stride + column * bytes, g.to_stride,
                      g.from + (ptrdiff_t)row * g.row_stride + (ptrdiff_t)column * g.column_stride,
                      g.row_stride, MIN(BLOCK, g.rows - row));
}

/* The bytes of an element of 1, 2 or 4, repeated. */
INLINE ivec repeated(const char *element, size_t bytes)
{
    uint16_t half;
    uint32_t word;
    if (bytes == 4)
        memcpy(&word, element, sizeof word);
    else if (bytes == 2)
        memcpy(&half, element, sizeof half), word = half * 0x10001U;
    else
        word = (uint8_t)*element * 0x1010101U;
    return ivec_splat((int32_t)word);
}

INLINE void spread(size_t piece, grid g)
{
    for (size_t row = 0; row < g.rows; row++) {
        const ivec value = repeated(g.from + (ptrdiff_t)row * g.row_stride, g.element_bytes);
        FOR_PIECES (at, piece, g.columns * g.element_bytes)
            memcpy(g.to + row * g.to_stride + at, &value, piece);
    }
}

/* Rows of bytes or of 4-byte elements that run backwards. */
INLINE void reverse(size_t bytes, grid g)
{
    typedef uint8_t piece __attribute__((vector_size(16)));
    for (size_t row = 0; row < g.rows; row++, g.to += g.to_stride) {
        const char *last = g.from + (ptrdiff_t)row * g.row_stride + bytes - sizeof(piece);
        FOR_PIECES (at, sizeof(piece), g.columns * bytes) {
            piece p;
            memcpy(&p, last - at, sizeof p);
            p = bytes == 1 ? __builtin_shufflevector(p, p, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4,
                                                     3, 2, 1, 0)
                           : __builtin_shufflevector(p, p, 12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7,
                                                     0, 1, 2, 3);
            memcpy(g.to + at, &p, sizeof p);
        }
    }
}

static void copy_grid(const grid *job)
{
    grid g = *job;
    const size_t bytes = g.element_bytes, row_bytes = g.columns * bytes;
    const bool fits_lane = bytes == 1 || bytes == 2 || bytes == 4;
    if (g.column_stride == (ptrdiff_t)bytes && g.row_stride >= 0 && row_bytes >= 8) {
        ISA_NAME(conv).copy_rows(g.to, g.to_stride, g.from, (size_t)g.row_stride, g.rows,
                                 row_bytes);
    } else if (!g.column_stride && fits_lane && row_bytes >= VEC_BYTES) {
        spread(VEC_BYTES, g);
    } else if (!g.column_stride && fits_lane && row_bytes >= 8) {
        spread(8, g);
    } else if (g.column_stride == -1 && bytes == 1 && row_bytes >= 16) {
        reverse(1, g);
    } else if (g.column_stride == -4 && bytes == 4 && row_bytes >= 16) {
        reverse(4, g);
    } else if (g.column_stride == (ptrdiff_t)bytes) {
        g.columns = 1;
        WITH_CONSTANT_SIZE(copy_elements, row_bytes, g);
    } else {
        if (fits_lane && g.row_stride == (ptrdiff_t)bytes)
            g = ISA_NAME(transpose_grid)(g);
        WITH_CONSTANT_SIZE(copy_elements, bytes, g);
    }
}

INLINE void pick_pieces(size_t piece, char *to, const char *from, const int32_t *indices,
                        size_t count, size_t bytes)
{
    for (size_t i = 0; i < count; i++, to += bytes)
        FOR_PIECES (at, piece, bytes)
            memcpy(to + at, from + (size_t)indices[i] * bytes + at, piece);
}

INLINE void pick_whole(size_t bytes, char *to, const char *from, const int32_t *indices,
                       size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * bytes, from + (size_t)indices[i] * bytes, bytes);
}

static void pick(void *to, const void *from, const int32_t *indices, size_t count, size_t bytes)
{
    if (bytes >= VEC_BYTES && bytes <= 256)
        pick_pieces(VEC_BYTES, to, from, indices, count, bytes);
    else if (bytes > 8 && bytes < VEC_BYTES)
        pick_pieces(8, to, from, indices, count, bytes);
    else
        WITH_CONSTANT_SIZE(pick_whole, bytes, to, from, indices, count);
}

INLINE void blend_channels(plait_dtype dtype, blend_job job, size_t covered)
{
    const size_t bytes = plait_dtype_bytes(dtype, 1);
    for (size_t x = 0; x < job.pixels; x++, job.to += job.channels) {
        const char *low = job.from + job.sources[x].low * bytes,
                   *high = job.from + job.sources[x].high * bytes;
        const vec weight = vec_splat(job.sources[x].weight);
        FOR_PIECES (at, VEC_LANES, covered) {
            const vec first = vec_load_as(dtype, low + at * bytes);
            const vec change = vec_load_as(dtype, high + at * bytes) - first;
            vec_store(job.to + at, vec_fma(change, weight, first + job.shift));
        }
    }
}

static void blend_pixels(const blend_job *job)
{
    if (job->dtype == PLAIT_F32 && job->channels <= VEC_LANES)
        blend_channels(PLAIT_F32, *job, VEC_LANES);
    else if (job->dtype == PLAIT_F32)
        blend_channels(PLAIT_F32, *job, job->channels);
    else if (job->dtype == PLAIT_I16)
        blend_channels(PLAIT_I16, *job, job->channels);
    else if (job->dtype == PLAIT_I8)
        blend_channels(PLAIT_I8, *job, job->channels);
    else
        blend_channels(PLAIT_U8, *job, job->channels);
}

const move_kernels ISA_NAME(move) = { copy_grid, pick, blend_pixels };

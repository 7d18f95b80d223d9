/* Fourier transforms over the last one to three axes, as an FFT along each. */
#include "import/decompose/site.h"

enum { X, LENGTHS };

/* FFT works in single precision. */
static int32_t along_last_axis(emitter *e, int32_t x, int32_t length, bool inverse,
                               plait_dtype dtype)
{
    x = emit_cast(e, x, dtype_is_complex(emit_dtype(e, x)) ? PLAIT_C64 : PLAIT_F32);
    return emit_typed(e, PLAIT_OP_FFT, WITH(.reverse = inverse), dtype, LIST(x, length));
}

/* `axis` counts from the end. The axes after it are taken as one, and swapped with it. */
static int32_t along_axis(emitter *e, int32_t x, int32_t axis, int32_t length, bool inverse)
{
    const int32_t before = emit_sizes_before(e, x, axis), after = emit_sizes_from(e, x, axis + 1);
    const int32_t inner = EMIT_WITH(e, REDUCE_PROD, WITH(.keep_dims = true), after, VECTOR(e, 0));
    const int32_t columns = RESHAPE_TO(e, x, VECTOR(e, -1), emit_size(e, x, axis), inner);
    const int32_t rows =
        along_last_axis(e, emit_transpose(e, columns, LIST(0, 2, 1)), length, inverse, PLAIT_C64);
    return RESHAPE_TO(e, emit_transpose(e, rows, LIST(0, 2, 1)), before, length, after);
}

/* Names end in "2D" or "3D", or in no count. */
static int32_t axis_count(const site *at)
{
    const char *name = at->node->op_name;
    const char digit = name[strlen(name) - 2];
    return digit == '2' || digit == '3' ? digit - '0' : 1;
}

static int32_t length_along(emitter *e, const site *at, int32_t axis)
{
    if (at->in.count <= LENGTHS)
        return emit_size(e, X, axis);
    return emit_cast(e, EMIT(e, GATHER, LENGTHS, VECTOR(e, axis_count(at) + axis)), PLAIT_I32);
}

static int32_t along_other_axes(emitter *e, const site *at, int32_t x, bool inverse)
{
    for (int32_t axis = -2; axis >= -axis_count(at); axis--)
        x = along_axis(e, x, axis, length_along(e, at, axis), inverse);
    return x;
}

static int32_t forward(emitter *e, site *at)
{
    return along_other_axes(e, at, along_last_axis(e, X, length_along(e, at, -1), false, PLAIT_C64),
                            false);
}

static int32_t inverse(emitter *e, site *at)
{
    const bool real = !dtype_is_complex(site_result(at, 0)->dtype);
    return along_last_axis(e, along_other_axes(e, at, X, true), length_along(e, at, -1), true,
                           real ? PLAIT_F32 : PLAIT_C64);
}

/* Converters write a transform of one axis as one of two, the first of which has the length 1. */
int32_t rfft2d_of_any_length(emitter *e, site *at)
{
    int64_t height;
    if (!site_constant(at, LENGTHS, 0, &height) || height != 1)
        return forward(e, at);
    const int32_t row = EMIT_WITH(e, STRIDED_SLICE, WITH(.ellipsis_mask = 1), X, VECTOR(e, 0, 0, 0),
                                  VECTOR(e, 0, 1, INT32_MAX), VECTOR(e, 1, 1, 1));
    return along_last_axis(e, row, length_along(e, at, -1), false, PLAIT_C64);
}

// clang-format off
const rule flex_fourier_rules[] = {
    { "FFT", forward, 1 },   { "FFT2D", forward, 1 },   { "FFT3D", forward, 1 },
    { "RFFT", forward, 2 },  { "RFFT2D", forward, 2 },  { "RFFT3D", forward, 2 },
    { "IFFT", inverse, 1 },  { "IFFT2D", inverse, 1 },  { "IFFT3D", inverse, 1 },
    { "IRFFT", inverse, 2 }, { "IRFFT2D", inverse, 2 }, { "IRFFT3D", inverse, 2 },
    { NULL },
};
// clang-format on

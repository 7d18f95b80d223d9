/* The custom operators that LiteRT registers by default, and builtins in their rare forms. */
#include "import/decompose/site.h"

#include <math.h>

enum { X };

static int32_t counted_floats(emitter *e, int32_t count, plait_dtype dtype)
{
    return emit_cast(e, emit_count_to(e, count), dtype);
}

/* From [samples, channels] to [channels, frames, frequencies], with a periodic Hann window. */
static int32_t spectrogram(emitter *e, site *at)
{
    enum { LONGEST = 1 << 30 };
    const int32_t width = attribute_integer(at, "window_size", 0);
    const int32_t stride = attribute_integer(at, "stride", 0);
    if (width < 2 || width > LONGEST || stride < 1)
        return emit_fail(e, PLAIT_BAD_MODEL, "its window_size or its stride is out of range");
    int32_t length = 2;
    while (length < width)
        length *= 2;
    const int32_t angles =
        EMIT_BY(e, MUL, counted_floats(e, VECTOR(e, width), PLAIT_F32), M_PI / width);
    const int32_t frames = EMIT_WITH(e, GATHER, WITH(.axis = 1), emit_transpose(e, X, LIST(1, 0)),
                                     window_positions(e, emit_size(e, X, 0), width, stride, 1));
    const int32_t windowed = EMIT(e, MUL, frames, EMIT(e, SQUARE, EMIT(e, SIN, angles)));
    const int32_t spectra =
        emit_typed(e, PLAIT_OP_FFT, NULL, PLAIT_C64, LIST(windowed, VECTOR(e, length)));
    const int32_t sizes = emit_typed(e, PLAIT_OP_COMPLEX_ABS, NULL, PLAIT_F32, LIST(spectra));
    return attribute_number(at, "magnitude_squared", 0) != 0 ? EMIT(e, SQUARE, sizes) : sizes;
}

/* The mel scale is a multiple of this, which cancels out. */
static double mel_of(double hertz)
{
    return log1p(hertz / 700);
}

/* Triangles that are evenly spaced in mels, as [bands, frequencies]. As in HTK, they leave out the
 * frequencies up to half a step above the lowest. */
static int32_t mel_weights(emitter *e, int32_t rate, int32_t bands, double lowest, double highest)
{
    const int32_t count = emit_size(e, X, -1);
    const int32_t step = EMIT(e, DIV, EMIT_BY(e, MUL, emit_cast(e, rate, PLAIT_F64), 0.5),
                              emit_cast(e, EMIT_BY(e, SUB, count, 1), PLAIT_F64));
    const int32_t hertz = EMIT(e, MUL, counted_floats(e, count, PLAIT_F64), step);
    const int32_t mels = EMIT(e, LOG, EMIT_BY(e, ADD, EMIT_BY(e, DIV, hertz, 700), 1));
    const double spacing = (mel_of(highest) - mel_of(lowest)) / (bands + 1.0);
    const int32_t places =
        EMIT_BY(e, DIV, EMIT_BY(e, SUB, mels, mel_of(lowest) + spacing), spacing);
    const int32_t used =
        EMIT_BY(e, GREATER, EMIT(e, SUB, hertz, EMIT_BY(e, MUL, step, 0.5)), lowest);
    const int32_t centres =
        RESHAPE_TO(e, counted_floats(e, VECTOR(e, bands), PLAIT_F32), VECTOR(e, -1, 1));
    const int32_t distances = EMIT(e, ABS, EMIT(e, SUB, emit_cast(e, places, PLAIT_F32), centres));
    const int32_t triangles = EMIT(e, RELU, EMIT(e, SUB, emit_scalar(e, PLAIT_F32, 1), distances));
    return EMIT(e, MUL, triangles, emit_cast(e, used, PLAIT_F32));
}

static int32_t cosine_weights(emitter *e, int32_t count, int32_t bands)
{
    float *weights = emit_alloc(e, (size_t)count * (size_t)bands, sizeof *weights);
    for (int32_t k = 0; weights && k < count; k++)
        for (int32_t band = 0; band < bands; band++)
            weights[k * bands + band] =
                (float)(sqrt(2.0 / bands) * cos(M_PI * k * (band + 0.5) / bands));
    return emit_constant(e, PLAIT_F32, LIST(count, bands), weights);
}

static int32_t times_rows(emitter *e, int32_t x, int32_t weights)
{
    return EMIT_WITH(e, FULLY_CONNECTED, WITH(.keep_dims = true), x, weights);
}

static int32_t mfcc(emitter *e, site *at)
{
    enum { RATE = 1, MOST_BANDS = 1024 };
    const double quietest = 1e-12;
    const int32_t bands = attribute_integer(at, "filterbank_channel_count", 40);
    const int32_t count = attribute_integer(at, "dct_coefficient_count", 13);
    const double lowest = attribute_number(at, "lower_frequency_limit", 20);
    const double highest = attribute_number(at, "upper_frequency_limit", 4000);
    if (count < 1 || count > bands || bands > MOST_BANDS || !(lowest >= 0 && lowest < highest))
        return emit_fail(e, PLAIT_BAD_MODEL, "its counts or its frequencies are out of range");
    const int32_t energies =
        times_rows(e, EMIT(e, SQRT, X), mel_weights(e, RATE, bands, lowest, highest));
    return times_rows(e, EMIT(e, LOG, EMIT_BY(e, MAXIMUM, energies, quietest)),
                      cosine_weights(e, count, bands));
}

static int32_t hadamard_matrix(emitter *e, int32_t size)
{
    float *entries = emit_alloc(e, (size_t)size * (size_t)size, sizeof *entries);
    for (int32_t row = 0; entries && row < size; row++)
        for (int32_t column = 0; column < size; column++)
            entries[row * size + column] =
                (__builtin_parity((unsigned)(row & column)) ? -1.0F : 1.0F) / sqrtf((float)size);
    return emit_constant(e, PLAIT_F32, LIST(size, size), entries);
}

/* A large Hadamard matrix is the Kronecker product of smaller ones, so each of those is applied
 * along an axis of its own. As in LiteRT, the random_binary_vector plays no part. */
static int32_t hadamard_rotation(emitter *e, site *at)
{
    enum { LARGEST_FACTOR = 16 };
    const int32_t size = attribute_integer(at, "hadamard_size", 0);
    if (size < 1 || size & (size - 1))
        return emit_fail(e, PLAIT_BAD_MODEL, "its hadamard_size must be a power of two");
    const int32_t innermost = MIN(size, LARGEST_FACTOR);
    int32_t y = RESHAPE_TO(e, X, VECTOR(e, -1, size));
    y = times_rows(e, RESHAPE_TO(e, y, VECTOR(e, -1, innermost)), hadamard_matrix(e, innermost));
    for (int32_t done = innermost, factor; done < size; done *= factor) {
        factor = MIN(size / done, LARGEST_FACTOR);
        y = EMIT(e, BATCH_MATMUL, hadamard_matrix(e, factor),
                 RESHAPE_TO(e, y, VECTOR(e, -1, factor, done)));
    }
    return RESHAPE_TO(e, y, emit_shape(e, X));
}

static int32_t real_values(emitter *e, int32_t x)
{
    return emit_dtype(e, x) == PLAIT_F32
               ? x
               : emit_typed(e, PLAIT_OP_DEQUANTIZE, NULL, PLAIT_F32, LIST(x));
}

/* The quantisation debugger's: the error of a quantised tensor against the float one. */
static int32_t quantisation_error(emitter *e, site *at)
{
    enum { EXACT = 1 };
    (void)at;
    return EMIT(e, SUB, real_values(e, X), EXACT);
}

static int32_t prelu_by_channel(emitter *e, site *at)
{
    enum { SLOPES = 1 };
    const int32_t y = EMIT(e, PRELU, real_values(e, X), real_values(e, SLOPES));
    const plait_dtype dtype = site_result(at, 0)->dtype;
    return dtype == PLAIT_F32 ? y : emit_typed(e, PLAIT_OP_QUANTIZE, NULL, dtype, LIST(y));
}

const rule custom_rules[] = {
    { "AudioSpectrogram", spectrogram, 1 },
    { "Mfcc", mfcc, 2 },
    { "aeq.hadamard_rotation", hadamard_rotation, 1 },
    { "NumericVerify", quantisation_error, 2 },
    { "PRELU", prelu_by_channel, 2 },
    { "RFFT2D", rfft2d_of_any_length, 2 },
    { NULL },
};

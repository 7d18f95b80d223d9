/* TensorFlow's stateless random operators, with its numbers. They draw words from Philox. */
#include "import/decompose/site.h"

#include <math.h>

enum { SHAPE, SEED, KEY = 1, COUNTER, ALGORITHM, LOW, HIGH };

static int32_t bits_as(emitter *e, int32_t x, plait_dtype dtype)
{
    return emit_typed(e, PLAIT_OP_BITCAST, NULL, dtype, LIST(x));
}

static int32_t draw_words(emitter *e, int32_t state, plait_dtype dtype, int32_t shape)
{
    const int32_t next_state = emit_tensor(e, &(plait_tensor){ .dtype = PLAIT_U64 });
    const int32_t words = emit_tensor(e, &(plait_tensor){ .dtype = dtype });
    emit_node(e, PLAIT_OP_STABLEHLO_RNG_BIT_GENERATOR, WITH(.mode = PLAIT_RNG_PHILOX),
              LIST(state, shape), LIST(next_state, words));
    return words;
}

/* Two seeds are scrambled, under a fixed key, into a key and the upper half of a counter. */
static int32_t state_of_seed(emitter *e, int32_t seed)
{
    static const int64_t fixed_key = 0x02461e293ec8f720;
    const int32_t scrambling =
        EMIT(e, CONCATENATION, emit_constant(e, PLAIT_I64, LIST(1), &fixed_key),
             emit_cast(e, seed, PLAIT_I64));
    const int32_t halves =
        draw_words(e, bits_as(e, scrambling, PLAIT_U64), PLAIT_U64, VECTOR(e, 2));
    return EMIT(e, GATHER, EMIT(e, PAD, halves, VECTOR(e, 0, 1)), VECTOR(e, 0, 2, 1));
}

static int32_t key_and_counter(emitter *e, site *at)
{
    if (at->node->out.count < 2)
        return emit_fail(e, PLAIT_BAD_MODEL, "it needs two outputs");
    const int32_t state = state_of_seed(e, 0);
    at->out[1] = EMIT(e, GATHER, state, VECTOR(e, 1, 2));
    return EMIT(e, GATHER, state, VECTOR(e, 0));
}

/* The first forms take a seed, and the second a key, a counter and the algorithm. */
static int32_t state_of(emitter *e, const site *at)
{
    enum { THREEFRY = 2 };
    if (at->in.count <= ALGORITHM)
        return state_of_seed(e, SEED);
    int64_t algorithm;
    if (site_constant(at, ALGORITHM, 0, &algorithm) && algorithm == THREEFRY)
        return UNSUPPORTED(e, "its algorithm must be Philox; pass alg=\"philox\"");
    return EMIT(e, CONCATENATION, KEY, COUNTER);
}

/* Uniform on [0, 1), from each word's lowest bits. */
static int32_t fractions_of(emitter *e, int32_t words, int bits)
{
    const int32_t low = EMIT_BY(e, BITWISE_AND, words, ldexp(1, bits) - 1);
    return EMIT_BY(e, MUL, emit_cast(e, low, PLAIT_F32), ldexp(1, -bits));
}

/* Half precision draws a word for each number too, and uses as many bits as it can hold. */
static int fraction_bits(emitter *e, const site *at)
{
    const plait_dtype dtype = site_result(at, 0)->dtype;
    if (dtype != PLAIT_F32 && dtype != PLAIT_F16 && dtype != PLAIT_BF16)
        UNSUPPORTED(e, "plait draws floats of up to 32 bits; draw float32, and cast it");
    return dtype == PLAIT_F16 ? 10 : dtype == PLAIT_BF16 ? 7 : 23;
}

static int32_t uniform(emitter *e, site *at)
{
    return fractions_of(e, draw_words(e, state_of(e, at), PLAIT_I32, SHAPE), fraction_bits(e, at));
}

static int32_t column(emitter *e, int32_t pairs, int32_t which)
{
    return EMIT_WITH(e, GATHER, WITH(.axis = -1), pairs, emit_scalar(e, PLAIT_I32, which));
}

/* The Box-Muller transform, kept away from the logarithm of 0. */
static int32_t normal(emitter *e, site *at)
{
    (void)fraction_bits(e, at);
    const int32_t count = EMIT_WITH(e, REDUCE_PROD, WITH(.keep_dims = true),
                                    emit_cast(e, SHAPE, PLAIT_I32), VECTOR(e, 0));
    const int32_t shape =
        EMIT(e, CONCATENATION, EMIT_BY(e, DIV, EMIT_BY(e, ADD, count, 1), 2), VECTOR(e, 2));
    const int32_t pairs = fractions_of(e, draw_words(e, state_of(e, at), PLAIT_I32, shape), 23);
    const int32_t logarithm = EMIT(e, LOG, EMIT_BY(e, MAXIMUM, column(e, pairs, 0), 1e-7));
    const int32_t radius = EMIT(e, SQRT, EMIT_BY(e, MUL, logarithm, -2));
    const int32_t angle = EMIT_BY(e, MUL, column(e, pairs, 1), 2 * M_PI);
    const int32_t numbers =
        EMIT_WITH(e, PACK, WITH(.axis = 1), EMIT(e, MUL, radius, EMIT(e, SIN, angle)),
                  EMIT(e, MUL, radius, EMIT(e, COS, angle)));
    return RESHAPE_TO(e, EMIT(e, SLICE, RESHAPE_TO(e, numbers, VECTOR(e, -1)), VECTOR(e, 0), count),
                      SHAPE);
}

static int32_t uniform_integers(emitter *e, site *at)
{
    if (site_result(at, 0)->dtype != PLAIT_I32)
        return UNSUPPORTED(e, "plait draws integers of 32 bits; draw int32, and cast it");
    const int32_t words = emit_cast(e, draw_words(e, state_of(e, at), PLAIT_U32, SHAPE), PLAIT_I64);
    const int32_t low = emit_cast(e, LOW, PLAIT_I64), high = emit_cast(e, HIGH, PLAIT_I64);
    return EMIT(e, ADD, low, EMIT(e, FLOOR_MOD, words, EMIT(e, SUB, high, low)));
}

/* A draw takes two words, of which the first has its 20 highest bits. Its class is the number of
 * running sums of weights that it reaches. */
static int32_t multinomial(emitter *e, site *at)
{
    enum { LOGITS, DRAWS, ITS_SEED };
    (void)at;
    const int32_t shape = EMIT(e, CONCATENATION, emit_size(e, LOGITS, 0),
                               RESHAPE_TO(e, DRAWS, VECTOR(e, 1)), VECTOR(e, 1, 2));
    const int32_t words = draw_words(e, state_of_seed(e, ITS_SEED), PLAIT_I32, shape);
    const int32_t weights = EMIT_WITH(e, SOFTMAX, WITH(.beta = 1), emit_cast(e, LOGITS, PLAIT_F32));
    const int32_t sums = EMIT(e, EXPAND_DIMS, EMIT(e, CUMSUM, weights, VECTOR(e, 1)), VECTOR(e, 1));
    const int32_t total = EMIT_WITH(e, REDUCE_MAX, WITH(.keep_dims = true), sums, VECTOR(e, 2));
    const int32_t points = EMIT(e, MUL, fractions_of(e, column(e, words, 0), 20), total);
    return EMIT(e, SUM, emit_cast(e, EMIT(e, LESS_EQUAL, sums, points), PLAIT_I32), VECTOR(e, 2));
}

const rule flex_random_rules[] = {
    { "StatelessRandomGetKeyCounter", key_and_counter, 1 },
    { "StatelessRandomUniform", uniform, 2 },
    { "StatelessRandomUniformV2", uniform, 4 },
    { "StatelessRandomNormal", normal, 2 },
    { "StatelessRandomNormalV2", normal, 4 },
    { "StatelessRandomUniformIntV2", uniform_integers, 6 },
    { "StatelessMultinomial", multinomial, 3 },
    { NULL },
};

#include "support/node_case.h"

#define TEXT(literal)                \
    {                                \
        literal, sizeof(literal) - 1 \
    }
#define STRINGS(shape, ...)                                          \
    {                                                                \
        TENSOR(PLAIT_STRING, shape), DATA(plait_string, __VA_ARGS__) \
    }
#define TEN_WORDS "a b c d e f g h i j "

/* Three entries for the buckets 0, 0 and `last`, with the weights 3, 4 and 2. */
#define ENTRIES(last)                                                                        \
    INTS(SHAPE(3, 2), 0, 0, 0, 1, last, 0), INTS(SHAPE(2), 3, 2), FLOATS(SHAPE(3), 3, 4, 2), \
        FLOATS(SHAPE(2, 1), 35, 70)

/* clang-format off */
static const node_case cases[] = {
    { "rows are padded and the extra row is cut", PLAIT_OP_RFFT2D,
      .in = { FLOATS(SHAPE(3, 2), 1, 2, 0, 1, 9, 9), INTS(SHAPE(2), 2, 4) },
      .out = { { TENSOR(PLAIT_C64, SHAPE(2, 3)),
                 DATA(float, 4, 0, 1, -3, -2, 0, 2, 0, 1, -1, 0, 0) } } },
    { "a transform of one value", PLAIT_OP_RFFT2D,
      .in = { FLOATS(SHAPE(1, 1), 5), INTS(SHAPE(2), 1, 1) },
      .out = { { TENSOR(PLAIT_C64, SHAPE(1, 1)), DATA(float, 5, 0) } } },
    { "half the spectrum of three values", PLAIT_OP_FFT,
      .in = { FLOATS(SHAPE(4), 1, 2, 3, 9), INTS(SCALAR, 3) },
      .out = { { TENSOR(PLAIT_C64, SHAPE(2)), DATA(float, 6, 0, -1.5F, 0.8660254F) } } },
    { "and back", PLAIT_OP_FFT, { .reverse = true },
      .in = { { TENSOR(PLAIT_C64, SHAPE(2)), DATA(float, 6, 0, -1.5F, 0.8660254F) },
              INTS(SCALAR, 3) },
      .out = { FLOATS(SHAPE(3), 1, 2, 3) } },
    { "an inverse turns anticlockwise", PLAIT_OP_FFT, { .reverse = true },
      .in = { { TENSOR(PLAIT_C64, SHAPE(2)), DATA(float, 4, 4, 8, 0) }, INTS(SCALAR, 4) },
      .out = { { TENSOR(PLAIT_C64, SHAPE(4)), DATA(float, 3, 1, 1, 3, -1, 1, 1, -1) } } },
    { "the bits that LiteRT gives", PLAIT_OP_LSH_PROJECTION, { .mode = 2 },
      .in = { FLOATS(SHAPE(3, 2), 0.123F, 0.456F, -0.321F, 1.234F, 5.678F, -4.321F),
              INTS(SHAPE(5), 12345, 54321, 67890, 9876, -12345678) },
      .out = { INTS(SHAPE(6), 0, 0, 0, 1, 0, 0) } },
    { "the same bits in pairs, after the number of their hash", PLAIT_OP_LSH_PROJECTION,
      { .mode = 1 },
      .in = { FLOATS(SHAPE(3, 2), 0.123F, 0.456F, -0.321F, 1.234F, 5.678F, -4.321F),
              INTS(SHAPE(5), 12345, 54321, 67890, 9876, -12345678) },
      .out = { INTS(SHAPE(3), 0, 4 + 1, 8) } },
    { "a weighted mean, with an empty bucket", PLAIT_OP_EMBEDDING_LOOKUP_SPARSE, { .mode = 1 },
      .in = { INTS(SHAPE(3), 0, 1, 1), ENTRIES(2) }, .out = { FLOATS(SHAPE(3, 1), 55, 0, 70) } },
    { "over the root of the squared weights", PLAIT_OP_EMBEDDING_LOOKUP_SPARSE, { .mode = 2 },
      .in = { INTS(SHAPE(3), 0, 1, 1), ENTRIES(2) }, .out = { FLOATS(SHAPE(3, 1), 77, 0, 70) } },
    { "pairs that skip at most one word", PLAIT_OP_SKIP_GRAM, { .ngram_size = 2, .max_skip = 1 },
      .in = { STRINGS(SHAPE(1), TEXT(" a\tbb  c\nd ")) },
      .out = { STRINGS(SHAPE(5), TEXT("a bb"), TEXT("a c"), TEXT("bb c"), TEXT("bb d"),
                       TEXT("c d")) } },
    { "a shorter gram follows its extensions", PLAIT_OP_SKIP_GRAM,
      { .ngram_size = 3, .max_skip = INT32_MAX, .all_ngrams = true },
      .in = { STRINGS(SHAPE(1), TEXT("a b c")) },
      .out = { STRINGS(SHAPE(7), TEXT("a b c"), TEXT("a b"), TEXT("a c"), TEXT("a"), TEXT("b c"),
                       TEXT("b"), TEXT("c")) } },
    { "dead ends are not explored", PLAIT_OP_SKIP_GRAM, { .ngram_size = 50, .max_skip = 50 },
      .in = { STRINGS(SHAPE(1), TEXT(TEN_WORDS TEN_WORDS TEN_WORDS TEN_WORDS TEN_WORDS)) },
      .out = { BLANK(PLAIT_STRING, SHAPE(1)) } },
    { "no words", PLAIT_OP_SKIP_GRAM, { .ngram_size = 2 },
      .in = { STRINGS(SHAPE(1), TEXT("")) }, .out = { BLANK(PLAIT_STRING, SHAPE(0)) } },

    { "a length that is no power of two", PLAIT_OP_RFFT2D,
      .in = { BLANK(PLAIT_F32, SHAPE(1, 6)), INTS(SHAPE(2), 1, 6) }, .out = { BLANK(PLAIT_C64) },
      .refusal = "power of two" },
    { "a length of 0", PLAIT_OP_FFT, .in = { BLANK(PLAIT_F32, SHAPE(6)), INTS(SCALAR, 0) },
      .out = { BLANK(PLAIT_C64) }, .refusal = "from 1" },
    { "a real spectrum", PLAIT_OP_FFT, { .reverse = true },
      .in = { BLANK(PLAIT_F32, SHAPE(6)), INTS(SCALAR, 6) }, .out = { BLANK(PLAIT_F32) },
      .refusal = "must be complex64" },
    { "a signature past 32 bits", PLAIT_OP_LSH_PROJECTION, { .mode = 1 },
      .in = { BLANK(PLAIT_F32, SHAPE(1, 33)), BLANK(PLAIT_I32, SHAPE(1)) },
      .out = { BLANK(PLAIT_I32) }, .refusal = "32 bits" },
    { "an id past the table", PLAIT_OP_EMBEDDING_LOOKUP_SPARSE,
      .in = { INTS(SHAPE(3), 0, 2, 1), ENTRIES(2) }, .out = { BLANK(PLAIT_F32) },
      .refusal = "id 2 is out of range" },
    { "a bucket past the output", PLAIT_OP_EMBEDDING_LOOKUP_SPARSE,
      .in = { INTS(SHAPE(3), 0, 1, 1), ENTRIES(3) }, .out = { BLANK(PLAIT_F32) },
      .refusal = "index 3 is out of range" },
    { "too many grams are refused before any is made", PLAIT_OP_SKIP_GRAM,
      { .ngram_size = 25, .max_skip = 50 },
      .in = { STRINGS(SHAPE(1), TEXT(TEN_WORDS TEN_WORDS TEN_WORDS TEN_WORDS TEN_WORDS)) },
      .out = { BLANK(PLAIT_STRING) }, .refusal = "2^31" },
};
/* clang-format on */

REFERENCE_SUITE("features", cases)

/* The generator, on a decoder whose logits are a plain function of the whole text. */
#include "support/flat.h"
#include "support/suite.h"

#include <plait/generate.h>
#include <plait/node.h>

#include <math.h>

enum { VOCABULARY = 13, CAPACITY = 48, LONG_PREFILL = 16, SHORT_PREFILL = 4 };

typedef struct design {
    const char *why;
    bool bool_mask, is_recurrent, has_embedder;
    const char *positions_name;
} design;

static const design designs[] = {
    { "an added mask" },
    { "a mask of bools", .bool_mask = true },
    { "a state that cannot rewind", .is_recurrent = true },
    { "an embedder of its own", .has_embedder = true },
};

/* The text's checksum is the sum of (token + 1) * (position + 1), and for a recurrent model that of
 * token + 1 too. It picks a row of logits, which counts down from the token of that number. */
static int32_t expected_after(const design *model, const int32_t *text, size_t length)
{
    int32_t sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += (text[i] + 1) * ((int32_t)i + 1 + model->is_recurrent);
    return sum % VOCABULARY;
}

/* clang-format off */
enum { TOKENS, POSITIONS, MASK, CACHE, STATE, VALUES, NEW_CACHE, NEW_STATE, LOGITS,
       EMBEDDINGS, FACTORS, TABLE_ROWS, ZERO, MODULUS,
       START, VISIBLE, SEEN, WEIGHTED, CACHE_SUM, VALUE_SUM, TOTAL, CHECKSUM, ROW };
enum { NO_BUFFER, EMBEDDINGS_BUFFER, FACTORS_BUFFER, TABLE_BUFFER, ZERO_BUFFER, MODULUS_BUFFER };
enum { GATHER, UPDATE, EXP, CAST, MUL, ADD, SUM, FLOOR_MOD, LEAST };
/* clang-format on */

#define PORT(name, index) \
    TABLE(F_REF(TENSOR_MAP_NAME, flat_string(name)), F_INT(TENSOR_MAP_INDEX, index))
#define FLOATS(...) TFLITE_TENSOR("", TFLITE_F32, __VA_ARGS__)
#define INTEGERS(...) TFLITE_TENSOR("", TFLITE_I32, __VA_ARGS__)

static flat_ref reduce(int code, int32_t from, int32_t to)
{
    enum { REDUCER_OPTIONS = 27 };
    const flat_ref keeps_dims = TABLE(F_BYTE(0, 1));
    return TFLITE_OPERATOR(code, INTS(from, ZERO), INTS(to), REDUCER_OPTIONS, keeps_dims);
}

static flat_ref tensors_of(const design *model, int32_t width)
{
    const flat_ref run = INTS(width), cache = INTS(CAPACITY), one = INTS(1);
    const flat_ref mask = width == 1 ? cache : INTS(width, CAPACITY);
    return TABLES(INTEGERS(run), INTEGERS(run),
                  TFLITE_TENSOR("", model->bool_mask ? TFLITE_BOOL : TFLITE_F32, mask),
                  FLOATS(cache), FLOATS(one), FLOATS(run), FLOATS(cache), FLOATS(one),
                  FLOATS(INTS(1, VOCABULARY)), FLOATS(INTS(VOCABULARY), EMBEDDINGS_BUFFER),
                  FLOATS(cache, FACTORS_BUFFER), FLOATS(INTS(VOCABULARY, VOCABULARY), TABLE_BUFFER),
                  INTEGERS(one, ZERO_BUFFER), INTEGERS(one, MODULUS_BUFFER), INTEGERS(one),
                  FLOATS(cache), FLOATS(cache), FLOATS(cache), FLOATS(one), FLOATS(one),
                  FLOATS(one), INTEGERS(one), INTEGERS(one));
}

static flat_ref embed(void)
{
    return TFLITE_OPERATOR(GATHER, INTS(EMBEDDINGS, TOKENS), INTS(VALUES));
}

static flat_ref graph_of(const design *model, int32_t width)
{
    const int32_t total = model->is_recurrent ? TOTAL : CACHE_SUM;
    flat_ref nodes[16];
    size_t count = 0;
    if (!model->has_embedder)
        nodes[count++] = embed();
    nodes[count++] = reduce(LEAST, POSITIONS, START);
    nodes[count++] = TFLITE_OPERATOR(UPDATE, INTS(CACHE, VALUES, START), INTS(NEW_CACHE));
    if (model->is_recurrent) {
        nodes[count++] = reduce(SUM, VALUES, VALUE_SUM);
        nodes[count++] = TFLITE_OPERATOR(ADD, INTS(STATE, VALUE_SUM), INTS(NEW_STATE));
    }
    if (width == 1) {
        nodes[count++] = TFLITE_OPERATOR(model->bool_mask ? CAST : EXP, INTS(MASK), INTS(VISIBLE));
        nodes[count++] = TFLITE_OPERATOR(MUL, INTS(NEW_CACHE, VISIBLE), INTS(SEEN));
        nodes[count++] = TFLITE_OPERATOR(MUL, INTS(SEEN, FACTORS), INTS(WEIGHTED));
        nodes[count++] = reduce(SUM, WEIGHTED, CACHE_SUM);
        if (model->is_recurrent)
            nodes[count++] = TFLITE_OPERATOR(ADD, INTS(CACHE_SUM, NEW_STATE), INTS(TOTAL));
        nodes[count++] = TFLITE_OPERATOR(CAST, INTS(total), INTS(CHECKSUM));
        nodes[count++] = TFLITE_OPERATOR(FLOOR_MOD, INTS(CHECKSUM, MODULUS), INTS(ROW));
        nodes[count++] = TFLITE_OPERATOR(GATHER, INTS(TABLE_ROWS, ROW), INTS(LOGITS));
    }
    const int32_t in[] = { model->has_embedder ? VALUES : TOKENS, POSITIONS, MASK, CACHE, STATE };
    const int32_t out[] = { LOGITS, NEW_CACHE, NEW_STATE };
    const size_t states = model->is_recurrent, logits = width == 1;
    return tflite_graph(tensors_of(model, width), flat_vector(in, 4 + states, sizeof *in),
                        flat_vector(out + !logits, 1 + logits + states, sizeof *out),
                        flat_refs(nodes, count));
}

static flat_ref signature_of(const design *model, const char *key, int subgraph)
{
    const flat_ref in[] = {
        model->has_embedder ? PORT("embeddings", VALUES) : PORT("tokens", TOKENS),
        PORT(model->positions_name ? model->positions_name : "input_pos", POSITIONS),
        PORT("mask", MASK), PORT("kv_cache_k_0", CACHE), PORT("kv_cache_c_1", STATE)
    };
    const flat_ref out[] = { PORT("logits", LOGITS), PORT("kv_cache_k_0", NEW_CACHE),
                             PORT("kv_cache_c_1", NEW_STATE) };
    const size_t states = model->is_recurrent, logits = subgraph == 0;
    return TABLE(F_REF(SIGNATURE_INPUTS, flat_refs(in, 4 + states)),
                 F_REF(SIGNATURE_OUTPUTS, flat_refs(out + !logits, 1 + logits + states)),
                 F_REF(SIGNATURE_KEY, flat_string(key)), F_INT(SIGNATURE_SUBGRAPH, subgraph));
}

/* Each logit is half less than that of the token before. */
static plait_model *open_graphs(flat_ref graphs, flat_ref signatures)
{
    float embeddings[VOCABULARY], factors[CAPACITY], table[VOCABULARY][VOCABULARY];
    for (int i = 0; i < CAPACITY; i++)
        factors[i] = (float)(i + 1);
    for (int row = 0; row < VOCABULARY; row++) {
        embeddings[row] = (float)(row + 1);
        for (int rank = 0; rank < VOCABULARY; rank++)
            table[row][(row + rank) % VOCABULARY] = -0.5F * (float)rank;
    }
    const flat_file file =
        TFLITE_MODEL(.codes = TABLES(tflite_code(PLAIT_OP_GATHER),
                                     tflite_code(PLAIT_OP_DYNAMIC_UPDATE_SLICE),
                                     tflite_code(PLAIT_OP_EXP), tflite_code(PLAIT_OP_CAST),
                                     tflite_code(PLAIT_OP_MUL), tflite_code(PLAIT_OP_ADD),
                                     tflite_code(PLAIT_OP_SUM), tflite_code(PLAIT_OP_FLOOR_MOD),
                                     tflite_code(PLAIT_OP_REDUCE_MIN)),
                     .graphs = graphs, .signatures = signatures,
                     .buffers = TABLES(tflite_buffer(0),
                                       tflite_buffer(flat_vector(embeddings, sizeof embeddings, 1)),
                                       tflite_buffer(flat_vector(factors, sizeof factors, 1)),
                                       tflite_buffer(flat_vector(table, sizeof table, 1)),
                                       tflite_buffer(BYTES(int32_t, 0)),
                                       tflite_buffer(BYTES(int32_t, VOCABULARY))));
    plait_settings *settings;
    plait_model *model;
    ASSERT_OK(plait_settings_new(&settings, &err));
    ASSERT_OK(plait_settings_set(settings, "backends", "cpu", &err));
    ASSERT_OK(plait_model_from_memory(file.data, file.bytes, settings, &model, &err));
    plait_settings_free(settings);
    return model;
}

static plait_model *open_decoder(const design *model)
{
    return open_graphs(
        TABLES(graph_of(model, 1), graph_of(model, LONG_PREFILL), graph_of(model, SHORT_PREFILL)),
        TABLES(signature_of(model, "decode", 0), signature_of(model, "prefill_16", 1),
               signature_of(model, "prefill_4", 2)));
}

static plait_model *open_embedder(void)
{
    const flat_ref tensors = tensors_of(designs, 1);
    return open_graphs(TABLES(tflite_graph(tensors, INTS(TOKENS), INTS(VALUES), TABLES(embed()))),
                       0);
}

/* The models are freed at once, since the generator must keep them alive. */
static plait_status new_generator(plait_model *decoder, plait_model *embedder,
                                  plait_generator **generator, plait_error *err)
{
    const plait_language_model model = { sizeof model, decoder, embedder };
    const plait_status status = plait_generator_new(&model, generator, err);
    plait_model_free(decoder);
    plait_model_free(embedder);
    return status;
}

static plait_generator *open_generator(const design *model)
{
    plait_generator *generator;
    plait_model *embedder = model->has_embedder ? open_embedder() : NULL;
    ASSERT_OK(new_generator(open_decoder(model), embedder, &generator, &err));
    return generator;
}

static int32_t next(plait_generator *generator)
{
    int32_t token;
    ASSERT_OK(plait_generator_next(generator, &token, &err));
    return token;
}

static uint32_t random_below(uint32_t *state, size_t end)
{
    *state = *state * 1664525 + 1013904223;
    return (*state >> 8) % (uint32_t)end;
}

/* Each prompt keeps some of the last text, so the caches are extended, rewound and filled. */
START_TEST(every_token_follows_from_the_whole_text)
{
    const design *model = &designs[_i];
    plait_generator *generator = open_generator(model);
    ck_assert_uint_eq(plait_generator_capacity(generator), CAPACITY);
    ck_assert_uint_eq(plait_generator_vocabulary(generator), VOCABULARY);
    int32_t text[CAPACITY + 1];
    size_t length = 0;
    uint32_t seed = 1;
    for (int turn = 0; turn < 300; turn++) {
        const size_t wanted = 1 + random_below(&seed, CAPACITY);
        length = turn % 2 ? length : random_below(&seed, length + 1);
        for (length = MIN(length, wanted); length < wanted; length++)
            text[length] = (int32_t)random_below(&seed, VOCABULARY);
        ASSERT_OK(plait_generator_start(generator, text, length, NULL, &err));
        for (int i = 0; i < 3 && length <= CAPACITY; i++, length++) {
            text[length] = next(generator);
            ck_assert_msg(text[length] == expected_after(model, text, length),
                          "%s: turn %d goes wrong at %zu", model->why, turn, length);
        }
        if (length > CAPACITY)
            ck_assert_int_eq(next(generator), PLAIT_END_CACHE_FULL);
    }
    plait_generator_free(generator);
}
END_TEST

/* Cancels the run in which `polls_left` ends. */
static bool count_down(void *polls_left)
{
    return --*(int *)polls_left == 0;
}

START_TEST(a_cancelled_run_can_be_repeated)
{
    const design *model = &designs[_i];
    plait_generator *generator = open_generator(model);
    int32_t text[2 * LONG_PREFILL + 2] = { 0 }, token;
    int cancelled = 0;
    for (int polls = 1; polls < VOCABULARY; polls++) {
        int polls_left = text[0] = polls;
        plait_session_interrupt(plait_generator_session(generator), count_down, &polls_left);
        ASSERT_OK(plait_generator_start(generator, text, COUNT_OF(text), NULL, &err));
        if (plait_generator_next(generator, &token, NULL) == PLAIT_CANCELLED) {
            cancelled++;
            token = next(generator);
        }
        ck_assert_int_eq(token, expected_after(model, text, COUNT_OF(text)));
    }
    ck_assert_int_gt(cancelled, 1);
    plait_generator_free(generator);
}
END_TEST

static int polls_for_next(plait_generator *generator, const int32_t *text, size_t length)
{
    int polls = -1;
    plait_session_interrupt(plait_generator_session(generator), count_down, &polls);
    ASSERT_OK(plait_generator_start(generator, text, length, NULL, &err));
    next(generator);
    plait_session_interrupt(plait_generator_session(generator), NULL, NULL);
    return -1 - polls;
}

/* Every run polls, so polls measure work. */
START_TEST(what_the_caches_hold_is_not_run_again)
{
    plait_generator *generator = open_generator(designs);
    const int32_t text[2 * LONG_PREFILL + 2] = { 0 };
    const int one_token = polls_for_next(generator, text, 1);
    const int whole = polls_for_next(generator, text, COUNT_OF(text));
    ck_assert_int_gt(whole, one_token);
    ck_assert_int_le(whole, 3 * one_token);
    ck_assert_int_eq(polls_for_next(generator, text, COUNT_OF(text)), one_token);
    plait_generator_free(generator);
}
END_TEST

/* After the token 0 come 1 and 5. */
static const int32_t ZERO_PROMPT[] = { 0 };

START_TEST(generation_ends_as_asked)
{
    plait_generator *generator = open_generator(designs);
    plait_generation how = { sizeof how, .stop_tokens = (int32_t[]){ 7, 5 }, .stop_count = 2 };
    ASSERT_OK(plait_generator_start(generator, ZERO_PROMPT, 1, &how, &err));
    ck_assert_int_eq(next(generator), 1);
    ck_assert_int_eq(next(generator), PLAIT_END_STOP_TOKEN);
    ck_assert_int_eq(next(generator), PLAIT_END_STOP_TOKEN);
    ck_assert_float_eq(plait_generator_logits(generator)[6], -0.5F);

    how = (plait_generation){ sizeof how, .max_tokens = 2 };
    ASSERT_OK(plait_generator_start(generator, ZERO_PROMPT, 1, &how, &err));
    ck_assert_int_eq(next(generator), 1);
    ck_assert_int_eq(next(generator), 5);
    ck_assert_int_eq(next(generator), PLAIT_END_MAX_TOKENS);

    how = (plait_generation){ sizeof how, .banned_tokens = (int32_t[]){ 1, 2 }, .banned_count = 2 };
    ASSERT_OK(plait_generator_start(generator, ZERO_PROMPT, 1, &how, &err));
    ck_assert_int_eq(next(generator), 3);
    plait_generator_free(generator);
}
END_TEST

/* At a temperature of 1, the likeliest tokens have 39%, 24%, 14% and 9%. */
static const struct sampling_case {
    const char *why;
    float temperature, top_p;
    int32_t top_k, kept;
} sampling_cases[] = {
    { "all tokens", 1, 0, 0, VOCABULARY },
    { "flatter", 3, 1, 0, VOCABULARY },
    { "top-k", 1, 0, 3, 3 },
    { "top-k past the vocabulary", 1, 0, 100, VOCABULARY },
    { "top-p", 1, 0.8F, 0, 4 },
    { "top-p counts within the top k", 1, 0.8F, 3, 2 },
    { "a tiny top-p keeps one", 1, 1e-9F, 0, 1 },
    { "a tiny temperature", 1e-30F, 0, 0, 1 },
};

START_TEST(draws_follow_the_distribution)
{
    enum { DRAWS = 2000 };
    const struct sampling_case *c = &sampling_cases[_i];
    plait_generator *generator = open_generator(designs);
    plait_generation how = { sizeof how, 0, c->temperature, c->top_k, c->top_p };
    int drawn[VOCABULARY] = { 0 };
    for (how.seed = 0; how.seed < DRAWS; how.seed++) {
        ASSERT_OK(plait_generator_start(generator, ZERO_PROMPT, 1, &how, &err));
        drawn[(next(generator) + VOCABULARY - 1) % VOCABULARY]++;
    }
    double total = 0;
    for (int rank = 0; rank < c->kept; rank++)
        total += exp(-0.5 * rank / c->temperature);
    for (int rank = 0; rank < VOCABULARY; rank++) {
        const double mean = rank < c->kept ? DRAWS * exp(-0.5 * rank / c->temperature) / total : 0;
        ck_assert_msg(fabs(drawn[rank] - mean) <= 4 * sqrt(mean),
                      "%s: rank %d came %d times, not %g", c->why, rank, drawn[rank], mean);
    }
    plait_generator_free(generator);
}
END_TEST

START_TEST(bad_requests_are_refused)
{
    plait_generator *generator = open_generator(designs);
    int32_t text[CAPACITY + 1] = { 0 }, token;
    ASSERT_FAILS(plait_generator_next(generator, &token, &err), PLAIT_BAD_ARGUMENT, "a prompt");
    ASSERT_FAILS(plait_generator_start(generator, text, 0, NULL, &err), PLAIT_BAD_ARGUMENT,
                 "no tokens");
    ASSERT_FAILS(plait_generator_start(generator, text, CAPACITY + 1, NULL, &err), PLAIT_OVER_LIMIT,
                 "49 tokens, and the model's cache holds 48");
    ASSERT_FAILS(plait_generator_start(generator, (int32_t[]){ VOCABULARY }, 1, NULL, &err),
                 PLAIT_BAD_ARGUMENT, "token 13");
    const size_t size = sizeof(plait_generation);
    const struct {
        plait_generation how;
        const char *words;
    } bad[] = {
        { { 0 }, "`size`" },
        { { size, .temperature = NAN }, "temperature" },
        { { size, .top_k = -1 }, "top_k" },
        { { size, .top_p = 2 }, "top_p" },
        { { size, .stop_tokens = (int32_t[]){ -1 }, .stop_count = 1 }, "stop token -1" },
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ASSERT_FAILS(plait_generator_start(generator, text, 1, &bad[i].how, &err),
                     PLAIT_BAD_ARGUMENT, bad[i].words);

    for (int32_t i = 0; i < VOCABULARY; i++)
        text[i] = i;
    const plait_generation none = { size, .banned_tokens = text, .banned_count = VOCABULARY };
    ASSERT_OK(plait_generator_start(generator, text, 1, &none, &err));
    ASSERT_FAILS(plait_generator_next(generator, &token, &err), PLAIT_BAD_INPUT, "no token can");
    plait_generator_free(generator);
}
END_TEST

START_TEST(other_models_are_refused)
{
    plait_generator *generator;
    ASSERT_FAILS(new_generator(open_embedder(), NULL, &generator, &err), PLAIT_UNSUPPORTED,
                 "no language model");
    ASSERT_FAILS(
        new_generator(open_decoder(&(design){ .has_embedder = true }), NULL, &generator, &err),
        PLAIT_BAD_ARGUMENT, "'embeddings' needs an embedder");
    ASSERT_FAILS(
        new_generator(open_decoder(&(design){ .positions_name = "other" }), NULL, &generator, &err),
        PLAIT_UNSUPPORTED, "needs the inputs 'input_pos'");
    ck_assert_ptr_null(generator);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("generate");
    ADD_TABLE_TEST(suite, every_token_follows_from_the_whole_text, designs);
    ADD_TABLE_TEST(suite, a_cancelled_run_can_be_repeated, designs);
    ADD_TEST(suite, what_the_caches_hold_is_not_run_again);
    ADD_TEST(suite, generation_ends_as_asked);
    ADD_TABLE_TEST(suite, draws_follow_the_distribution, sampling_cases);
    ADD_TEST(suite, bad_requests_are_refused);
    ADD_TEST(suite, other_models_are_refused);
    return suite;
}

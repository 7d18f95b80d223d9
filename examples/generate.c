/* Continues a text with a language model, choosing the likeliest token each time:
 *
 *     generate MODEL vocabulary.txt 'The capital of France is' [TOKENS]
 *
 * The model has the signatures that litert-torch gives a decoder: "prefill..." reads many tokens
 * and "decode" one, at the positions in "input_pos". Each cache is one buffer, bound as an input
 * and as the output of the same name, so it is updated in place.
 *
 * The vocabulary has a token on each line, in GPT-2's spelling of bytes. The prompt is cut into the
 * longest tokens that fit, which for some rare words is not how the model's own tokenizer cuts. */
#include <plait/error.h>
#include <plait/plait.h>

#include <stdlib.h>

enum { MAX_TOKEN_BYTES = 256, MAX_VOCABULARY = 1 << 18, MAX_CACHES = 256, MAX_PROMPT = 4096 };

typedef struct generator {
    plait_model *model;
    plait_session *session;
    char (*spellings)[MAX_TOKEN_BYTES];
    int32_t vocabulary, prompt[MAX_PROMPT], prompt_length, capacity;
    const char *cache_names[MAX_CACHES];
    void *caches[MAX_CACHES];
    size_t cache_count;
} generator;

/* The bytes that cannot be printed are spelled as U+0100 and up, in order. */
static void unspell(const unsigned char *text, char *bytes)
{
    for (; *text && *text != '\n'; text++) {
        int code = *text;
        if (code >= 0xc0 && text[1])
            code = (code & 0x1f) << 6 | (*++text & 0x3f);
        const int moved = code - 0x100;
        *bytes++ = (char)(moved < 0 ? code : moved <= ' ' ? moved : moved < 67 ? moved + 94 : 0xad);
    }
}

static plait_status read_vocabulary(generator *self, const char *path, plait_error *err)
{
    if (!(self->spellings = calloc(MAX_VOCABULARY, sizeof *self->spellings)))
        return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    FILE *file = fopen(path, "r");
    if (!file)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "cannot read '%s'", path);
    char line[4 * MAX_TOKEN_BYTES];
    while (self->vocabulary < MAX_VOCABULARY && fgets(line, sizeof line, file)) {
        line[MAX_TOKEN_BYTES - 1] = 0;
        unspell((unsigned char *)line, self->spellings[self->vocabulary++]);
    }
    fclose(file);
    return PLAIT_OK;
}

static plait_status cut_prompt(generator *self, const char *text, plait_error *err)
{
    for (size_t longest = 0; *text; text += longest, self->prompt_length++) {
        if (self->prompt_length == MAX_PROMPT)
            return plait_fail(err, PLAIT_BAD_ARGUMENT, "the prompt is too long");
        longest = 0;
        for (int32_t token = 0; token < self->vocabulary; token++) {
            const size_t length = strlen(self->spellings[token]);
            if (length > longest && strncmp(text, self->spellings[token], length) == 0) {
                longest = length;
                self->prompt[self->prompt_length] = token;
            }
        }
        if (!longest)
            return plait_fail(err, PLAIT_BAD_ARGUMENT, "no token begins '%s'", text);
    }
    return self->prompt_length ? PLAIT_OK : plait_fail(err, PLAIT_BAD_ARGUMENT, "no prompt");
}

/* Each is [batch][position][head][value]. */
static plait_status allocate_caches(generator *self, plait_error *err)
{
    PLAIT_TRY(plait_session_select(self->session, "decode", err));
    for (size_t i = 0; i < plait_session_input_count(self->session); i++) {
        const char *name = plait_session_input_name(self->session, i);
        const plait_tensor *tensor = plait_session_input(self->session, i);
        if (strncmp(name, "kv_", 3) != 0 || self->cache_count == MAX_CACHES)
            continue;
        self->capacity = tensor->dim[1];
        self->cache_names[self->cache_count] = name;
        if (!(self->caches[self->cache_count++] = calloc(1, plait_tensor_bytes(tensor))))
            return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    }
    if (self->prompt_length > self->capacity)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "the model's cache holds %d tokens",
                          self->capacity);
    return PLAIT_OK;
}

static plait_status select_with_caches(const generator *self, const char *key, plait_error *err)
{
    PLAIT_TRY(plait_session_select(self->session, key, err));
    for (size_t i = 0; i < self->cache_count; i++) {
        size_t input, output;
        PLAIT_TRY(plait_session_find_input(self->session, self->cache_names[i], &input, err));
        PLAIT_TRY(plait_session_find_output(self->session, self->cache_names[i], &output, err));
        const size_t bytes = plait_tensor_bytes(plait_session_input(self->session, input));
        PLAIT_TRY(plait_session_bind_input(self->session, input, self->caches[i], bytes, err));
        PLAIT_TRY(plait_session_bind_output(self->session, output, self->caches[i], bytes, err));
    }
    return PLAIT_OK;
}

static plait_status integers(const generator *self, const char *name, int32_t **data,
                             int32_t *count, plait_error *err)
{
    size_t index;
    PLAIT_TRY(plait_session_find_input(self->session, name, &index, err));
    const plait_tensor *tensor = plait_session_input(self->session, index);
    if (tensor->dtype != PLAIT_I32 || (*count && *count != (int32_t)plait_element_count(tensor)))
        return plait_fail(err, PLAIT_UNSUPPORTED, "'%s' must be an int32 for each token", name);
    *count = (int32_t)plait_element_count(tensor);
    return plait_session_input_buffer(self->session, index, (void **)data, err);
}

/* Runs the signature on as many of the tokens as it takes, and advances `position`. If they are too
 * few, the padding's place in the caches is overwritten later. If the caches lack room for all that
 * it takes, nothing runs. */
static plait_status feed(const generator *self, const int32_t *tokens, int32_t count,
                         int32_t *position, plait_error *err)
{
    int32_t *ids, *positions, room = 0;
    PLAIT_TRY(integers(self, "tokens", &ids, &room, err));
    PLAIT_TRY(integers(self, "input_pos", &positions, &room, err));
    if (*position + room > self->capacity)
        return PLAIT_OK;
    for (int32_t i = 0; i < room; i++) {
        ids[i] = i < count ? tokens[i] : 0;
        positions[i] = *position + i;
    }
    *position += count < room ? count : room;
    return plait_session_run(self->session, err);
}

/* The prompt's last token is left to "decode", which gives logits. */
static plait_status prefill(const generator *self, int32_t *position, plait_error *err)
{
    for (size_t i = 0; i < plait_model_signature_count(self->model); i++) {
        const char *key = plait_model_signature_key(self->model, i);
        if (strncmp(key, "prefill", 7) != 0)
            continue;
        PLAIT_TRY(select_with_caches(self, key, err));
        for (int32_t before = -1; *position > before && *position < self->prompt_length - 1;) {
            before = *position;
            PLAIT_TRY(
                feed(self, self->prompt + before, self->prompt_length - 1 - before, position, err));
        }
    }
    return PLAIT_OK;
}

static int32_t likeliest(const generator *self, size_t output)
{
    const float *logits = plait_session_output_data(self->session, output);
    const size_t count = plait_element_count(plait_session_output(self->session, output));
    int32_t best = 0;
    for (int32_t token = 1; token < self->vocabulary && (size_t)token < count; token++)
        best = logits[token] > logits[best] ? token : best;
    return best;
}

/* A token such as <|endoftext|> ends the text. */
static plait_status decode(const generator *self, int32_t position, long wanted, plait_error *err)
{
    size_t logits;
    PLAIT_TRY(select_with_caches(self, "decode", err));
    PLAIT_TRY(plait_session_find_output(self->session, "logits", &logits, err));
    if (plait_session_output(self->session, logits)->dtype != PLAIT_F32)
        return plait_fail(err, PLAIT_UNSUPPORTED, "the logits must be float32");
    while (position < self->prompt_length)
        PLAIT_TRY(feed(self, self->prompt + position, 1, &position, err));
    for (; wanted > 0 && position < self->capacity; wanted--) {
        const int32_t token = likeliest(self, logits);
        if (strncmp(self->spellings[token], "<|", 2) == 0)
            break;
        fputs(self->spellings[token], stdout);
        fflush(stdout);
        PLAIT_TRY(feed(self, &token, 1, &position, err));
    }
    putchar('\n');
    return PLAIT_OK;
}

static plait_status generate(generator *self, char **argv, plait_error *err)
{
    int32_t position = 0;
    PLAIT_TRY(read_vocabulary(self, argv[2], err));
    PLAIT_TRY(cut_prompt(self, argv[3], err));
    PLAIT_TRY(plait_model_open(argv[1], NULL, &self->model, err));
    PLAIT_TRY(plait_session_new(self->model, &self->session, err));
    PLAIT_TRY(allocate_caches(self, err));
    PLAIT_TRY(prefill(self, &position, err));
    fputs(argv[3], stdout);
    return decode(self, position, argv[4] ? strtol(argv[4], NULL, 10) : 64, err);
}

int main(int argc, char **argv)
{
    plait_error err = { .message = "usage: generate MODEL VOCABULARY PROMPT [TOKENS]" };
    static generator self;
    const bool failed = argc < 4 || argc > 5 || generate(&self, argv, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    plait_session_free(self.session);
    plait_model_free(self.model);
    for (size_t i = 0; i < self.cache_count; i++)
        free(self.caches[i]);
    free((void *)self.spellings);
    return failed;
}

/* Continues a text with a language model, choosing the likeliest token each time:
 *
 *     generate MODEL vocabulary.txt 'The capital of France is' [TOKENS]
 *
 * plait/generate.h works on token ids, and a real program brings the model's own tokenizer. In its
 * place, this reads a vocabulary with a token on each line, in GPT-2's spelling of bytes. It cuts
 * the prompt into the longest tokens that fit, which for some rare words is not how the model's own
 * would. Tokens such as <|im_end|> are markers: a prompt may hold them, and they end the answer. */
#include <plait/error.h>
#include <plait/generate.h>

#include <stdlib.h>

enum { MAX_TOKEN_BYTES = 256, MAX_VOCABULARY = 1 << 18, MAX_PROMPT = 4096 };
static const char MARKER_START[] = "<|";

typedef struct program {
    plait_model *model;
    plait_generator *generator;
    char (*spellings)[MAX_TOKEN_BYTES];
    int32_t vocabulary, prompt[MAX_PROMPT], markers[MAX_VOCABULARY];
    size_t prompt_length, marker_count;
} program;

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

static plait_status read_vocabulary(program *self, const char *path, plait_error *err)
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

/* No token runs on into a marker, as "?<" would in "Why?<|im_end|>". */
static plait_status cut_prompt(program *self, const char *text, plait_error *err)
{
    for (size_t longest = 0; *text; text += longest, self->prompt_length++) {
        if (self->prompt_length == MAX_PROMPT)
            return plait_fail(err, PLAIT_BAD_ARGUMENT, "the prompt is too long");
        const char *marker = strstr(text + 1, MARKER_START);
        const size_t room = marker ? (size_t)(marker - text) : strlen(text);
        longest = 0;
        for (int32_t token = 0; token < self->vocabulary; token++) {
            const char *spelling = self->spellings[token];
            const size_t length = strlen(spelling);
            if (length > longest && length <= room && strncmp(text, spelling, length) == 0) {
                longest = length;
                self->prompt[self->prompt_length] = token;
            }
        }
        if (!longest)
            return plait_fail(err, PLAIT_BAD_ARGUMENT, "no token begins '%s'", text);
    }
    return PLAIT_OK;
}

static void find_markers(program *self)
{
    for (int32_t token = 0; token < self->vocabulary; token++)
        if (strncmp(self->spellings[token], MARKER_START, strlen(MARKER_START)) == 0)
            self->markers[self->marker_count++] = token;
}

static plait_status print_tokens(const program *self, plait_error *err)
{
    int32_t token;
    PLAIT_TRY(plait_generator_next(self->generator, &token, err));
    while (token >= 0) {
        fputs(token < self->vocabulary ? self->spellings[token] : "", stdout);
        fflush(stdout);
        PLAIT_TRY(plait_generator_next(self->generator, &token, err));
    }
    putchar('\n');
    return PLAIT_OK;
}

static plait_status generate(program *self, char **argv, plait_error *err)
{
    const long wanted = argv[4] ? strtol(argv[4], NULL, 10) : 64;
    if (wanted < 1)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "TOKENS must be 1 or more");
    PLAIT_TRY(read_vocabulary(self, argv[2], err));
    PLAIT_TRY(cut_prompt(self, argv[3], err));
    find_markers(self);

    PLAIT_TRY(plait_model_open(argv[1], NULL, &self->model, err));
    const plait_language_model graphs = { .size = sizeof graphs, .decoder = self->model };
    PLAIT_TRY(plait_generator_new(&graphs, &self->generator, err));
    const plait_generation how = { .size = sizeof how,
                                   .max_tokens = (size_t)wanted,
                                   .stop_tokens = self->markers,
                                   .stop_count = self->marker_count };
    PLAIT_TRY(plait_generator_start(self->generator, self->prompt, self->prompt_length, &how, err));
    fputs(argv[3], stdout);
    return print_tokens(self, err);
}

int main(int argc, char **argv)
{
    plait_error err = { .message = "usage: generate MODEL VOCABULARY PROMPT [TOKENS]" };
    static program self;
    const bool failed = argc < 4 || argc > 5 || generate(&self, argv, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    plait_generator_free(self.generator);
    plait_model_free(self.model);
    free((void *)self.spellings);
    return failed;
}

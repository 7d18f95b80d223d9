/* damage COPIES FIRST MODEL...
 *
 * Opens and runs damaged copies of real models, numbered from FIRST. The models get equal shares of
 * the time, so small ones get most copies. A copy that crashes, hangs or leaks is written to the
 * working folder, where model_fuzz can rerun it, and the work goes on in a new process. */
#include "base/arena.h"
#include "base/number.h"
#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_MODELS = 64,
    MAX_CHANGES = 3,
    SMALLEST_WEIGHTS = 68, /* Smaller constants are shapes, axes and paddings. */
    HANG_SECONDS = 30,
    COPIES_IN_A_PROCESS = 5000, /* Leaks show as it ends. */
};

typedef struct original {
    const char *path;
    uint8_t *data;
    size_t bytes;
    uint32_t *words; /* The offset of each word that is no part of a large constant. */
    size_t word_count;
    unsigned long copies, opened, ran;
    clock_t spent;
} original;

/* Shared with the child processes. */
typedef struct campaign {
    original models[MAX_MODELS], *current;
    size_t count;
    unsigned long first, done;
} campaign;

static void mark_weights(const original *model, const plait_model *opened, bool *is_weight)
{
    const plait_tensor *tensor;
    for (size_t graph = 0; graph < plait_model_subgraph_count(opened); graph++)
        for (size_t i = 0; (tensor = plait_model_tensor(opened, graph, i)); i++) {
            const plait_constant *constant = tensor->constant;
            const uintptr_t at = constant ? (uintptr_t)constant->data - (uintptr_t)model->data : 0;
            if (constant && at < model->bytes && constant->bytes >= SMALLEST_WEIGHTS)
                memset(is_weight + at, true, constant->bytes);
        }
}

static plait_status read_original(arena *pool, original *model, plait_error *err)
{
    bool *is_weight;
    struct stat facts;
    const size_t room = stat(model->path, &facts) == 0 ? (size_t)facts.st_size : 0;
    ARENA_NEW(pool, model->data, room, err);
    FILE *file = fopen(model->path, "rb");
    model->bytes = file ? fread(model->data, 1, room, file) : 0;
    if (!file || fclose(file) != 0)
        return plait_fail(err, PLAIT_IO_ERROR, "cannot read it");
    ARENA_NEW(pool, is_weight, model->bytes, err);
    ARENA_NEW(pool, model->words, model->bytes / 4, err);
    plait_model *opened;
    PLAIT_TRY(plait_model_from_memory(model->data, model->bytes, NULL, &opened, err));
    mark_weights(model, opened, is_weight);
    plait_model_free(opened);
    for (uint32_t at = 0; at + 4 <= model->bytes; at += 4)
        if (!is_weight[at])
            model->words[model->word_count++] = at;
    return PLAIT_OK;
}

static uint32_t draw(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state ^ *state >> 29) * 0xbf58476d1ce4e5b9U >> 32);
}

static uint32_t damaged_word(uint32_t word, uint64_t *state)
{
    /* The last four are floats: infinity, NaN, the largest, and a tiny one. */
    static const uint32_t extremes[] = { 0,          0x10000,    INT32_MAX,  0x80000000, UINT32_MAX,
                                         0x7f800000, 0x7fc00000, 0x7f7fffff, 0x00800000 };
    const uint32_t r = draw(state), shift = draw(state) % 4 * 8;
    const uint32_t choices[] = { word ^ 1U << r % 32, word ^ (r & 0xff) << shift, word + r % 9 - 4,
                                 r % 16, extremes[r % COUNT_OF(extremes)] };
    return choices[draw(state) % COUNT_OF(choices)];
}

/* The same number always gives the same copy. The caller frees it. */
static uint8_t *damaged_copy(const original *model, uint64_t number)
{
    uint8_t *copy = malloc(model->bytes);
    if (!copy)
        abort();
    memcpy(copy, model->data, model->bytes);
    for (uint32_t changes = 1 + draw(&number) % MAX_CHANGES; changes; changes--) {
        uint32_t *word = (uint32_t *)(copy + model->words[draw(&number) % model->word_count]);
        *word = damaged_word(*word, &number);
    }
    return copy;
}

static void try_next_copy(campaign *self)
{
    original *model = self->models;
    for (original *other = model; other < self->models + self->count; other++)
        model = other->spent < model->spent ? other : model;
    self->current = model;
    self->done++;
    const uint64_t number = self->first + model->copies++;
    (void)setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = HANG_SECONDS }, NULL);
    const clock_t began = clock();
    uint8_t *copy = damaged_copy(model, number);
    plait_model *opened;
    const plait_settings *settings = fuzz_settings(number % 4 ? CPU_PLUGIN : "reference", "16M");
    if (plait_model_from_memory(copy, model->bytes, settings, &opened, NULL) == PLAIT_OK) {
        model->opened++;
        model->ran += fuzz_run(opened);
    }
    free(copy);
    model->spent += clock() - began;
}

static bool child_survives(campaign *self, unsigned long copies)
{
    const pid_t child = fork();
    if (!child) {
        for (int i = 0; i < COPIES_IN_A_PROCESS && self->done < copies; i++)
            try_next_copy(self);
        exit(EXIT_SUCCESS);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child)
        abort();
    return status == 0;
}

static void keep_finding(const campaign *self)
{
    const original *model = self->current;
    const unsigned long number = self->first + model->copies - 1;
    char name[64];
    (void)snprintf(name, sizeof name, "damaged-%td-%lu", model - self->models, number);
    uint8_t *copy = damaged_copy(model, number);
    fuzz_write(name, copy, model->bytes);
    free(copy);
    (void)fprintf(stderr, "FAILED: %s, a copy of %s\n", name, model->path);
}

static plait_status run_campaign(arena *pool, campaign *self, unsigned long copies, char **paths,
                                 plait_error *err)
{
    for (original *model = self->models; *paths; model++, self->count++) {
        model->path = *paths++;
        if (read_original(pool, model, err))
            return plait_context(err, "%s", model->path);
    }
    int findings = 0;
    while (self->done < copies)
        if (!child_survives(self, copies)) {
            keep_finding(self);
            findings++;
        }
    for (const original *model = self->models; model < self->models + self->count; model++)
        printf("%7lu copies, %7lu opened, %7lu ran: %s\n", model->copies, model->opened, model->ran,
               model->path);
    return findings ? plait_fail(err, PLAIT_BAD_MODEL, "%d copies did harm", findings) : PLAIT_OK;
}

int main(int argc, char **argv)
{
    campaign *self =
        mmap(NULL, sizeof *self, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (argc < 4 || argc > 3 + MAX_MODELS || self == MAP_FAILED) {
        (void)fprintf(stderr, "usage: damage COPIES FIRST MODEL... (%d at most)\n", MAX_MODELS);
        return 2;
    }
    self->first = strtoul(argv[2], NULL, 10);
    arena pool = { 0 };
    plait_error err;
    const plait_status status =
        run_campaign(&pool, self, strtoul(argv[1], NULL, 10), argv + 3, &err);
    arena_release(&pool);
    if (status)
        (void)fprintf(stderr, "damage: %s\n", err.message);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}

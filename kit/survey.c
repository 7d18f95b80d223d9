#include "kit/survey.h"

#include "kit/device.h"

#include <stdlib.h>

enum { MOST_REASONS = 8 };

/* What one plugin said of one operator in one type. */
typedef struct answer {
    uint32_t taken, reason_count;
    const char *reasons[MOST_REASONS];
} answer;

typedef struct row {
    const kit_generator *generator;
    answer (*answers)[KIT_TYPE_COUNT]; /* By column. */
} row;

struct kit_survey {
    arena arena;
    const kit_column *columns;
    kit_device **devices;
    row *rows;
    size_t column_count, row_count;
    uint32_t samples;
};

static void add_reason(answer *self, const char *reason)
{
    for (uint32_t i = 0; i < self->reason_count; i++)
        if (strcmp(self->reasons[i], reason) == 0)
            return;
    if (self->reason_count < MOST_REASONS)
        self->reasons[self->reason_count++] = reason;
}

static plait_status ask(const kit_survey *self, row *about, kit_case which, plait_error *err)
{
    kit_graph *graph;
    if (kit_generate(which, &graph, err) != PLAIT_OK)
        return plait_context(err, "%s", kit_case_name(which).text);
    for (size_t c = 0; c < self->column_count; c++) {
        const char *reason = kit_device_validate(self->devices[c], graph);
        if (reason)
            add_reason(&about->answers[c][which.type], reason);
        else
            about->answers[c][which.type].taken++;
    }
    kit_graph_free(graph);
    return PLAIT_OK;
}

static plait_status add_row(kit_survey *self, const kit_generator *generator, plait_error *err)
{
    row *added = &self->rows[self->row_count++];
    added->generator = generator;
    ARENA_NEW(&self->arena, added->answers, self->column_count, err);
    for (kit_type type = 0; type < KIT_TYPE_COUNT; type++) {
        for (uint32_t i = 0; kit_generates(generator, type) && i < self->samples; i++) {
            const uint32_t small_seed = i + i / 3;
            PLAIT_TRY(ask(self, added, (kit_case){ generator, type, small_seed }, err));
        }
    }
    return PLAIT_OK;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(kit_generator_name(((const row *)a)->generator),
                  kit_generator_name(((const row *)b)->generator));
}

static plait_status conduct(kit_survey *self, const char *const *settings, plait_error *err)
{
    ARENA_NEW(&self->arena, self->devices, self->column_count, err);
    ARENA_NEW(&self->arena, self->rows, kit_generator_count(), err);
    for (size_t c = 0; c < self->column_count; c++) {
        const char *path = self->columns[c].plugin;
        if (kit_device_open(&self->arena, path, settings, &self->devices[c], err) != PLAIT_OK)
            return plait_context(err, "plugin '%s'", path);
    }
    for (size_t i = 0; i < kit_generator_count(); i++)
        if (!kit_generator_at(i)->name)
            PLAIT_TRY(add_row(self, kit_generator_at(i), err));
    qsort(self->rows, self->row_count, sizeof *self->rows, by_name);
    return PLAIT_OK;
}

plait_status kit_survey_new(const kit_column *columns, size_t count, const char *const *settings,
                            uint32_t samples, kit_survey **survey, plait_error *err)
{
    *survey = malloc(sizeof **survey);
    if (!*survey)
        return out_of_memory(err);
    **survey = (kit_survey){ .columns = columns, .column_count = count, .samples = samples };
    const plait_status status = conduct(*survey, settings, err);
    if (status != PLAIT_OK) {
        kit_survey_free(*survey);
        *survey = NULL;
    }
    return status;
}

void kit_survey_free(kit_survey *survey)
{
    if (survey)
        arena_release(&survey->arena);
    free(survey);
}

typedef struct type_sets {
    uint32_t taken, in_part;
} type_sets;

static type_sets types_of(const answer *answers)
{
    type_sets sets = { 0 };
    for (kit_type type = 0; type < KIT_TYPE_COUNT; type++) {
        sets.taken |= (uint32_t)(answers[type].taken > 0) << type;
        sets.in_part |= (uint32_t)(answers[type].taken && answers[type].reason_count) << type;
    }
    return sets;
}

uint32_t kit_survey_types(const kit_survey *survey, size_t column, plait_op op)
{
    for (const row *each = survey->rows; each < survey->rows + survey->row_count; each++)
        if (each->generator->op == op)
            return types_of(each->answers[column]).taken;
    return 0;
}

static void print_names(uint32_t types, uint32_t starred, FILE *file)
{
    for (kit_type type = 0; type < KIT_TYPE_COUNT; type++)
        if (types >> type & 1U)
            fprintf(file, " %s%s%s", kit_type_name(type), starred >> type & 1U ? "\\*" : "",
                    types >> type > 1 ? "," : "");
}

static void print_cell(const row *self, size_t column, FILE *file)
{
    const type_sets own = types_of(self->answers[column]);
    const uint32_t missing = types_of(self->answers[0]).taken & ~own.taken;
    const bool shorter = __builtin_popcount(missing) < __builtin_popcount(own.taken);
    if (column > 0 && shorter && (!own.in_part || own.in_part == own.taken)) {
        fprintf(file, " all%s%s", own.in_part ? "\\*" : "", missing ? " but" : "");
        print_names(missing, 0, file);
    } else {
        print_names(own.taken, own.in_part, file);
    }
    fprintf(file, " |");
}

void kit_survey_print_types(const kit_survey *survey, FILE *file)
{
    fprintf(file, "| Operator |");
    for (size_t c = 0; c < survey->column_count; c++)
        fprintf(file, " %s |", survey->columns[c].title);
    fprintf(file, "\n|---|");
    for (size_t c = 0; c < survey->column_count; c++)
        fprintf(file, "---|");
    for (const row *each = survey->rows; each < survey->rows + survey->row_count; each++) {
        fprintf(file, "\n| %s |", kit_generator_name(each->generator));
        for (size_t c = 0; c < survey->column_count; c++)
            print_cell(each, c, file);
    }
    fprintf(file, "\n");
}

static answer reasons_for_stars(const answer *answers)
{
    answer all = { 0 };
    for (kit_type type = 0; type < KIT_TYPE_COUNT; type++)
        for (uint32_t i = 0; answers[type].taken && i < answers[type].reason_count; i++)
            add_reason(&all, answers[type].reasons[i]);
    return all;
}

void kit_survey_print_limits(const kit_survey *survey, FILE *file)
{
    fprintf(file, "| Operator | Backend | Reason for declining |\n|---|---|---|\n");
    for (const row *each = survey->rows; each < survey->rows + survey->row_count; each++) {
        for (size_t c = 0; c < survey->column_count; c++) {
            const answer all = reasons_for_stars(each->answers[c]);
            for (uint32_t i = 0; i < all.reason_count; i++)
                fprintf(file, "| %s | %s | %s |\n", kit_generator_name(each->generator),
                        survey->columns[c].title, all.reasons[i]);
        }
    }
}

/* Which operators some plugins take, and in which types, found by asking their validators about
 * the kit's nodes. Nothing is compiled. */
#ifndef KIT_SURVEY_H
#define KIT_SURVEY_H

#include "kit/kit.h"

typedef struct kit_survey kit_survey;

typedef struct kit_column {
    const char *title;
    const char *plugin; /* The path of a shared object that can open its device. */
} kit_column;

/* Shows each plugin `samples` nodes of each operator and type. The time goes into making the nodes,
 * so further plugins cost little. `columns` and `settings`, as in kit_target, are borrowed. */
plait_status kit_survey_new(const kit_column *columns, size_t count, const char *const *settings,
                            uint32_t samples, kit_survey **survey, plait_error *err);
void kit_survey_free(kit_survey *survey);

/* Bit i: the plugin took some node of kit_type i. */
uint32_t kit_survey_types(const kit_survey *survey, size_t column, plait_op op);

/* Markdown tables. In the first, a star marks a type that was taken only in part, and "all" stands
 * for the types of the first column. The second has the reasons behind the stars. */
void kit_survey_print_types(const kit_survey *survey, FILE *file);
void kit_survey_print_limits(const kit_survey *survey, FILE *file);

#endif

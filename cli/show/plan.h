/* Showing the plan that plait_report_plan describes. */
#ifndef CLI_SHOW_PLAN_H
#define CLI_SHOW_PLAN_H

#include "show/wording.h"

/* A copy in which a loop's steps count the work of all their calls and its partitions do not
 * overlap, with `remainders`: the `name`, `meaning` and `seconds` of all time that no step has. */
cJSON *plan_account(arena *pool, const cJSON *plan);
/* A long plan is summed up by partition unless `every_step` is set. */
void plan_print_text(arena *pool, const cJSON *plan, bool every_step, FILE *stream);
void plan_print_dot(arena *pool, const cJSON *plan, FILE *stream);
void plan_print_html(arena *pool, const cJSON *plan, const char *title, FILE *stream);
/* For a plan that was profiled: time and rate by step, then by kind of step. */
void plan_print_profile(arena *pool, const cJSON *plan, FILE *stream);
/* For a plan that was profiled: the mean run in Chrome's trace event format. */
cJSON *plan_trace(arena *pool, const cJSON *plan);

#endif

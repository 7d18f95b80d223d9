/* Asking plait what it found, where each operator runs and how long it took. */
#ifndef PLAIT_INSPECT_H
#define PLAIT_INSPECT_H

#include "plait.h"

/* Each report is a JSON document, described in docs/reports.md, for the caller to free(). */

/* Every plugin found, with its device or why it has none. `settings` may be NULL. */
PLAIT_API plait_status plait_report_backends(const plait_settings *settings, char **json,
                                             plait_error *err);
/* Format, inputs, outputs, signatures, operators and multiply-adds. Needs no backend to take it. */
PLAIT_API plait_status plait_report_model(const plait_model *model, char **json, plait_error *err);
/* Nodes, partitions, steps, transfers and memory for the present shapes, after preparing. Steps
 * carry their mean time over the runs that were profiled. */
PLAIT_API plait_status plait_report_plan(plait_session *session, char **json, plait_error *err);

/* Runs once on the present inputs. Each step of each backend is also run alone on the inputs that
 * the reference gives it, and compared with the reference. A wrong step is no failure of this call.
 */
PLAIT_API plait_status plait_report_check(plait_session *session, char **json, plait_error *err);

/* Starts or stops timing each step of each run. Starting forgets earlier times. */
PLAIT_API void plait_session_profile(plait_session *session, bool on);

#endif

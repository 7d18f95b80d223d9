/* Case folders: a model, input_N.npy, output_N.npy and, for the tolerances, case.json. */
#ifndef CLI_COMMANDS_CASES_H
#define CLI_COMMANDS_CASES_H

#include "job.h"

/* Appends the path of each case at or below `folder` to the JSON list `paths`, in order of name. */
plait_status cases_find(arena *pool, const char *folder, cJSON *paths, plait_error *err);
/* Fails with the reason if the case does not pass. */
plait_status case_run(const options *given, const char *folder, plait_error *err);

#endif

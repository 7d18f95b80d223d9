#ifndef CLI_COMMANDS_COMMAND_H
#define CLI_COMMANDS_COMMAND_H

#include "job.h"

typedef struct command {
    syntax syntax;
    /* Prints its result. To end with status 1 when the result says why, it sets `work->failed`. */
    plait_status (*run)(job *work, plait_error *err);
} command;

extern const command run_command, eval_command, info_command, backends_command, plan_command,
    bench_command, test_command, check_command, tune_command;

#endif

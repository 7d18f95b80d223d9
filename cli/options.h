/* The command line. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "base/arena.h"

#include <plait/media.h>

typedef struct string_list {
    const char **items;
    size_t count;
} string_list;

/* An option that was not given is NULL, false or 0. */
typedef struct options {
    string_list operands, inputs, tensors, assignments, against;
    const char *config, *backends, *threads, *signature, *member;
    const char *output, *labels, *trace, *kernels, *plugin, *only, *list, *draw;
    plait_channel_values mean, std;
    plait_kind kind;
    size_t runs, seeds, rate;
    double budget, tolerance, hop, min_score, max_overlap;
    bool help, json, strict, verbose, resize, profile, dot, html, operators;
} options;

typedef struct syntax {
    const char *name;
    const char *usage;
    const char *summary;
    const char *details;
    /* The long names of the options that it takes besides the common ones. Ends with NULL. */
    const char *const *accepts;
    enum { NO_OPERAND, ONE_MODEL, ANY_OPERANDS } operands;
    /* Optional. What is wrong with a combination of options, or NULL. */
    const char *(*objection)(const options *given);
} syntax;

/* The position of the first argument that is neither a common option nor its value. */
int options_skip_common(int count, char **arguments);
/* `arguments[0]` is the command's name. A failure means a malformed command line. */
plait_status options_parse(arena *pool, const syntax *command, int count, char **arguments,
                           options *given, plait_error *err);
void options_print_help(arena *pool, const syntax *command);

#endif

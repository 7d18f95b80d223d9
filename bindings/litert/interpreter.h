#ifndef LITERT_INTERPRETER_H
#define LITERT_INTERPRETER_H

#include "model.h"
#include "subgraph.h"

typedef struct named_port {
    const char *name;
    int index;
} named_port;

typedef struct port_list {
    named_port *at; /* In the order of their names. */
    size_t count;
} port_list;

/* Its interpreter owns it, so a program may delete it early, late or never. */
struct TfLiteSignatureRunner {
    TfLiteInterpreter *interpreter;
    const char *key;
    subgraph *subgraph;
    port_list inputs, outputs;
};

struct TfLiteInterpreter {
    arena arena;
    TfLiteModel *model;
    TfLiteInterpreterOptions *options; /* A copy, with the kernels that its finders gave. */
    bool has_kernels;
    choice choice;
    engine engine;
    bool (*poll)(void *context);
    void *poll_context;
    subgraph *subgraphs; /* By number. Only those that a program can run are open. */
    TfLiteSignatureRunner
        *runners; /* For each signature or, if there is none, one for subgraph 0. */
};

/* Returns LiteRT's code for a call that takes `&err`, which this declares. */
#define RETURN_TRANSLATED(interpreter, call)                               \
    do {                                                                   \
        plait_error err;                                                   \
        return translate(&(interpreter)->options->reporter, (call), &err); \
    } while (0)

/* signature.c. Fills in `runners`, and opens the subgraphs. */
plait_status signatures_open(TfLiteInterpreter *owner, plait_error *err);

#endif

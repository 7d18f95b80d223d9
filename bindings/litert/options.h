/* What a program asks of an interpreter. */
#ifndef LITERT_OPTIONS_H
#define LITERT_OPTIONS_H

#include "report.h"

#include <plait/litert.h>

/* The part that becomes plait's settings. Zeroed, it leaves them all to the environment. */
typedef struct choice {
    const char *backends; /* One of delegates.c's constants. */
    int threads;
    bool fp16;
} choice;

static inline bool same_choice(choice a, choice b)
{
    return a.backends == b.backends && a.threads == b.threads && a.fp16 == b.fp16;
}

/* A kernel for a custom operator's name, or if that is empty, for the builtin's code. */
typedef struct named_kernel {
    struct named_kernel *older;
    TfLiteRegistration registration;
    char name[];
} named_kernel;

/* The program's functions. Those that give a registration may give an earlier, shorter form. */
typedef struct finders {
    const TfLiteOperator *(*builtin_op)(void *user_data, int code, int version);
    const TfLiteOperator *(*custom_op)(void *user_data, const char *name, int version);
    const TfLiteRegistration *(*builtin)(void *user_data, TfLiteBuiltinOperator code, int version);
    const TfLiteRegistration *(*custom)(void *user_data, const char *name, int version);
    size_t registration_bytes;
    void *user_data;
} finders;

struct TfLiteInterpreterOptions {
    reporter reporter;
    int threads;
    choice delegated; /* What the delegates ask for. */
    bool cancellable, preserve_all;
    named_kernel *kernels;
    finders finders;
    /* The setters return nothing, so this waits until an interpreter is created. */
    const char *refusal;
};

/* The threads for TfLiteInterpreterOptionsSetNumThreads's number, or 0 if that leaves them open. */
int threads_for(int asked);
choice options_choice(const TfLiteInterpreterOptions *options);
/* Asks the finders for the model's operators, and keeps their kernels. `any` says whether the model
 * has a custom operator with a kernel. */
plait_status options_resolve(TfLiteInterpreterOptions *options, const plait_model *model, bool *any,
                             plait_error *err);

/* delegates.c. Adds what a delegate asks for to what earlier ones did, or says why it cannot. */
const char *delegate_apply(const TfLiteDelegate *delegate, choice *to);

#endif

/* What the parts of the nnfw library share. */
#ifndef NNFW_SESSION_H
#define NNFW_SESSION_H

#include "include/nnfw_experimental.h"
#include "include/nnfw_internal.h"

#include <plait/plait.h>
#include <plait/plugin.h>

/* Bits, so that a function can accept several. */
typedef enum state {
    CREATED = 1,
    LOADED = 2,
    PREPARED = 4,
    RUNNING = 8,
    FINISHED = 16,
    READY = PREPARED | FINISHED,
    WITH_MODEL = LOADED | READY | RUNNING,
    ANY_STATE = CREATED | WITH_MODEL,
} state;

typedef enum side { INPUT, OUTPUT } side;

typedef struct block {
    void *data;
    size_t bytes;
} block;

/* An input or an output, as the caller has set it up. */
typedef struct port {
    block buffer;
    bool has_buffer, as_float, channels_first;
    bool has_shape; /* An input's, in the model's layout. */
    int32_t rank, dim[NNFW_MAX_RANK];
    block between; /* Quantised values in the caller's layout, where both type and layout change. */
    block own;     /* Stands in for the buffer of an output that has none. */
} port;

/* The ports of one subgraph. */
typedef struct entry {
    port *ports[2]; /* By side. NULL until the subgraph is first chosen. */
    size_t count[2];
    bool has_run;
} entry;

typedef struct custom_op {
    struct custom_op *next;
    nnfw_custom_eval eval;
    char name[];
} custom_op;

struct nnfw_session {
    state state;
    plait_error error;

    plait_settings *settings;
    bool misconfigured;    /* The environment has a bad value, which `error` names. */
    bool settings_changed; /* A model keeps the settings that it opened with, so it must reopen. */
    bool logs, owns_outputs;
    char *backends, *executor; /* As last given, or NULL. */
    custom_op *custom_ops;

    char *path; /* Or else `content`. */
    block content;
    plait_model *model;
    plait_session *plait;
    entry *entries, *entry; /* One for each subgraph, and the chosen one. */
};

#define NNFW_TRY(call)                      \
    do {                                    \
        const NNFW_STATUS tried_ = (call);  \
        if (tried_ != NNFW_STATUS_NO_ERROR) \
            return tried_;                  \
    } while (0)

/* Gives a function of this file a further name. */
// NOLINTBEGIN(bugprone-macro-parentheses): `symbol` is declared.
#define EXPORT_AS(function, symbol) \
    NNFW_API __typeof__(function) symbol __attribute__((alias(#function)))
// NOLINTEND(bugprone-macro-parentheses)

/* onert's nnfw_internal.h has C++ linkage, so its functions are also exported under their mangled
 * names. This is for one whose last parameter is a size_t. */
#if SIZE_MAX > UINT32_MAX
#define EXPORT_WITH_SIZE(function, start) EXPORT_AS(function, start##m)
#else
#define EXPORT_WITH_SIZE(function, start) EXPORT_AS(function, start##j)
#endif

/* status.c */

__attribute__((format(printf, 3, 4))) NNFW_STATUS fail(nnfw_session *session, NNFW_STATUS status,
                                                       const char *format, ...);
/* For a call of plait's that was given the session's `error`. */
NNFW_STATUS translate(nnfw_session *session, plait_status status);
NNFW_STATUS no_memory(nnfw_session *session);
/* Checks the handle, then its state, then whether the caller's pointers are all there. */
NNFW_STATUS enter(nnfw_session *session, state accepted, bool has_pointers);
/* Refuses text that, with its terminator, is longer than onert takes. */
NNFW_STATUS check_length(nnfw_session *session, const char *text, size_t most_bytes);
void log_message(void *session, plait_log_level level, const char *message);

/* settings.c */

NNFW_STATUS read_environment(nnfw_session *session);
/* `key` is as for plait_settings_set. */
NNFW_STATUS change_setting(nnfw_session *session, const char *key, const char *value);

/* ports.c */

/* Chooses a signature, or with NULL the main subgraph, and restores its inputs' shapes. */
NNFW_STATUS choose_entry(nnfw_session *session, const char *key);
void free_entries(nnfw_session *session);
const plait_tensor *tensor_of(const nnfw_session *session, side which, size_t index);
NNFW_STATUS find_port(nnfw_session *session, side which, uint32_t index, port **found);

/* convert.c */

/* The tensor as the caller's buffer holds it. */
plait_tensor callers_view(const port *self, const plait_tensor *tensor);
/* False if onert's interface has no such type or rank. */
bool describe(const plait_tensor *tensor, nnfw_tensorinfo *info);
bool needs_conversion(const port *self, const plait_tensor *tensor);
/* From the caller's type and layout to the tensor's for an input, and back for an output. */
NNFW_STATUS convert(nnfw_session *session, side which, size_t index, const void *from, void *to);
NNFW_STATUS reserve(nnfw_session *session, block *self, size_t bytes);

#endif

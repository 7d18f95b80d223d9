/* Shorthand for building and running a graph in a test. Any failure fails the test. */
#ifndef SUPPORT_GRAPHS_H
#define SUPPORT_GRAPHS_H

#include <plait/graph.h>

/* LIST(int32_t, 1, 2) stands for two arguments: an array and its length. */
#define LIST_LENGTH(type, ...) (sizeof((type[]){ __VA_ARGS__ }) / sizeof(type))
#define LIST(type, ...) (type[]){ __VA_ARGS__ }, LIST_LENGTH(type, __VA_ARGS__)

/* Initialisers for the members of a plait_tensor. */
#define SHAPE(...) .rank = LIST_LENGTH(int32_t, __VA_ARGS__), .dim = { __VA_ARGS__ }
#define QUANT(scale, zero) .quant = { 1, (const float[]){ scale }, (const int32_t[]){ zero }, 0, 0 }

/* As in TENSOR(PLAIT_I8, SHAPE(1, 4), QUANT(0.5F, -3)), or TENSOR(PLAIT_F32) for a result. */
#define TENSOR(...) (&(const plait_tensor){ .dtype = __VA_ARGS__ })

/* Adds a node with one result, and returns that tensor's index. */
int32_t graph_apply(plait_graph *graph, plait_op op, const plait_attrs *attrs,
                    const plait_tensor *result, const int32_t *in, size_t in_count);
#define APPLY(graph, op, attrs, result, ...) \
    graph_apply(graph, op, attrs, result, LIST(int32_t, __VA_ARGS__))

/* `assignments` is like "backends=x86 strict=true ops.ADD=reference". */
plait_settings *settings_from(const char *assignments);

/* Frees the graph. The session is prepared unless that fails, in which case it is NULL. */
plait_status try_session(plait_graph *graph, const char *assignments, plait_session **session,
                         plait_error *err);
plait_session *session_from(plait_graph *graph, const char *assignments);

/* Copies in one array for each input, runs, and returns the first output's data. */
const void *run_with(plait_session *session, const void *const *inputs, size_t input_count);
#define RUN(session, ...) run_with(session, LIST(const void *, __VA_ARGS__))

/* Checks the length and the values of a float32 output. */
void assert_output_near(const plait_session *session, size_t index, float tolerance,
                        const float *wanted, size_t count);

#endif

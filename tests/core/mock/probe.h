/* Sessions that can use the mock plugins, and ways to see what the core did with them. */
#ifndef MOCK_PROBE_H
#define MOCK_PROBE_H

#include "support/graphs.h"
#include "support/suite.h"

#include <plait/inspect.h>

#include <cjson/cJSON.h>
#include <stdio.h>

/* Operator codes, for the mocks' settings. */
#define CODE_ADD "0"
#define CODE_MUL "18"
#define CODE_NEG "59"
#define CODE_LAYER_NORM "265"
#define CODE_SDPA "266"

#define F32 TENSOR(PLAIT_F32)
#define OP(graph, op, ...) APPLY(graph, PLAIT_OP_##op, NULL, F32, __VA_ARGS__)
#define ATTRS(...) (&(const plait_attrs){ __VA_ARGS__ })
#define NODE(graph, op, attrs, ...) plait_graph_node(graph, PLAIT_OP_##op, attrs, __VA_ARGS__)
#define NONE NULL, 0
#define EXPECT(session, index, ...) assert_output_near(session, index, 0, LIST(float, __VA_ARGS__))
#define OF(...) LIST(int32_t, __VA_ARGS__)

int32_t number(plait_graph *graph, float value);
int32_t integer(plait_graph *graph, int32_t value);
int32_t integer_list(plait_graph *graph, const int32_t *values, size_t count);
#define INTEGERS(graph, ...) integer_list(graph, LIST(int32_t, __VA_ARGS__))
/* A float32 constant of seeded values in [-1, 1). */
int32_t noise(plait_graph *graph, const plait_tensor *tensor);

plait_settings *mock_settings(const char *assignments);
/* These leave the graph to the caller. */
plait_status try_model(const plait_graph *graph, const char *assignments, plait_model **model,
                       plait_error *err);
plait_session *session_of(plait_model *model);
/* These free the graph, and do not prepare. */
plait_session *mock_session(plait_graph *graph, const char *assignments);
plait_status try_prepare(plait_graph *graph, const char *assignments, plait_error *err);

/* Fills each float32 input with the same seeded values on each call, and runs. */
void run_on_noise(plait_session *session);
void assert_same_outputs(const plait_session *got, const plait_session *wanted, float tolerance);

/* What has been logged, a line for each message. */
const char *events(void);
size_t event_count(const char *line);
void forget_events(void);

/* Each lasts until the next call of either. */
const cJSON *plan_of(plait_session *session);
const cJSON *check_of(plait_session *session);
/* `path` is like "nodes/2/backend". */
const cJSON *at(const cJSON *document, const char *path);
/* One member of each item of an array, with spaces between and "-" for null. */
const char *column(const cJSON *document, const char *path, const char *member);

#endif

/* Turning the kit's nodes into a session on one backend. */
#ifndef KIT_SESSION_H
#define KIT_SESSION_H

#include "kit/graph.h"

/* The tensors that cross a session's edge, in its order. */
typedef struct kit_session {
    plait_model *model;
    plait_session *session;
    int runs; /* Results are read after this many, so that state comes into play. */
    size_t input_count, output_count;
    const kit_tensor *inputs[KIT_MAX_TENSORS], *outputs[KIT_MAX_TENSORS];
} kit_session;

plait_status kit_open_unprepared(arena *pool, const kit_graph *graph, const kit_target *target,
                                 kit_session *opened, plait_error *err);
/* Each of these leaves a prepared session. `pool` owns them all. */
plait_status kit_open_graph(arena *pool, const kit_graph *graph, const kit_target *target,
                            kit_session *opened, plait_error *err);
plait_status kit_open_node(arena *pool, const kit_node *node, const kit_target *target,
                           kit_session *opened, plait_error *err);
/* A further session on the same model. */
plait_status kit_open_twin(arena *pool, const kit_session *first, kit_session *opened,
                           plait_error *err);

/* From the first state. */
plait_status kit_session_run(const kit_session *opened, plait_error *err);

#endif

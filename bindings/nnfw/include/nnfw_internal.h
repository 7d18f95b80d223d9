/* The functions of onert's that its own tools and bindings use. States are as in nnfw.h. */
#ifndef NNFW_INTERNAL_H
#define NNFW_INTERNAL_H

#include "nnfw.h"

/* Created. A .circle or .tflite file's content, borrowed until the session is closed. */
NNFW_API NNFW_STATUS nnfw_load_circle_from_buffer(nnfw_session *session, uint8_t *buffer,
                                                  size_t size);

/* Loaded. `key` is EXECUTOR, NUM_THREADS or ENABLE_LOG; or GRAPH_DOT_DUMP, USE_SCHEDULER or
 * PROFILING_MODE, which have no effect. */
NNFW_API NNFW_STATUS nnfw_set_config(nnfw_session *session, const char *key, const char *value);
/* Loaded. `key` is BACKENDS or EXECUTOR. */
NNFW_API NNFW_STATUS nnfw_get_config(nnfw_session *session, const char *key, char *value,
                                     size_t value_size);

/* After a run, under NNFW_ENABLE_INTERNAL_OUTPUT_ALLOC. The buffer lasts until the next run or
 * change of shape or signature. */
NNFW_API NNFW_STATUS nnfw_get_output(nnfw_session *session, uint32_t index, nnfw_tensorinfo *info,
                                     const void **buffer);

#endif

/* onert's inference interface, as plait provides it. Link with -lonert.
 *
 * A session is created, loaded, prepared and then run any number of times. Each function names the
 * states that it accepts, and answers NNFW_STATUS_INVALID_STATE in any other. A session is for one
 * thread at a time. */
#ifndef NNFW_H
#define NNFW_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define NNFW_API extern "C" __attribute__((visibility("default")))
#else
#define NNFW_API extern __attribute__((visibility("default")))
#endif

#define NNFW_MAX_RANK 6

typedef struct nnfw_session nnfw_session;

typedef enum {
    NNFW_STATUS_NO_ERROR = 0,
    NNFW_STATUS_ERROR = 1,
    NNFW_STATUS_UNEXPECTED_NULL = 2,
    NNFW_STATUS_INVALID_STATE = 3,
    NNFW_STATUS_OUT_OF_MEMORY = 4,
    NNFW_STATUS_INSUFFICIENT_OUTPUT_SIZE = 5,
    NNFW_STATUS_DEPRECATED_API = 6,
    NNFW_STATUS_UNSUPPORTED_DATA_TYPE = 7,
} NNFW_STATUS;

typedef enum {
    NNFW_TYPE_TENSOR_FLOAT32 = 0,
    NNFW_TYPE_TENSOR_INT32 = 1,
    NNFW_TYPE_TENSOR_QUANT8_ASYMM = 2, /* uint8 with a scale */
    NNFW_TYPE_TENSOR_BOOL = 3,
    NNFW_TYPE_TENSOR_UINT8 = 4,
    NNFW_TYPE_TENSOR_INT64 = 5,
    NNFW_TYPE_TENSOR_QUANT8_ASYMM_SIGNED = 6, /* int8 */
    NNFW_TYPE_TENSOR_QUANT16_SYMM_SIGNED = 7, /* int16 */
} NNFW_TYPE;

typedef enum {
    NNFW_LAYOUT_NONE = 0,
    NNFW_LAYOUT_CHANNELS_LAST = 1,
    NNFW_LAYOUT_CHANNELS_FIRST = 2,
} NNFW_LAYOUT;

typedef enum { NNFW_INFO_ID_VERSION = 0 } NNFW_INFO_ID;

typedef struct nnfw_tensorinfo {
    NNFW_TYPE dtype;
    int32_t rank;
    int32_t dims[NNFW_MAX_RANK];
} nnfw_tensorinfo;

/* Reads onert's environment variables. */
NNFW_API NNFW_STATUS nnfw_create_session(nnfw_session **session);
/* Any state, and NULL too. It ends a run that is in progress. */
NNFW_API NNFW_STATUS nnfw_close_session(nnfw_session *session);
/* Why the session's last failed call failed. 2,048 bytes always suffice. */
NNFW_API NNFW_STATUS nnfw_get_last_error_message(nnfw_session *session, char *buffer,
                                                 size_t length);
/* The release of onert that this follows, as 0xMMmmmmPP. `session` may be NULL. */
NNFW_API NNFW_STATUS nnfw_query_info_u32(nnfw_session *session, NNFW_INFO_ID id, uint32_t *value);

/* Created. */

/* plait writes nothing there. */
NNFW_API NNFW_STATUS nnfw_set_workspace(nnfw_session *session, const char *dir);
/* An nnpackage folder, or a .circle or .tflite file. It must stay until the session is prepared. */
NNFW_API NNFW_STATUS nnfw_load_model_from_file(nnfw_session *session, const char *path);

/* Loaded. */

/* By priority, as in "acl_cl;cpu". One that is absent is skipped. */
NNFW_API NNFW_STATUS nnfw_set_available_backends(nnfw_session *session, const char *backends);
/* From prepare on, the buffer and the dims of a tensor of rank 4 are in this layout. */
NNFW_API NNFW_STATUS nnfw_set_input_layout(nnfw_session *session, uint32_t index,
                                           NNFW_LAYOUT layout);
NNFW_API NNFW_STATUS nnfw_set_output_layout(nnfw_session *session, uint32_t index,
                                            NNFW_LAYOUT layout);
NNFW_API NNFW_STATUS nnfw_prepare(nnfw_session *session);

/* Loaded, or later. */

NNFW_API NNFW_STATUS nnfw_input_size(nnfw_session *session, uint32_t *number);
NNFW_API NNFW_STATUS nnfw_output_size(nnfw_session *session, uint32_t *number);
/* A dimension that the model leaves open is -1 until the inputs' shapes are set or a run has ended.
 * An output follows a change of shape at the next prepare or run. */
NNFW_API NNFW_STATUS nnfw_input_tensorinfo(nnfw_session *session, uint32_t index,
                                           nnfw_tensorinfo *info);
NNFW_API NNFW_STATUS nnfw_output_tensorinfo(nnfw_session *session, uint32_t index,
                                            nnfw_tensorinfo *info);
/* Sets the shape, whose dims must be positive, and ignores `dtype`. Not during a run. */
NNFW_API NNFW_STATUS nnfw_set_input_tensorinfo(nnfw_session *session, uint32_t index,
                                               const nnfw_tensorinfo *info);

/* Prepared, and not running. */

/* The buffer is borrowed, and serves every later run. The run checks `length`; `type` is ignored.
 */
NNFW_API NNFW_STATUS nnfw_set_input(nnfw_session *session, uint32_t index, NNFW_TYPE type,
                                    const void *buffer, size_t length);
NNFW_API NNFW_STATUS nnfw_set_output(nnfw_session *session, uint32_t index, NNFW_TYPE type,
                                     void *buffer, size_t length);
NNFW_API NNFW_STATUS nnfw_run(nnfw_session *session);
NNFW_API NNFW_STATUS nnfw_run_async(nnfw_session *session);

/* Running. In any other state it answers NNFW_STATUS_ERROR. */
NNFW_API NNFW_STATUS nnfw_await(nnfw_session *session);

/* These answer NNFW_STATUS_DEPRECATED_API. */
NNFW_API NNFW_STATUS nnfw_apply_tensorinfo(nnfw_session *session, uint32_t index,
                                           nnfw_tensorinfo info);
NNFW_API NNFW_STATUS nnfw_set_op_backend(nnfw_session *session, const char *op,
                                         const char *backend);

#endif

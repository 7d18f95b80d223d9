/* onert's experimental interface, as far as it concerns inference. States are as in nnfw.h. */
#ifndef NNFW_EXPERIMENTAL_H
#define NNFW_EXPERIMENTAL_H

#include "nnfw.h"

typedef struct {
    nnfw_tensorinfo type;
    void *allocation;
} nnfw_operand;

typedef struct {
    size_t ninputs;
    nnfw_operand *inputs;
    size_t noutputs;
    nnfw_operand *outputs;
} nnfw_custom_kernel_params;

/* `userdata` is the operator's custom options in the file, for reading only. It must not throw. */
typedef void (*nnfw_custom_eval)(nnfw_custom_kernel_params *params, char *userdata,
                                 size_t userdata_size);

typedef struct {
    nnfw_custom_eval eval_function;
} custom_kernel_registration_info;

typedef enum {
    NNFW_PREPARE_CONFIG_PROFILE = 0,       /* Has no effect. */
    NNFW_ENABLE_INTERNAL_OUTPUT_ALLOC = 1, /* Outputs need no buffers: see nnfw_get_output. */
} NNFW_PREPARE_CONFIG;

/* None has an effect. */
typedef enum {
    NNFW_RUN_CONFIG_DUMP_MINMAX = 0,
    NNFW_RUN_CONFIG_TRACE = 1,
    NNFW_RUN_CONFIG_PROFILE = 2,
} NNFW_RUN_CONFIG;

/* Any state, but it counts only before prepare. `id` is the custom operator's name, and of two
 * functions for one name the first stays. Outputs have the shapes that the file declares. */
NNFW_API NNFW_STATUS nnfw_register_custom_op_info(nnfw_session *session, const char *id,
                                                  custom_kernel_registration_info *info);

/* Loaded, or later. The first of that name; for an unknown name, `index` is left alone. */
NNFW_API NNFW_STATUS nnfw_input_tensorindex(nnfw_session *session, const char *name,
                                            uint32_t *index);
NNFW_API NNFW_STATUS nnfw_output_tensorindex(nnfw_session *session, const char *name,
                                             uint32_t *index);

/* Loaded. */

/* By the operators' positions, as in "0=acl_cl;3=cpu". */
NNFW_API NNFW_STATUS nnfw_set_backends_per_operation(nnfw_session *session, const char *map);
/* Only to NNFW_TYPE_TENSOR_FLOAT32: from prepare on, a quantised tensor's buffer holds floats. */
NNFW_API NNFW_STATUS nnfw_set_input_type(nnfw_session *session, uint32_t index, NNFW_TYPE type);
NNFW_API NNFW_STATUS nnfw_set_output_type(nnfw_session *session, uint32_t index, NNFW_TYPE type);
/* Chooses the signature that calls refer to until prepare, which returns to the main subgraph. */
NNFW_API NNFW_STATUS nnfw_configure_signature(nnfw_session *session, const char *signature);
/* `value` is ignored. */
NNFW_API NNFW_STATUS nnfw_set_prepare_config(nnfw_session *session, NNFW_PREPARE_CONFIG key,
                                             const char *value);
NNFW_API NNFW_STATUS nnfw_reset_prepare_config(nnfw_session *session);

/* Prepared, and not running. */

/* Chooses the signature that later calls refer to. Its buffers must be set anew. */
NNFW_API NNFW_STATUS nnfw_set_signature_run(nnfw_session *session, const char *signature);
NNFW_API NNFW_STATUS nnfw_set_execute_config(nnfw_session *session, NNFW_RUN_CONFIG key,
                                             const char *value);
NNFW_API NNFW_STATUS nnfw_reset_execute_config(nnfw_session *session);

/* These answer NNFW_STATUS_DEPRECATED_API. */
NNFW_API NNFW_STATUS nnfw_prepare_pipeline(nnfw_session *session, const char *map_file_path);
NNFW_API NNFW_STATUS nnfw_push_pipeline_input(nnfw_session *session, void *inputs, void *lengths);
NNFW_API NNFW_STATUS nnfw_pop_pipeline_output(nnfw_session *session, void *outputs);

#endif

/* The rest of the symbols that a program built against onert may refer to. */
#include "session.h"

NNFW_STATUS nnfw_apply_tensorinfo(nnfw_session *session, uint32_t index, nnfw_tensorinfo info)
{
    (void)session, (void)index, (void)info;
    return NNFW_STATUS_DEPRECATED_API;
}

NNFW_STATUS nnfw_set_op_backend(nnfw_session *session, const char *op, const char *backend)
{
    (void)session, (void)op, (void)backend;
    return NNFW_STATUS_DEPRECATED_API;
}

NNFW_STATUS nnfw_prepare_pipeline(nnfw_session *session, const char *map_file_path)
{
    (void)session, (void)map_file_path;
    return NNFW_STATUS_DEPRECATED_API;
}

NNFW_STATUS nnfw_push_pipeline_input(nnfw_session *session, void *inputs, void *lengths)
{
    (void)session, (void)inputs, (void)lengths;
    return NNFW_STATUS_DEPRECATED_API;
}

NNFW_STATUS nnfw_pop_pipeline_output(nnfw_session *session, void *outputs)
{
    (void)session, (void)outputs;
    return NNFW_STATUS_DEPRECATED_API;
}

/* No header declares these. They let a program load that mentions them and only infers. */
static NNFW_STATUS refuse(nnfw_session *session)
{
    NNFW_TRY(enter(session, ANY_STATE, true));
    return fail(session, NNFW_STATUS_ERROR, "plait does not train, quantise or generate code");
}

EXPORT_AS(refuse, nnfw_train);
EXPORT_AS(refuse, nnfw_train_prepare);
EXPORT_AS(refuse, nnfw_train_get_traininfo);
EXPORT_AS(refuse, nnfw_train_set_traininfo);
EXPORT_AS(refuse, nnfw_train_input_tensorinfo);
EXPORT_AS(refuse, nnfw_train_expected_tensorinfo);
EXPORT_AS(refuse, nnfw_train_set_input);
EXPORT_AS(refuse, nnfw_train_set_expected);
EXPORT_AS(refuse, nnfw_train_set_output);
EXPORT_AS(refuse, nnfw_train_get_loss);
EXPORT_AS(refuse, nnfw_train_export_circle);
EXPORT_AS(refuse, nnfw_train_export_circleplus);
EXPORT_AS(refuse, nnfw_train_export_checkpoint);
EXPORT_AS(refuse, nnfw_train_import_checkpoint);
EXPORT_AS(refuse, nnfw_quantize);
EXPORT_AS(refuse, nnfw_set_quantization_type);
EXPORT_AS(refuse, nnfw_set_quantized_model_path);
EXPORT_AS(refuse, nnfw_codegen);
EXPORT_AS(refuse, nnfw_set_codegen_model_path);
EXPORT_AS(refuse, nnfw_run_with_auto_compilation);
EXPORT_AS(refuse, nnfw_odc_delete_minmax_file);
EXPORT_AS(refuse, nnfw_set_odc_param_minmax_records_count);

/* NON_MAX_SUPPRESSION_V4 and V5, and DETECTION_POSTPROCESS. */
#include "common/detection.h"
#include "reference/nn/kernels.h"

static plait_status run_nms(const ref_call *call, plait_error *err)
{
    const char *fault = suppression_run(call->node, call->in, call->out, NULL, call->scratch);
    return fault ? plait_fail(err, PLAIT_BAD_INPUT, "%s", fault) : PLAIT_OK;
}

static plait_status run_postprocess(const ref_call *call, plait_error *err)
{
    (void)err;
    detection_run(call->node, call->in, call->out, (detection_aids){ 0 }, call->scratch);
    return PLAIT_OK;
}

const ref_kernel ref_nms = { .scratch = suppression_scratch_bytes, .run = run_nms };
const ref_kernel ref_detection_postprocess = { .scratch = detection_scratch_bytes,
                                               .run = run_postprocess };

/* NON_MAX_SUPPRESSION_V4 and V5, and DETECTION_POSTPROCESS. */
#include "common/detection.h"
#include "common/scratch.h"
#include "common/suppression.h"
#include "reference/nn/kernels.h"

enum { BOXES, SCORES, LIMIT, OVERLAP, FLOOR, SIGMA };

static size_t nms_scratch(const plait_node *node)
{
    scratch block = { 0 };
    SCRATCH_TAKE(&block, candidate, plait_element_count(node->in[SCORES]));
    return block.used;
}

static float scalar(const ref_call *call, int32_t position)
{
    return position < call->node->in_count ? *(const float *)call->in[position] : 0;
}

static plait_status run_nms(const ref_call *call, plait_error *err)
{
    const plait_node *node = call->node;
    const suppression rule = { .limit = plait_element_count(node->out[0]),
                               .floor = scalar(call, FLOOR),
                               .overlap = scalar(call, OVERLAP),
                               .sigma = scalar(call, SIGMA) };
    if (rule.sigma < 0)
        return plait_fail(err, PLAIT_BAD_INPUT, "sigma cannot be negative");
    candidate *candidates = call->scratch;
    const int32_t count = node->in[SCORES]->dim[0];
    for (int32_t i = 0; i < count; i++)
        candidates[i] = (candidate){ i, 0, ((const float *)call->in[SCORES])[i] };
    const size_t chosen = suppress(candidates, (size_t)count, call->in[BOXES], &rule);
    for (size_t i = 0; i < rule.limit; i++) {
        const candidate result = i < chosen ? candidates[i] : (candidate){ 0 };
        ((int32_t *)call->out[0])[i] = result.box;
        if (node->op == PLAIT_OP_NON_MAX_SUPPRESSION_V5)
            ((float *)call->out[1])[i] = result.score;
    }
    *(int32_t *)call->out[node->out_count - 1] = (int32_t)chosen;
    return PLAIT_OK;
}

static plait_status run_postprocess(const ref_call *call, plait_error *err)
{
    (void)err;
    detection_run(call->node, call->in, call->out, NULL, call->scratch);
    return PLAIT_OK;
}

const ref_kernel ref_nms = { .scratch = nms_scratch, .run = run_nms };
const ref_kernel ref_detection_postprocess = { .scratch = detection_scratch_bytes,
                                               .run = run_postprocess };

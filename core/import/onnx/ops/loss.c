/* The two losses that score a model's result. */
#include "import/onnx/ops/families.h"

static value negative_log_likelihood(builder *b, value logs)
{
    enum { MEAN, SUM, NONE };
    value labels = input(b, 1), class_weights = optional(b, 2), weights = scalar(b, logs->dtype, 1),
          counted = NULL;
    const onnx_attribute *ignored = attribute(b, "ignore_index");
    if (ignored) {
        counted = APPLY(b, NOT_EQUAL, labels, scalar(b, labels->dtype, (double)ignored->integer));
        labels = FORMULA(b, "counted, label: where(counted, label, 0)", counted, labels);
    }
    weights = class_weights ? gathered(b, class_weights, 0, labels)
                            : broadcast(b, weights, shape_of(labels));
    value chosen = picked(
        b, gathered_elements(b, logs, 1, moved(b, unsqueezed(b, labels, 0, 1), -1, 1)), 1, 0);
    value losses = FORMULA(b, "log, weight: -log * weight", chosen, weights);
    if (counted) {
        losses = FORMULA(b, "counted, x: where(counted, x, 0)", counted, losses);
        weights = FORMULA(b, "counted, x: where(counted, x, 0)", counted, weights);
    }
    const int32_t reduction = choice_attribute(b, "reduction", "mean sum none");
    if (reduction == NONE)
        return losses;
    value total = reduced(b, PLAIT_OP_SUM, losses, ~0U);
    return squeezed(
        b, reduction == SUM ? total : APPLY(b, DIV, total, reduced(b, PLAIT_OP_SUM, weights, ~0U)),
        ~0U);
}

static void expand_likelihood(builder *b)
{
    give(b, 0, negative_log_likelihood(b, ranked_input(b, 0, 2, PLAIT_MAX_RANK)));
}

static void expand_cross_entropy(builder *b)
{
    value logs = softmax_along(b, PLAIT_OP_LOG_SOFTMAX, ranked_input(b, 0, 2, PLAIT_MAX_RANK), 1);
    give(b, 0, negative_log_likelihood(b, logs));
    give(b, 1, logs);
}

const onnx_op onnx_loss_ops[] = {
    { "NegativeLogLikelihoodLoss", expand_likelihood },
    { "SoftmaxCrossEntropyLoss", expand_cross_entropy },
    { NULL },
};

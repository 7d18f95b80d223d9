/* Custom operators: those that plait implements, and what to do about the others. */
#include "base/flexbuffer.h"
#include "base/number.h"
#include "import/tflite/reader.h"

#include <float.h>
#include <math.h>

enum { DEFAULT_DETECTIONS_PER_CLASS = 100 };

static plait_status read_number(flex_map *map, const char *key, double most, double *number,
                                plait_error *err)
{
    if (!flex_number(map, key, number))
        return BAD_MODEL(err, "its options lack the number '%s'", key);
    if (!(fabs(*number) <= most))
        return BAD_MODEL(err, "its option '%s' is out of range", key);
    return PLAIT_OK;
}

static bool read_flag(const plait_attrs *attrs, const char *key)
{
    flex_map map;
    double number;
    return flex_open_map(&map, attrs->options, attrs->options_bytes) &&
           flex_number(&map, key, &number) && number != 0;
}

static plait_status read_detection(plait_attrs *attrs, plait_error *err)
{
    const struct {
        const char *key;
        int32_t *integer;
        float *real;
        bool optional;
    } options[] = {
        { "max_detections", .integer = &attrs->max_detections },
        { "max_classes_per_detection", .integer = &attrs->max_classes_per_detection },
        { "detections_per_class", .integer = &attrs->detections_per_class, .optional = true },
        { "num_classes", .integer = &attrs->class_count },
        { "nms_score_threshold", .real = &attrs->score_threshold },
        { "nms_iou_threshold", .real = &attrs->iou_threshold },
        { "y_scale", .real = &attrs->scale_y },
        { "x_scale", .real = &attrs->scale_x },
        { "h_scale", .real = &attrs->scale_h },
        { "w_scale", .real = &attrs->scale_w },
    };
    flex_map map;
    if (!flex_open_map(&map, attrs->options, attrs->options_bytes))
        return BAD_MODEL(err, "its options are not a FlexBuffer map");
    double number;
    attrs->regular_nms = read_flag(attrs, "use_regular_nms");
    attrs->detections_per_class = DEFAULT_DETECTIONS_PER_CLASS;
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (options[i].optional && !flex_number(&map, options[i].key, &number))
            continue;
        const double most = options[i].real ? (double)FLT_MAX : (double)INT32_MAX;
        PLAIT_TRY(read_number(&map, options[i].key, most, &number, err));
        if (options[i].real)
            *options[i].real = (float)number;
        else
            *options[i].integer = (int32_t)number;
    }
    return PLAIT_OK;
}

/* MediaPipe stores a C struct of int32 members. It begins with the padding, counted from 1. */
static plait_status read_struct(plait_attrs *attrs, int32_t *const *members, size_t count,
                                plait_error *err)
{
    const uint8_t *words = attrs->options;
    if (attrs->options_bytes < 4 * (count + 1))
        return BAD_MODEL(err, "its options have %zu bytes, and it needs %zu", attrs->options_bytes,
                         4 * (count + 1));
    const int32_t padding = (int32_t)fb_load_signed(words, 4);
    if (padding != 1 && padding != 2)
        return BAD_MODEL(err, "its padding has the unknown code %d", padding);
    attrs->padding = padding == 1 ? PLAIT_PAD_SAME : PLAIT_PAD_VALID;
    for (size_t i = 0; i < count; i++)
        *members[i] = (int32_t)fb_load_signed(words + 4 * (i + 1), 4);
    return PLAIT_OK;
}

static plait_status read_transpose_conv(plait_attrs *attrs, plait_error *err)
{
    int32_t *const members[] = { &attrs->stride_w, &attrs->stride_h };
    return read_struct(attrs, members, COUNT_OF(members), err);
}

static plait_status read_pool(plait_attrs *attrs, plait_error *err)
{
    int32_t activation = 0;
    int32_t *const members[] = { &attrs->stride_w, &attrs->stride_h, &attrs->filter_w,
                                 &attrs->filter_h, &activation };
    PLAIT_TRY(read_struct(attrs, members, COUNT_OF(members), err));
    if (activation < 0 || activation > PLAIT_ACT_SIGN_BIT)
        return BAD_MODEL(err, "its activation has the unknown code %d", activation);
    attrs->activation = (plait_activation)activation;
    return PLAIT_OK;
}

static plait_status read_tensorflow_flags(plait_attrs *attrs, plait_error *err)
{
    (void)err;
    attrs->adjoint_x = read_flag(attrs, "adj_x");
    attrs->adjoint_y = read_flag(attrs, "adj_y");
    attrs->keep_dims = read_flag(attrs, "keep_dims");
    return PLAIT_OK;
}

static const struct known_operator {
    const char *name;
    plait_op op;
    plait_status (*read_options)(plait_attrs *attrs, plait_error *err);
} known_operators[] = {
    { "TFLite_Detection_PostProcess", PLAIT_OP_DETECTION_POSTPROCESS, read_detection },
    { "Convolution2DTransposeBias", PLAIT_OP_TRANSPOSE_CONV_BIAS, read_transpose_conv },
    { "MaxPoolingWithArgmax2D", PLAIT_OP_MAX_POOL_WITH_ARGMAX, read_pool },
    { "MaxUnpooling2D", PLAIT_OP_MAX_UNPOOL, read_pool },
    /* TensorFlow's own operators, which converters passed through before they became builtins. */
    { "AddV2", PLAIT_OP_ADD, read_tensorflow_flags },
    { "All", PLAIT_OP_REDUCE_ALL, read_tensorflow_flags },
    { "BatchMatMulV2", PLAIT_OP_BATCH_MATMUL, read_tensorflow_flags },
    { "BroadcastTo", PLAIT_OP_BROADCAST_TO, read_tensorflow_flags },
};

static const struct advice {
    const char *prefix, *text;
} advice[] = {
    { "Flex", "plait lacks this Flex operator; write that step of the model with other operators, "
              "compute it outside the model, or supply it by a plugin" },
    { "edgetpu-custom-op", "the model was compiled for the Edge TPU; use the file that went into "
                           "edgetpu_compiler" },
    { "ethos-u", "the model was compiled for an Ethos-U NPU; use the file that went into Vela" },
    { "DISPATCH_OP", "the model was compiled for a vendor's NPU; use the original model" },
    { "", "it is a custom operator; put a plugin that supplies it on plugin_path" },
};

static bool serves_training(const char *name)
{
    static const char *const marks[] = { "Grad", "Backprop", "Apply", "FlexSave", "FlexRestore" };
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(name, marks[i]))
            return true;
    return false;
}

static const char *advice_for(const char *name)
{
    if (!strncmp(name, "Flex", strlen("Flex")) && serves_training(name))
        return "it serves training, which plait does not do; run a signature that only infers, or "
               "convert that function alone";
    const struct advice *row = advice;
    while (strncmp(name, row->prefix, strlen(row->prefix)) != 0)
        row++;
    return row->text;
}

plait_status import_custom(importer *self, ir_node *node)
{
    for (size_t i = 0; i < COUNT_OF(known_operators); i++) {
        const struct known_operator *known = &known_operators[i];
        if (!strcmp(node->op_name, known->name)) {
            node->op = known->op;
            PLAIT_TRY(import_spend(self, node->attrs.options_bytes));
            return known->read_options(&node->attrs, self->err);
        }
    }
    node->advice = advice_for(node->op_name);
    return PLAIT_OK;
}

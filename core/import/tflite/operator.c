/* An operator's code and operands. */
#include "base/number.h"
#include "import/tflite/reader.h"
#include "import/tflite/schema.h"

#include <inttypes.h>
#include <plait/graph.h>

enum { CODE_DELEGATE = 51, CODE_ESCAPE = 127, FIRST_STABLEHLO = 162, FIRST_PLAIT_CODE = 256 };

#define STABLEHLO(name) "STABLEHLO_" #name

/* From FIRST_STABLEHLO on. The gaps are operators that have a code in plait. */
// clang-format off
static const char *const stablehlo_names[] = {
    STABLEHLO(LOGISTIC), STABLEHLO(ADD), STABLEHLO(DIVIDE), STABLEHLO(MULTIPLY), STABLEHLO(MAXIMUM),
    STABLEHLO(RESHAPE), STABLEHLO(CLAMP), STABLEHLO(CONCATENATE), STABLEHLO(BROADCAST_IN_DIM),
    STABLEHLO(CONVOLUTION), STABLEHLO(SLICE), STABLEHLO(CUSTOM_CALL), STABLEHLO(REDUCE),
    STABLEHLO(ABS), STABLEHLO(AND), STABLEHLO(COSINE), STABLEHLO(EXPONENTIAL), STABLEHLO(FLOOR),
    STABLEHLO(LOG), STABLEHLO(MINIMUM), STABLEHLO(NEGATE), STABLEHLO(OR), STABLEHLO(POWER),
    STABLEHLO(REMAINDER), STABLEHLO(RSQRT), STABLEHLO(SELECT), STABLEHLO(SUBTRACT), STABLEHLO(TANH),
    STABLEHLO(SCATTER), STABLEHLO(COMPARE), STABLEHLO(CONVERT), STABLEHLO(DYNAMIC_SLICE),
    STABLEHLO(DYNAMIC_UPDATE_SLICE), STABLEHLO(PAD), STABLEHLO(IOTA), STABLEHLO(DOT_GENERAL),
    STABLEHLO(REDUCE_WINDOW), STABLEHLO(SORT), STABLEHLO(WHILE), STABLEHLO(GATHER),
    STABLEHLO(TRANSPOSE), NULL, STABLEHLO(RNG_BIT_GENERATOR), NULL, NULL, STABLEHLO(SHIFT_LEFT),
    STABLEHLO(CBRT), STABLEHLO(CASE),
};
// clang-format on

static const char stablehlo_advice[] =
    "LiteRT's interpreter lacks it too; write that step of the model in another way, or compute it "
    "outside the model";
static const char bcq_advice[] =
    "binary-coded weights have no public layout; export the model without BCQ";

/* Circle's own operators count down from -2. */
static const struct circle_operator {
    plait_op op;
    const char *name, *advice; /* Of one that plait lacks. */
} circle_operators[] = {
    [2] = { PLAIT_OP_INSTANCE_NORM },
    [3] = { PLAIT_OP_CUSTOM, "BCQ_FULLY_CONNECTED", bcq_advice },
    [4] = { PLAIT_OP_CUSTOM, "BCQ_GATHER", bcq_advice },
    [5] = { PLAIT_OP_GRU },
    [6] = { PLAIT_OP_RMS_NORM },
    [7] = { PLAIT_OP_ROPE },
    [8] = { PLAIT_OP_CUSTOM, "RUN_MODEL",
            "a model may not open another file; connect the models in an nnpackage instead" },
    [9] = { PLAIT_OP_ATTENTION },
};

/* The code outgrew its byte, and the formats mended that differently. */
static int32_t read_code(const model_file *file, fb_table table)
{
    const int32_t byte = (int32_t)fb_signed(table, CODE_BYTE, 1, 0);
    const int32_t wide = (int32_t)fb_signed(table, CODE_WIDE, 4, 0);
    if (file->circle && byte != CODE_ESCAPE && (byte || !wide))
        return byte;
    return file->circle ? wide : MAX(byte, wide);
}

static void set_operator(ir_node *node, plait_op op, const char *name, const char *advice)
{
    node->op = op;
    node->op_name = name ? name : plait_op_name(op);
    node->advice = advice;
    node->attrs.name = name;
}

static plait_status identify_builtin(model_file *file, int32_t code, ir_node *node)
{
    if (code >= 0 && code < FIRST_PLAIT_CODE && plait_op_name((plait_op)code)) {
        set_operator(node, (plait_op)code, NULL, NULL);
    } else if (file->circle && code <= -2 && code > -(int32_t)COUNT_OF(circle_operators)) {
        const struct circle_operator *known = &circle_operators[-code];
        set_operator(node, known->op, known->name, known->advice);
    } else if (code >= FIRST_STABLEHLO &&
               code - FIRST_STABLEHLO < (int32_t)COUNT_OF(stablehlo_names)) {
        set_operator(node, PLAIT_OP_CUSTOM, stablehlo_names[code - FIRST_STABLEHLO],
                     stablehlo_advice);
    } else if (code == CODE_DELEGATE) {
        set_operator(node, PLAIT_OP_CUSTOM, "DELEGATE",
                     "it stands for a part compiled for another runtime; use the original model");
    } else {
        const char *name = arena_format(file->importer->pool, "BUILTIN_%d", code);
        if (!name)
            return out_of_memory(file->err);
        set_operator(
            node, PLAIT_OP_CUSTOM, name,
            "its code is newer than this release; update plait, or use an older converter");
    }
    return PLAIT_OK;
}

static plait_status read_custom(model_file *file, fb_table table, const char *name, ir_node *node)
{
    set_operator(node, PLAIT_OP_CUSTOM, name, NULL);
    const fb_vector options = fb_items(table, OPERATOR_CUSTOM_OPTIONS, 1);
    const uint64_t offset = fb_unsigned(table, OPERATOR_LARGE_OPTIONS_OFFSET, 8);
    const uint64_t bytes =
        offset > 1 ? fb_unsigned(table, OPERATOR_LARGE_OPTIONS_SIZE, 8) : (uint64_t)options.count;
    node->attrs.options = offset > 1 ? fb_span(&file->bytes, offset, bytes) : options.data;
    node->attrs.options_bytes = node->attrs.options ? (size_t)bytes : 0;
    return import_custom(file->importer, node);
}

static plait_status read_meaning(model_file *file, fb_table table, ir_node *node)
{
    const uint64_t index = fb_unsigned(table, OPERATOR_CODE_INDEX, 4);
    if (index >= (uint64_t)file->operator_codes.count)
        return BAD_MODEL(file->err, "it refers to operator code %" PRIu64 ", but the model has %d",
                         index, file->operator_codes.count);
    const fb_table code_table = fb_table_at(file->operator_codes, (int32_t)index);
    const int32_t code = read_code(file, code_table);
    if (code == PLAIT_OP_CUSTOM)
        return read_custom(file, table, fb_string(code_table, CODE_CUSTOM_NAME), node);
    PLAIT_TRY(identify_builtin(file, code, node));
    return import_options(file, table, node);
}

/* Old converters declare them uint8 in a quantised model, though they are always float32. */
static void declare_detections(ir_graph *graph, ir_list results)
{
    for (int32_t i = 0; i < results.count; i++) {
        graph->tensors[results.at[i]].dtype = PLAIT_F32;
        graph->tensors[results.at[i]].quant = (plait_quant){ 0 };
    }
}

plait_status import_operator(model_file *file, fb_table table, ir_graph *graph, ir_node *node)
{
    node->op_name = "unknown";
    /* A window that has no option for a stride or a dilation steps by 1. */
    plait_attrs *attrs = &node->attrs;
    attrs->size = sizeof *attrs;
    attrs->stride_d = attrs->stride_h = attrs->stride_w = 1;
    attrs->dilation_d = attrs->dilation_h = attrs->dilation_w = 1;
    PLAIT_TRY(read_meaning(file, table, node));
    PLAIT_TRY(import_list(file, fb_items(table, OPERATOR_INPUTS, 4), graph, -1, &node->in));
    PLAIT_TRY(import_list(file, fb_items(table, OPERATOR_OUTPUTS, 4), graph, 0, &node->out));
    if (node->op == PLAIT_OP_DETECTION_POSTPROCESS)
        declare_detections(graph, node->out);
    return import_list(file, fb_items(table, OPERATOR_INTERMEDIATES, 4), graph, 0,
                       &node->intermediate);
}

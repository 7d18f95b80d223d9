#include "kit/element.h"
#include "kit/graph.h"

typedef enum field_kind { WHOLE, REAL, FLAG } field_kind;

static const struct field {
    const char *name;
    size_t offset;
    field_kind kind;
    double unset;
} fields[] = {
#define FIELD(name, kind, unset)                        \
    {                                                   \
#name, offsetof(plait_attrs, name), kind, unset \
    }
    FIELD(stride_d, WHOLE, 1),     FIELD(stride_h, WHOLE, 1),
    FIELD(stride_w, WHOLE, 1),     FIELD(dilation_d, WHOLE, 1),
    FIELD(dilation_h, WHOLE, 1),   FIELD(dilation_w, WHOLE, 1),
    FIELD(filter_h, WHOLE, 0),     FIELD(filter_w, WHOLE, 0),
    FIELD(axis, WHOLE, 0),         FIELD(batch_dims, WHOLE, 0),
    FIELD(block_size, WHOLE, 0),   FIELD(radius, WHOLE, 0),
    FIELD(mode, WHOLE, 0),         FIELD(begin_mask, WHOLE, 0),
    FIELD(end_mask, WHOLE, 0),     FIELD(shrink_axis_mask, WHOLE, 0),
    FIELD(alpha, REAL, 0),         FIELD(beta, REAL, 0),
    FIELD(epsilon, REAL, 0),       FIELD(scale, REAL, 0),
    FIELD(cell_clip, REAL, 0),     FIELD(projection_clip, REAL, 0),
    FIELD(keep_dims, FLAG, 0),     FIELD(asymmetric_inputs, FLAG, 0),
    FIELD(adjoint_x, FLAG, 0),     FIELD(adjoint_y, FLAG, 0),
    FIELD(align_corners, FLAG, 0), FIELD(half_pixel_centers, FLAG, 0),
    FIELD(approximate, FLAG, 0),   FIELD(exclusive, FLAG, 0),
    FIELD(reverse, FLAG, 0),       FIELD(time_major, FLAG, 0),
    FIELD(merge_outputs, FLAG, 0),
};

static void print_attrs(const plait_attrs *attrs, FILE *file)
{
    static const plait_dtype dtypes[] = { [WHOLE] = PLAIT_I32, PLAIT_F32, PLAIT_BOOL };
    static const char *const activations[] = { "",       " relu", " relu_n1_to_1",
                                               " relu6", " tanh", " sign_bit" };
    fprintf(file, "%s%s", activations[attrs->activation],
            attrs->padding == PLAIT_PAD_VALID ? " valid" : "");
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        const double value =
            element_number(dtypes[field->kind], (const char *)attrs + field->offset, 0);
        if (value != field->unset)
            fprintf(file, " %s=%g", field->name, value);
    }
}

static void print_tensor(const kit_tensor *tensor, FILE *file)
{
    enum { MOST_VALUES = 12 };
    static const char *const roles[] = { "input", "constant", "variable", "result" };
    const plait_tensor *info = &tensor->info;
    fprintf(file, "    %-4s %-8s %s[", info->name,
            kit_is_output(tensor) ? "output" : roles[tensor->role], plait_dtype_name(info->dtype));
    for (int32_t i = 0; i < info->rank; i++)
        fprintf(file, "%s%d", i ? "," : "", info->dim[i]);
    fprintf(file, "]");
    if (info->quant.count)
        fprintf(file, " scale=%g%s zero=%d", info->quant.scale[0],
                info->quant.count > 1 ? ",..." : "", info->quant.zero_point[0]);
    if (tensor->tolerance > 0)
        fprintf(file, " tolerance=%.2g", tensor->tolerance);
    const size_t count = element_number_count(info);
    for (size_t i = 0; info->constant && count <= MOST_VALUES && i < count; i++)
        fprintf(file, "%s%g", i ? " " : " = ", element_number(info->dtype, tensor->value, i));
    fprintf(file, "\n");
}

static void print_node(const kit_node *node, FILE *file)
{
    fprintf(file, "  %s(", plait_op_name(node->op));
    for (int32_t i = 0; i < node->in_count; i++)
        fprintf(file, "%s%s", i ? ", " : "", node->in[i] ? node->in[i]->info.name : "-");
    fprintf(file, ")");
    print_attrs(&node->attrs, file);
    fprintf(file, "\n");
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i] && node->in[i]->role != KIT_RESULT)
            print_tensor(node->in[i], file);
    for (int32_t i = 0; i < node->out_count; i++)
        print_tensor(node->out[i], file);
}

void kit_graph_print(const kit_graph *graph, FILE *file)
{
    for (int32_t i = 0; i < graph->node_count; i++)
        print_node(&graph->nodes[i], file);
}

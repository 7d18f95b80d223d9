/* Einsum, as a matrix product for each pair of operands in turn. */
#include "import/onnx/ops/layer.h"

/* An axis's label is its letter. Those that an ellipsis stands for count up to the last. */
enum { LABEL_COUNT = 128, LAST_ELLIPSIS_LABEL = PLAIT_MAX_RANK };

typedef struct labelled {
    value tensor;
    sizes labels;
} labelled;

static int32_t position_of(sizes labels, int64_t label)
{
    for (int32_t i = 0; i < labels.count; i++)
        if (labels.at[i] == label)
            return i;
    return -1;
}

/* Reads up to a comma or an arrow. `rank` is the operand's, or else -1, with `spare` the
 * ellipsis's. */
static sizes read_labels(builder *b, const char **text, int32_t rank, int32_t *spare)
{
    sizes labels = { 0 };
    int32_t ellipsis = -1;
    for (; **text && **text != ',' && **text != '-'; ++*text) {
        const char letter = **text;
        if ((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'))
            append(b, &labels, letter);
        else if (letter == '.')
            ellipsis = labels.count;
        else
            NEED(b, letter == ' ', "its equation cannot be read");
    }
    const int32_t unnamed = ellipsis < 0 ? 0 : rank < 0 ? *spare : rank - labels.count;
    NEED(b, rank < 0 || (unnamed >= 0 && labels.count + unnamed == rank),
         "its equation does not suit its inputs");
    *spare = MAX(*spare, unnamed);
    sizes whole = part_of(labels, 0, ellipsis);
    for (int32_t i = unnamed - 1; i >= 0; i--)
        append(b, &whole, LAST_ELLIPSIS_LABEL - i);
    return joined(b, whole, part_of(labels, ellipsis, labels.count));
}

static labelled without_axis(builder *b, value tensor, sizes labels, int32_t axis)
{
    return (labelled){ tensor, joined(b, part_of(labels, 0, axis),
                                      part_of(labels, axis + 1, labels.count)) };
}

/* Takes the diagonal where a label repeats, and sums over the axes that nothing later uses. */
static labelled simplified(builder *b, labelled x, const int32_t *uses)
{
    for (int32_t axis = x.labels.count - 1; axis >= 0; axis--) {
        const int32_t first = position_of(x.labels, x.labels.at[axis]), rank = x.tensor->rank;
        value tensor = x.tensor;
        if (first < axis)
            tensor = FORMULA(b, "x, i, j: where(i == j, x, 0)", tensor,
                             counting(b, PLAIT_I32, tensor->dim[first], rank - 1 - first),
                             counting(b, PLAIT_I32, tensor->dim[axis], rank - 1 - axis));
        if (first < axis || !uses[x.labels.at[axis]])
            x = without_axis(b,
                             squeezed(b, reduced(b, PLAIT_OP_SUM, tensor, 1U << axis), 1U << axis),
                             x.labels, axis);
    }
    return x;
}

static value in_order(builder *b, labelled x, sizes labels)
{
    for (int32_t i = 0; i < labels.count; i++) {
        labels.at[i] = position_of(x.labels, labels.at[i]);
        NEED(b, labels.at[i] >= 0, "its result has a label that no input has");
    }
    return transposed(b, x.tensor, labels);
}

/* [batch..., rows, columns], for these three sets of labels. */
static value as_matrices(builder *b, labelled x, sizes batch, sizes rows, sizes columns)
{
    value turned = in_order(b, x, joined(b, joined(b, batch, rows), columns));
    const int32_t split = batch.count + rows.count;
    const sizes matrix = SIZES((int64_t)elements_between(turned, batch.count, split),
                               (int64_t)elements_between(turned, split, turned->rank));
    return reshaped(b, turned, joined(b, part_of(shape_of(turned), 0, batch.count), matrix));
}

static labelled contracted(builder *b, labelled left, labelled right, const int32_t *uses)
{
    sizes batch = { 0 }, summed = { 0 }, rows = { 0 }, columns = { 0 }, free_sizes = { 0 };
    for (int32_t i = 0; i < left.labels.count; i++) {
        const int64_t label = left.labels.at[i];
        const bool is_shared = position_of(right.labels, label) >= 0;
        append(b, !is_shared ? &rows : uses[label] ? &batch : &summed, label);
        if (!is_shared)
            append(b, &free_sizes, left.tensor->dim[i]);
    }
    for (int32_t i = 0; i < right.labels.count; i++) {
        if (position_of(left.labels, right.labels.at[i]) < 0) {
            append(b, &columns, right.labels.at[i]);
            append(b, &free_sizes, right.tensor->dim[i]);
        }
    }
    value first = as_matrices(b, left, batch, rows, summed);
    const bool lasting = begin_lasting_for(b, right.tensor);
    value second = as_matrices(b, right, batch, summed, columns);
    end_lasting(b, lasting);
    value product = multiplied(b, first, second, NULL, false);
    return (labelled){ reshaped(b, product,
                                joined(b, part_of(shape_of(product), 0, batch.count), free_sizes)),
                       joined(b, joined(b, batch, rows), columns) };
}

static void count_uses(int32_t *uses, sizes labels, int32_t change)
{
    for (int32_t i = 0; i < labels.count; i++)
        uses[labels.at[i]] += change;
}

static void expand_einsum(builder *b)
{
    const onnx_attribute *equation = attribute(b, "equation");
    NEED(b, equation && equation->text && b->node->in_count, "it needs an equation and inputs");
    const char *text = equation->text;
    labelled *operands = scratch(b, (size_t)b->node->in_count, sizeof *operands);
    int32_t uses[LABEL_COUNT] = { 0 }, spare = 0;
    for (int32_t i = 0; i < b->node->in_count; i++) {
        text += i && *text == ',';
        operands[i] = (labelled){ input(b, i), read_labels(b, &text, input(b, i)->rank, &spare) };
        count_uses(uses, operands[i].labels, 1);
    }
    sizes wanted = { 0 };
    if (strncmp(text, "->", 2) == 0) {
        text += 2;
        wanted = read_labels(b, &text, -1, &spare);
    } else {
        for (int32_t label = 0; label < LABEL_COUNT; label++)
            if (label <= LAST_ELLIPSIS_LABEL ? uses[label] : uses[label] == 1)
                append(b, &wanted, label);
    }
    NEED(b, !*text, "its equation does not suit its inputs");
    count_uses(uses, wanted, 1);
    labelled result = { NULL };
    for (int32_t i = 0; i < b->node->in_count; i++) {
        count_uses(uses, operands[i].labels, -1);
        count_uses(uses, result.labels, 1);
        const labelled next = simplified(b, operands[i], uses);
        count_uses(uses, result.labels, -1);
        result = i ? contracted(b, result, next, uses) : next;
    }
    give(b, 0, in_order(b, simplified(b, result, uses), wanted));
}

const onnx_op onnx_einsum_ops[] = {
    { "Einsum", expand_einsum },
    { NULL },
};

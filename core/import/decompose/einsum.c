/* Einsum, as sums, transposes and one batch of matrix products. */
#include "import/decompose/site.h"

/* The axes of an ellipsis have the labels from 0 up, counted from its end, as broadcasting does. */
typedef struct labels {
    int32_t count;
    char at[PLAIT_MAX_RANK];
} labels;

typedef struct term {
    int32_t tensor;
    labels axes;
} term;

static int32_t position_of(const labels *list, char label)
{
    const char *found = memchr(list->at, label, (size_t)list->count);
    return found ? (int32_t)(found - list->at) : -1;
}

static bool has_label(const labels *list, char label)
{
    return position_of(list, label) >= 0;
}

static void add_label(emitter *e, labels *list, char label)
{
    if (list->count == PLAIT_MAX_RANK || has_label(list, label))
        UNSUPPORTED(e, "a term of its equation repeats a letter, or has over %d", PLAIT_MAX_RANK);
    else
        list->at[list->count++] = label;
}

/* Takes the next term off `text`, with the comma or the arrow after it. */
static labels take_term(emitter *e, plait_string *text, int32_t rank)
{
    const int32_t dots = 3;
    int32_t length = 0;
    while ((size_t)length < text->length && length <= PLAIT_MAX_RANK + dots &&
           text->text[length] != ',' && text->text[length] != '-')
        length++;
    labels list = { 0 };
    for (int32_t i = 0; i < length; i++) {
        if (text->text[i] != '.') {
            add_label(e, &list, text->text[i]);
            continue;
        }
        for (int32_t left = rank - (length - dots); left > 0; left--)
            add_label(e, &list, (char)(left - 1));
        i += dots - 1;
    }
    if (list.count != rank)
        UNSUPPORTED(e, "its equation does not fit the ranks that its operands declare");
    const bool arrow = (size_t)length < text->length && text->text[length] == '-';
    const size_t taken = MIN(text->length, (size_t)length + 1 + arrow);
    *text = (plait_string){ text->text + taken, text->length - taken };
    return list;
}

/* Sums over the axes that neither the other operand nor the result has. */
static term sum_own_axes(emitter *e, term x, const labels *other, const labels *result)
{
    term summed = { x.tensor };
    int32_t axes[PLAIT_MAX_RANK], count = 0;
    for (int32_t axis = 0; axis < x.axes.count; axis++) {
        if (has_label(other, x.axes.at[axis]) || has_label(result, x.axes.at[axis]))
            add_label(e, &summed.axes, x.axes.at[axis]);
        else
            axes[count++] = axis;
    }
    if (count)
        summed.tensor = emit_arithmetic(e, PLAIT_OP_SUM, NULL,
                                        LIST(x.tensor, emit_vector(e, (ir_list){ count, axes })));
    return summed;
}

static int32_t in_order(emitter *e, term x, const labels *wanted)
{
    int32_t order[PLAIT_MAX_RANK];
    for (int32_t axis = 0; axis < wanted->count; axis++)
        if ((order[axis] = position_of(&x.axes, wanted->at[axis])) < 0)
            return UNSUPPORTED(e, "its result has a letter that no operand has");
    return emit_transpose(e, x.tensor, (ir_list){ wanted->count, order });
}

/* Those of `from` that `first` and `second` each have, or lack, as asked. */
static labels chosen(emitter *e, const labels *from, const labels *first, bool in_first,
                     const labels *second, bool in_second)
{
    labels list = { 0 };
    for (int32_t i = 0; i < from->count; i++)
        if (has_label(first, from->at[i]) == in_first &&
            has_label(second, from->at[i]) == in_second)
            add_label(e, &list, from->at[i]);
    return list;
}

static labels joined(emitter *e, labels list, const labels *second, const labels *third)
{
    for (int32_t i = 0; i < second->count; i++)
        add_label(e, &list, second->at[i]);
    for (int32_t i = 0; i < third->count; i++)
        add_label(e, &list, third->at[i]);
    return list;
}

static int32_t sizes_of(emitter *e, term x, const labels *wanted)
{
    int32_t axes[PLAIT_MAX_RANK];
    for (int32_t i = 0; i < wanted->count; i++)
        axes[i] = position_of(&x.axes, wanted->at[i]);
    return EMIT(e, GATHER, emit_shape(e, x.tensor),
                emit_vector(e, (ir_list){ wanted->count, axes }));
}

static int32_t merged_size(emitter *e, term x, const labels *wanted)
{
    return EMIT_WITH(e, REDUCE_PROD, WITH(.keep_dims = true), sizes_of(e, x, wanted), VECTOR(e, 0));
}

static int32_t as_matrices(emitter *e, term x, const labels *batch, const labels *rows,
                           const labels *columns)
{
    const labels order = joined(e, *batch, rows, columns);
    return RESHAPE_TO(e, in_order(e, x, &order), sizes_of(e, x, batch), merged_size(e, x, rows),
                      merged_size(e, x, columns));
}

static term contract(emitter *e, term a, term b, const labels *result)
{
    const labels batch = chosen(e, &a.axes, &b.axes, true, result, true);
    const labels inner = chosen(e, &a.axes, &b.axes, true, result, false);
    const labels rows = chosen(e, &a.axes, &b.axes, false, result, true);
    const labels columns = chosen(e, &b.axes, &a.axes, false, result, true);
    const int32_t product = emit_arithmetic(e, PLAIT_OP_BATCH_MATMUL, WITH(0),
                                            LIST(as_matrices(e, a, &batch, &rows, &inner),
                                                 as_matrices(e, b, &batch, &inner, &columns)));
    return (term){ RESHAPE_TO(e, product, emit_sizes_before(e, product, -2), sizes_of(e, a, &rows),
                              sizes_of(e, b, &columns)),
                   joined(e, batch, &rows, &columns) };
}

int32_t einsum(emitter *e, site *at)
{
    if (at->in.count > 2)
        return emit_fail(e, PLAIT_BAD_MODEL, "it takes one input or two");
    plait_string equation = attribute_text(at, "equation");
    term terms[2] = { { 0 }, { 1 } };
    for (int32_t i = 0; i < at->in.count; i++)
        terms[i].axes = take_term(e, &equation, emit_declared(e, i)->rank);
    const labels result = take_term(e, &equation, site_result(at, 0)->rank);
    const term a = sum_own_axes(e, terms[0], &terms[1].axes, &result);
    if (at->in.count == 1)
        return in_order(e, a, &result);
    const term b = sum_own_axes(e, terms[1], &terms[0].axes, &result);
    return in_order(e, contract(e, a, b, &result), &result);
}

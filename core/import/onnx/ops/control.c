/* The steps that the reader puts around and inside If, Loop and Scan. */
#include "import/onnx/ops/layout.h"

static void expand_condition(builder *b)
{
    give(b, 0, cast(b, input(b, 0), PLAIT_BOOL));
}

static void expand_test(builder *b)
{
    give(b, 0,
         FORMULA(b, "i, limit, goes_on: i < limit & goes_on", input(b, 0), input(b, 1),
                 input(b, 2)));
}

static void expand_count(builder *b)
{
    give(b, 0, FORMULA(b, "i: i + 1", input(b, 0)));
}

static void expand_append(builder *b)
{
    value rows = ranked_input(b, 0, 1, PLAIT_MAX_RANK), row = unsqueezed(b, input(b, 1), 1, 0);
    give(b, 0, rows->dim[0] ? CONCATENATED(b, 0, rows, row) : row);
}

static void expand_scan_input(builder *b)
{
    value x = input(b, 0);
    give(b, 0,
         reversed(b, moved(b, x, axis_attribute(b, 0, x->rank), 0),
                  integer_attribute(b, "reverse", 0) != 0));
}

static void expand_scan_output(builder *b)
{
    value x = input(b, 0);
    give(b, 0,
         moved(b, reversed(b, x, integer_attribute(b, "reverse", 0) != 0), 0,
               axis_attribute(b, 0, x->rank)));
}

static void expand_length(builder *b)
{
    give(b, 0, scalar(b, PLAIT_I64, input(b, 0)->dim[0]));
}

static void expand_take(builder *b)
{
    give(b, 0, gathered(b, input(b, 0), 0, input(b, 1)));
}

/* The first row fills the whole result, whose shape is then the same in every later round. */
static void expand_put(builder *b)
{
    enum { ROWS, ROW, COUNTER, SCANNED };
    value rows = input(b, ROWS), row = unsqueezed(b, input(b, ROW), 1, 0);
    sizes shape = shape_of(row);
    shape.at[0] = input(b, SCANNED)->dim[0];
    value begin = padded_axis(b, unsqueezed(b, input(b, COUNTER), 1, 0), 0, 0, row->rank - 1, NULL);
    give(b, 0,
         rows->dim[0] ? NODE(b, DYNAMIC_UPDATE_SLICE, NULL, rows, row, begin)
                      : broadcast(b, row, shape));
}

#define STEP(name, expand) const onnx_op onnx_##name = { #name, expand, .traits = ONNX_OWN_TYPES }

STEP(condition, expand_condition);
STEP(loop_test, expand_test);
STEP(loop_count, expand_count);
STEP(loop_append, expand_append);
STEP(scan_input, expand_scan_input);
STEP(scan_length, expand_length);
STEP(scan_take, expand_take);
STEP(scan_put, expand_put);
STEP(scan_output, expand_scan_output);

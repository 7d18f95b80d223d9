/* GATHER, EMBEDDING_LOOKUP and GATHER_ND. An index that is out of range reads element 0, and fails
 * the run once it has finished. */
#include "acl_cl/arithmetic/low_bit.h"
#include "acl_cl/arithmetic/numeric.h"
#include "acl_cl/ops/ops.h"
#include "common/movement.h"
#include "semantics/operand.h"

static const char OUT_OF_RANGE[] = "an index is out of range";

/* Index i is tested against lengths[i % count]. */
static bool is_known_in_range(const plait_tensor *indices, const int32_t *lengths, size_t count)
{
    for (size_t i = 0; indices->constant && i < plait_element_count(indices); i++)
        if ((uint64_t)index_at(indices, indices->constant->data, i) >= (uint64_t)lengths[i % count])
            return false;
    return indices->constant;
}

/* Adds an axis to `row`, at the index that lies at `at`. */
static kw_index pick(kw_writer *kw, const plait_node *node, const plait_tensor *indices,
                     kw_index at, kw_index row, size_t length)
{
    const kw_value index = kw_read(kw, indices, at, 1);
    const char *outside =
        kw_format(kw, "(u%s)%s >= %zu", kw_type_name(index.type, 1), index.text, length);
    if (op_of(node->op)->fault(node))
        kw_fault(kw, node->out[0], outside);
    return kw_join(kw, row, length,
                   kw_computed(kw, length, "%s ? 0 : (int)%s", outside, index.text));
}

/* The table, if its rows are dequantised from few bits. Tied to a layer, it is stored once. */
static const plait_tensor *low_bit_table(const plait_node *node)
{
    const gather shape = gather_of(node);
    const plait_tensor *table = node->in[shape.table_input];
    const bool takes_rows = table->rank == 2 && shape.outer == 1 &&
                            shape.length == (size_t)table->dim[0] &&
                            shape.inner == (size_t)table->dim[1];
    return takes_rows && node->out[0]->dtype == PLAIT_F32 && is_low_bit(table) ? table : NULL;
}

static const char *validate(const plait_node *node)
{
    const gather shape = gather_of(node);
    const plait_tensor *table = node->in[shape.table_input], *y = node->out[0];
    if (!plait_element_count(table) || (!plait_element_count(y) && shape.picks))
        return "an empty table is not implemented";
    if (table->dtype != y->dtype && !low_bit_table(node) &&
        (y->dtype != PLAIT_F32 || !quant_is(table) || table->quant.block))
        return "the table must have the result's type, or be quantised without blocks";
    return NULL;
}

static const char *fault(const plait_node *node)
{
    const gather shape = gather_of(node);
    const int32_t length = (int32_t)shape.length;
    return is_known_in_range(node->in[shape.index_input], &length, 1) ? NULL : OUT_OF_RANGE;
}

static bool has_quads(const plait_node *node)
{
    return gather_of(node).inner % KW_QUAD == 0;
}

static kw_value formula(kw_writer *kw, const plait_node *node, kw_place place)
{
    const gather shape = gather_of(node);
    const plait_tensor *table = node->in[shape.table_input];
    kw_index row = place.at;
    const kw_index inner = kw_split(kw, &row, shape.inner), which = kw_split(kw, &row, shape.picks);
    const kw_index index = kw_join(kw, kw_quotient(kw, row, shape.outer), shape.picks, which);
    row = pick(kw, node, node->in[shape.index_input], index, row, shape.length);
    if (low_bit_table(node))
        return low_bit_row(kw, table, row, inner, place.lanes);
    const kw_index at = kw_join(kw, row, shape.inner, inner);
    const kw_value value = kw_read(kw, table, at, place.lanes);
    return table->dtype == place.tensor->dtype ? value : dequantised(kw, table, at, value);
}

const ocl_op ocl_gather = { OP_MOVE,
                            validate,
                            formula,
                            has_quads,
                            .fault = fault,
                            .low_bit_input = low_bit_table,
                            .takes_empty_inputs = true };

/* The axes of the table that one tuple of indices covers. */
static int tuple_size(const plait_node *node)
{
    return node->in[1]->dim[node->in[1]->rank - 1];
}

static size_t slice_size(const plait_node *node)
{
    return elements_between(node->in[0], tuple_size(node), node->in[0]->rank);
}

static const char *fault_nd(const plait_node *node)
{
    return is_known_in_range(node->in[1], node->in[0]->dim, (size_t)tuple_size(node))
               ? NULL
               : OUT_OF_RANGE;
}

static bool nd_has_quads(const plait_node *node)
{
    return slice_size(node) % KW_QUAD == 0;
}

static kw_value formula_nd(kw_writer *kw, const plait_node *node, kw_place place)
{
    kw_index tuple = place.at, row = kw_fixed(0);
    const kw_index inner = kw_split(kw, &tuple, slice_size(node));
    for (int axis = 0; axis < tuple_size(node); axis++)
        row = pick(kw, node, node->in[1], kw_shift(kw_scale(tuple, tuple_size(node)), axis), row,
                   (size_t)node->in[0]->dim[axis]);
    return kw_read(kw, node->in[0], kw_join(kw, row, slice_size(node), inner), place.lanes);
}

const ocl_op ocl_gather_nd = { OP_MOVE, NULL, formula_nd, nd_has_quads, .fault = fault_nd };

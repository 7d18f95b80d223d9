#include "acl_cl/writer/tile.h"

#include "acl_cl/writer/flow.h"

kw_tile kw_registers(kw_writer *kw, const char *stem, kw_type type, size_t rows, size_t columns)
{
    const kw_tile tile = { type, KW_QUAD, rows, columns, kw_new_name(kw, stem), kw_fixed(0) };
    kw_line(kw, "%s %s[%zu];", kw_type_name(type, KW_QUAD), tile.name, rows * columns);
    return tile;
}

kw_tile kw_sums(kw_writer *kw, kw_type type, size_t rows, size_t columns)
{
    const kw_tile tile = kw_registers(kw, "sums", type, rows, columns);
    const kw_index item = kw_unrolled(kw, rows * columns);
    kw_assign(kw, kw_item(kw, tile, kw_fixed(0), item), kw_zero(kw, type));
    kw_end(kw);
    return tile;
}

kw_tile kw_scalar_sums(kw_writer *kw, kw_type type, size_t rows)
{
    const kw_tile tile = { type, 1, rows, 1, kw_new_name(kw, "sums"), kw_fixed(0) };
    kw_line(kw, "%s %s[%zu];", kw_type_name(type, 1), tile.name, rows);
    kw_assign(kw, kw_item(kw, tile, kw_unrolled(kw, rows), kw_fixed(0)), kw_zero(kw, type));
    kw_end(kw);
    return tile;
}

kw_tile kw_local_memory(kw_writer *kw, kw_type type, int lanes, size_t count)
{
    return kw_local_matrix(kw, type, lanes, 1, count);
}

kw_tile kw_local_matrix(kw_writer *kw, kw_type type, int lanes, size_t rows, size_t columns)
{
    const char *name = kw_format(kw, "local%zu", kw->local_count++);
    if (kw->local_count > kw->declared_local_count) {
        kw_declare(kw, "local %s %s[%zu];", kw_type_name(type, lanes), name, rows * columns);
        kw->declared_local_count++;
    }
    return (kw_tile){ type, lanes, rows, columns, name, kw_fixed(0) };
}

kw_tile kw_view(kw_tile memory, kw_index origin, size_t rows, size_t columns)
{
    return (kw_tile){ memory.type, memory.lanes, rows, columns, memory.name, origin };
}

kw_value kw_item(kw_writer *kw, kw_tile tile, kw_index row, kw_index column)
{
    const kw_index at = kw_add(kw, tile.origin, kw_join(kw, row, tile.columns, column));
    return (kw_value){ tile.type, tile.lanes, kw_format(kw, "%s[%s]", tile.name, kw_text(kw, at)) };
}

static kw_value combine(kw_writer *kw, kw_tile tile, kw_index first, size_t count, size_t stride,
                        const char *formula)
{
    enum { UNROLL = 16 };
    const kw_value total = kw_mutable(kw, kw_item(kw, tile, kw_fixed(0), first), tile.lanes);
    if (count == 1)
        return total;
    const kw_index next = kw_shift(kw_for(kw, count - 1, UNROLL), 1);
    const kw_value item = kw_item(kw, tile, kw_fixed(0), kw_join(kw, next, stride, first));
    kw_assign(kw, total, KW_APPLY(kw, tile.type, formula, total, item));
    kw_end(kw);
    return total;
}

kw_value kw_combine_row(kw_writer *kw, kw_tile tile, kw_index row, const char *formula)
{
    return combine(kw, tile, kw_scale(row, (int64_t)tile.columns), tile.columns, 1, formula);
}

kw_value kw_combine_column(kw_writer *kw, kw_tile tile, kw_index column, const char *formula)
{
    return combine(kw, tile, column, tile.rows, tile.columns, formula);
}

kw_value kw_combine_lanes(kw_writer *kw, kw_value value, const char *formula)
{
    kw_value total = kw_lane(kw, value, 0);
    for (int lane = 1; lane < value.lanes; lane++)
        total = KW_APPLY(kw, value.type, formula, total, kw_lane(kw, value, lane));
    return total;
}

static void add_outer_product(kw_writer *kw, kw_tile sums, kw_tile left, int lane, kw_operand right)
{
    const kw_index column = kw_unrolled(kw, sums.columns);
    const kw_value weights = right.quad(kw, right.context, kw_fixed(lane), column);
    const kw_index row = kw_unrolled(kw, sums.rows);
    const kw_value sum = kw_item(kw, sums, row, column);
    const kw_value factor = kw_lane(kw, kw_item(kw, left, row, kw_fixed(0)), lane);
    kw_assign(kw, sum, (sums.of_words ? kw_dot_words : kw_multiply_add)(kw, factor, weights, sum));
    kw_end(kw);
    kw_end(kw);
}

void kw_tile_product(kw_writer *kw, kw_tile sums, kw_operand left, kw_operand right)
{
    const kw_tile held = kw_registers(kw, "left", sums.type, sums.rows, 1);
    const kw_index row = kw_unrolled(kw, sums.rows);
    const kw_value quad = left.quad(kw, left.context, row, kw_fixed(0));
    kw_assign(kw, kw_item(kw, held, row, kw_fixed(0)), quad);
    kw_end(kw);
    for (int lane = 0; lane < KW_QUAD; lane++)
        add_outer_product(kw, sums, held, lane, right);
}

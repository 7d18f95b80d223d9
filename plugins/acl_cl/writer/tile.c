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
    const kw_tile tile = { type, lanes, 1, count, kw_new_name(kw, "shared"), kw_fixed(0) };
    kw_declare(kw, "local %s %s[%zu];", kw_type_name(type, lanes), tile.name, count);
    return tile;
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

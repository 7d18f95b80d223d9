#include "acl_cl/fusion/rows.h"

#include "acl_cl/arithmetic/layer.h"
#include "acl_cl/ops/normalise.h"

enum { MOST_PARTS = 32, UNROLL = 8 };
enum { CENTRE, FACTOR };

/* The work-items that share a row. */
static size_t parts_for(size_t rows, size_t group_size)
{
    return CLAMP(group_size / rows, 1, (size_t)MOST_PARTS);
}

size_t row_facts_bytes(size_t rows, size_t group_size)
{
    return rows * (2 * parts_for(rows, group_size) * sizeof(float) + KW_QUAD_BYTES);
}

static int lanes_for(const tile_rows *rows)
{
    return rows->length % KW_QUAD ? 1 : KW_QUAD;
}

static kw_value mean_of(kw_writer *kw, const tile_rows *rows, kw_tile sums, kw_index row)
{
    return KW_APPLY(kw, KW_FLOAT, "$0 / $1", kw_combine_row(kw, sums, row, KW_SUM),
                    kw_float(kw, (float)rows->length));
}

/* A reduction of each row from 0. */
typedef struct pass {
    const plait_tensor *x;
    const char *term; /* A formula of an element, $0, and its row's mean, $1. */
    const char *combination;
    const kw_tile *sums; /* An earlier pass's, which give that mean; or NULL for 0. */
} pass;

/* Gives the parts' totals for each row. Rows past the end repeat the last. */
static kw_tile reduce_rows(kw_writer *kw, const tile_rows *rows, pass each)
{
    const int lanes = lanes_for(rows);
    const size_t parts = parts_for(rows->count, rows->group.size),
                 runs = rows->length / (size_t)lanes;
    const kw_tile totals = kw_local_matrix(kw, KW_FLOAT, 1, rows->count, parts);
    kw_index row = kw_for_share(kw, rows->count * parts, rows->group.member, rows->group.size, 1);
    const kw_index part = kw_split(kw, &row, parts);
    const kw_index whole_row = kw_clamp_index(kw, kw_add(kw, rows->first, row), rows->total);
    const kw_value zero = kw_zero(kw, KW_FLOAT);
    const kw_value mean = each.sums ? mean_of(kw, rows, *each.sums, row) : zero;
    const kw_accumulator own =
        kw_accumulator_new(kw, zero, lanes, each.combination, divide_up(runs, parts));
    const kw_guarded run = kw_for_part(kw, runs, part, parts, UNROLL);
    const kw_sampler at = { kw_join(kw, whole_row, rows->length, kw_scale(run.index, lanes)),
                            run.exists };
    kw_accumulate(kw, &own,
                  KW_APPLY(kw, KW_FLOAT, each.term, kw_sample(kw, each.x, at, lanes, mean), mean));
    kw_end(kw);
    kw_assign(kw, kw_item(kw, totals, row, part),
              kw_combine_lanes(kw, own.total, each.combination));
    kw_end(kw);
    kw_barrier(kw);
    return totals;
}

/* Opens a block that runs once for each row. */
static kw_index for_rows(kw_writer *kw, const tile_rows *rows, row_facts *facts)
{
    facts->length = rows->length;
    facts->quads = kw_local_memory(kw, KW_FLOAT, KW_QUAD, rows->count);
    return kw_for_share(kw, rows->count, rows->group.member, rows->group.size, 1);
}

static void end_rows(kw_writer *kw, const row_facts *facts, kw_index row, kw_value quad)
{
    kw_assign(kw, kw_item(kw, facts->quads, kw_fixed(0), row), quad);
    kw_end(kw);
    kw_barrier(kw);
}

static kw_value facts_of(kw_writer *kw, const row_facts *facts, kw_index whole_row)
{
    const kw_index row = kw_split(kw, &whole_row, facts->quads.columns);
    return KW_APPLY(kw, KW_FLOAT, "$0", kw_item(kw, facts->quads, kw_fixed(0), row));
}

static kw_value read_normalised(kw_writer *kw, const kw_held *held, kw_index at, int lanes)
{
    const row_facts *facts = (const row_facts *)held;
    const kw_value quad = facts_of(kw, facts, kw_quotient(kw, at, facts->length));
    return normalised(kw, facts->node, at, lanes, kw_lane(kw, quad, CENTRE),
                      kw_lane(kw, quad, FACTOR));
}

static void emit_norm(kw_writer *kw, const tile_rows *rows, const row_facts *facts, kw_index share,
                      size_t shares)
{
    const int lanes = lanes_for(rows);
    const size_t runs = rows->length / (size_t)lanes;
    const kw_index member = kw_join(kw, share, rows->group.size, rows->group.member);
    kw_index row = kw_for_share(kw, rows->count * runs, member, shares * rows->group.size, 1);
    const kw_index run = kw_split(kw, &row, runs);
    kw_sampler at = { 0 };
    kw_axis(kw, &at, kw_add(kw, rows->first, row), rows->total, KW_FILL);
    kw_axis(kw, &at, kw_scale(run, lanes), rows->length, KW_NEVER_OUTSIDE);
    kw_if(kw, at.inside);
    kw_emit(kw, facts->node->out[0], at.at, read_normalised(kw, &facts->held, at.at, lanes));
    kw_end(kw);
    kw_end(kw);
}

void normalise_rows(kw_writer *kw, const tile_rows *rows, const plait_node *norm, kw_index share,
                    size_t shares, row_facts *facts)
{
    const bool centres = norm->op == PLAIT_OP_LAYER_NORM;
    kw_tile sums = { 0 };
    if (centres)
        sums = reduce_rows(kw, rows, (pass){ norm->in[0], "$0", KW_SUM });
    const kw_tile squares = reduce_rows(
        kw, rows, (pass){ norm->in[0], "($0 - $1) * ($0 - $1)", KW_SUM, centres ? &sums : NULL });
    facts->node = norm;
    const kw_index row = for_rows(kw, rows, facts);
    const kw_value centre = centres ? mean_of(kw, rows, sums, row) : kw_zero(kw, KW_FLOAT);
    const kw_value factor =
        norm_factor(kw, norm, kw_combine_row(kw, squares, row, KW_SUM), rows->length);
    const kw_value lanes[] = { [CENTRE] = centre, [FACTOR] = factor, factor, factor };
    end_rows(kw, facts, row, kw_from_lanes(kw, lanes, KW_QUAD));
    emit_norm(kw, rows, facts, share, shares);
}

void hold_normalised(kw_writer *kw, row_facts *facts, const plait_tensor *read_as)
{
    facts->held = (kw_held){ .tensor = read_as, .read = read_normalised };
    kw_hold(kw, &facts->held);
}

/* The workspace has a quad for each row. */
static kw_value read_range(kw_writer *kw, const kw_held *held, kw_index at, int lanes)
{
    (void)lanes;
    return facts_of(kw, (const row_facts *)held, kw_quotient(kw, at, KW_QUAD));
}

void hold_ranges(kw_writer *kw, const tile_rows *rows, const plait_node *node, row_facts *facts)
{
    static const char LEAST[] = "fmin($0, $1)", GREATEST[] = "fmax($0, $1)";
    const kw_tile lows = reduce_rows(kw, rows, (pass){ node->in[0], "$0", LEAST });
    const kw_tile highs = reduce_rows(kw, rows, (pass){ node->in[0], "$0", GREATEST });
    const kw_index row = for_rows(kw, rows, facts);
    const kw_value low = kw_combine_row(kw, lows, row, LEAST);
    const kw_value high = kw_combine_row(kw, highs, row, GREATEST);
    end_rows(kw, facts, row, layer_quantisation(kw, node, low, high));
    facts->held = (kw_held){ .tensor = kw->workspace, .read = read_range };
    kw_hold(kw, &facts->held);
}

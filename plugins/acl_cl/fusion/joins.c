#include "acl_cl/fusion/joins.h"

#include "acl_cl/ops/parts.h"

static size_t row_length_of(const plait_node *join, const plait_tensor *tensor)
{
    const parts all = parts_of(join, constant_values(join).of);
    return plait_element_count(tensor) / (plait_element_count(all.whole) / all.row_length);
}

/* A part must come from a kernel that would have stored it anyway. */
static bool can_move(const plait_partition *partition, const tensor_use *uses,
                     const plait_node *join, int32_t input)
{
    const plait_tensor *part = join->in[input];
    const tensor_use *use = &uses[part->index];
    if (use->producer < 0 || use->bound || !plait_element_count(part) ||
        row_length_of(join, part) % KW_QUAD || join_rescales(join, part))
        return false;
    for (int32_t i = 0; i < input; i++)
        if (join->in[i] == part)
            return false;
    const plait_node *producer = partition->nodes[use->producer];
    const ocl_op *op = op_of(producer->op);
    return producer->op == PLAIT_OP_CONCATENATION ||
           (op->role != OP_MOVE && op->role != OP_ALONE && !op->only_copies);
}

/* Whether the parts already lie side by side, in a wider join. */
static bool are_adjacent(const plait_node *join, const kw_source *sources)
{
    kw_home next = sources[join->in[0]->index].home;
    for (int32_t i = 0; i < join->in_count; i++) {
        const kw_home own = sources[join->in[i]->index].home;
        if (!own.tensor || own.tensor != next.tensor || own.column != next.column ||
            own.length != row_length_of(join, join->in[i]))
            return false;
        next.column += own.length;
    }
    return true;
}

static bool are_free(const plait_node *join, const kw_source *sources)
{
    for (int32_t i = 0; i < join->in_count; i++)
        if (sources[join->in[i]->index].home.tensor)
            return false;
    return true;
}

static kw_formula read_in_place;

/* No kernel may ever read these, and yet some step must list them. */
static void cover_joins_within(kw_writer *kw, const plait_node *join)
{
    for (int32_t i = 0; i < join->in_count; i++) {
        const kw_source *part = &kw->context->sources[join->in[i]->index];
        if (part->formula == read_in_place && part->is_only_joined) {
            kw_cover(kw, part->position);
            cover_joins_within(kw, part->node);
        }
    }
}

static kw_value read_in_place(kw_writer *kw, const plait_node *join, kw_place place)
{
    cover_joins_within(kw, join);
    return kw_load_from_home(kw, place.tensor, place.at, place.lanes);
}

static void place_join(const plait_node *join, const tensor_use *uses, kw_source *sources)
{
    const plait_tensor *y = join->out[0];
    const size_t length = row_length_of(join, y);
    kw_source *whole = &sources[y->index];
    if (!whole->home.tensor && are_adjacent(join, sources)) {
        whole->home = sources[join->in[0]->index].home;
        whole->home.length = length;
    } else if (are_free(join, sources) && (!whole->home.tensor || whole->home.length == length)) {
        if (!whole->home.tensor)
            whole->home = (kw_home){ y, 0, length, length };
        kw_home next = whole->home;
        for (int32_t i = 0; i < join->in_count; i++, next.column += next.length) {
            next.length = row_length_of(join, join->in[i]);
            sources[join->in[i]->index].home = next;
            sources[join->in[i]->index].is_only_joined = uses[join->in[i]->index].reader_count == 1;
        }
    } else {
        return;
    }
    whole->formula = read_in_place;
}

/* From the last, which is the widest. */
void place_joins(const plait_partition *partition, const tensor_use *uses, kw_source *sources)
{
    for (int32_t position = partition->node_count - 1; position >= 0; position--) {
        const plait_node *node = partition->nodes[position];
        bool is_plain = node->op == PLAIT_OP_CONCATENATION && node->in_count > 1 &&
                        !node->attrs->activation && !uses[node->out[0]->index].bound;
        for (int32_t i = 0; is_plain && i < node->in_count; i++)
            is_plain = can_move(partition, uses, node, i);
        if (is_plain)
            place_join(node, uses, sources);
    }
}

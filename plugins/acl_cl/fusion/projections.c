/* The matrix products that read one tensor, such as attention's three projections, as one kernel.
 * Their work-groups share a tiling and lie side by side across the columns. Where it pays, each
 * also normalises its own rows and finds their ranges. */
#include "acl_cl/fusion/launch.h"
#include "acl_cl/fusion/rows.h"

typedef struct projections {
    const group *norm; /* Or NULL. */
    const group *first;
    problem whole; /* With all of their columns. */
    bool finds_ranges;
    kw_context context; /* With less local memory, so that the rows' facts fit too. */
    tiling tiling;
} projections;

/* A tile of the left matrix is whole rows of x. */
static bool reads_rows(const group *candidate)
{
    if (candidate->op != op_of(PLAIT_OP_FULLY_CONNECTED) || !plait_element_count(candidate->result))
        return false;
    const product p = candidate->op->product(candidate->node);
    return p.batches == 1 && p.matmul.x_depth_stride == 1;
}

static bool is_copy_of(const fusion *plan, const plait_tensor *copy, const plait_tensor *original)
{
    const plait_node *producer = plan->sources[copy->index].node;
    return copy == original || (producer && op_of(producer->op)->only_copies &&
                                is_copy_of(plan, producer->in[0], original));
}

/* Nothing else that the products read may wait for the norm. */
static bool feeds(const fusion *plan, const group *norm, const group *first)
{
    const plait_node *node = norm->node;
    const plait_tensor *y = node->out[0], *x = first->node->in[0];
    const int32_t number = (int32_t)(norm - plan->groups);
    if ((node->op != PLAIT_OP_LAYER_NORM && node->op != PLAIT_OP_RMS_NORM) ||
        y->dtype != PLAIT_F32 || !y->rank || plan->sources[x->index].group != number ||
        !is_copy_of(plan, x, y))
        return false;
    for (const group *each = first; each < first + first->sibling_count; each++)
        if (each->others_need >= number)
            return false;
    return (size_t)y->dim[y->rank - 1] == first->op->product(first->node).depth;
}

static bool repays_repeating(const product *p, const kw_limits *limits)
{
    const size_t reads = p->rows * p->depth * divide_up(p->columns, USUAL_TILE);
    return limits->arguments == KW_MAX_ARGUMENTS && reads <= LAUNCH_COST * limits->units;
}

/* False if the tiling leaves too little local memory for that many facts about its rows. */
static bool make_room(projections *all, const tuning_entry *entry, size_t facts)
{
    kw_limits *limits = &all->context.limits;
    tiling *t = &all->tiling;
    const size_t bytes = facts * row_facts_bytes(tiling_rows(t), tiling_group_size(t));
    const size_t most = MAX(limits->local_bytes, limits->reduction_bytes);
    if (bytes > most)
        return false;
    limits->local_bytes = MIN(limits->local_bytes, most - bytes);
    if (t->buffers == 2 && !tiled_allows(&entry->problem.parts.project, limits, t))
        t->buffers = 1;
    return tiled_allows(&entry->problem.parts.project, limits, t);
}

static size_t tiles_across(const projections *all, const group *member)
{
    const product p = member->op->product(member->node);
    return divide_up(product_column_quads(&p), tiling_quads(&all->tiling));
}

static void write_members(const group_writer *g, kw_writer *kw, const projections *all,
                          tile_place place, kw_index across)
{
    const size_t earlier_memory = kw->local_count;
    for (const group *each = all->first; each < all->first + all->first->sibling_count; each++) {
        const product p = each->op->product(each->node);
        const char *is_own = NULL;
        const kw_index own = kw_require(kw, &is_own, across, tiles_across(all, each));
        place.first_quad = kw_scale(own, (int64_t)tiling_quads(&all->tiling));
        kw->local_count = earlier_memory;
        launch_enter(g, kw, each);
        kw_if(kw, is_own);
        write_tile(kw, &p, &all->tiling, place);
        kw_end(kw);
        across = kw_shift(across, -(int64_t)tiles_across(all, each));
    }
}

static plait_status write_kernel(const group_writer *g, const projections *all, tuning_entry *entry,
                                 plait_error *err)
{
    const product *p = &all->whole.parts.project;
    const tiling *t = &all->tiling;
    const size_t members = all->first->sibling_count;
    size_t tiles = 0;
    for (size_t i = 0; i < members; i++)
        tiles += tiles_across(all, &all->first[i]);
    kw_writer kw;
    launch_begin(g, &kw);
    kw.context = &all->context;
    tile_place place = { kw_groups(&kw, divide_up(p->rows, tiling_rows(t)) * tiles,
                                   tiling_group_size(t)) };
    kw_index down = place.group.id;
    const kw_index across = kw_split(&kw, &down, tiles);
    place.first_row = kw_scale(down, (int64_t)tiling_rows(t));

    const tile_rows rows = { place.group, place.first_row, tiling_rows(t), p->rows, p->depth };
    row_facts norms, ranges;
    if (all->norm) {
        normalise_rows(&kw, &rows, all->norm->node, across, tiles, &norms);
        hold_normalised(&kw, &norms, p->layer.x);
    }
    launch_enter(g, &kw, all->first);
    if (all->finds_ranges)
        hold_ranges(&kw, &rows, all->first->node, &ranges);
    write_members(g, &kw, all, place, across);
    const char *detail = kw_format(&kw, "%s%s%s", describe_tiling(&kw, &all->whole, t),
                                   members > 1 ? kw_format(&kw, " times %zu", members) : "",
                                   all->norm ? " after norm" : "");
    return launch_end(g, &kw, all->first, detail, entry, err);
}

static problem whole_problem(const group *first)
{
    problem whole = product_problem(first->node);
    for (const group *each = first + 1; each < first + first->sibling_count; each++)
        whole.parts.project.columns += each->op->product(each->node).columns;
    return whole;
}

plait_status write_projections(const group_writer *g, size_t *written, plait_error *err)
{
    const group *next = g->group + 1;
    const bool has_norm = next < g->plan->groups + g->plan->group_count && reads_rows(next) &&
                          feeds(g->plan, g->group, next);
    const group *first = has_norm ? next : g->group;
    *written = 0;
    if (!reads_rows(first))
        return PLAIT_OK;
    const projections plain = { NULL, first, whole_problem(first), .context = g->list->context };
    const product *p = &plain.whole.parts.project;
    tuning_entry *entry;
    PLAIT_TRY(tuning_cache_find(g->input->cache, &plain.whole, &entry, err));
    projections all = plain;
    all.tiling = entry->chosen;
    all.norm = has_norm ? g->group : NULL;
    all.finds_ranges = p->layer.dynamic;
    const size_t facts = has_norm + all.finds_ranges;
    if (facts && !(repays_repeating(p, &plain.context.limits) && make_room(&all, entry, facts))) {
        if (has_norm)
            return PLAIT_OK;
        all = plain;
        all.tiling = entry->chosen;
        PLAIT_TRY(write_prepass(g, err));
    }
    *written = has_norm + first->sibling_count;
    return write_kernel(g, &all, entry, err);
}

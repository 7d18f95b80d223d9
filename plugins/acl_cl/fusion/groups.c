#include "acl_cl/fusion/groups.h"

#include "acl_cl/fusion/joins.h"
#include "acl_cl/product/winograd.h"
#include "common/dynamic_range.h"

/* The size of an expression counts its nodes and the buffers that it loads. These bounds keep a
 * kernel within KW_MAX_ARGUMENTS, and size_bound scales them to a device that takes fewer. */
enum { MAX_PROLOGUE_SIZE = OP_MAX_INPUTS };

/* Storing and loading an element costs about as much as this many elementwise operators. */
enum { STORE_COST = 16, LOAD_COST = STORE_COST / 2 };

/* Smaller tensors gain nothing from half precision, and are often sums that would overflow it. */
enum { LEAST_HALVED = 4096 };

/* What it takes to read a tensor. */
typedef struct expression {
    int32_t last_group; /* The last one that must have run, or KW_NO_GROUP. */
    size_t size, arithmetic;
    bool needed_elsewhere; /* By a node outside the group that computes it. */
} expression;

typedef struct planner {
    const fusion_input *input;
    fusion *plan;
    arena *pool;
    expression *expressions; /* By tensor. */
    const site **sites;      /* By node. */
    int32_t *led;            /* By node: the group that it leads, if that has begun. */
} planner;

static size_t size_bound(const planner *p, size_t most)
{
    enum { LEADERS_OWN = 8 };
    return most * (p->input->cache->limits.arguments - LEADERS_OWN) /
           (KW_MAX_ARGUMENTS - LEADERS_OWN);
}

static expression expression_of(const planner *p, const plait_node *node)
{
    const bool computes = op_of(node->op)->role == OP_ELEMENTWISE && !op_of(node->op)->only_copies;
    expression whole = { KW_NO_GROUP, 1, computes, false };
    for (int32_t i = 0; i < node->in_count; i++) {
        if (!node->in[i])
            continue;
        const expression *operand = &p->expressions[node->in[i]->index];
        whole.last_group = MAX(whole.last_group, operand->last_group);
        whole.size += operand->size;
        whole.arithmetic += operand->arithmetic;
    }
    const size_t taps = op_cheap_taps(node);
    if (taps) {
        whole.size *= taps;
        whole.arithmetic = taps * (whole.arithmetic + LOAD_COST);
    }
    return whole;
}

/* Such a node must run exactly where it stands. */
static bool reads_state(const plait_node *node)
{
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i] && node->in[i]->variable)
            return true;
    return false;
}

static bool can_join(const planner *p, const plait_node *node, expression whole)
{
    if (op_of(node->op)->role != OP_ELEMENTWISE || whole.last_group < 0 || reads_state(node))
        return false;
    const group *last = &p->plan->groups[whole.last_group];
    if (last->op->role == OP_ALONE ||
        plait_element_count(last->result) != plait_element_count(node->out[0]) ||
        last->epilogue_size + whole.size > size_bound(p, MAX_EPILOGUE_SIZE) / last->sibling_count)
        return false;
    for (int32_t i = 0; i < node->in_count; i++) {
        const int32_t operand = node->in[i] ? node->in[i]->index : -1;
        if (operand >= 0 && p->plan->sources[operand].group != whole.last_group &&
            p->expressions[operand].last_group >= last->first_sibling)
            return false;
    }
    return true;
}

static bool is_absorbed_by_site(const planner *p, int32_t position)
{
    const site *s = p->sites[position];
    return s && position != s->project &&
           s->depth >= (position == s->depthwise ? FUSE_PAIR : FUSE_BLOCK);
}

/* A node that can fail is computed whole, so that no bad value goes unseen. */
static bool can_inline(const planner *p, const plait_node *node, const plait_tensor *result,
                       expression whole)
{
    const ocl_op *op = op_of(node->op);
    const tensor_use *use = &p->input->uses[result->index];
    const bool is_cheap = op->role <= OP_MOVE || op_cheap_taps(node);
    if (!is_cheap || use->bound || p->plan->sources[result->index].home.tensor ||
        reads_state(node) || (op->fault && op->fault(node)) ||
        whole.size * use->widest_reader > size_bound(p, MAX_PROLOGUE_SIZE))
        return false;
    const double repeated = (double)whole.arithmetic * ((double)use->reads - 1) - STORE_COST;
    return repeated * (double)plait_element_count(result) <=
           (double)LAUNCH_COST * (double)p->input->cache->limits.units;
}

static plait_status add_workspace(planner *p, group *owner, size_t floats, plait_error *err)
{
    plait_tensor *tensor;
    ARENA_NEW(p->pool, tensor, 1, err);
    *tensor = (plait_tensor){ .dtype = PLAIT_F32, .rank = 1, .dim = { (int32_t)floats } };
    tensor->index = (int32_t)p->plan->tensor_count++;
    p->plan->sources[tensor->index].group = KW_NO_GROUP;
    owner->workspace = tensor;
    return PLAIT_OK;
}

/* The bound tensors' buffers can be one, and otherwise a copy is as quick as a kernel. */
static bool updates_in_place(const planner *p, const plait_node *node)
{
    if (node->op != PLAIT_OP_DYNAMIC_UPDATE_SLICE)
        return false;
    const tensor_use *uses = p->input->uses;
    const int32_t cache = node->in[0]->index;
    return cache < p->input->partition->input_count && uses[cache].reader_count == 1 &&
           uses[node->out[0]->index].bound && plait_element_count(node->out[0]);
}

static group *add_group(planner *p, int32_t position, const plait_tensor *result)
{
    const plait_node *node = p->input->partition->nodes[position];
    const int32_t number = p->led[position] = (int32_t)p->plan->group_count++;
    group *added = &p->plan->groups[number];
    *added = (group){ position,
                      node,
                      updates_in_place(p, node) ? &ocl_update_in_place : op_of(node->op),
                      .site = p->sites[position],
                      .result = result,
                      .first_sibling = number,
                      .sibling_count = 1,
                      .others_need = KW_NO_GROUP };
    return added;
}

static bool is_projection(const plait_node *node)
{
    const plait_tensor *bias = plait_optional(node, 2);
    if (op_of(node->op) != op_of(PLAIT_OP_FULLY_CONNECTED) || !plait_element_count(node->out[0]) ||
        node->in[0]->variable || !node->in[1]->constant || (bias && !bias->constant))
        return false;
    const product own = op_of(node->op)->product(node);
    return own.batches == 1 && own.matmul.x_depth_stride == 1;
}

static bool are_siblings(const plait_node *first, const plait_node *other,
                         const tuning_cache *cache)
{
    if (other->op != first->op || other->in[0] != first->in[0] || !is_projection(other))
        return false;
    product both[] = { op_of(first->op)->product(first), op_of(other->op)->product(other) };
    for (size_t i = 0; i < COUNT_OF(both); i++)
        both[i] = product_narrowed(&both[i], &cache->device->features, cache->fp16);
    const layer *a = &both[0].layer, *b = &both[1].layer;
    return both[0].depth == both[1].depth && both[0].form == both[1].form && a->type == b->type &&
           a->dynamic == b->dynamic &&
           (!a->dynamic ||
            dynamic_range_is_asymmetric(first) == dynamic_range_is_asymmetric(other));
}

/* Each sibling is a branch of the kernel, and PoCL miscompiles branches that have barriers. */
static bool can_have_siblings(const tuning_cache *cache)
{
    const bool is_pocl = strstr(cache->device->identity, "PoCL") != NULL;
    return cache->limits.arguments == KW_MAX_ARGUMENTS && !(is_pocl && cache->limits.local_bytes);
}

/* They need nothing that the first does not, so they can begin early. */
static void add_siblings(planner *p, group *first)
{
    enum { MOST_SIBLINGS = 3 };
    const tuning_cache *cache = p->input->cache;
    if (!is_projection(first->node) || !can_have_siblings(cache))
        return;
    const int32_t last_reader = p->input->uses[first->node->in[0]->index].last_reader;
    size_t count = 1;
    for (int32_t i = first->leader + 1; i <= last_reader && count < MOST_SIBLINGS; i++) {
        const plait_node *other = p->input->partition->nodes[i];
        if (p->led[i] < 0 && are_siblings(first->node, other, cache)) {
            (void)add_group(p, i, other->out[0]);
            count++;
        }
    }
    for (group *each = first; each < first + count; each++) {
        each->first_sibling = first->first_sibling;
        each->sibling_count = count;
        each->workspace = first->workspace;
    }
}

static plait_status start_group(planner *p, int32_t position, const plait_tensor *result,
                                plait_error *err)
{
    const tuning_cache *cache = p->input->cache;
    group *added = add_group(p, position, result);
    if (!added->op->workspace || !plait_element_count(result))
        return PLAIT_OK;
    const bool is_direct = added->site || (cache->fp16 && cache->device->features.fragments);
    const size_t transformed = is_direct ? 0 : winograd_workspace(added->node, cache->device);
    const size_t floats = transformed ? transformed : added->op->workspace(added->node);
    added->by_winograd = transformed != 0;
    if (floats)
        PLAIT_TRY(add_workspace(p, added, floats, err));
    add_siblings(p, added);
    return PLAIT_OK;
}

static kw_granularity granularity_of(const plait_node *node, const plait_tensor *result)
{
    const ocl_op *op = op_of(node->op);
    if (op->role == OP_ELEMENTWISE)
        return KW_ANY_QUADS;
    return plait_element_count(result) && op->has_quads && op->has_quads(node) ? KW_ALIGNED_QUADS
                                                                               : KW_SCALARS;
}

static void demand_operands(planner *p, const plait_node *node, int32_t home)
{
    group *owner = home >= 0 ? &p->plan->groups[home] : NULL;
    for (int32_t i = 0; i < node->in_count; i++) {
        if (!node->in[i] || p->plan->sources[node->in[i]->index].group == home)
            continue;
        expression *operand = &p->expressions[node->in[i]->index];
        operand->needed_elsewhere = true;
        if (owner && (i || node != owner->node))
            owner->others_need = MAX(owner->others_need, operand->last_group);
    }
}

static void set_source(planner *p, int32_t position, int32_t output, int32_t home, expression whole)
{
    const plait_node *node = p->input->partition->nodes[position];
    const plait_tensor *result = node->out[output];
    kw_source *source = &p->plan->sources[result->index];
    source->node = node;
    source->position = position;
    source->output = output;
    source->granularity = source->formula ? KW_ANY_QUADS : granularity_of(node, result);
    source->formula = source->formula ? source->formula : op_of(node->op)->formula;
    source->group = home;
    source->half = p->input->partition->fp16 && result->dtype == PLAIT_F32 &&
                   !p->input->uses[result->index].bound &&
                   plait_element_count(result) >= LEAST_HALVED;
    p->expressions[result->index] = home == KW_INLINED ? whole : (expression){ home, 1, 0, false };
    demand_operands(p, node, home);
}

static plait_status place_result(planner *p, int32_t position, int32_t output, plait_error *err)
{
    const plait_node *node = p->input->partition->nodes[position];
    const plait_tensor *result = node->out[output];
    const bool is_joined_in_place = p->plan->sources[result->index].formula != NULL;
    expression whole = expression_of(p, node);
    int32_t home = KW_INLINED;
    if (is_joined_in_place) {
        whole = (expression){ whole.last_group, 1, 0, false };
    } else if (can_join(p, node, whole)) {
        home = whole.last_group;
        p->plan->groups[home].epilogue_size += MAX(whole.size, 2);
    } else if (!is_absorbed_by_site(p, position) && !can_inline(p, node, result, whole)) {
        const bool has_begun = output ? op_of(node->op)->role == OP_ALONE : p->led[position] >= 0;
        if (!has_begun)
            PLAIT_TRY(start_group(p, position, result, err));
        home = p->led[position];
    }
    set_source(p, position, output, home, whole);
    return PLAIT_OK;
}

/* A node with no result assigns to its first input. */
static plait_status place_node(planner *p, int32_t position, plait_error *err)
{
    const plait_node *node = p->input->partition->nodes[position];
    for (int32_t output = 0; output < node->out_count; output++)
        PLAIT_TRY(place_result(p, position, output, err));
    if (node->out_count)
        return PLAIT_OK;
    PLAIT_TRY(start_group(p, position, node->in[0], err));
    demand_operands(p, node, p->led[position]);
    return PLAIT_OK;
}

static void list_stored(planner *p, const plait_node *node)
{
    for (int32_t i = 0; i < node->out_count && op_of(node->op)->role != OP_ALONE; i++) {
        const int32_t index = node->out[i]->index, home = p->plan->sources[index].group;
        if (home >= 0 && (p->expressions[index].needed_elsewhere || p->input->uses[index].bound)) {
            group *owner = &p->plan->groups[home];
            owner->stored[owner->stored_count++] = node->out[i];
        }
    }
}

static plait_status allocate(planner *p, plait_error *err)
{
    const plait_partition *partition = p->input->partition;
    const size_t tensors = (size_t)partition->tensor_count, nodes = (size_t)partition->node_count;
    size_t most_groups = 0;
    for (size_t i = 0; i < nodes; i++)
        most_groups += (size_t)MAX(partition->nodes[i]->out_count, 1);
    *p->plan = (fusion){ .tensor_count = tensors };
    ARENA_NEW(p->pool, p->plan->groups, most_groups, err);
    ARENA_NEW(p->pool, p->plan->sources, tensors + most_groups, err);
    ARENA_NEW(p->pool, p->expressions, tensors, err);
    ARENA_NEW(p->pool, p->sites, nodes, err);
    ARENA_NEW(p->pool, p->led, nodes, err);
    for (size_t i = 0; i < nodes; i++)
        p->led[i] = KW_NO_GROUP;
    for (size_t i = 0; i < tensors; i++) {
        p->plan->sources[i].group = KW_NO_GROUP;
        p->expressions[i] = (expression){ KW_NO_GROUP, 1, 0, false };
    }
    for (const site *s = p->input->sites.sites; s < p->input->sites.sites + p->input->sites.count;
         s++) {
        p->sites[s->depthwise] = p->sites[s->project] = s;
        if (s->expand >= 0)
            p->sites[s->expand] = s;
        if (s->pad >= 0)
            p->sites[s->pad] = s;
    }
    return PLAIT_OK;
}

plait_status fuse(arena *pool, const fusion_input *input, fusion *result, plait_error *err)
{
    const plait_partition *partition = input->partition;
    planner p = { .input = input, .plan = result, .pool = pool };
    PLAIT_TRY(allocate(&p, err));
    place_joins(partition, input->uses, result->sources);
    for (int32_t position = 0; position < partition->node_count; position++)
        PLAIT_TRY(place_node(&p, position, err));
    for (int32_t position = 0; position < partition->node_count; position++)
        list_stored(&p, partition->nodes[position]);
    return PLAIT_OK;
}

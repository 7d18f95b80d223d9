#include "acl_cl/fusion/launch.h"

#include "acl_cl/product/winograd.h"

enum { MOST_KERNELS_IN_A_GROUP = 4 };

static plait_status write_product(const group_writer *g, plait_error *err)
{
    const site *s = g->group->site;
    const bool fused = s && s->project == g->group->leader && s->depth != FUSE_NONE;
    const problem p =
        fused ? site_problem(g->input->partition, s, s->depth) : product_problem(g->group->node);
    tuning_entry *entry;
    PLAIT_TRY(tuning_cache_find(g->input->cache, &p, &entry, err));
    kw_writer kw;
    launch_begin(g, &kw);
    if (p.kind == PROBLEM_BLOCK) {
        kw_cover(&kw, s->expand);
        kw_cover(&kw, s->pad >= 0 ? s->pad : s->expand);
        kw_cover(&kw, s->depthwise);
        write_block(&kw, &p.parts, &entry->chosen);
    } else {
        write_tiled(&kw, &p.parts.project, &entry->chosen);
    }
    return launch_end(g, &kw, g->group, describe_tiling(&kw, &p, &entry->chosen), entry, err);
}

static plait_status write_transform(const group_writer *g, const product *direct,
                                    void (*transform)(kw_writer *, const product *),
                                    const char *detail, plait_error *err)
{
    kw_writer kw;
    launch_begin(g, &kw);
    transform(&kw, direct);
    return launch_end(g, &kw, g->group, detail, NULL, err);
}

static plait_status write_winograd(const group_writer *g, plait_error *err)
{
    const product direct = g->group->op->product(g->group->node);
    const problem p = { PROBLEM_PRODUCT,
                        .parts.project = winograd_product(&direct, g->group->workspace), 1 };
    tuning_entry *entry;
    PLAIT_TRY(tuning_cache_find(g->input->cache, &p, &entry, err));
    PLAIT_TRY(write_transform(g, &direct, winograd_input, " winograd input", err));
    PLAIT_TRY(write_transform(g, &direct, winograd_filters, " winograd filters", err));
    kw_writer kw;
    launch_begin(g, &kw);
    kw.stored = &g->group->workspace;
    kw.stored_count = 1;
    write_tiled(&kw, &p.parts.project, &entry->chosen);
    const char *detail = kw_format(&kw, " winograd%s", describe_tiling(&kw, &p, &entry->chosen));
    PLAIT_TRY(launch_end(g, &kw, g->group, detail, entry, err));
    return write_transform(g, &direct, winograd_output, " winograd output", err);
}

static plait_status write_group(const group_writer *g, plait_error *err)
{
    const ocl_op *op = g->group->op;
    const site *s = g->group->site;
    if (g->group->by_winograd)
        return write_winograd(g, err);
    PLAIT_TRY(write_prepass(g, err));
    if (op->role == OP_PRODUCT)
        return write_product(g, err);
    kw_writer kw;
    const bool is_timed = s && s->depthwise == g->group->leader;
    tuning_entry *entry = is_timed ? s->options[FUSE_NONE].kernels[0] : NULL;
    launch_begin(g, &kw);
    kw.reads_images = entry
                          ? entry->chosen.images
                          : op->role == OP_WINDOW && kw.context->limits.images == KW_IMAGES_ALWAYS;
    if (op->write)
        op->write(&kw, g->group->node);
    else
        kw_write_formulas(&kw, g->group->result);
    return launch_end(g, &kw, g->group, kw.reads_images ? " images" : "", entry, err);
}

/* Sets `written` to the number of groups that it has dealt with. */
static plait_status write_next(const group_writer *g, size_t *written, plait_error *err)
{
    const group *next = g->group;
    *written = 1;
    if (!plait_element_count(next->result) ||
        (!next->stored_count && next->op->role != OP_ALONE && next->sibling_count == 1))
        return PLAIT_OK;
    PLAIT_TRY(write_excitation(g, written, err));
    if (!*written)
        PLAIT_TRY(write_projections(g, written, err));
    if (*written)
        return PLAIT_OK;
    *written = 1;
    if (next->op == &ocl_update_in_place)
        g->list->updated[next->result->index] = next->node->in[0];
    return write_group(g, err);
}

plait_status write_kernels(arena *pool, const fusion_input *input, kernel_list *list,
                           plait_error *err)
{
    const plait_device *device = input->cache->device;
    const plait_partition *partition = input->partition;
    const int32_t bound =
        partition->input_count + partition->variable_count + partition->output_count;
    fusion plan;
    PLAIT_TRY(fuse(pool, input, &plan, err));
    *list = (kernel_list){ .context = { device->host, input->cache->limits, plan.sources,
                                        partition->fp16, device->features, bound },
                           .tensor_count = plan.tensor_count };
    ARENA_NEW(pool, list->kernels, MOST_KERNELS_IN_A_GROUP * plan.group_count, err);
    ARENA_NEW(pool, list->updated, (size_t)bound, err);
    for (size_t i = 0, written; i < plan.group_count; i += written)
        PLAIT_TRY(write_next(&(group_writer){ pool, input, list, &plan, &plan.groups[i] }, &written,
                             err));
    return PLAIT_OK;
}

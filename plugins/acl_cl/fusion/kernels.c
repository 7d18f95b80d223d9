#include "acl_cl/fusion/kernels.h"

#include "acl_cl/product/winograd.h"

enum { MOST_KERNELS_IN_A_GROUP = 4 };

typedef struct group_writer {
    arena *pool;
    const fusion_input *input;
    kernel_list *list;
    const group *group;
    int32_t number;
    const plait_node *leader;
} group_writer;

static void begin(const group_writer *g, kw_writer *kw)
{
    *kw = (kw_writer){ .context = &g->list->context,
                       .group = g->number,
                       .stored = g->group->stored,
                       .stored_count = g->group->stored_count,
                       .workspace = g->group->workspace,
                       .lasting = g->pool };
    kw_cover(kw, g->group->leader);
}

static plait_status end(const group_writer *g, kw_writer *kw, const char *detail,
                        tuning_entry *entry, plait_error *err)
{
    written_kernel *kernel = &g->list->kernels[g->list->count++];
    kernel->stem = op_name(g->leader->op);
    kernel->label = arena_format(g->pool, "%s%s", kernel->stem, detail);
    kernel->entry = entry;
    PLAIT_TRY(kw_finish(kw, &kernel->code, err));
    return kernel->label ? PLAIT_OK : out_of_memory(err);
}

static const char *describe(kw_writer *kw, const problem *p, const tiling *t)
{
    const char *split = t->slices > 1 ? kw_format(kw, "/%zu", t->slices) : "";
    const char *images = t->images ? " images" : "";
    if (p->kind == PROBLEM_BLOCK)
        return kw_format(kw, " block %zux%zu%s%s", t->patch_height, t->patch_width, split, images);
    static const char *const forms[] = {
        [FACTORS_WIDE] = "", [FACTORS_HALVES] = " half", [FACTORS_WORDS] = " dot"
    };
    const factor_form form =
        product_narrowed(&p->parts.project, &kw->context->features, kw->context->fp16).form;
    return kw_format(kw, "%s %zux%zu%s%s%s%s", p->parts.depthwise.node ? " pair" : "",
                     tiling_rows(t), tiling_quads(t) * KW_QUAD, split, t->buffers ? " staged" : "",
                     forms[form], images);
}

static plait_status write_product(const group_writer *g, plait_error *err)
{
    const site *s = g->group->site;
    const bool fused = s && s->project == g->group->leader && s->depth != FUSE_NONE;
    const problem p =
        fused ? site_problem(g->input->partition, s, s->depth) : product_problem(g->leader);
    tuning_entry *entry;
    PLAIT_TRY(tuning_cache_find(g->input->cache, &p, &entry, err));
    kw_writer kw;
    begin(g, &kw);
    if (p.kind == PROBLEM_BLOCK) {
        kw_cover(&kw, s->expand);
        kw_cover(&kw, s->pad >= 0 ? s->pad : s->expand);
        kw_cover(&kw, s->depthwise);
        write_block(&kw, &p.parts, &entry->chosen);
    } else {
        write_tiled(&kw, &p.parts.project, &entry->chosen);
    }
    return end(g, &kw, describe(&kw, &p, &entry->chosen), entry, err);
}

static plait_status write_transform(const group_writer *g, const product *direct,
                                    void (*transform)(kw_writer *, const product *),
                                    const char *detail, plait_error *err)
{
    kw_writer kw;
    begin(g, &kw);
    transform(&kw, direct);
    return end(g, &kw, detail, NULL, err);
}

static plait_status write_winograd(const group_writer *g, plait_error *err)
{
    const product direct = op_of(g->leader->op)->product(g->leader);
    const problem p = { PROBLEM_PRODUCT,
                        .parts.project = winograd_product(&direct, g->group->workspace), 1 };
    tuning_entry *entry;
    PLAIT_TRY(tuning_cache_find(g->input->cache, &p, &entry, err));
    PLAIT_TRY(write_transform(g, &direct, winograd_input, " winograd input", err));
    PLAIT_TRY(write_transform(g, &direct, winograd_filters, " winograd filters", err));
    kw_writer kw;
    begin(g, &kw);
    kw.stored = &g->group->workspace;
    kw.stored_count = 1;
    write_tiled(&kw, &p.parts.project, &entry->chosen);
    const char *detail = kw_format(&kw, " winograd%s", describe(&kw, &p, &entry->chosen));
    PLAIT_TRY(end(g, &kw, detail, entry, err));
    return write_transform(g, &direct, winograd_output, " winograd output", err);
}

static plait_status write_group(const group_writer *g, plait_error *err)
{
    const ocl_op *op = op_of(g->leader->op);
    const site *s = g->group->site;
    if (g->group->by_winograd)
        return write_winograd(g, err);
    kw_writer kw;
    if (op->prepass && g->group->workspace) {
        begin(g, &kw);
        op->prepass(&kw, g->leader);
        PLAIT_TRY(end(g, &kw, " range", NULL, err));
    }
    if (op->role == OP_PRODUCT)
        return write_product(g, err);
    const bool is_timed = s && s->depthwise == g->group->leader;
    tuning_entry *entry = is_timed ? s->options[FUSE_NONE].kernels[0] : NULL;
    begin(g, &kw);
    kw.reads_images = entry
                          ? entry->chosen.images
                          : op->role == OP_WINDOW && kw.context->limits.images == KW_IMAGES_ALWAYS;
    if (op->write)
        op->write(&kw, g->leader);
    else
        kw_write_formulas(&kw, g->group->result);
    return end(g, &kw, kw.reads_images ? " images" : "", entry, err);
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
    for (size_t i = 0; i < plan.group_count; i++) {
        const group *next = &plan.groups[i];
        const plait_node *leader = input->partition->nodes[next->leader];
        const bool has_effect = next->stored_count || op_of(leader->op)->role == OP_ALONE;
        if (has_effect && plait_element_count(next->result))
            PLAIT_TRY(
                write_group(&(group_writer){ pool, input, list, next, (int32_t)i, leader }, err));
    }
    return PLAIT_OK;
}

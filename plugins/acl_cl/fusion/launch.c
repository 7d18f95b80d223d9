#include "acl_cl/fusion/launch.h"

void launch_enter(const group_writer *g, kw_writer *kw, const group *next)
{
    kw->group = (int32_t)(next - g->plan->groups);
    kw->stored = next->stored;
    kw->stored_count = next->stored_count;
    kw->workspace = next->workspace;
    kw_cover(kw, next->leader);
}

void launch_begin(const group_writer *g, kw_writer *kw)
{
    *kw = (kw_writer){ .context = &g->list->context, .lasting = g->pool };
    launch_enter(g, kw, g->group);
}

plait_status launch_end(const group_writer *g, kw_writer *kw, const group *named,
                        const char *detail, tuning_entry *entry, plait_error *err)
{
    written_kernel *kernel = &g->list->kernels[g->list->count++];
    kernel->stem = op_name(named->node->op);
    kernel->label = arena_format(g->pool, "%s%s", kernel->stem, detail);
    kernel->entry = entry;
    PLAIT_TRY(kw_finish(kw, &kernel->code, err));
    return kernel->label ? PLAIT_OK : out_of_memory(err);
}

plait_status write_prepass(const group_writer *g, plait_error *err)
{
    if (!g->group->op->prepass || !g->group->workspace)
        return PLAIT_OK;
    kw_writer kw;
    launch_begin(g, &kw);
    g->group->op->prepass(&kw, g->group->node);
    return launch_end(g, &kw, g->group, " range", NULL, err);
}

const char *describe_tiling(kw_writer *kw, const problem *p, const tiling *t)
{
    const char *split = t->slices > 1 ? kw_format(kw, "/%zu", t->slices) : "";
    const char *images = t->images ? " images" : "";
    if (p->kind == PROBLEM_BLOCK)
        return kw_format(kw, " block %zux%zu%s%s", t->patch_height, t->patch_width, split, images);
    static const char *const forms[] = { [FACTORS_WIDE] = "",
                                         [FACTORS_HALVES] = " half",
                                         [FACTORS_WORDS] = " dot",
                                         [FACTORS_FRAGMENTS] = " mma" };
    const factor_form form =
        product_narrowed(&p->parts.project, &kw->context->features, kw->context->fp16).form;
    return kw_format(kw, "%s %zux%zu%s%s%s%s", p->parts.depthwise.node ? " pair" : "",
                     tiling_rows(t), tiling_quads(t) * KW_QUAD, split, t->buffers ? " staged" : "",
                     forms[form], images);
}

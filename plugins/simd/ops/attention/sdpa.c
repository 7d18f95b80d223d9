#include "simd/ops/attention/sdpa.h"

#include "semantics/attention_layout.h"
#include "semantics/operand.h"

matrix sdpa_operand(const cpu_kernel *kernel, const cpu_task *task, int input, size_t head)
{
    static const float nothing = 0;
    const sdpa *self = kernel->state;
    if (!kernel->in[input].buffer)
        return (matrix){ (const char *)&nothing, .rows = self->queries, .columns = self->keys };
    return matrices_at(&self->in[input], task, &kernel->in[input], head);
}

static size_t visible_end(const sdpa *self, const float *row, ptrdiff_t stride)
{
    const float hidden = -1e30F;
    size_t end = self->keys;
    if (stride == 1)
        return self->ukernels->attention->visible_end(row, end, hidden);
    while (end && row[(ptrdiff_t)(end - 1) * stride] <= hidden)
        end--;
    return end;
}

size_t sdpa_keys_seen(const sdpa *self, mask_memo *known, matrix mask)
{
    if (known->data == mask.data && known->rows == mask.rows)
        return known->seen;
    *known = (mask_memo){ mask.data, mask.rows, 1 };
    for (size_t query = mask.row_stride ? mask.rows : 1; query-- && known->seen < self->keys;) {
        const size_t end =
            visible_end(self, (const float *)matrix_rows(mask, query, 1).data, mask.column_stride);
        known->seen = MAX(known->seen, end ? end : self->keys);
    }
    return known->seen;
}

size_t sdpa_keys_in_use(const sdpa *self, mask_memo *known, matrix mask)
{
    enum { MOST_PADDING = 64 };
    const size_t seen = sdpa_keys_seen(self, known, mask);
    return self->keys - seen > MAX(self->queries, MOST_PADDING) ? seen : self->keys;
}

plait_status sdpa_kernel_new(cpu_builder *builder, const cpu_kernel_type *type,
                             const plait_node *node, const sdpa *sizes, cpu_kernel **kernel)
{
    PLAIT_TRY(cpu_kernel_new(builder, type, node, PORT_COUNT, 1, kernel));
    sdpa *self = (*kernel)->state;
    *self = *sizes;
    plait_tensor scores = *node->in[Q];
    scores.dim[scores.rank - 1] = (int32_t)self->keys;
    for (int i = 0; i < PORT_COUNT && plait_optional(node, i); i++)
        matrices_read(builder, node->in[i], i == MASK ? &scores : node->in[i],
                      i <= K ? &self->scale : NULL, &self->in[i], &(*kernel)->in[i]);
    return PLAIT_OK;
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    const axis_split q = axis_split_of(node->in[Q], -2), v = axis_split_of(node->in[V], -2);
    const sdpa sizes = { builder->isa->ukernels,
                         .heads = q.outer,
                         .queries = q.length,
                         .keys = v.length,
                         .depth = q.inner,
                         .width = v.inner,
                         .scale = node->attrs->scale,
                         .selects = node->attrs->mode == SDPA_SELECTS_BY_MASK };
    return sdpa_panels_beat(builder, &sizes, sdpa_singles_cycles(builder, &sizes))
               ? sdpa_lower_panels(builder, node, &sizes)
               : sdpa_lower_singles(builder, node, &sizes);
}

static const char *validate(const plait_node *node)
{
    const size_t keys = axis_split_of(node->in[V], -2).length;
    if (!plait_element_count(node->in[Q]) || !keys)
        return "empty tensors are not implemented";
    return axis_split_of(node->in[Q], -1).outer <= INT32_MAX / keys ? NULL
                                                                    : "it has over 2^31 scores";
}

const cpu_op cpu_sdpa = { validate, lower };

/* MediaPipe's pool that remembers where each maximum lay, and the one that puts it back. */
#include "common/window.h"
#include "simd/ops/ops.h"

/* MediaPipe adds this, so that a conversion to an integer cannot fall short. */
static const float index_margin = 0.1F;

static cpu_range pool_reads(const cpu_kernel *kernel, size_t row)
{
    const window_axis *y = &((const window *)kernel->state)->y;
    const size_t top = row / (size_t)y->out * (size_t)y->in;
    const int64_t start = (int64_t)(row % (size_t)y->out) * y->stride - y->before;
    return (cpu_range){ top + (size_t)MAX(start, 0), top + (size_t)MIN(start + y->taps, y->in) };
}

static void pool_row(const cpu_kernel *kernel, const cpu_task *task, size_t row)
{
    const window *w = kernel->state;
    const cpu_range rows = pool_reads(kernel, row);
    const int64_t first_tap_row =
        window_taps_inside(&w->y, (int32_t)(row % (size_t)w->y.out)).first;
    window_tap *taps = task->scratch;
    argmax_job job = { (float *)cpu_row(task, &kernel->out[0], row),
                       (float *)cpu_row(task, &kernel->out[1], row),
                       taps,
                       .channels = (size_t)kernel->node->in[0]->dim[3],
                       .no_index = index_margin,
                       .clamp = activation_range(kernel->node->attrs->activation) };
    for (int32_t pixel = 0; pixel < w->x.out; pixel++) {
        const int64_t left = (int64_t)pixel * w->x.stride - w->x.before;
        job.tap_count = 0;
        for (size_t y = rows.first; y < rows.end; y++) {
            const float *line = (const float *)cpu_row(task, kernel->in, y);
            const int64_t first_tap = (first_tap_row + (int64_t)(y - rows.first)) * w->x.taps;
            for (int64_t x = MAX(left, 0); x < MIN(left + w->x.taps, w->x.in); x++)
                taps[job.tap_count++] =
                    (window_tap){ line + (size_t)x * job.channels,
                                  (float)(first_tap + x - left) + index_margin };
        }
        kernel->isa->ukernels->argmax_pool->pool(&job);
        job.greatest += job.channels;
        job.indices += job.channels;
    }
}

static void run_pool(const cpu_kernel *kernel, const cpu_task *task)
{
    for (size_t row = task->rows.first; row < task->rows.end; row++)
        pool_row(kernel, task, row);
}

static plait_status lower_pool(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type type = { "argmax_pool", sizeof(window), .run = run_pool };
    const plait_tensor *x = node->in[0], *y = node->out[0];
    const window w = window_of(node);
    const size_t taps = (size_t)MIN(w.y.taps, w.y.in) * (size_t)MIN(w.x.taps, w.x.in);
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 1, 2, &kernel));
    *(window *)kernel->state = w;
    kernel->rows = cpu_image_lines(y);
    kernel->scratch_bytes = taps * sizeof(window_tap);
    kernel->cycles = builder->costs->rank_vector * (double)taps * (double)plait_element_count(y) /
                     (double)builder->isa->lanes;
    *kernel->in = cpu_read(x, PLAIT_F32, cpu_image_lines(x));
    kernel->in->window = pool_reads;
    for (int32_t i = 0; i < 2; i++)
        kernel->out[i] = cpu_write(node->out[i], false, kernel->rows);
    return cpu_emit(builder, kernel);
}

static const char *validate_pool(const plait_node *node)
{
    return node->in[0]->dtype == PLAIT_F32 && activation_is_clamp(node->attrs->activation)
               ? NULL
               : "only float32, with at most a clamp, is implemented";
}

static cpu_range unpool_reads(const cpu_kernel *kernel, size_t row)
{
    const size_t source = row / (size_t)kernel->node->attrs->filter_h;
    return (cpu_range){ source, source + 1 };
}

static void run_unpool(const cpu_kernel *kernel, const cpu_task *task)
{
    const plait_node *node = kernel->node;
    const size_t height = (size_t)node->attrs->filter_h, width = (size_t)node->attrs->filter_w;
    for (size_t row = task->rows.first; row < task->rows.end; row++) {
        const unpool_job job = { (float *)cpu_row(task, kernel->out, row),
                                 (const float *)cpu_row(task, &kernel->in[0], row / height),
                                 (const float *)cpu_row(task, &kernel->in[1], row / height),
                                 .pixels = (size_t)node->in[0]->dim[2],
                                 .channels = (size_t)node->in[0]->dim[3],
                                 .width = width,
                                 .first_tap = (float)(row % height * width),
                                 .tap_count = (float)(height * width) };
        if (!kernel->isa->ukernels->argmax_pool->unpool(&job))
            cpu_fault(task, node, "an index is outside the window");
    }
}

static plait_status lower_unpool(cpu_builder *builder, const plait_node *node)
{
    static const cpu_kernel_type type = { "unpool", .run = run_unpool };
    const plait_tensor *y = node->out[0];
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &type, node, 2, 1, &kernel));
    kernel->rows = cpu_image_lines(y);
    kernel->cycles =
        builder->costs->blend_vector * (double)plait_element_count(y) / (double)builder->isa->lanes;
    for (int32_t i = 0; i < 2; i++) {
        kernel->in[i] = cpu_read(node->in[i], PLAIT_F32, cpu_image_lines(node->in[i]));
        kernel->in[i].window = unpool_reads;
    }
    *kernel->out = cpu_write(y, false, kernel->rows);
    return cpu_emit(builder, kernel);
}

static const char *validate_unpool(const plait_node *node)
{
    enum { MOST_TAPS = 1 << 24 }; /* A float32 counts them exactly. */
    const plait_attrs *a = node->attrs;
    if (a->stride_h != a->filter_h || a->stride_w != a->filter_w)
        return "only windows that lie side by side are implemented";
    return (int64_t)a->filter_h * a->filter_w <= MOST_TAPS ? NULL : "its window is too large";
}

const cpu_op cpu_argmax_pool = { validate_pool, lower_pool };
const cpu_op cpu_unpool = { validate_unpool, lower_unpool };

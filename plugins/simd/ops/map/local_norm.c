/* LOCAL_RESPONSE_NORMALIZATION: squares, their sums over windows of channels, and a power. */
#include "simd/ops/map/expression.h"

enum { BATCH_FLOATS = 1024 };

/* A batch of pixels is laid in one line, with `radius` zeros around each, and summed as a whole. */
typedef struct windows {
    const vector_kernels *kernels;
    size_t channels, radius, batch;
} windows;

static size_t line_floats(const windows *self)
{
    return self->batch * (self->channels + self->radius) + 2 * self->radius;
}

static void copy_pixels(const windows *self, float *to, size_t to_pitch, const float *from,
                        size_t pitch, size_t count)
{
    self->kernels->move->copy_grid(&(grid){ (char *)to, (const char *)from, count, self->channels,
                                            sizeof *to, to_pitch * sizeof *to,
                                            (ptrdiff_t)(pitch * sizeof *to), sizeof *to });
}

static void run(const cpu_stage *stage, const cpu_task *task)
{
    const windows *self = stage->state;
    const size_t channels = self->channels, pitch = channels + self->radius;
    const size_t end = (task->rows.end - task->rows.first) * (stage->out->count / stage->rows);
    float *line = memset(task->scratch, 0, line_floats(self) * sizeof *line),
          *sums = line + line_floats(self);
    for (size_t at = 0; at < end; at += self->batch * channels) {
        const size_t count = MIN(self->batch, (end - at) / channels);
        copy_pixels(self, line + self->radius, pitch,
                    (const float *)cpu_row(task, stage->in, task->rows.first) + at, channels,
                    count);
        self->kernels->fold[FOLD_SUM].columns(&(fold_job){ .to = sums,
                                                           .from = line,
                                                           .dtype = PLAIT_F32,
                                                           .groups = 1,
                                                           .rows = 2 * self->radius + 1,
                                                           .columns = count * pitch,
                                                           .row_stride = sizeof *line });
        copy_pixels(self, (float *)cpu_row(task, stage->out, task->rows.first) + at, channels, sums,
                    pitch, count);
    }
}

static plait_status emit_sums(cpu_builder *builder, const plait_node *node, const plait_tensor *x,
                              const plait_tensor *y)
{
    static const cpu_stage_type type = { "windows", sizeof(windows), .run = run };
    const size_t channels = x->rank ? (size_t)x->dim[x->rank - 1] : 1,
                 radius = MIN((size_t)node->attrs->radius, channels - 1);
    cpu_stage *stage;
    PLAIT_TRY(cpu_stage_new(builder, &type, node, 1, 1, &stage));
    windows *self = stage->state;
    *self = (windows){ builder->isa->vector, channels, radius,
                       divide_up(BATCH_FLOATS, channels + radius) };
    stage->rows = cpu_natural_rows(y);
    stage->cycles =
        (double)(plait_element_count(y) * (2 * radius + 5)) / (double)builder->isa->lanes;
    stage->scratch_bytes = 2 * line_floats(self) * sizeof(float);
    PLAIT_TRY(cpu_read(builder, x, PLAIT_F32, stage->rows, stage->in));
    PLAIT_TRY(cpu_write(builder, y, false, stage->rows, stage->out));
    return cpu_emit(builder, stage);
}

static map_value *whole(expression *e, const plait_tensor *tensor)
{
    const cpu_source source = cpu_source_whole(tensor);
    return expression_input(e, &source);
}

/* A logarithm serves only a base that is sure to be positive. */
static map_value *inverse_power(expression *e, map_value *base, const plait_attrs *a)
{
    if (a->beta == 0.5F)
        return expression_apply(e, MAP_RSQRT, base, NULL);
    map_value *exponent = expression_real(e, -a->beta);
    if (!(a->bias > 0 && a->alpha >= 0))
        return expression_apply(e, MAP_POW, base, exponent);
    map_value *log = expression_apply(e, MAP_LOG, base, NULL);
    return expression_apply(e, MAP_EXP, expression_apply(e, MAP_MULTIPLY, log, exponent), NULL);
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    const plait_tensor *x = node->in[0], *squares, *sums;
    const plait_attrs *a = node->attrs;
    PLAIT_TRY(cpu_temporary(builder, x, &squares));
    PLAIT_TRY(cpu_temporary(builder, x, &sums));
    expression e = { .builder = builder };
    map_value *value = whole(&e, x);
    PLAIT_TRY(expression_emit(&e, node, expression_apply(&e, MAP_MULTIPLY, value, value), squares));
    PLAIT_TRY(emit_sums(builder, node, squares, sums));

    e = (expression){ .builder = builder };
    value = expression_apply(&e, MAP_MULTIPLY, whole(&e, sums), expression_real(&e, a->alpha));
    value = expression_apply(&e, MAP_ADD, value, expression_real(&e, a->bias));
    value = inverse_power(&e, value, a);
    return expression_emit(&e, node, expression_apply(&e, MAP_MULTIPLY, value, whole(&e, x)),
                           node->out[0]);
}

static const char *validate(const plait_node *node)
{
    return node->in[0]->dtype == PLAIT_F32 && node->attrs->activation == PLAIT_ACT_NONE
               ? NULL
               : "only float32 is implemented";
}

const cpu_op cpu_local_norm = { validate, lower };

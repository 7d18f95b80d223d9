/* Graphs of no plan: each node reads earlier results at random. */
#include "kit/generators/layers.h"

enum { MOST_STEPS = 12 };

typedef struct tangle {
    kit_graph *graph;
    int32_t count;
    kit_tensor *made[1 + MOST_STEPS];
} tangle;

typedef kit_tensor *(*step)(tangle *self, kit_tensor *x);

/* Some earlier tensor with the first `axes` dimensions of `x`, which may be `x` itself. */
static kit_tensor *partner_of(const tangle *self, kit_tensor *x, int32_t axes)
{
    const int32_t start = kit_between(self->graph, 0, self->count - 1);
    for (int32_t i = 0; i < self->count; i++) {
        kit_tensor *other = self->made[(start + i) % self->count];
        if (memcmp(other->info.dim, x->info.dim, sizeof(int32_t) * (size_t)axes) == 0)
            return other;
    }
    return x;
}

static kit_tensor *any_arithmetic(kit_graph *graph, kit_tensor *a, kit_tensor *b)
{
    const plait_op op = (plait_op)KIT_PICK(graph, PLAIT_OP_ADD, PLAIT_OP_SUB, PLAIT_OP_MUL);
    return kit_combine(graph, op, a, b, kit_any_clamp(graph));
}

static kit_tensor *merge(tangle *self, kit_tensor *x)
{
    return any_arithmetic(self->graph, x, partner_of(self, x, x->info.rank));
}

static kit_tensor *broadcast(tangle *self, kit_tensor *x)
{
    kit_graph *graph = self->graph;
    kit_tensor *other = kit_input(graph, kit_narrowed(graph, kit_shape_of(x)));
    return any_arithmetic(graph, x, kit_one_in(graph, 3) ? other : kit_make_constant(graph, other));
}

static kit_tensor *activate(tangle *self, kit_tensor *x)
{
    return kit_any_activation(self->graph, x);
}

static kit_tensor *curve(tangle *self, kit_tensor *x)
{
    const plait_op op = (plait_op)KIT_PICK(self->graph, PLAIT_OP_TANH, PLAIT_OP_GELU, PLAIT_OP_ABS,
                                           PLAIT_OP_NEG, PLAIT_OP_LEAKY_RELU, PLAIT_OP_ELU);
    const plait_attrs attrs = { .alpha = op == PLAIT_OP_LEAKY_RELU ? 0.2F : 0 };
    return KIT_NODE(self->graph, op, &attrs, x);
}

static kit_tensor *contrast(tangle *self, kit_tensor *x)
{
    const plait_op op = (plait_op)KIT_PICK(self->graph, PLAIT_OP_MAXIMUM, PLAIT_OP_MINIMUM,
                                           PLAIT_OP_SQUARED_DIFFERENCE);
    return KIT_NODE(self->graph, op, NULL, x, partner_of(self, x, x->info.rank));
}

static plait_attrs small_window(kit_graph *graph)
{
    plait_attrs window = kit_any_window(graph);
    window.filter_h = MIN(window.filter_h, 3);
    window.filter_w = MIN(window.filter_w, 3);
    if (!kit_one_in(graph, 4))
        window.stride_h = window.stride_w = 1;
    return window;
}

static kit_tensor *convolve(tangle *self, kit_tensor *x)
{
    kit_graph *graph = self->graph;
    const int32_t channels = kit_one_in(graph, 2) ? kit_last_dim(x) : kit_length(graph, 20, 20);
    if (kit_one_in(graph, 2))
        return kit_pointwise(graph, x, channels, kit_any_clamp(graph));
    return kit_conv(graph, x, small_window(graph), MIN(channels, 20));
}

static kit_tensor *filter(tangle *self, kit_tensor *x)
{
    return kit_depthwise(self->graph, x, small_window(self->graph), 1);
}

static kit_tensor *pool(tangle *self, kit_tensor *x)
{
    const plait_op op =
        kit_one_in(self->graph, 2) ? PLAIT_OP_MAX_POOL_2D : PLAIT_OP_AVERAGE_POOL_2D;
    return kit_pool(self->graph, op, x, small_window(self->graph));
}

static kit_tensor *pad(tangle *self, kit_tensor *x)
{
    return KIT_NODE(self->graph, PLAIT_OP_PAD, NULL, x, kit_paddings(self->graph, 4, 0xe, 1));
}

static kit_tensor *join(tangle *self, kit_tensor *x)
{
    kit_graph *graph = self->graph;
    kit_tensor *other = partner_of(self, x, 3);
    if (x->info.quant.count && x->info.quant.scale != other->info.quant.scale)
        other = KIT_NODE_INTO(graph, PLAIT_OP_QUANTIZE, NULL, kit_result_like(graph, x), other);
    return KIT_NODE(graph, PLAIT_OP_CONCATENATION, &(plait_attrs){ .axis = 3 }, x, other);
}

static kit_tensor *refold(tangle *self, kit_tensor *x)
{
    const int32_t *dim = x->info.dim;
    return kit_reshape(self->graph, x, KIT_SHAPE(dim[0], dim[2], dim[1], dim[3]));
}

static kit_tensor *centre(tangle *self, kit_tensor *x)
{
    return any_arithmetic(self->graph, x, kit_spatial_mean(self->graph, x));
}

static kit_tensor *resize(tangle *self, kit_tensor *x)
{
    const plait_tensor *first = &self->made[0]->info;
    const plait_op op =
        kit_one_in(self->graph, 2) ? PLAIT_OP_RESIZE_BILINEAR : PLAIT_OP_RESIZE_NEAREST_NEIGHBOR;
    return kit_resize(self->graph, op, x, first->dim[1], first->dim[2]);
}

static kit_tensor *cut(tangle *self, kit_tensor *x)
{
    const int32_t axis = kit_between(self->graph, 1, 3), length = x->info.dim[axis];
    const int32_t first = kit_between(self->graph, 0, length / 2);
    return kit_part(self->graph, x, axis, first, (length + 1) / 2);
}

static kit_tensor *transpose(tangle *self, kit_tensor *x)
{
    int32_t order[3];
    kit_shuffle(self->graph, order, 3);
    return KIT_NODE(self->graph, PLAIT_OP_TRANSPOSE, NULL, x,
                    KIT_VECTOR(self->graph, 0, order[0] + 1, order[1] + 1, order[2] + 1));
}

static void weave(kit_graph *graph, kit_shape shape, const step *steps, int32_t step_count)
{
    tangle self = { graph, 1, { kit_input(graph, shape) } };
    for (int32_t left = kit_between(graph, 3, MOST_STEPS); left > 0; left--) {
        const int32_t newest = self.count - 1;
        kit_tensor *x = self.made[kit_one_in(graph, 3) ? kit_between(graph, 0, newest) : newest];
        kit_tensor *y = steps[kit_between(graph, 0, step_count - 1)](&self, x);
        self.made[self.count++] = y;
    }
}

static kit_shape small_image(kit_graph *graph)
{
    return KIT_SHAPE(graph->large ? 1 : KIT_PICK(graph, 1, 1, 2), kit_length(graph, 10, 40),
                     kit_length(graph, 12, 40), kit_length(graph, 20, 20));
}

static void elementwise_chain(kit_graph *graph)
{
    weave(graph, kit_any_shape(graph, 1, 5), KIT_LIST(step, merge, broadcast, broadcast, activate));
}

static void formula_chain(kit_graph *graph)
{
    weave(graph, kit_any_shape(graph, 1, 5), KIT_LIST(step, merge, broadcast, curve, contrast));
}

static void random_graph(kit_graph *graph)
{
    weave(graph, small_image(graph),
          KIT_LIST(step, convolve, convolve, convolve, filter, filter, merge, merge, broadcast,
                   activate, pool, pad, join, refold, centre, resize));
}

static void random_layouts(kit_graph *graph)
{
    weave(
        graph, small_image(graph),
        KIT_LIST(step, convolve, filter, merge, broadcast, pad, join, refold, cut, cut, transpose));
}

static const kit_generator generators[] = {
    KIT_CHAIN(elementwise_chain, IN_REALS, IN_COMMON),
    KIT_CHAIN(formula_chain, IN_F32, 0),
    KIT_CHAIN(random_graph, IN_REALS, IN_COMMON),
    KIT_CHAIN(random_layouts, IN_COMMON, 0),
};
const kit_family kit_tangles = { generators, COUNT_OF(generators) };

/* Operators that belong to no larger family. */
#include "kit/generators/generators.h"

static void rope(kit_graph *graph)
{
    const plait_attrs attrs = { .mode = kit_between(graph, 0, 1) };
    const int32_t tokens = kit_length(graph, 9, 60), size = 2 * kit_length(graph, 12, 32);
    KIT_NODE(graph, graph->op, &attrs, kit_input(graph, KIT_SHAPE(1, 3, tokens, size)),
             kit_input(graph, KIT_SHAPE(1, 1, tokens, size)),
             kit_input(graph, KIT_SHAPE(1, 1, tokens, size)));
}

static void reduce_window(kit_graph *graph)
{
    const plait_attrs attrs = { .mode = KIT_PICK(graph, PLAIT_COMBINE_ADD, PLAIT_COMBINE_MIN,
                                                 PLAIT_COMBINE_MAX) };
    kit_shape shape = kit_any_shape(graph, 1, 4);
    int32_t sizes[PLAIT_MAX_RANK], strides[PLAIT_MAX_RANK], dilations[PLAIT_MAX_RANK];
    for (int32_t axis = 0; axis < shape.rank; axis++) {
        sizes[axis] = KIT_PICK(graph, 1, 1, 2, 3);
        strides[axis] = KIT_PICK(graph, 1, 1, 2, 3, 17);
        dilations[axis] = KIT_PICK(graph, 1, 1, 2);
        shape.dim[axis] += (sizes[axis] - 1) * dilations[axis];
    }
    KIT_NODE(graph, graph->op, &attrs, kit_input(graph, shape),
             kit_number(graph, kit_between(graph, 0, 1)), kit_vector(graph, sizes, shape.rank),
             kit_vector(graph, strides, shape.rank), kit_vector(graph, dilations, shape.rank));
}

static void suppress_boxes(kit_graph *graph)
{
    const int32_t boxes = kit_length(graph, 20, 200),
                  soft = graph->op == PLAIT_OP_NON_MAX_SUPPRESSION_V5;
    kit_tensor *in[] = { kit_input(graph, KIT_SHAPE(boxes, 4)),
                         kit_input(graph, KIT_SHAPE(boxes)),
                         kit_integer(graph, 6),
                         kit_number(graph, 0.5),
                         kit_number(graph, 0),
                         kit_number(graph, 0) };
    kit_tensor *out[] = { kit_result(graph, PLAIT_I32),
                          kit_result(graph, soft ? PLAIT_F32 : PLAIT_I32),
                          kit_result(graph, PLAIT_I32) };
    kit_add_node(graph, graph->op, NULL, in, 5 + soft, out, 2 + soft);
}

static void detections(kit_graph *graph)
{
    const int32_t boxes = kit_length(graph, 20, 200), classes = kit_length(graph, 4, 20);
    const plait_attrs attrs = { .max_detections = 5,
                                .max_classes_per_detection = 1,
                                .detections_per_class = 3,
                                .class_count = classes,
                                .iou_threshold = 0.5F,
                                .scale_y = 10,
                                .scale_x = 10,
                                .scale_h = 5,
                                .scale_w = 5,
                                .regular_nms = kit_one_in(graph, 2) };
    kit_tensor *in[] = { kit_input(graph, KIT_SHAPE(1, boxes, 4)),
                         kit_input(graph, KIT_SHAPE(1, boxes, classes + 1)),
                         kit_constant(graph, KIT_SHAPE(boxes, 4), 0.1, 1) };
    kit_tensor *out[4];
    for (size_t i = 0; i < COUNT_OF(out); i++)
        out[i] = kit_result(graph, PLAIT_F32);
    kit_add_node(graph, graph->op, &attrs, in, COUNT_OF(in), out, COUNT_OF(out));
}

static void lsh_projection(kit_graph *graph)
{
    const plait_attrs attrs = { .mode = kit_between(graph, 1, 2) };
    KIT_NODE_INTO(graph, graph->op, &attrs, kit_result(graph, PLAIT_I32),
                  kit_make_constant(graph, kit_input_of(graph, PLAIT_F32, KIT_SHAPE(3, 2))),
                  kit_input(graph, KIT_SHAPE(kit_length(graph, 9, 60), 2)));
}

static void sparse_lookup(kit_graph *graph)
{
    static const int32_t places[] = { 0, 0, 0, 1, 2, 0 };
    const plait_attrs attrs = { .mode = kit_between(graph, 0, 2) };
    KIT_NODE_INTO(graph, graph->op, &attrs, kit_result(graph, PLAIT_F32),
                  kit_indices(graph, PLAIT_I32, KIT_SHAPE(3), 7),
                  kit_integers(graph, KIT_SHAPE(3, 2), places), KIT_VECTOR(graph, 3, 2),
                  kit_constant(graph, KIT_SHAPE(3), 0.5, 2),
                  kit_input(graph, KIT_SHAPE(7, kit_length(graph, 9, 60))));
}

static void skip_gram(kit_graph *graph)
{
    static const char sentence[] = "over and under and over again";
    const plait_attrs attrs = { .ngram_size = kit_between(graph, 1, 3),
                                .max_skip = kit_between(graph, 0, 2),
                                .all_ngrams = kit_one_in(graph, 2) };
    kit_tensor *text = kit_input(graph, KIT_SHAPE(1));
    *(plait_string *)text->value = (plait_string){ sentence, sizeof sentence - 1 };
    KIT_NODE(graph, graph->op, &attrs, text);
}

/* With seeds, the format fixes the whole stream. */
static void random_numbers(kit_graph *graph)
{
    const plait_attrs attrs = { .seed = kit_between(graph, 1, 99), .seed2 = 7 };
    const int32_t count = kit_length(graph, 9, 60);
    graph->unrepeatable = true;
    if (graph->op == PLAIT_OP_MULTINOMIAL)
        KIT_NODE_INTO(graph, graph->op, &attrs, kit_result(graph, kit_index_dtype(graph)),
                      kit_input(graph, KIT_SHAPE(2, 5)), kit_integer(graph, count));
    else
        KIT_NODE_INTO(graph, graph->op, &attrs, kit_result(graph, PLAIT_F32),
                      KIT_VECTOR(graph, 2, count));
}

static void random_bits(kit_graph *graph)
{
    const plait_attrs attrs = { .mode = kit_between(graph, PLAIT_RNG_DEFAULT, PLAIT_RNG_THREEFRY) };
    const int32_t words = attrs.mode == PLAIT_RNG_THREEFRY ? 2 : kit_between(graph, 2, 3);
    kit_tensor *in[] = { kit_input_of(graph, PLAIT_U64, KIT_SHAPE(words)),
                         KIT_VECTOR(graph, 3, kit_length(graph, 9, 60)) };
    kit_tensor *out[] = { kit_result(graph, PLAIT_U64), kit_result(graph, graph->dtype) };
    kit_add_node(graph, graph->op, &attrs, in, COUNT_OF(in), out, COUNT_OF(out));
}

static void range(kit_graph *graph)
{
    kit_tensor *start = kit_fill(graph, kit_input(graph, KIT_SCALAR), -9, 2);
    KIT_NODE(graph, graph->op, NULL, start, kit_number(graph, 20), kit_number(graph, 2));
}

static void broadcast_args(kit_graph *graph)
{
    KIT_NODE(graph, graph->op, NULL, kit_fill(graph, kit_input(graph, KIT_SHAPE(3)), 1, 9),
             kit_constant(graph, KIT_SHAPE(kit_between(graph, 1, 4)), 1, 1));
}

static const kit_generator generators[] = {
    KIT_OPERATOR(ROPE, rope, IN_F32, 0),
    KIT_OPERATOR(REDUCE_WINDOW, reduce_window, IN_F32 | IN_INTEGERS, 0),
    KIT_OPERATOR(NON_MAX_SUPPRESSION_V4, suppress_boxes, IN_F32, 0),
    KIT_OPERATOR(NON_MAX_SUPPRESSION_V5, suppress_boxes, IN_F32, 0),
    KIT_OPERATOR(DETECTION_POSTPROCESS, detections, IN_COMMON, 0),
    KIT_OPERATOR(LSH_PROJECTION, lsh_projection, IN_F32 | IN_I32, 0),
    KIT_OPERATOR(EMBEDDING_LOOKUP_SPARSE, sparse_lookup, IN_F32, 0),
    KIT_OPERATOR(SKIP_GRAM, skip_gram, IN_STRING, 0),
    KIT_OPERATOR(RANDOM_UNIFORM, random_numbers, IN_F32, 0),
    KIT_OPERATOR(RANDOM_STANDARD_NORMAL, random_numbers, IN_F32, 0),
    KIT_OPERATOR(MULTINOMIAL, random_numbers, IN_F32, 0),
    KIT_OPERATOR(STABLEHLO_RNG_BIT_GENERATOR, random_bits, IN_INTEGERS, 0),
    KIT_OPERATOR(RANGE, range, IN_F32 | IN_INTEGERS, 0),
    KIT_OPERATOR(BROADCAST_ARGS, broadcast_args, IN_INTEGERS, 0),
};
const kit_family kit_specials = { generators, COUNT_OF(generators) };

/* An operator applied to tensors.
 *
 * Operands of the operators that are no TensorFlow Lite builtin; [x] may be absent:
 *
 *   INSTANCE_NORM          x, gamma, beta                                    as in circle
 *   GRU                    x, two weights each followed by its [bias], state as in circle
 *   RMS_NORM               x, [gamma]                                        along the last axis
 *   ROPE                   x, sin, cos                                       as in circle
 *   ATTENTION              x, wq, wk, wv, wo, cos, sin, mask, k, v, position as in circle
 *   DETECTION_POSTPROCESS  boxes, scores, anchors       custom TFLite_Detection_PostProcess
 *   TRANSPOSE_CONV_BIAS    x, weights, bias             custom Convolution2DTransposeBias
 *   MAX_POOL_WITH_ARGMAX   x, giving y and indices      custom MaxPoolingWithArgmax2D
 *   MAX_UNPOOL             x, indices                   custom MaxUnpooling2D
 *   LAYER_NORM             x, [gamma], [beta]           along the last axis
 *   SDPA                   q [.., M, D], k [.., N, D], v [.., N, E], [mask]
 *                          softmax(scale * q k^T + mask) v, with equal leading dimensions; the
 *                          float32 mask broadcasts to [.., M, N]. In mode 1 the mask is not added:
 *                          where it is not 0, it takes the score's place
 *   ERF                    x
 *   BITWISE_AND, _OR       a, b
 *   LEFT_SHIFT             a, b                         0 if b is negative or past the type's bits
 *   SCATTER_INTO           x, coordinates, updates
 *                          x, with the slices that GATHER_ND would read combined in order with the
 *                          updates, as `mode` says. Coordinates outside x are passed over
 *   FFT                    x, length
 *                          along the last axis, which is cut or padded with zeros to any length.
 *                          With `reverse` it is the inverse, divided by the length. Both sides are
 *                          complex64, or the signal is float32 and its spectrum has length / 2 + 1
 *
 * A plugin never sees IF, WHILE, CALL_ONCE, VAR_HANDLE or a resource tensor. The first input of
 * READ_VARIABLE and ASSIGN_VARIABLE is the variable itself, with the value's type and shape. */
#ifndef PLAIT_NODE_H
#define PLAIT_NODE_H

#include "base.h"
#include "op_codes.h"

typedef enum plait_activation {
    PLAIT_ACT_NONE,
    PLAIT_ACT_RELU,
    PLAIT_ACT_RELU_N1_TO_1,
    PLAIT_ACT_RELU6,
    PLAIT_ACT_TANH,
    PLAIT_ACT_SIGN_BIT,
} plait_activation;

typedef enum plait_padding { PLAIT_PAD_SAME, PLAIT_PAD_VALID } plait_padding;

/* The `mode` of SCATTER_INTO, up to the maximum, and of REDUCE_WINDOW, from the sum on. */
typedef enum plait_combine {
    PLAIT_COMBINE_REPLACE,
    PLAIT_COMBINE_ADD,
    PLAIT_COMBINE_MUL,
    PLAIT_COMBINE_MIN,
    PLAIT_COMBINE_MAX,
    PLAIT_COMBINE_ALL,
    PLAIT_COMBINE_ANY,
} plait_combine;

/* The `mode` of STABLEHLO_RNG_BIT_GENERATOR. The default is Philox too. */
typedef enum plait_rng { PLAIT_RNG_DEFAULT, PLAIT_RNG_PHILOX, PLAIT_RNG_THREEFRY } plait_rng;

/* The attributes of every operator. Each reads the ones named for it; the rest stay 0. An axis is
 * as the model gives it, so it may count from the end. */
typedef struct plait_attrs {
    size_t size;
    plait_activation activation;

    /* Convolutions and pools. In graph.h, a stride or dilation of 0 stands for 1. */
    plait_padding padding;
    int32_t stride_d, stride_h, stride_w;
    int32_t dilation_d, dilation_h, dilation_w;
    int32_t filter_h, filter_w;

    int32_t axis;       /* CONCATENATION, PACK, UNPACK, GATHER, ONE_HOT, REVERSE_SEQUENCE */
    int32_t batch_dims; /* GATHER; for REVERSE_SEQUENCE, the batch axis */
    int32_t block_size; /* SPACE_TO_DEPTH, DEPTH_TO_SPACE */
    int32_t radius;     /* LOCAL_RESPONSE_NORMALIZATION */
    int32_t svdf_rank;
    int32_t mode; /* MIRROR_PAD: 0 reflect, 1 symmetric. ROPE: 0 halves, 1 neighbours.
                   * LSH_PROJECTION: 1 sparse, 2 dense. EMBEDDING_LOOKUP_SPARSE: 0 sum, 1 mean,
                   * 2 root of n. LSTM: 0 full, 1 basic. FULLY_CONNECTED: the weights' format.
                   * SDPA: 0 adds the mask, 1 selects by it (node version 2). */
    int32_t begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask;

    /* RESHAPE: the shape, if no operand gives it. SQUEEZE: the axes. */
    int32_t dim_count, dims[PLAIT_MAX_RANK];

    float alpha;   /* LEAKY_RELU, LOCAL_RESPONSE_NORMALIZATION */
    float beta;    /* SOFTMAX, LOCAL_RESPONSE_NORMALIZATION */
    float bias;    /* LOCAL_RESPONSE_NORMALIZATION */
    float epsilon; /* INSTANCE_NORM, RMS_NORM, LAYER_NORM */
    float scale;   /* SDPA */
    float cell_clip, projection_clip;
    float min, max; /* FAKE_QUANT */
    int32_t bits;   /* FAKE_QUANT */

    bool keep_dims;         /* Reductions, FULLY_CONNECTED */
    bool asymmetric_inputs; /* Dynamic range: activations are quantised with a zero point. */
    bool adjoint_x, adjoint_y;
    bool align_corners, half_pixel_centers;
    bool approximate;        /* GELU */
    bool exclusive, reverse; /* CUMSUM. FFT has the second. */
    bool end_is_offset;      /* STRIDED_SLICE */
    bool narrow_range;       /* FAKE_QUANT */
    bool validate_indices;   /* SPARSE_TO_DENSE */
    bool time_major, merge_outputs, return_sequences, diagonal_recurrent;

    int64_t seed, seed2; /* The random operators */
    size_t boundary_count;
    const float *boundaries; /* BUCKETIZE */

    int32_t ngram_size, max_skip; /* SKIP_GRAM */
    bool all_ngrams;

    /* IF: then and else. WHILE: condition and body. CALL_ONCE, CALL, STABLEHLO_COMPOSITE: one. */
    int32_t subgraph[2];
    int32_t table_id;      /* HASHTABLE */
    const char *container; /* VAR_HANDLE */
    const char *name;      /* CUSTOM, STABLEHLO_COMPOSITE, VAR_HANDLE */
    const void *options;   /* CUSTOM, STABLEHLO_COMPOSITE: the bytes in the file */
    size_t options_bytes;

    /* DETECTION_POSTPROCESS */
    int32_t max_detections, max_classes_per_detection, detections_per_class, class_count;
    float score_threshold, iou_threshold, scale_y, scale_x, scale_h, scale_w;
    bool regular_nms;
} plait_attrs;

/* Rises when a node can use an attribute or a type that it could not before. */
enum { PLAIT_NODE_VERSION = 2 };

/* The core has checked a node's operands against its operator, and every shape is final. */
typedef struct plait_node {
    size_t size;
    plait_op op;
    int32_t version; /* The lowest PLAIT_NODE_VERSION with its attributes and types. */
    int32_t index;   /* The operator's position in its subgraph in the file. */
    int32_t in_count, out_count, intermediate_count;
    const plait_tensor *const *in; /* An absent optional input is NULL. */
    const plait_tensor *const *out;
    const plait_tensor *const *intermediate; /* No data: only the scales inside an integer LSTM. */
    const plait_attrs *attrs;
} plait_node;

/* Input `i`, or NULL if it is absent or past the end. */
static inline const plait_tensor *plait_optional(const plait_node *node, int32_t i)
{
    return i < node->in_count ? node->in[i] : NULL;
}

#endif

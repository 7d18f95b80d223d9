/* From each builtin's options table to plait_attrs. Options that only repeat what the operands
 * say, such as an output's type or the number of splits, are left out. So is pot_scale_int16,
 * which only chooses how LiteRT rounds. */
#include "base/number.h"
#include "import/tflite/reader.h"
#include "import/tflite/schema.h"

#include <stdalign.h>

typedef enum field_kind {
    KIND_END,
    KIND_BOOL,
    KIND_BYTE, /* Widened to an int32_t, as the next two are to their enumerations. */
    KIND_ACTIVATION,
    KIND_PADDING,
    KIND_INT,
    KIND_LONG,
    KIND_FLOAT,
    KIND_STRING,
    KIND_DIMS,
    KIND_BOUNDARIES,
    KIND_BYTES,
} field_kind;

typedef struct field {
    uint8_t kind, id;
    uint8_t absent;  /* The schema's default, for an integer or a bool. */
    uint16_t offset; /* In plait_attrs. */
} field;

enum { MAX_FIELDS = 8, QUANT_SPEC_FIELD = 5 };

/* Tags of the second union of options tables, which an operator keeps in fields of its own. */
enum { SECOND_UNION = 256 };

typedef struct options_row {
    uint16_t tag;
    field fields[MAX_FIELDS];
} options_row;

// clang-format off
#define FIELD(kind, id, member, absent) { kind, id, absent, offsetof(plait_attrs, member) }
#define BOOL(id, member) FIELD(KIND_BOOL, id, member, 0)
#define INT(id, member) FIELD(KIND_INT, id, member, 0)
#define FLOAT(id, member) FIELD(KIND_FLOAT, id, member, 0)
#define STRING(id, member) FIELD(KIND_STRING, id, member, 0)
#define DILATION(id, member) FIELD(KIND_INT, id, member, 1)
#define MODE(id) FIELD(KIND_BYTE, id, mode, 0)
#define ACTIVATION(id) FIELD(KIND_ACTIVATION, id, activation, 0)
#define ASYMMETRIC(id) BOOL(id, asymmetric_inputs)
#define PADDING FIELD(KIND_PADDING, 0, padding, 0)
#define DIMS FIELD(KIND_DIMS, 0, dims, 0)
#define WINDOW PADDING, INT(1, stride_w), INT(2, stride_h)
#define CELL ACTIVATION(0), FLOAT(1, cell_clip), FLOAT(2, projection_clip)

#define POOL { 5, { WINDOW, INT(3, filter_w), INT(4, filter_h), ACTIVATION(5) } }
#define REDUCER { 27, { BOOL(0, keep_dims) } }
#define RANDOM { 114, { FIELD(KIND_LONG, 0, seed, 0), FIELD(KIND_LONG, 1, seed2, 0) } }
#define VOLUME { 106, { PADDING, INT(1, stride_d), INT(2, stride_w), INT(3, stride_h),        \
                        ACTIVATION(4), DILATION(5, dilation_d), DILATION(6, dilation_w),      \
                        DILATION(7, dilation_h) } }

static const options_row rows[PLAIT_OP_COUNT] = {
    [PLAIT_OP_ADD] = { 11, { ACTIVATION(0) } },
    [PLAIT_OP_AVERAGE_POOL_2D] = POOL,
    [PLAIT_OP_BATCH_MATMUL] = { 101, { BOOL(0, adjoint_x), BOOL(1, adjoint_y), ASYMMETRIC(2) } },
    [PLAIT_OP_BIDIRECTIONAL_SEQUENCE_LSTM] =
        { 69, { CELL, BOOL(3, merge_outputs), FIELD(KIND_BOOL, 4, time_major, 1), ASYMMETRIC(5) } },
    [PLAIT_OP_BIDIRECTIONAL_SEQUENCE_RNN] =
        { 70, { BOOL(0, time_major), ACTIVATION(1), BOOL(2, merge_outputs), ASYMMETRIC(3) } },
    [PLAIT_OP_BUCKETIZE] = { 115, { FIELD(KIND_BOUNDARIES, 0, boundaries, 0) } },
    [PLAIT_OP_CALL] = { 16, { INT(0, subgraph[0]) } },
    [PLAIT_OP_CALL_ONCE] = { 103, { INT(0, subgraph[0]) } },
    [PLAIT_OP_CONCATENATION] = { 10, { INT(0, axis), ACTIVATION(1) } },
    [PLAIT_OP_CONV_2D] =
        { 1, { WINDOW, ACTIVATION(3), DILATION(4, dilation_w), DILATION(5, dilation_h) } },
    [PLAIT_OP_CONV_3D] = VOLUME,
    [PLAIT_OP_CONV_3D_TRANSPOSE] = VOLUME,
    [PLAIT_OP_CUMSUM] = { 102, { BOOL(0, exclusive), BOOL(1, reverse) } },
    [PLAIT_OP_DEPTHWISE_CONV_2D] =
        { 2, { WINDOW, ACTIVATION(4), DILATION(5, dilation_w), DILATION(6, dilation_h) } },
    [PLAIT_OP_DEPTH_TO_SPACE] = { 94, { INT(0, block_size) } },
    [PLAIT_OP_DIV] = { 29, { ACTIVATION(0) } },
    [PLAIT_OP_EMBEDDING_LOOKUP_SPARSE] = { 20, { MODE(0) } },
    [PLAIT_OP_FAKE_QUANT] =
        { 58, { FLOAT(0, min), FLOAT(1, max), INT(2, bits), BOOL(3, narrow_range) } },
    [PLAIT_OP_FULLY_CONNECTED] =
        { 8, { ACTIVATION(0), MODE(1), BOOL(2, keep_dims), ASYMMETRIC(3) } },
    [PLAIT_OP_GATHER] = { 23, { INT(0, axis), INT(1, batch_dims) } },
    [PLAIT_OP_GELU] = { 116, { BOOL(0, approximate) } },
    [PLAIT_OP_GRU] = { 251, { ACTIVATION(0), BOOL(1, return_sequences), BOOL(2, time_major) } },
    [PLAIT_OP_HASHTABLE] = { 107, { INT(0, table_id) } },
    [PLAIT_OP_IF] = { 92, { INT(0, subgraph[0]), INT(1, subgraph[1]) } },
    [PLAIT_OP_INSTANCE_NORM] = { 254, { FLOAT(0, epsilon), ACTIVATION(1) } },
    [PLAIT_OP_L2_NORMALIZATION] = { 12, { ACTIVATION(0) } },
    [PLAIT_OP_L2_POOL_2D] = POOL,
    [PLAIT_OP_LEAKY_RELU] = { 75, { FLOAT(0, alpha) } },
    [PLAIT_OP_LOCAL_RESPONSE_NORMALIZATION] =
        { 13, { INT(0, radius), FLOAT(1, bias), FLOAT(2, alpha), FLOAT(3, beta) } },
    [PLAIT_OP_LSH_PROJECTION] = { 4, { MODE(0) } },
    [PLAIT_OP_LSTM] = { 14, { CELL, MODE(3), ASYMMETRIC(4) } },
    [PLAIT_OP_MAX_POOL_2D] = POOL,
    [PLAIT_OP_MEAN] = REDUCER,
    [PLAIT_OP_MIRROR_PAD] = { 77, { MODE(0) } },
    [PLAIT_OP_MUL] = { 21, { ACTIVATION(0) } },
    [PLAIT_OP_MULTINOMIAL] = RANDOM,
    [PLAIT_OP_ONE_HOT] = { 61, { INT(0, axis) } },
    [PLAIT_OP_PACK] = { 59, { INT(1, axis) } },
    [PLAIT_OP_RANDOM_STANDARD_NORMAL] = RANDOM,
    [PLAIT_OP_RANDOM_UNIFORM] = RANDOM,
    [PLAIT_OP_REDUCE_ALL] = REDUCER,
    [PLAIT_OP_REDUCE_ANY] = REDUCER,
    [PLAIT_OP_REDUCE_MAX] = REDUCER,
    [PLAIT_OP_REDUCE_MIN] = REDUCER,
    [PLAIT_OP_REDUCE_PROD] = REDUCER,
    [PLAIT_OP_REDUCE_WINDOW] = { SECOND_UNION + 20, { INT(0, mode) } },
    [PLAIT_OP_RESHAPE] = { 17, { DIMS } },
    [PLAIT_OP_RESIZE_BILINEAR] = { 15, { BOOL(2, align_corners), BOOL(3, half_pixel_centers) } },
    [PLAIT_OP_RESIZE_NEAREST_NEIGHBOR] =
        { 74, { BOOL(0, align_corners), BOOL(1, half_pixel_centers) } },
    [PLAIT_OP_REVERSE_SEQUENCE] = { 87, { INT(0, axis), INT(1, batch_dims) } },
    [PLAIT_OP_RMS_NORM] = { 250, { FLOAT(0, epsilon) } },
    [PLAIT_OP_RNN] = { 7, { ACTIVATION(0), ASYMMETRIC(1) } },
    [PLAIT_OP_ROPE] = { 249, { INT(0, mode) } },
    [PLAIT_OP_SKIP_GRAM] = { 18, { INT(0, ngram_size), INT(1, max_skip), BOOL(2, all_ngrams) } },
    [PLAIT_OP_SOFTMAX] = { 9, { FLOAT(0, beta) } },
    [PLAIT_OP_SPACE_TO_DEPTH] = { 19, { INT(0, block_size) } },
    [PLAIT_OP_SPARSE_TO_DENSE] = { 50, { BOOL(0, validate_indices) } },
    [PLAIT_OP_SQUEEZE] = { 30, { DIMS } },
    [PLAIT_OP_STABLEHLO_COMPOSITE] =
        { SECOND_UNION + 21,
          { STRING(0, name), INT(1, subgraph[0]), FIELD(KIND_BYTES, 2, options, 0) } },
    [PLAIT_OP_STRIDED_SLICE] =
        { 32, { INT(0, begin_mask), INT(1, end_mask), INT(2, ellipsis_mask), INT(3, new_axis_mask),
                INT(4, shrink_axis_mask), BOOL(5, end_is_offset) } },
    [PLAIT_OP_SUB] = { 28, { ACTIVATION(0) } },
    [PLAIT_OP_SUM] = REDUCER,
    [PLAIT_OP_SVDF] = { 6, { INT(0, svdf_rank), ACTIVATION(1), ASYMMETRIC(2) } },
    [PLAIT_OP_TRANSPOSE_CONV] = { 49, { WINDOW, ACTIVATION(3) } },
    [PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_LSTM] =
        { 71, { CELL, BOOL(3, time_major), ASYMMETRIC(4), BOOL(5, diagonal_recurrent) } },
    [PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_RNN] =
        { 31, { BOOL(0, time_major), ACTIVATION(1), ASYMMETRIC(2) } },
    [PLAIT_OP_UNPACK] = { 64, { INT(1, axis) } },
    [PLAIT_OP_VAR_HANDLE] = { 111, { STRING(0, container), STRING(1, name) } },
    [PLAIT_OP_WHILE] = { 93, { INT(0, subgraph[0]), INT(1, subgraph[1]) } },
};

/* How many fields each options table has, by its tag, in the schemas of LiteRT 2.4 and circle 0.10.
 * The tables that are not listed have none, or are of operators that plait lacks. */
static const uint8_t known_field_counts[2 * SECOND_UNION] = {
    [1] = 7, [2] = 7, [3] = 3, [4] = 1, [5] = 6, [6] = 3, [7] = 2, [8] = 6,
    [9] = 1, [10] = 2, [11] = 2, [12] = 1, [13] = 4, [14] = 5, [15] = 4, [16] = 1,
    [17] = 1, [18] = 3, [19] = 1, [20] = 1, [21] = 1, [23] = 2, [27] = 1, [28] = 2,
    [29] = 1, [30] = 1, [31] = 3, [32] = 6, [35] = 1, [37] = 2, [40] = 1, [49] = 5,
    [50] = 1, [55] = 1, [57] = 1, [58] = 4, [59] = 2, [61] = 1, [64] = 2, [69] = 6,
    [70] = 4, [71] = 6, [74] = 2, [75] = 1, [77] = 1, [79] = 1, [80] = 1, [87] = 2,
    [92] = 2, [93] = 2, [94] = 1, [101] = 3, [102] = 2, [103] = 1, [106] = 8, [107] = 3,
    [111] = 2, [114] = 2, [115] = 1, [116] = 1, [249] = 1, [250] = 1, [251] = 3, [254] = 2,
    [SECOND_UNION + 7] = 7, [SECOND_UNION + 8] = 2, [SECOND_UNION + 10] = 3,
    [SECOND_UNION + 13] = 6, [SECOND_UNION + 14] = 3, [SECOND_UNION + 16] = 6,
    [SECOND_UNION + 19] = 1, [SECOND_UNION + 20] = 1, [SECOND_UNION + 21] = 5,
    [SECOND_UNION + 23] = 1,
};
// clang-format on

static plait_status read_dims(model_file *file, fb_vector dims, plait_attrs *attrs)
{
    if (dims.count > PLAIT_MAX_RANK)
        return plait_fail(file->err, PLAIT_UNSUPPORTED,
                          "it lists %d dimensions, and the most is %d", dims.count, PLAIT_MAX_RANK);
    attrs->dim_count = dims.count;
    for (int32_t i = 0; i < dims.count; i++)
        attrs->dims[i] = (int32_t)fb_signed_at(dims, i);
    return PLAIT_OK;
}

static plait_status read_boundaries(model_file *file, fb_vector values, plait_attrs *attrs)
{
    attrs->boundary_count = (size_t)values.count;
    const size_t bytes = attrs->boundary_count * sizeof(float);
    PLAIT_TRY(import_spend(file->importer, bytes));
    attrs->boundaries = import_aligned(file->importer, values.data, bytes, alignof(float));
    return attrs->boundaries ? PLAIT_OK : file->err->status;
}

static plait_status read_enum(model_file *file, uint64_t code, uint64_t last, const char *what,
                              void *member)
{
    if (code > last)
        return BAD_MODEL(file->err, "its %s has the unknown code %d", what, (int)code);
    memcpy(member, &(int32_t){ (int32_t)code }, sizeof(int32_t));
    return PLAIT_OK;
}

static plait_status read_field(model_file *file, fb_table table, field spec, plait_attrs *attrs)
{
    void *member = (char *)attrs + spec.offset;
    switch ((field_kind)spec.kind) {
    case KIND_END:
        break;
    case KIND_BOOL:
        *(bool *)member = fb_signed(table, spec.id, 1, spec.absent) != 0;
        break;
    case KIND_BYTE:
    case KIND_INT:
        *(int32_t *)member =
            (int32_t)fb_signed(table, spec.id, spec.kind == KIND_INT ? 4 : 1, spec.absent);
        break;
    case KIND_LONG:
        *(int64_t *)member = fb_signed(table, spec.id, 8, spec.absent);
        break;
    case KIND_FLOAT:
        *(float *)member = fb_float(table, spec.id);
        break;
    case KIND_STRING:
        *(const char **)member = fb_string(table, spec.id);
        break;
    case KIND_BYTES:
        attrs->options = fb_items(table, spec.id, 1).data;
        attrs->options_bytes = (size_t)fb_items(table, spec.id, 1).count;
        break;
    case KIND_ACTIVATION:
        return read_enum(file, fb_unsigned(table, spec.id, 1), PLAIT_ACT_SIGN_BIT, "activation",
                         member);
    case KIND_PADDING:
        return read_enum(file, fb_unsigned(table, spec.id, 1), PLAIT_PAD_VALID, "padding", member);
    case KIND_DIMS:
        return read_dims(file, fb_items(table, spec.id, 4), attrs);
    case KIND_BOUNDARIES:
        return read_boundaries(file, fb_items(table, spec.id, sizeof(float)), attrs);
    }
    return PLAIT_OK;
}

/* Options of another operator's kind count as absent, as they do in LiteRT. */
static fb_table find_options(fb_table operator_table, unsigned tag)
{
    const bool second = tag >= SECOND_UNION;
    if (fb_unsigned(operator_table, second ? OPERATOR_OPTIONS2_TAG : OPERATOR_OPTIONS_TAG, 1) !=
        tag % SECOND_UNION)
        return (fb_table){ .buffer = operator_table.buffer };
    return fb_child(operator_table, second ? OPERATOR_OPTIONS2 : OPERATOR_OPTIONS);
}

/* A field that a later schema adds may change what the operator means. */
static plait_status refuse_unknown_fields(model_file *file, fb_table operator_table, unsigned tag)
{
    const fb_table table = find_options(operator_table, tag);
    for (int id = known_field_counts[tag]; id < table.field_count; id++) {
        PLAIT_TRY(import_spend(file->importer, 1));
        if (fb_has(table, id))
            return plait_fail(file->err, PLAIT_UNSUPPORTED,
                              "its options hold field %d, which is newer than this release and may "
                              "change its meaning; update plait, or use an older converter",
                              id);
    }
    return PLAIT_OK;
}

/* What the formats' own runtimes make of a 0. */
static void apply_conventions(plait_op op, plait_attrs *attrs)
{
    if (op == PLAIT_OP_RESHAPE && attrs->dim_count == 1 && attrs->dims[0] == 0)
        attrs->dim_count = 0;
    if (op == PLAIT_OP_INSTANCE_NORM && attrs->epsilon == 0)
        attrs->epsilon = 1e-5F;
    if (op == PLAIT_OP_RMS_NORM && attrs->epsilon == 0)
        attrs->epsilon = 1e-6F;
}

plait_status import_options(model_file *file, fb_table operator_table, ir_node *node)
{
    const unsigned first_tag = (unsigned)fb_unsigned(operator_table, OPERATOR_OPTIONS_TAG, 1);
    const unsigned second_tag = (unsigned)fb_unsigned(operator_table, OPERATOR_OPTIONS2_TAG, 1);
    if (node->op == PLAIT_OP_CUSTOM && !known_field_counts[SECOND_UNION + second_tag])
        return PLAIT_OK;
    if (first_tag)
        PLAIT_TRY(refuse_unknown_fields(file, operator_table, first_tag));
    if (second_tag)
        PLAIT_TRY(refuse_unknown_fields(file, operator_table, SECOND_UNION + second_tag));

    const options_row *row = &rows[node->op];
    if (!row->tag)
        return PLAIT_OK;
    const fb_table table = find_options(operator_table, row->tag);
    if (node->op == PLAIT_OP_FULLY_CONNECTED && fb_items(table, QUANT_SPEC_FIELD, 1).count)
        return plait_fail(file->err, PLAIT_UNSUPPORTED,
                          "its quant_spec asks for arithmetic that plait lacks, such as 4-bit "
                          "activations; quantise the model with another recipe");
    for (size_t i = 0; i < MAX_FIELDS; i++)
        PLAIT_TRY(read_field(file, table, row->fields[i], &node->attrs));
    apply_conventions(node->op, &node->attrs);
    return PLAIT_OK;
}

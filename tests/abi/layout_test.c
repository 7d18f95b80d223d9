/* The frozen ABI. Compiled plugins and programs hold these numbers, so no row may ever change. A
 * new member or code gets a new row. */
#include "base/number.h"
#include "support/suite.h"

#include <plait/plugin.h>

typedef struct member {
    const char *name;
    size_t offset, bytes, frozen_offset, frozen_bytes;
} member;

/* clang-format off */
#define AT(type, name, offset, bytes) { "plait_" #type "." #name, offsetof(plait_##type, name), \
                                        sizeof(((plait_##type *)0)->name), offset, bytes }

/* Where pointers have 64 bits. */
static const member members[] = {
    AT(error, status, 0, 4), AT(error, message, 4, 2044),

    AT(string, text, 0, 8), AT(string, length, 8, 8),

    AT(quant, count, 0, 8), AT(quant, scale, 8, 8), AT(quant, zero_point, 16, 8),
    AT(quant, axis, 24, 4), AT(quant, block, 28, 4),

    AT(constant, size, 0, 8), AT(constant, data, 8, 8), AT(constant, bytes, 16, 8),
    AT(constant, dtype, 24, 4), AT(constant, quant, 32, 32), AT(constant, id, 64, 8),

    AT(tensor, size, 0, 8), AT(tensor, name, 8, 8), AT(tensor, dtype, 16, 4),
    AT(tensor, rank, 20, 4), AT(tensor, dim, 24, 32), AT(tensor, quant, 56, 32),
    AT(tensor, constant, 88, 8), AT(tensor, variable, 96, 1), AT(tensor, open_dims, 97, 1),
    AT(tensor, index, 100, 4),

    AT(attrs, size, 0, 8), AT(attrs, activation, 8, 4), AT(attrs, padding, 12, 4),
    AT(attrs, stride_d, 16, 4), AT(attrs, stride_h, 20, 4), AT(attrs, stride_w, 24, 4),
    AT(attrs, dilation_d, 28, 4), AT(attrs, dilation_h, 32, 4), AT(attrs, dilation_w, 36, 4),
    AT(attrs, filter_h, 40, 4), AT(attrs, filter_w, 44, 4), AT(attrs, axis, 48, 4),
    AT(attrs, batch_dims, 52, 4), AT(attrs, block_size, 56, 4), AT(attrs, radius, 60, 4),
    AT(attrs, svdf_rank, 64, 4), AT(attrs, mode, 68, 4), AT(attrs, begin_mask, 72, 4),
    AT(attrs, end_mask, 76, 4), AT(attrs, ellipsis_mask, 80, 4), AT(attrs, new_axis_mask, 84, 4),
    AT(attrs, shrink_axis_mask, 88, 4), AT(attrs, dim_count, 92, 4), AT(attrs, dims, 96, 32),
    AT(attrs, alpha, 128, 4), AT(attrs, beta, 132, 4), AT(attrs, bias, 136, 4),
    AT(attrs, epsilon, 140, 4), AT(attrs, scale, 144, 4), AT(attrs, cell_clip, 148, 4),
    AT(attrs, projection_clip, 152, 4), AT(attrs, min, 156, 4), AT(attrs, max, 160, 4),
    AT(attrs, bits, 164, 4), AT(attrs, keep_dims, 168, 1), AT(attrs, asymmetric_inputs, 169, 1),
    AT(attrs, adjoint_x, 170, 1), AT(attrs, adjoint_y, 171, 1), AT(attrs, align_corners, 172, 1),
    AT(attrs, half_pixel_centers, 173, 1), AT(attrs, approximate, 174, 1),
    AT(attrs, exclusive, 175, 1), AT(attrs, reverse, 176, 1), AT(attrs, end_is_offset, 177, 1),
    AT(attrs, narrow_range, 178, 1), AT(attrs, validate_indices, 179, 1),
    AT(attrs, time_major, 180, 1), AT(attrs, merge_outputs, 181, 1),
    AT(attrs, return_sequences, 182, 1), AT(attrs, diagonal_recurrent, 183, 1),
    AT(attrs, seed, 184, 8), AT(attrs, seed2, 192, 8), AT(attrs, boundary_count, 200, 8),
    AT(attrs, boundaries, 208, 8), AT(attrs, ngram_size, 216, 4), AT(attrs, max_skip, 220, 4),
    AT(attrs, all_ngrams, 224, 1), AT(attrs, subgraph, 228, 8), AT(attrs, table_id, 236, 4),
    AT(attrs, container, 240, 8), AT(attrs, name, 248, 8), AT(attrs, options, 256, 8),
    AT(attrs, options_bytes, 264, 8), AT(attrs, max_detections, 272, 4),
    AT(attrs, max_classes_per_detection, 276, 4), AT(attrs, detections_per_class, 280, 4),
    AT(attrs, class_count, 284, 4), AT(attrs, score_threshold, 288, 4),
    AT(attrs, iou_threshold, 292, 4), AT(attrs, scale_y, 296, 4), AT(attrs, scale_x, 300, 4),
    AT(attrs, scale_h, 304, 4), AT(attrs, scale_w, 308, 4), AT(attrs, regular_nms, 312, 1),

    AT(node, size, 0, 8), AT(node, op, 8, 4), AT(node, version, 12, 4), AT(node, index, 16, 4),
    AT(node, in_count, 20, 4), AT(node, out_count, 24, 4), AT(node, intermediate_count, 28, 4),
    AT(node, in, 32, 8), AT(node, out, 40, 8), AT(node, intermediate, 48, 8),
    AT(node, attrs, 56, 8),

    AT(recipe, size, 0, 8), AT(recipe, key, 8, 8), AT(recipe, key_bytes, 16, 8),
    AT(recipe, context, 24, 8), AT(recipe, make, 32, 8), AT(recipe, release, 40, 8),
    AT(recipe, bytes, 48, 8),

    AT(host, size, 0, 8), AT(host, named, 8, 1), AT(host, fp16, 9, 1), AT(host, threads, 12, 4),
    AT(host, setting, 16, 8), AT(host, log, 24, 8), AT(host, option, 32, 8),
    AT(host, decode, 40, 8), AT(host, evict, 48, 8), AT(host, share, 56, 8),
    AT(host, cache_read, 64, 8), AT(host, cache_write, 72, 8), AT(host, context, 80, 8),
    AT(host, precision, 88, 4), AT(host, progress, 96, 8), AT(host, opencl_context, 104, 8),

    AT(team, size, 0, 8), AT(team, run, 8, 8),

    AT(partition, size, 0, 8), AT(partition, node_count, 8, 4), AT(partition, nodes, 16, 8),
    AT(partition, tensor_count, 24, 4), AT(partition, input_count, 28, 4),
    AT(partition, variable_count, 32, 4), AT(partition, output_count, 36, 4),
    AT(partition, tensors, 40, 8), AT(partition, weights, 48, 8), AT(partition, fp16, 56, 1),
    AT(partition, precision, 64, 4),

    AT(step, size, 0, 8), AT(step, name, 8, 8), AT(step, node_count, 16, 4), AT(step, nodes, 24, 8),
    AT(step, source, 32, 8),

    AT(program_info, size, 0, 8), AT(program_info, scratch_bytes, 8, 8),
    AT(program_info, step_count, 16, 4), AT(program_info, steps, 24, 8),

    AT(run, size, 0, 8), AT(run, buffers, 8, 8), AT(run, scratch, 16, 8), AT(run, team, 24, 8),
    AT(run, cancel, 32, 8), AT(run, step_seconds, 40, 8), AT(run, overdue, 48, 8),
    AT(run, residents, 56, 8),

    AT(resident, buffer, 0, 8), AT(resident, upload, 8, 1), AT(resident, download, 9, 1),

    AT(memory, size, 0, 8), AT(memory, kind, 8, 4), AT(memory, descriptor, 12, 4),
    AT(memory, handle, 16, 8), AT(memory, bytes, 24, 8),

    AT(buffer_calls, size, 0, 8), AT(buffer_calls, create, 8, 8), AT(buffer_calls, release, 16, 8),
    AT(buffer_calls, write, 24, 8), AT(buffer_calls, read, 32, 8), AT(buffer_calls, copy, 40, 8),
    AT(buffer_calls, import, 48, 8),

    AT(device_info, size, 0, 8), AT(device_info, description, 8, 8),
    AT(device_info, transfer_bytes_per_second, 16, 8), AT(device_info, round_trip_seconds, 24, 8),

    AT(key, name, 0, 8), AT(key, default_value, 8, 8), AT(key, help, 16, 8),

    AT(plugin, size, 0, 8), AT(plugin, abi_major, 8, 4), AT(plugin, node_version, 12, 4),
    AT(plugin, name, 16, 8), AT(plugin, open, 24, 8), AT(plugin, close, 32, 8),
    AT(plugin, validate, 40, 8), AT(plugin, compile, 48, 8), AT(plugin, release, 56, 8),
    AT(plugin, submit, 64, 8), AT(plugin, wait, 72, 8), AT(plugin, instantiate, 80, 8),
    AT(plugin, destroy, 88, 8), AT(plugin, estimate, 96, 8), AT(plugin, start_seconds, 104, 8),
    AT(plugin, keys, 112, 8), AT(plugin, allocate, 120, 8), AT(plugin, deallocate, 128, 8),
    AT(plugin, infer, 136, 8), AT(plugin, features, 144, 8), AT(plugin, declaration, 152, 8),
    AT(plugin, buffer_calls, 160, 8),

    AT(declaration, owner_bytes, 0, 4), AT(declaration, note_bytes, 4, 4),
    AT(declaration, note_type, 8, 4), AT(declaration, owner, 12, 8), AT(declaration, kind, 20, 4),
    AT(declaration, rank, 24, 4), AT(declaration, device_files, 28, 256),
};

#define IS(name, value) { "PLAIT_" #name, PLAIT_##name, value }

/* The other operator codes are the numbers in model files. */
static const struct code { const char *name; int value, frozen; } codes[] = {
    IS(OK, 0), IS(BAD_ARGUMENT, 1), IS(BAD_MODEL, 2), IS(BAD_INPUT, 3), IS(BAD_SETTING, 4),
    IS(BAD_PLUGIN, 5), IS(UNSUPPORTED, 6), IS(UNAVAILABLE, 7), IS(NO_MEMORY, 8), IS(OVER_LIMIT, 9),
    IS(IO_ERROR, 10), IS(DEVICE_ERROR, 11), IS(CANCELLED, 12),

    IS(LOG_WARNING, 0), IS(LOG_INFO, 1), IS(LOG_DEBUG, 2),

    IS(MEMORY_OPENCL, 0), IS(MEMORY_DMA_BUF, 1),

    IS(F32, 0), IS(F16, 1), IS(BF16, 2), IS(F64, 3), IS(I8, 4), IS(I16, 5), IS(I32, 6), IS(I64, 7),
    IS(U8, 8), IS(U16, 9), IS(U32, 10), IS(U64, 11), IS(BOOL, 12), IS(C64, 13), IS(C128, 14),
    IS(STRING, 15), IS(RESOURCE, 16), IS(I4, 17), IS(U4, 18), IS(I2, 19), IS(Q4_0, 20),
    IS(Q8_0, 21),

    IS(ACT_NONE, 0), IS(ACT_RELU, 1), IS(ACT_RELU_N1_TO_1, 2), IS(ACT_RELU6, 3), IS(ACT_TANH, 4),
    IS(ACT_SIGN_BIT, 5),

    IS(PAD_SAME, 0), IS(PAD_VALID, 1),

    IS(OP_CUSTOM, 32), IS(OP_INSTANCE_NORM, 256), IS(OP_GRU, 257), IS(OP_RMS_NORM, 258),
    IS(OP_ROPE, 259), IS(OP_ATTENTION, 260), IS(OP_DETECTION_POSTPROCESS, 261),
    IS(OP_TRANSPOSE_CONV_BIAS, 262), IS(OP_MAX_POOL_WITH_ARGMAX, 263), IS(OP_MAX_UNPOOL, 264),
    IS(OP_LAYER_NORM, 265), IS(OP_SDPA, 266), IS(OP_ERF, 267), IS(OP_BITWISE_AND, 268),
    IS(OP_BITWISE_OR, 269), IS(OP_LEFT_SHIFT, 270), IS(OP_SCATTER_INTO, 271), IS(OP_FFT, 272),

    IS(COMBINE_REPLACE, 0), IS(COMBINE_ADD, 1), IS(COMBINE_MUL, 2), IS(COMBINE_MIN, 3),
    IS(COMBINE_MAX, 4), IS(COMBINE_ALL, 5), IS(COMBINE_ANY, 6),

    IS(RNG_DEFAULT, 0), IS(RNG_PHILOX, 1), IS(RNG_THREEFRY, 2),

    IS(PRECISION_FP32, 0), IS(PRECISION_FP16, 1), IS(PRECISION_FAST, 2),

    IS(KIND_UNDECLARED, 0), IS(KIND_REFERENCE, 1), IS(KIND_CPU, 2), IS(KIND_ACCELERATOR, 3),
    IS(NOTE_DECLARATION, 1),

    IS(ABI_MAJOR, 1), IS(MAX_RANK, 8), IS(SCRATCH_ALIGNMENT, 64),
};
/* clang-format on */

START_TEST(members_stay_where_they_are)
{
    for (const member *row = members; row < members + COUNT_OF(members); row++)
        ck_assert_msg(row->offset == row->frozen_offset && row->bytes == row->frozen_bytes,
                      "%s has %zu bytes at %zu, but is frozen with %zu at %zu", row->name,
                      row->bytes, row->offset, row->frozen_bytes, row->frozen_offset);
}
END_TEST

START_TEST(structs_with_no_size_never_grow)
{
    ck_assert_uint_eq(sizeof(plait_error), 2048);
    ck_assert_uint_eq(sizeof(plait_string), 16);
    ck_assert_uint_eq(sizeof(plait_quant), 32);
    ck_assert_uint_eq(sizeof(plait_key), 24);
    ck_assert_uint_eq(sizeof(plait_resident), 16);
}
END_TEST

START_TEST(codes_keep_their_numbers)
{
    for (const struct code *row = codes; row < codes + COUNT_OF(codes); row++)
        ck_assert_msg(row->value == row->frozen, "%s is %d, but is frozen as %d", row->name,
                      row->value, row->frozen);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("ABI layout");
    if (sizeof(void *) == 8) {
        ADD_TEST(suite, members_stay_where_they_are);
        ADD_TEST(suite, structs_with_no_size_never_grow);
    }
    ADD_TEST(suite, codes_keep_their_numbers);
    return suite;
}

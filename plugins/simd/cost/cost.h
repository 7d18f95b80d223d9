/* Every estimate of cycles on one core is built from these. They choose algorithms, tiles, bands
 * and threads, and never change an integer result.
 *
 * The x86 column was fitted to profiles of the speed set on Zen 3 and Zen 5, and its last group to
 * whole models on 1 to 16 cores of a Xeon. Where the Arm columns differ from it, they
 * come from the scoreboard of `make bench-arm` on its tuning set, as Cortex-A76 and as A53 and A55.
 * A unit is the time of two vector multiply-adds, which for the last column is two cycles. */
#ifndef SIMD_COST_COST_H
#define SIMD_COST_COST_H

#include "simd/ukernels/eltwise/eltwise.h"

// clang-format off
/* X(name, x86, Arm out of order, Arm in order) */
#define CPU_COSTS(X) \
    /* Steps and threads. */ \
    X(call,                 120,      120,      120)      /* A kernel's call on a band. */ \
    X(barrier,              2000,     2000,     2000)     /* Starting and ending a step. */ \
    X(least_share,          4000,     4000,     4000)     /* A smaller one is not handed out. */ \
    X(least_team,           40000,    40000,    40000)    /* A shorter run wakes no worker. */ \
    X(cache_byte,           1.0 / 14, 0.1,      0.1)      /* From the last-level cache. */ \
    X(memory_byte,          0.2,      0.3,      0.23) \
    X(shared_byte,          0.04,     0.04,     0.04)     /* Stored for other workers to read. */ \
    X(own_byte,             0.01,     0.01,     0.01) \
    /* Matrix products: a unit of depth, and the end of a tile. */ \
    X(tile_latency,         4.5,      4.5,      4.5)      /* Of a multiply-add. */ \
    X(tile_load,            0.5,      0.5,      0.5) \
    X(tile_row_load,        0.5,      0.5,      0.24)     /* Of A, which may serve four units. */ \
    X(tile_lone_load,       0.6,      0.6,      0.6)      /* In a tile one vector wide. */ \
    X(tile_epilogue,        1.5,      1.5,      1.5)      /* For each vector of C. */ \
    X(narrow_vector,        0.5,      0.5,      0.5) \
    X(narrow_least,         0.65,     0.65,     0.65) \
    X(narrow_unit,          0.07,     0.07,     0.07) \
    X(narrow_epilogue,      0.75,     0.75,     0.75) \
    X(narrow_sum,           1.5,      1.5,      1.5)      /* Adding up a column's lanes. */ \
    X(nonzero_unit,         0,        2.6,      6.2)      /* Of 16 columns, at a usual density. */ \
    X(nonzero_listing,      0,        2,        4.5)      /* For each unit. */ \
    X(nonzero_epilogue,     0,        20,       24)       /* For 16 columns, over a tile's. */ \
    X(pruned_vector,        0.55,     0.5,      1.5)      /* Of rows, times one weight. */ \
    X(pruned_column,        12,       10,       10) \
    X(pruned_move,          2,        1,        2.5)      /* Transposing one vector. */ \
    X(sparse_share,         0.75,     1,        1)        /* Of the time, once zeros are skipped. */ \
    X(scaled_start,         150,      0,        0)        /* Floats as int16: for each call. */ \
    X(scaled_row,           10,       0,        0)        /* Of A. */ \
    X(scaled_segment,       4,        0,        0)        /* Likewise. */ \
    X(scaled_vector,        3,        0,        0)        /* Likewise. */ \
    X(scaled_epilogue,      1.5,      0,        0)        /* For each vector of C, over a tile's. */ \
    X(amx_step,             2.2,      0,        0)        /* 16 units of one row and one vector. */ \
    X(amx_epilogue,         4.5,      0,        0) \
    X(amx_float_step,       3.6,      0,        0)        /* The same for split floats. */ \
    X(amx_float_epilogue,   4,        0,        0) \
    X(amx_float_byte,       0.1,      0,        0)        /* Of B, over reading int16. */ \
    X(amx_split,            5,        0,        0)        /* 16 units of one row. */ \
    X(amx_start,            4000,     0,        0) \
    X(dot_vector,           1.5,      1.5,      1.5)      /* Of a dot product of floats. */ \
    X(dot_result,           15,       15,       15) \
    X(dot_i16_result,       50,       50,       50) \
    X(lowbit_i8_share,      1.0 / 3,  1.0 / 3,  1.0 / 3)  /* Of what floats would take. */ \
    /* Convolutions. */ \
    X(row,                  80,       80,       80)       /* Of a depthwise layer or a pool. */ \
    X(conv_ragged_row,      150,      150,      150) \
    X(depthwise_tap,        0.55,     0.75,     1.5)      /* For each vector. */ \
    X(depthwise_dot_tap,    1.25,     1.25,     1.25)     /* For each block. */ \
    X(depthwise_dot_block,  12,       12,       12) \
    X(winograd_vector,      3,        4.3,      7)        /* Transforming one position. */ \
    X(winograd_1d_tap,      0.8,      0.8,      0.8) \
    X(winograd_1d_row,      150,      150,      150) \
    X(winograd_1d_product,  200,      200,      200)      /* Setting out on a row's product. */ \
    /* Moving and converting. */ \
    X(copy_byte,            1.0 / 16, 0.24,     0.29) \
    X(move_byte,            1.0 / 12, 1.0 / 12, 1.0 / 12) /* In a pad, gather or scatter. */ \
    X(move_run,             3,        3,        3)        /* For each run of bytes. */ \
    X(convert_element,      1.0 / 8,  1.0 / 8,  1.0 / 8) \
    X(interleave_element,   0.25,     0.25,     0.25) \
    X(transpose_element,    0.7,      0.7,      0.7) \
    X(gather_element,       1.5,      1.5,      1.5) \
    /* Passes over vectors. */ \
    X(light_vector,         1.5,      2.5,      5)        /* A load and a store. */ \
    X(scale_vector,         2,        2,        2) \
    X(blend_vector,         3,        4.5,      11) \
    X(wide_vector,          8,        8,        8)        /* Through 64-bit values. */ \
    X(reduce_vector,        1,        1.2,      3) \
    X(reduce_result,        8,        8,        8) \
    X(pool_tap,             0.8,      2.8,      5) \
    X(rank_vector,          4,        4,        4) \
    X(norm_vector,          4,        4,        4) \
    X(softmax_vector,       7,        7,        7) \
    X(norm_row,             25,       25,       25) \
    /* Attention. */ \
    X(score_vector,         6,        10,       16) \
    X(panel_vector,         4,        4,        4)        /* Transposing queries and results. */ \
    X(key_element,          1.0 / 3,  1.0 / 3,  1.0 / 3)  /* Copying keys and values. */ \
    X(single_key,           5,        5,        5) \
    X(single_query,         300,      300,      300) \
    X(slice_join,           50,       50,       50) \
    /* One element at a time. */ \
    X(scalar_operation,     2,        2,        2) \
    X(scalar_divide,        10,       10,       10) \
    X(scalar_search,        60,       60,       60) \
    X(heap_entry,           150,      150,      150) \
    X(sorted_entry,         20,       20,       20) \
    X(detection_box,        100,      100,      100) \
    X(fft_level,            2,        2,        2) \
    X(fft_element,          16,       16,       16) \
    /* For the core, which compares devices before any is compiled. */ \
    X(estimate_element,     0.5,      0.5,      0.5)      /* Half as much for a byte. */ \
    X(estimate_start,       6400,     6400,     6400)     /* The most that threads add. */ \
    X(estimate_weight_byte, 0.12,     0.12,     0.12)
// clang-format on

#define CPU_COST_MEMBER(name, ...) double name;
typedef struct cpu_costs {
    CPU_COSTS(CPU_COST_MEMBER)
} cpu_costs;

extern const cpu_costs cpu_costs_x86, cpu_costs_out_of_order, cpu_costs_in_order;

/* For one vector. */
double cpu_eltwise_cycles(const cpu_costs *costs, eltwise_code code);

#endif

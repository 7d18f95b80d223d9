#include "neon/gemm/pack.h"

#include "simd/ukernels/convert/convert.h"

#include <arm_neon.h>

enum { LANES = 4 };

static void pack_as_usual(const gemm_plan *plan, const void *columns, size_t stride, size_t units,
                          void *to, size_t step)
{
    const bool narrows =
        plan->ukernels->a_dtype == PLAIT_I16 && plan->ukernels->b_dtype == PLAIT_I8;
    plan->convert->pack_columns(columns, stride, MIN(plan->n, LANES), units, to, step, narrows);
}

void neon_pack_i16(const gemm_plan *plan, const void *columns, size_t stride, char *to, size_t step)
{
    const size_t units = plan->segments * plan->units;
    pack_as_usual(plan, columns, stride, units, to, step);
    for (size_t unit = 0; unit < units; unit++, to += step) {
        if (plan->ukernels->b_dtype == PLAIT_I8) {
            const uint8x8_t order = { 0, 2, 4, 6, 1, 3, 5, 7 };
            vst1_u8((uint8_t *)to, vtbl1_u8(vld1_u8((uint8_t *)to), order));
        } else {
            const int16x4x2_t depths = vld2_s16((int16_t *)to);
            vst1q_s16((int16_t *)to, vcombine_s16(depths.val[0], depths.val[1]));
        }
    }
}

void neon_pack_matrices(const gemm_plan *plan, const void *columns, size_t stride, char *to,
                        size_t step)
{
    pack_as_usual(plan, columns, stride, plan->segments * plan->units, to, step);
    for (size_t segment = 0; segment < plan->segments; segment++, to += plan->units * step)
        for (size_t unit = plan->units % 2; unit < plan->units; unit += 2) {
            uint32_t *first = (uint32_t *)(to + unit * step);
            uint32_t *second = (uint32_t *)(to + (unit + 1) * step);
            const uint32x4x2_t by_column = vzipq_u32(vld1q_u32(first), vld1q_u32(second));
            vst1q_u32(first, by_column.val[0]);
            vst1q_u32(second, by_column.val[1]);
        }
}

/* Rearranges one, two or four units that are packed as usual, and returns what follows them. */
static inline uint8_t *deal_pairs(uint8_t *at, size_t step, uint8_t count)
{
    const uint8x16_t byte = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
    const uint8x16_t column = byte / 2 % 4, half = byte / 8;
    const uint8x16x4_t units = { { vld1q_u8(at), vld1q_u8(at + 1 % count * step),
                                   vld1q_u8(at + 2 % count * step),
                                   vld1q_u8(at + 3 % count * step) } };
#pragma GCC unroll 4
    for (uint8_t turn = 0; turn < count; turn++, at += step) {
        const uint8x16_t pair = half * count + ((column ^ turn) & (uint8_t)(count - 1));
        vst1q_u8(at, vqtbl4q_u8(units, pair / 2 * 16 + column * 4 + pair % 2 * 2 + byte % 2));
    }
    return at;
}

void neon_pack_pairs(const gemm_plan *plan, const void *columns, size_t stride, char *to,
                     size_t step)
{
    uint8_t *const first = (uint8_t *)to + step, *at = first;
    pack_as_usual(plan, columns, stride, plan->segments * plan->units, first, step);
    for (size_t segment = 0; segment < plan->segments; segment++) {
        if (plan->units & 1)
            at = deal_pairs(at, step, 1);
        if (plan->units & 2)
            at = deal_pairs(at, step, 2);
        for (size_t strides = plan->units / 4; strides; strides--)
            at = deal_pairs(at, step, 4);
    }
    int32x4_t header = { 0 };
    for (const uint8_t *unit = first; unit < at; unit += step)
        header = vsubw_s16(header, vpaddl_s8(vld1_s8((const int8_t *)unit + 8)));
    vst1q_s32((int32_t *)to, header);
}

void neon_pack_f16(const gemm_plan *plan, const void *columns, size_t stride, char *to, size_t step)
{
    float32x4_t block[64] = { 0 };
    const size_t units = plan->segments * plan->units;
    for (size_t lane = 0; lane < plan->ukernels->lanes; lane += LANES)
        for (size_t first = 0; first < units; first += COUNT_OF(block)) {
            const size_t count = MIN(units - first, COUNT_OF(block));
            if (lane < plan->n)
                plan->convert->pack_columns(
                    (const char *)columns + lane * stride + first * sizeof(float), stride,
                    MIN(plan->n - lane, LANES), count, block, sizeof *block, false);
            for (size_t unit = 0; unit < count; unit++)
                vst1_f16((float16_t *)(to + (first + unit) * step) + lane,
                         vcvt_f16_f32(block[unit]));
        }
}

void neon_pack_nonzero(const gemm_plan *plan, size_t index, const void *columns, size_t stride,
                       void *packed)
{
    enum { COLUMNS = 16, BLOCK_UNITS = 64 };
    const size_t within = index % plan->panel_vectors, first = index - within;
    const size_t units = gemm_panel_units(plan);
    const size_t step = MIN(plan->panel_vectors, plan->vectors - first) * COLUMNS;
    uint8_t *to = (uint8_t *)packed + (first * units * 4 + within) * COLUMNS;
    uint8_t block[BLOCK_UNITS][COLUMNS][4];
    for (size_t done = 0; done < units; done += BLOCK_UNITS) {
        const size_t count = MIN(units - done, BLOCK_UNITS);
        for (size_t column = 0; column < COLUMNS; column += LANES)
            pack_as_usual(plan, (const char *)columns + column * stride + done * 4, stride, count,
                          block[0][column], sizeof *block);
        for (size_t unit = 0; unit < count; unit++) {
            const uint8x16x4_t depths = vld4q_u8(block[unit][0]);
            for (size_t i = 0; i < 4; i++, to += step)
                vst1q_u8(to, depths.val[i] ^ 128);
        }
    }
}

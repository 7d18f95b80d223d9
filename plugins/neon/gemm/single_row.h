/* Strips of one row, for integer sums. Such a tile has few multiply-adds, so the tests and
 * addresses between two tiles would be a fifth of its time. These loops settle them beforehand. */
#ifndef NEON_GEMM_SINGLE_ROW_H
#define NEON_GEMM_SINGLE_ROW_H

/* Copies, out of reach of the stores. The pointers move on with each tile. */
typedef struct single_row {
    const char *a, *b;
    size_t a_bytes;
    char *to;
    cpu_epilogue epilogue;
    int32_t row_term;
    float row_scale;
} single_row;

INLINE void sum_single_row(gemm_kind kind, tile *t, single_row *r)
{
    size_t at = 0;
    r->b += GEMM_HEADER_UNITS * t->vectors * VEC_BYTES;
    gemm_open(t);
    do {
        gemm_stride(kind, t, &r->a, at, r->b);
        ADVANCE(at, 4 * GEMM_STRIDE_UNITS);
        ADVANCE(r->b, GEMM_STRIDE_UNITS * t->vectors * gemm_unit_bytes(kind));
    } while (at != r->a_bytes);
    gemm_close(t);
}

INLINE void single_row_to_bytes(gemm_kind kind, tile *t, single_row r, size_t tiles)
{
    const size_t columns = (size_t)t->vectors * VEC_LANES;
    const gemm_job job = { .epilogue = &r.epilogue };
    do {
        begin_tile(t, &job, (const vec *)r.b);
        sum_single_row(kind, t, &r);
        tile_store_saturated(t, &r.epilogue, true, r.to, 0);
        r.epilogue.bias = (const int32_t *)r.epilogue.bias + columns;
        ADVANCE(r.epilogue.scale, columns);
        ADVANCE(r.to, columns);
    } while (--tiles);
}

INLINE void single_row_to_reals(gemm_kind kind, tile *t, single_row r, size_t tiles)
{
    const size_t columns = (size_t)t->vectors * VEC_LANES;
    const gemm_job job = { .epilogue = &r.epilogue,
                           .row_term = &r.row_term,
                           .row_scale = &r.row_scale };
    r.epilogue.bias = NULL;
    do {
        begin_tile(t, &job, (const vec *)r.b);
        sum_single_row(kind, t, &r);
        add_row_terms(t, &job, 0);
        epilogue_dynamic(t, &job, 0, r.to);
        r.epilogue.column_term += columns;
        ADVANCE(r.epilogue.real_bias, columns);
        ADVANCE(r.epilogue.scale, columns);
        ADVANCE(r.to, columns * sizeof(float));
    } while (--tiles);
}

/* Does a strip's work if its tiles and strides are whole, and its epilogue is a common one. */
INLINE bool gemm_run_single_row(gemm_kind kind, tile *t, const gemm_plan *plan, const gemm_job *job,
                                const void *panel, size_t column, size_t row, size_t tiles)
{
    if (kind != GEMM_I8 || t->rows > 1 || t->vectors < GEMM_MAX_VECTORS || plan->segments > 1 ||
        plan->gap_units || plan->units % GEMM_STRIDE_UNITS ||
        column + tiles * t->vectors * VEC_LANES > plan->n)
        return false;
    const cpu_epilogue *given = job->epilogue;
    const bool to_bytes = given->spans_i8 && given->bias && !job->row_term;
    const bool to_reals = given->real_bias && !given->bias && given->column_term && job->row_term;
    if (!to_bytes && !to_reals)
        return false;

    const gemm_job rest = gemm_job_from(job, row);
    const char *a = gemm_row_of(job, row) + (job->segment_offsets ? *job->segment_offsets : 0);
    single_row r = { a, panel, 4 * plan->units, rest.c, *given };
    r.epilogue.scale += column;
    UNROLLED_FOR (j, t->vectors)
        t->column[j] = (size_t)j * VEC_LANES;
    if (to_bytes) {
        r.to += column;
        r.epilogue.bias = (const int32_t *)given->bias + column;
        single_row_to_bytes(kind, t, r, tiles);
    } else {
        r.to += column * sizeof(float);
        r.epilogue.real_bias += column;
        r.epilogue.column_term += column;
        r.row_term = *rest.row_term;
        r.row_scale = *rest.row_scale;
        single_row_to_reals(kind, t, r, tiles);
    }
    return true;
}

#endif

/* The schedule of the larger tiles for Cortex-A53 and A55, which run in order.
 *
 * A 128-bit load stops them for two cycles, so each is split: the lower half goes to the vector,
 * and the upper half to a general register, from which it is inserted. One such load goes with
 * each *beat* of three multiply-adds. Cortex-A55 hides all three instructions behind those.
 * Cortex-A53 gives up one cycle a beat, in which it loads a lower half and inserts the upper half
 * of the load before. It can do so only four cycles after a cycle with no FMLA. */
#ifndef NEON_GEMM_IN_ORDER_H
#define NEON_GEMM_IN_ORDER_H

#define UNLIKELY(condition) __builtin_expect((condition) != 0, false)

#define GEMM_WIDENING_CYCLES 0.07 /* SXTL takes a turn from the multiplies. */

enum { BEAT = 3, B_PREFETCH_BYTES = 384 };

/* A stride's operands are numbered: the rows of A, and then the vectors of B. */
enum { NOTHING = -1, FIRST_OF_B = GEMM_MAX_ROWS };

typedef struct loader {
    const char *a[GEMM_MAX_ROWS], *b;
    vec operands[FIRST_OF_B + GEMM_STRIDE_UNITS * GEMM_MAX_VECTORS];
    uint64_t upper_half;
    ptrdiff_t next_tile; /* From a row of A to the same row of the next tile. */
    ptrdiff_t move;      /* From where a row's segment ends to where the row goes on. */
    size_t units;        /* Those of the segment that follow the stride in hand. */
    lookahead ahead;
} loader;

INLINE int beat_count(const tile *t)
{
    return GEMM_STRIDE_UNITS * t->rows * t->vectors / BEAT;
}

/* When the loads of A begin, and those of each unit of B. Negative beats lie in the stride before.
 * An operand is whole a beat after its load begins, which must be before its first use. It keeps
 * its register, so that load must follow its last use in the stride before. */
#define FIRST_BEAT_OF_A(t) ((t)->rows == 4 ? -3 : -4)
INLINE int first_beat_of_b(const tile *t, int unit)
{
    static const int eight_by_two[] = { -8, -6, 7, 11 }, six_by_three[] = { -7, 2, 8, 14 };
    static const int four_by_three[] = { -6, 1, 4, 7 }, four_by_four[] = { -7, 1, 5, 10 };
    if (t->rows == 4)
        return t->vectors == 3 ? four_by_three[unit] : four_by_four[unit];
    return t->rows == 6 ? six_by_three[unit] : eight_by_two[unit];
}

INLINE int operand_of_b_at(const tile *t, int unit, int beat, int otherwise)
{
    const int j = beat - first_beat_of_b(t, unit);
    return j >= 0 && j < t->vectors ? FIRST_OF_B + unit * t->vectors + j : otherwise;
}

/* The operand whose load begins in a beat. */
INLINE int operand_at(const tile *t, int beat)
{
    const int row = beat - FIRST_BEAT_OF_A(t);
    int operand = row >= 0 && row < t->rows ? row : NOTHING;
    operand = operand_of_b_at(t, 0, beat, operand);
    operand = operand_of_b_at(t, 1, beat, operand);
    operand = operand_of_b_at(t, 2, beat, operand);
    return operand_of_b_at(t, 3, beat, operand);
}

/* The same, whether it is for this stride or the next. */
INLINE int load_at(const tile *t, int beat, bool is_last_stride)
{
    const bool is_for_next = beat >= beat_count(t) + first_beat_of_b(t, 0);
    if (is_for_next && is_last_stride)
        return NOTHING;
    return operand_at(t, is_for_next ? beat - beat_count(t) : beat);
}

/* How many beats before this one load nothing, given that it loads nothing either. */
INLINE int idle_beats_before(const tile *t, int beat)
{
    const int units = (beat > first_beat_of_b(t, 1) && first_beat_of_b(t, 1) >= 0) +
                      (beat > first_beat_of_b(t, 2)) + (beat > first_beat_of_b(t, 3));
    return beat - (FIRST_BEAT_OF_A(t) + t->rows) - units * t->vectors;
}

/* int8 weights come in one load, and are widened in place of the insertion. */
INLINE bool is_compact(gemm_kind kind, int operand)
{
    return kind == GEMM_I16_I8 && operand >= FIRST_OF_B;
}

/* And a stride of halves from a row of A is a lower half only. */
INLINE bool has_upper_half(gemm_kind kind, int operand)
{
    return operand >= FIRST_OF_B ? !is_compact(kind, operand) : !REAL_IS_HALF;
}

INLINE void load_lower_half(gemm_kind kind, loader *l, int operand)
{
    if (is_compact(kind, operand))
        __asm__ volatile("ldr %d0, [%1], #8" : "=w"(l->operands[operand]), "+r"(l->b));
    else if (operand >= FIRST_OF_B)
        __asm__ volatile("ldr %d0, [%1], #16" : "=w"(l->operands[operand]), "+r"(l->b));
    else
        __asm__ volatile("ldr %d0, [%1], %2"
                         : "=w"(l->operands[operand]), "+r"(l->a[operand])
                         : "i"(GEMM_STRIDE_UNITS * UNIT_BYTES));
}

INLINE void load_upper_half(gemm_kind kind, loader *l, int operand)
{
    const char *after = operand >= FIRST_OF_B ? l->b : l->a[operand];
    if (has_upper_half(kind, operand))
        __asm__ volatile("ldur %0, [%1, #-8]" : "=r"(l->upper_half) : "r"(after));
}

INLINE void finish_load(gemm_kind kind, loader *l, int operand)
{
    if (is_compact(kind, operand))
        __asm__ volatile("sxtl %0.8h, %0.8b" : "+w"(l->operands[operand]));
    else if (has_upper_half(kind, operand))
        __asm__ volatile("ins %0.d[1], %1" : "+w"(l->operands[operand]) : "r"(l->upper_half));
}

/* A stride prefetches as many lines of B as it uses, and then each row of the next tile. */
INLINE void prefetch_in_turn(gemm_kind kind, const tile *t, const loader *l, int turn)
{
    const int lines = (t->vectors * (int)gemm_unit_bytes(kind) * GEMM_STRIDE_UNITS + 63) / 64;
    if (turn < lines)
        WITH_UNIT(turn, __asm__ volatile("prfm pldl1keep, [%0, %1]"
                                         :
                                         : "r"(l->b), "i"(B_PREFETCH_BYTES + 64 * UNIT)));
    else if (turn < lines + t->rows)
        __asm__ volatile("prfm pldl1keep, [%0, %1]" : : "r"(l->a[turn - lines]), "r"(l->next_tile));
}

/* The multiply-adds of a stride go unit by unit, and within a unit row by row. */
INLINE void multiply_step(gemm_kind kind, tile *t, const loader *l, int step)
{
    const int passes = passes_of(kind), j = step % t->vectors, pass = step / t->vectors % passes;
    const int i = step / (t->vectors * passes) % t->rows;
    const int unit = step / (t->vectors * passes * t->rows);
    t->sum[i][j] =
        multiply_add(kind, pass, t->sum[i][j], l->operands[FIRST_OF_B + unit * t->vectors + j],
                     l->operands[i], unit);
}

/* The loop's own work goes where slots are free, and so does moving on from a segment. */
INLINE void do_chore(const tile *t, loader *l, int beat, bool is_last_stride)
{
    const int row = beat - (beat_count(t) + first_beat_of_b(t, 0));
    if (beat == first_beat_of_b(t, 2) - 1)
        __asm__ volatile("prfm pldl2keep, [%0]" : : "r"(l->ahead.at));
    else if (beat == first_beat_of_b(t, 2))
        __asm__ volatile("add %0, %0, %1" : "+r"(l->ahead.at) : "r"(l->ahead.step));
    else if (beat == first_beat_of_b(t, 3) && !is_last_stride)
        __asm__ volatile("sub %0, %0, %1" : "+r"(l->units) : "i"(GEMM_STRIDE_UNITS));
    else if (row >= 0 && row < t->rows && is_last_stride)
        __asm__ volatile("add %0, %0, %1" : "+r"(l->a[row]) : "r"(l->move));
}

INLINE void run_beat(gemm_kind kind, tile *t, loader *l, int beat, bool is_last_stride)
{
    const int begun = load_at(t, beat, is_last_stride), step = beat * BEAT * passes_of(kind);
    const int unfinished = load_at(t, beat - 1, is_last_stride);
#ifdef NEON_CORTEX_A53
    const bool loads_follow = !is_last_stride || beat < first_beat_of_b(t, 3);
    if (begun != NOTHING)
        load_lower_half(kind, l, begun);
    if (unfinished != NOTHING)
        finish_load(kind, l, unfinished);
    else if (begun == NOTHING && kind == GEMM_F32 && loads_follow)
        __asm__ volatile("nop\n\tnop");
    multiply_step(kind, t, l, step);
    if (begun != NOTHING)
        load_upper_half(kind, l, begun);
    multiply_step(kind, t, l, step + 1);
    prefetch_in_turn(kind, t, l, beat);
    UNROLLED_FOR (more, BEAT * passes_of(kind) - 2)
        multiply_step(kind, t, l, step + 2 + more);
    do_chore(t, l, beat, is_last_stride);
#else
    /* Prefetching only some lines of B would hide their order from the core's own prefetcher. */
    const int idle_beats = beat_count(t) - t->rows - GEMM_STRIDE_UNITS * t->vectors;
    const bool prefetches = load_at(t, beat, false) == NOTHING && 2 * idle_beats >= t->vectors;
    multiply_step(kind, t, l, step);
    if (begun != NOTHING)
        load_lower_half(kind, l, begun);
    else if (prefetches)
        prefetch_in_turn(kind, t, l, 2 * idle_beats_before(t, beat));
    multiply_step(kind, t, l, step + 1);
    if (unfinished != NOTHING)
        finish_load(kind, l, unfinished);
    do_chore(t, l, beat, is_last_stride);
    multiply_step(kind, t, l, step + 2);
    if (begun != NOTHING)
        load_upper_half(kind, l, begun);
    else if (prefetches)
        prefetch_in_turn(kind, t, l, 2 * idle_beats_before(t, beat) + 1);
#endif
}

INLINE void run_stride(gemm_kind kind, tile *t, loader *l, bool is_last)
{
    UNROLLED_FOR (beat, beat_count(t))
        run_beat(kind, t, l, beat, is_last);
    UNROLLED_FOR (extra, GEMM_STRIDE_UNITS * t->rows * t->vectors % BEAT * passes_of(kind))
        multiply_step(kind, t, l, beat_count(t) * BEAT * passes_of(kind) + extra);
}

/* Does the loads of a stride before the first. The last is left unfinished, as it would be. */
INLINE void fill_pipeline(gemm_kind kind, const tile *t, loader *l)
{
    const int early_rows = -FIRST_BEAT_OF_A(t), early_vectors = -first_beat_of_b(t, 0) - early_rows;
    UNROLLED_FOR (j, early_vectors) {
        if (kind == GEMM_I16_I8)
            load_lower_half(kind, l, FIRST_OF_B + j);
        else
            __asm__ volatile("ldr %q0, [%1], #16" : "=w"(l->operands[FIRST_OF_B + j]), "+r"(l->b));
    }
    load_lower_half(kind, l, early_rows - 1);
    load_upper_half(kind, l, early_rows - 1);
    UNROLLED_FOR (i, early_rows - 1) {
        if (REAL_IS_HALF)
            load_lower_half(kind, l, i);
        else
            __asm__ volatile("ldr %q0, [%1], #16" : "=w"(l->operands[i]), "+r"(l->a[i]));
    }
    if (kind == GEMM_I16_I8)
        UNROLLED_FOR (j, early_vectors)
            finish_load(kind, l, FIRST_OF_B + j);
}

INLINE void move_rows(const tile *t, loader *l, ptrdiff_t bytes)
{
    UNROLLED_FOR (i, t->rows)
        ADVANCE(l->a[i], bytes);
}

#ifdef NEON_CORTEX_A53
INLINE void run_odd_units(gemm_kind kind, tile *t, loader *l, int units)
{
    multiply_units(kind, t, units, l->a, 0, l->b);
    move_rows(t, l, UNIT_BYTES * units);
    ADVANCE(l->b, units * t->vectors * gemm_unit_bytes(kind));
}
#else
INLINE void load_odd_units(loader *l, int row, int units)
{
    if (units * UNIT_BYTES == 2)
        __asm__ volatile("ldr %h0, [%1], #2" : "=w"(l->operands[row]), "+r"(l->a[row]));
    else if (units * UNIT_BYTES == 4)
        __asm__ volatile("ldr %s0, [%1], #4" : "=w"(l->operands[row]), "+r"(l->a[row]));
    else
        __asm__ volatile("ldr %d0, [%1], #8" : "=w"(l->operands[row]), "+r"(l->a[row]));
}

/* One unit or two. Only the first unit of B and two rows of A are waited for. The other rows hide
 * behind the multiply-adds, and then the second unit's lower halves, upper halves and insertions.
 */
INLINE void run_odd_units(gemm_kind kind, tile *t, loader *l, int units)
{
    enum { EARLY_ROWS = 2 };
    uint64_t upper_halves[GEMM_MAX_VECTORS];
    UNROLLED_FOR (i, EARLY_ROWS)
        load_odd_units(l, i, units);
    UNROLLED_FOR (j, t->vectors)
        __asm__ volatile("ldr %q0, [%1], #16" : "=w"(l->operands[FIRST_OF_B + j]), "+r"(l->b));
    UNROLLED_FOR (step, t->rows * t->vectors) {
        multiply_step(kind, t, l, step);
        const int slot = step + EARLY_ROWS - t->rows, j = slot % t->vectors;
        const int second = FIRST_OF_B + t->vectors + j;
        if (slot < 0)
            load_odd_units(l, step + EARLY_ROWS, units);
        else if (units == 2 && slot < t->vectors)
            load_lower_half(kind, l, second);
        else if (units == 2 && slot < 2 * t->vectors)
            __asm__ volatile("ldr %0, %1"
                             : "=r"(upper_halves[j])
                             : "m"(((const uint64_t *)l->b)[2 * (j - t->vectors) + 1]));
        else if (units == 2 && slot < 3 * t->vectors)
            __asm__ volatile("ins %0.d[1], %1" : "+w"(l->operands[second]) : "r"(upper_halves[j]));
    }
    UNROLLED_FOR (step, (units - 1) * t->rows * t->vectors)
        multiply_step(kind, t, l, t->rows * t->vectors + step);
}
#endif

INLINE void multiply_run(gemm_kind kind, tile *t, loader *l, size_t units)
{
    /* What a compiler would work out from this beforehand, it would have no register for. */
    __asm__ volatile("" : "+r"(units));
    if (UNLIKELY(units % GEMM_STRIDE_UNITS)) {
        if (units & 2)
            run_odd_units(kind, t, l, 2);
        if (units & 1)
            run_odd_units(kind, t, l, 1);
        units -= units % GEMM_STRIDE_UNITS;
        if (!units) {
            move_rows(t, l, l->move);
            return;
        }
    }
    fill_pipeline(kind, t, l);
    for (l->units = units - GEMM_STRIDE_UNITS; l->units;)
        run_stride(kind, t, l, false);
    run_stride(kind, t, l, true);
}

/* Does a strip's work, unless its tile is too small to hide its loads. Nothing runs beside the
 * tests and addresses between two tiles, so evenly spaced rows take a path that has few. */
INLINE bool gemm_run_pipeline(gemm_kind kind, tile *t, const gemm_plan *plan, const gemm_job *job,
                              const void *panel, size_t row, size_t tiles, lookahead ahead)
{
    if (t->rows < 4 || t->rows * t->vectors < 12)
        return false;
    const size_t units = plan->units;
    const int32_t *first_segment = job->segment_offsets;
    const int32_t *last_segment = first_segment ? first_segment + plan->segments - 1 : NULL;
    const bool is_even = !job->a_offsets && !first_segment;
    loader l;
    find_rows(l.a, t->rows, job, row);
    l.next_tile = (l.a[1] - l.a[0]) * t->rows;
    l.ahead = ahead;
    for (const size_t end = row + tiles * t->rows;;) {
        begin_tile(t, job, panel);
        DECLARE_RUNS(r);
        l.b = panel;
        const int32_t *segment = first_segment;
        if (UNLIKELY(segment) && *segment)
            move_rows(t, &l, *segment);
        for (;; segment++) {
            const bool is_last = segment == last_segment;
            const ptrdiff_t move =
                (is_last ? l.next_tile : segment[1] - segment[0]) - (ptrdiff_t)units * UNIT_BYTES;
            size_t left = units;
            do {
                const size_t run = begin_run(t, &r, left);
                left -= run;
                l.move = left ? 0 : move;
                multiply_run(kind, t, &l, run);
            } while (REAL_IS_HALF && left);
            if (is_last)
                break;
        }
        add_totals(t, &r);
        end_tile(kind, t, job, row);
        row += t->rows;
        if (row == end)
            return true;
        if (UNLIKELY(!is_even))
            find_rows(l.a, t->rows, job, row);
    }
}

#endif

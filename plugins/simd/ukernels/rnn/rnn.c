#include "simd/ukernels/rnn/rnn.h"

#include "simd/ukernels/eltwise/eltwise.h"
#include "simd/ukernels/rnn/doubles.h"
#include "simd/ukernels/transcendental.h"

enum { LINE_VECTORS = CPU_SLACK_BYTES / VEC_BYTES }; /* Together, they hide latency. */

/* For a value in the range of an int32. Whole numbers are held as doubles. Ties round away from
 * zero. */
INLINE dvec nearest(dvec x)
{
    const dvec half = (dvec)(((lvec)x & INT64_MIN) | (lvec)((dvec){ 0 } + 0.5));
    return dvec_truncate(x + half);
}

INLINE dvec saturated(dvec x)
{
    return dvec_clamp(x, INT16_MIN, INT16_MAX);
}

/* The vector function decides, unless it lands so near a tie that its own error could matter. */
static void squash(bool tanhs, const float *x, size_t count, int32_t *y)
{
    uint64_t doubts = 0;
    for (size_t at = 0; at < count; at += VEC_LANES) {
        const vec given = vec_load(x + at);
        const vec steps =
            (tanhs ? vec_tanh(given) : vec_logistic(given)) * (float)CELL_FRACTION_ONE;
        const ivec doubtful = vec_abs(steps - vec_round(steps)) > 0.48F;
        doubts |= (uint64_t)vec_nonzero_bits((vec)(doubtful & lanes_below(count - at))) << at;
        vec_store(y + at, (vec)ivec_min(vec_to_int(steps), ivec_splat(INT16_MAX)));
    }
    for (; doubts; doubts &= doubts - 1) {
        const int i = __builtin_ctzll(doubts);
        const double steps =
            (tanhs ? tanh(x[i]) : 1 / (1 + exp(-(double)x[i]))) * CELL_FRACTION_ONE;
        y[i] = MIN((int32_t)(steps + copysign(0.5, steps)), INT16_MAX);
    }
}

static void find_gate(const integer_cell *cell, int gate, const int32_t *const sums[2],
                      cpu_range cells, int32_t *y)
{
    const size_t first = (size_t)(gate - cell->coupled) * cell->count + cells.first,
                 count = cells.end - cells.first;
    float arguments[ELTWISE_BLOCK] = { 0 };
    for (size_t i = 0; i < count; i += LINE_VECTORS * DOUBLES) {
        dvec sum[LINE_VECTORS];
        UNROLLED_FOR (v, LINE_VECTORS) {
            const size_t at = first + i + (size_t)v * DOUBLES;
            const dvec input =
                dvec_load_ints(sums[0] + at) * (dvec)vec_load(cell->input_scales + at) +
                (dvec)vec_load(cell->biases + at);
            const dvec fed =
                dvec_load_ints(sums[1] + at) * (dvec)vec_load(cell->hidden_scales + at);
            sum[v] = saturated(nearest(saturated(input)) + nearest(dvec_clamp(fed, -1e9, 1e9)));
        }
        UNROLLED_FOR (v, LINE_VECTORS)
            *(few_floats *)(arguments + i + v * DOUBLES) =
                __builtin_convertvector(sum[v] * (1.0 / CELL_ARGUMENT_ONE), few_floats);
    }
    squash(gate == GATE_CELL, arguments, count, y);
}

static void step_block(const integer_cell *cell, const int32_t *const sums[2], cpu_range cells,
                       float *state, float *hidden)
{
    const size_t count = cells.end - cells.first;
    const double per_step = 1 / cell->cell_step, fraction = 1.0 / CELL_FRACTION_ONE;
    int32_t gate[GATE_COUNT][ELTWISE_BLOCK], squashed[ELTWISE_BLOCK];
    for (int g = cell->coupled; g < GATE_COUNT; g++)
        find_gate(cell, g, sums, cells, gate[g]);
    for (size_t i = 0; i < count; i += DOUBLES) {
        const dvec forget = dvec_load_ints(gate[GATE_FORGET] + i),
                   admit =
                       cell->coupled ? INT16_MAX - forget : dvec_load_ints(gate[GATE_INPUT] + i);
        const dvec kept = forget * fraction * dvec_load_floats(state + i) * per_step;
        const dvec fresh =
            admit * dvec_load_ints(gate[GATE_CELL] + i) * fraction * fraction * per_step;
        const dvec next =
            saturated(nearest(saturated(kept)) + nearest(saturated(fresh))) * cell->cell_step;
        const dvec steps =
            nearest(dvec_clamp(next, -cell->cell_limit, cell->cell_limit) * per_step);
        *(few_floats *)(state + i) = __builtin_convertvector(steps * cell->cell_step, few_floats);
    }
    squash(true, state, count, squashed);
    const double to_steps = fraction * fraction / cell->hidden_step;
    for (size_t i = 0; i < count; i += DOUBLES) {
        const dvec steps =
            dvec_load_ints(gate[GATE_OUTPUT] + i) * dvec_load_ints(squashed + i) * to_steps;
        *(few_floats *)(hidden + i) = __builtin_convertvector(
            nearest(dvec_clamp(steps, -1e9, 1e9)) * cell->hidden_step, few_floats);
    }
}

static void step_integer_cell(const integer_cell *given, const int32_t *const sums[2], float *state,
                              float *hidden)
{
    const integer_cell cell = *given;
    for (size_t at = 0; at < cell.count; at += ELTWISE_BLOCK)
        step_block(&cell, sums, (cpu_range){ at, MIN(at + ELTWISE_BLOCK, cell.count) }, state + at,
                   hidden + at);
}

INLINE vec gate_value(const cell_job *job, int gate, size_t at, vec cell)
{
    vec sum = vec_load(job->from_input[gate] + at) + vec_load(job->from_hidden[gate] + at);
    if (job->peephole[gate])
        sum = vec_muladd(vec_load(job->peephole[gate] + at), cell, sum);
    return gate == GATE_CELL ? vec_tanh(sum) : vec_logistic(sum);
}

/* The hidden value waits for the cell, so a loop of its own lets more vectors overlap. With
 * no forget gate the cell is left as it is, and with no output gate the hidden value. */
static void step_cell(const cell_job *given)
{
    const cell_job job = *given;
    const vec limit = vec_splat(job.cell_limit);
    for (size_t at = 0; job.from_input[GATE_FORGET] && at < job.count; at += VEC_LANES) {
        const vec old = vec_load(job.cell + at), forget = gate_value(&job, GATE_FORGET, at, old);
        const vec admit =
            job.from_input[GATE_INPUT] ? gate_value(&job, GATE_INPUT, at, old) : 1 - forget;
        const vec sum = vec_muladd(forget, old, admit * gate_value(&job, GATE_CELL, at, old));
        vec_store(job.cell + at, vec_clamp(sum, -limit, limit));
    }
    for (size_t at = 0; job.from_input[GATE_OUTPUT] && at < job.count; at += VEC_LANES) {
        const vec cell = vec_load(job.cell + at);
        vec_store(job.hidden + at, gate_value(&job, GATE_OUTPUT, at, cell) * vec_tanh(cell));
    }
}

static void step_gru(const float *from_input, const float *from_hidden, float *hidden, size_t units)
{
    for (size_t at = 0; at < units; at += VEC_LANES) {
        const float *a = from_input + at, *b = from_hidden + at;
        const vec update = vec_logistic(vec_load(a) + vec_load(b));
        const vec reset = vec_logistic(vec_load(a + units) + vec_load(b + units));
        const vec fresh = vec_tanh(vec_load(a + 2 * units) + reset * vec_load(b + 2 * units));
        vec_store(hidden + at, update * vec_load(hidden + at) + (1 - update) * fresh);
    }
}

const rnn_ukernels ISA_NAME(rnn) = { step_cell, step_integer_cell, step_gru };

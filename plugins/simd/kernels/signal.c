/* The LSTM's cell, and Fourier transforms. */
#include "simd/kernels/tables.h"
#include "simd/kernels/transcendental.h"

/* An integer LSTM's steps for what goes into a sigmoid or tanh, and for what comes out. */
#define ARGUMENT_STEP 0x1p-12F
#define FRACTION_STEP 0x1p-15F

/* The nearest of the multiples of `step` that an int16 holds. */
INLINE vec snapped(bool integer, vec x, float step)
{
    if (!integer)
        return x;
    return vec_round(vec_clamp(x * (1 / step), vec_splat(INT16_MIN), vec_splat(INT16_MAX))) * step;
}

INLINE vec gate_value(bool integer, const cell_job *job, int gate, size_t at, vec cell)
{
    vec sum = snapped(integer, vec_load(job->from_input[gate] + at), ARGUMENT_STEP) +
              vec_load(job->from_hidden[gate] + at);
    if (job->peephole[gate])
        sum = vec_fma(vec_load(job->peephole[gate] + at), cell, sum);
    sum = snapped(integer, sum, ARGUMENT_STEP);
    return snapped(integer, gate == GATE_CELL ? vec_tanh(sum) : vec_logistic(sum), FRACTION_STEP);
}

/* The hidden value waits for the cell, so a loop of its own lets more vectors overlap. */
INLINE void step_vectors(bool integer, cell_job job)
{
    const vec one = snapped(integer, vec_splat(1), FRACTION_STEP),
              limit = vec_splat(job.cell_limit);
    for (size_t at = 0; at < job.count; at += VEC_LANES) {
        const vec old = vec_load(job.cell + at);
        const vec forget = gate_value(integer, &job, GATE_FORGET, at, old);
        const vec admit = job.from_input[GATE_INPUT]
                              ? gate_value(integer, &job, GATE_INPUT, at, old)
                              : one - forget;
        const vec fresh = admit * gate_value(integer, &job, GATE_CELL, at, old);
        const vec sum =
            snapped(integer, forget * old, job.cell_step) + snapped(integer, fresh, job.cell_step);
        vec_store(job.cell + at, snapped(integer, vec_clamp(sum, -limit, limit), job.cell_step));
    }
    for (size_t at = 0; at < job.count; at += VEC_LANES) {
        const vec cell = vec_load(job.cell + at);
        const vec hidden = gate_value(integer, &job, GATE_OUTPUT, at, cell) *
                           snapped(integer, vec_tanh(cell), FRACTION_STEP);
        vec_store(job.hidden + at, snapped(integer, hidden, job.hidden_step));
    }
}

static void step_cell(const cell_job *job)
{
    if (job->cell_step != 0)
        step_vectors(true, *job);
    else
        step_vectors(false, *job);
}

typedef struct complex_vec {
    vec real, imaginary;
} complex_vec;

INLINE complex_vec load_complex(const float *values, size_t index)
{
    return (complex_vec){ vec_load(values + 2 * index * VEC_LANES),
                          vec_load(values + (2 * index + 1) * VEC_LANES) };
}

INLINE void store_complex(float *values, size_t index, complex_vec z)
{
    vec_store(values + 2 * index * VEC_LANES, z.real);
    vec_store(values + (2 * index + 1) * VEC_LANES, z.imaginary);
}

INLINE complex_vec root_at(const float *roots, size_t k)
{
    return (complex_vec){ vec_splat(roots[2 * k]), vec_splat(roots[2 * k + 1]) };
}

INLINE complex_vec times(complex_vec a, complex_vec b)
{
    return (complex_vec){ vec_fma(a.real, b.real, -(a.imaginary * b.imaginary)),
                          vec_fma(a.real, b.imaginary, a.imaginary * b.real) };
}

/* Radix 2, by decimation in frequency. */
static void transform(const fourier_plan *given, float *values)
{
    const fourier_plan plan = *given;
    for (size_t half = plan.count / 2, step = 2; half; half /= 2, step *= 2)
        for (size_t k = 0; k < half; k++) {
            const complex_vec root = root_at(plan.roots, k * step);
            for (size_t at = k; at < plan.count; at += 2 * half) {
                const complex_vec a = load_complex(values, at), b = load_complex(values, at + half);
                store_complex(values, at,
                              (complex_vec){ a.real + b.real, a.imaginary + b.imaginary });
                store_complex(
                    values, at + half,
                    times((complex_vec){ a.real - b.real, a.imaginary - b.imaginary }, root));
            }
        }
}

/* A frequency and its mirror image give the transforms of the even and of the odd samples. */
static void untangle(const fourier_plan *given, const float *values, float *real, float *imaginary,
                     size_t pitch)
{
    const fourier_plan plan = *given;
    for (size_t k = 0; k <= plan.count; k++) {
        const complex_vec a = load_complex(values, plan.order[k & (plan.count - 1)]);
        const complex_vec b = load_complex(values, plan.order[-k & (plan.count - 1)]);
        const complex_vec odd = times((complex_vec){ a.imaginary + b.imaginary, b.real - a.real },
                                      root_at(plan.roots, k));
        vec_store(real + k * pitch, (a.real + b.real + odd.real) * 0.5F);
        vec_store(imaginary + k * pitch, (a.imaginary - b.imaginary + odd.imaginary) * 0.5F);
    }
}

const signal_kernels ISA_NAME(signal) = { step_cell, transform, untangle };

/* The LSTM's cell, and Fourier transforms. */
#include "simd/kernels/tables.h"
#include "simd/kernels/transcendental.h"

INLINE vec gate_value(const cell_job *job, int gate, size_t at, vec cell)
{
    vec sum = vec_load(job->from_input[gate] + at) + vec_load(job->from_hidden[gate] + at);
    if (job->peephole[gate])
        sum = vec_fma(vec_load(job->peephole[gate] + at), cell, sum);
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
        const vec sum = vec_fma(forget, old, admit * gate_value(&job, GATE_CELL, at, old));
        vec_store(job.cell + at, vec_clamp(sum, -limit, limit));
    }
    for (size_t at = 0; job.from_input[GATE_OUTPUT] && at < job.count; at += VEC_LANES) {
        const vec cell = vec_load(job.cell + at);
        vec_store(job.hidden + at, gate_value(&job, GATE_OUTPUT, at, cell) * vec_tanh(cell));
    }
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

const signal_kernels ISA_NAME(signal) = { step_cell, ISA_NAME(step_integer_cell), transform,
                                          untangle };

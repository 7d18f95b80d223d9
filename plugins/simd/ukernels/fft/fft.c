#include "simd/ukernels/fft/fft.h"

#include "simd/vector.h"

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
    return (complex_vec){ vec_muladd(a.real, b.real, -(a.imaginary * b.imaginary)),
                          vec_muladd(a.real, b.imaginary, a.imaginary * b.real) };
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

static void turn(const fourier_turns *given, float *to, const float *from)
{
    const fourier_turns turns = *given;
    for (size_t k = 0; k < turns.count; k++)
        store_complex(to, k, times(load_complex(from, turns.picks[k]), root_at(turns.factors, k)));
}

const fft_ukernels ISA_NAME(fft) = { transform, untangle, turn };

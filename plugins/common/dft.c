#include "common/dft.h"

#include <math.h>

dft dft_carve(size_t length, scratch *block)
{
    const bool chirps = (length & (length - 1)) != 0;
    dft self = { length, 1 };
    while (self.padded < (chirps ? 2 * length - 1 : length) && self.padded <= SIZE_MAX / 2)
        self.padded *= 2;
    self.roots = SCRATCH_TAKE(block, double complex, self.padded / 2);
    if (chirps) {
        self.chirp = SCRATCH_TAKE(block, double complex, length);
        self.filter = SCRATCH_TAKE(block, double complex, self.padded);
        self.work = SCRATCH_TAKE(block, double complex, self.padded);
    }
    return self;
}

static void reverse_index_bits(double complex *values, size_t count, size_t stride)
{
    for (size_t i = 0; i < count; i++) {
        size_t reversed = 0;
        for (size_t bit = 1; bit < count; bit *= 2)
            reversed = 2 * reversed + ((i & bit) != 0);
        if (i < reversed) {
            const double complex held = values[i * stride];
            values[i * stride] = values[reversed * stride];
            values[reversed * stride] = held;
        }
    }
}

static void radix_2(const dft *self, double complex *values, size_t stride)
{
    const size_t count = self->padded;
    reverse_index_bits(values, count, stride);
    for (size_t half = 1; half < count; half *= 2) {
        const size_t root_step = count / (2 * half);
        for (size_t first = 0; first < count; first += 2 * half)
            for (size_t k = 0; k < half; k++) {
                double complex *even = values + (first + k) * stride, *odd = even + half * stride;
                const double complex turned = *odd * self->roots[k * root_step];
                *odd = *even - turned;
                *even += turned;
            }
    }
}

static double complex clockwise(double half_turns)
{
    return cos(M_PI * half_turns) - I * sin(M_PI * half_turns);
}

void dft_prepare(const dft *self)
{
    const size_t length = self->length, padded = self->padded;
    for (size_t k = 0; k < padded / 2; k++)
        self->roots[k] = clockwise(2 * (double)k / (double)padded);
    if (!dft_has_chirp(self))
        return;
    memset(self->filter, 0, padded * sizeof *self->filter);
    for (uint64_t k = 0; k < length; k++) {
        self->chirp[k] = clockwise((double)(k * k % (2 * (uint64_t)length)) / (double)length);
        self->filter[k] = self->filter[(padded - k) % padded] =
            conj(self->chirp[k]) / (double)padded;
    }
    radix_2(self, self->filter, 1);
}

/* The second transform serves as an inverse, since that differs only in its results' order. */
void dft_forward(const dft *self, double complex *values, size_t stride)
{
    if (!dft_has_chirp(self)) {
        radix_2(self, values, stride);
        return;
    }
    for (size_t k = 0; k < self->padded; k++)
        self->work[k] = k < self->length ? values[k * stride] * self->chirp[k] : 0;
    radix_2(self, self->work, 1);
    for (size_t k = 0; k < self->padded; k++)
        self->work[k] *= self->filter[k];
    radix_2(self, self->work, 1);
    for (size_t k = 0; k < self->length; k++)
        values[k * stride] = self->work[(self->padded - k) % self->padded] * self->chirp[k];
}

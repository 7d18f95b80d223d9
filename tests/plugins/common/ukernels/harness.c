#include "plugins/common/ukernels/harness.h"

#include "kit/guard.h"
#include "support/suite.h"

#include <stdarg.h>
#include <stdlib.h>
#include <time.h>

static arena pool;
static uint64_t random_state = 1;

void run_trials(void (*check)(const trial *, const void *), const void *ukernel, const char *format,
                ...)
{
    trial t;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(t.name, sizeof t.name, format, arguments);
    va_end(arguments);
    _mark_point(t.name, 0); /* Check gives this as the place of a crash. */
    for (t.round = 0; t.round < ROUNDS + (getenv("KERNEL_TIMES") != NULL); t.round++) {
        t.timed = t.round == ROUNDS;
        check(&t, ukernel);
        arena_release(&pool);
    }
}

static double seconds(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void run_ukernel(const trial *t, void (*run)(const void *), const void *call, size_t work,
                 const char *unit)
{
    enum { BATCH = 16 };
    run(call);
    if (!t->timed)
        return;
    double best = INFINITY;
    for (const double end = seconds() + 0.02; seconds() < end;) {
        const double began = seconds();
        for (int i = 0; i < BATCH; i++)
            run(call);
        best = fmin(best, (seconds() - began) / BATCH);
    }
    printf("%-48s %8.2f G %s/s\n", t->name, (double)work / best * 1e-9, unit);
    (void)fflush(stdout);
}

int32_t random_in(int32_t low, int32_t high)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return low + (int32_t)((random_state >> 33) % (uint64_t)(high - low + 1));
}

size_t length_for(const trial *t, size_t typical, size_t low, size_t high)
{
    return t->timed ? typical : (size_t)random_in((int32_t)low, (int32_t)high);
}

void *guarded_bytes(const trial *t, size_t bytes)
{
    void *filler = arena_alloc(&pool, bytes, 1), *memory;
    ck_assert_ptr_nonnull(filler);
    memset(filler, 0xa5, bytes);
    const kit_guarded_end end = t->round < ROUNDS / 2 ? KIT_GUARD_END : KIT_GUARD_START;
    ASSERT_OK(kit_guarded_copy(&pool, filler, bytes, end, true, &memory, &err));
    return memory;
}

void *guarded_numbers(const trial *t, plait_dtype dtype, size_t count, int32_t low, int32_t high)
{
    void *numbers = guarded_bytes(t, plait_dtype_bytes(dtype, count));
    for (size_t i = 0; i < count; i++)
        kit_store(dtype, numbers, i, random_in(low, high));
    return numbers;
}

void expect_number(const trial *t, size_t index, double got, double want, double tolerance)
{
    if (!(fabs(got - want) <= tolerance))
        ck_abort_msg("%s, round %d: element %zu is %.9g, not %.9g", t->name, t->round, index, got,
                     want);
}

cpu_epilogue real_epilogue(const trial *t, size_t columns)
{
    const int form = t->round % 4; /* Plain, ReLU, both bounds, slopes. */
    return (cpu_epilogue){ .bias = guarded_numbers(t, PLAIT_F32, columns, -9, 9),
                           .clamps = form == 1 || form == 2,
                           .min = form == 1 ? 0 : -5,
                           .max = form == 1 ? INFINITY : 6,
                           .slope =
                               form == 3 ? guarded_numbers(t, PLAIT_F32, columns, -2, 2) : NULL,
                           .form = { PLAIT_F32 } };
}

/* Scales have few bits, so that small sums often land on ties. */
cpu_epilogue quantised_epilogue(const trial *t, size_t columns, plait_dtype bias_dtype, double size)
{
    static const cpu_epilogue forms[] = { { .min = -125, .max = 130, .form = { PLAIT_I8, -3 } },
                                          { .min = -20, .max = 100, .form = { PLAIT_U8, 131 } },
                                          { .min = -32768, .max = 32767, .form = { PLAIT_I16 } },
                                          { .min = 0, .max = 255, .form = { PLAIT_F32 } } };
    cpu_epilogue epilogue = forms[t->round % 4];
    float *scale = guarded_numbers(t, PLAIT_F32, columns, 1, 7);
    for (size_t i = 0; i < columns; i++)
        scale[i] = ldexpf(scale[i], ilogb(epilogue.max / size) - 2);
    epilogue.scale = scale;
    epilogue.shrinks = t->round < 4 && 2 * epilogue.max < size;
    epilogue.bias = guarded_numbers(t, bias_dtype, columns, -999, 999);
    return epilogue;
}

double finished(const cpu_epilogue *epilogue, size_t column, double sum)
{
    if (epilogue->scale) {
        const int32_t zero = epilogue->form.zero;
        const quant_output y = { zero, (int32_t)epilogue->min + zero,
                                 (int32_t)epilogue->max + zero };
        return quant_round((float)sum * epilogue->scale[column], y);
    }
    if (epilogue->clamps)
        return fmin(fmax(sum, epilogue->min), epilogue->max);
    return epilogue->slope && sum < 0 ? sum * ((const float *)epilogue->slope)[column] : sum;
}

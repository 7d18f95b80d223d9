/* Choosing the steps: the cheapest way to cut the list of kernels, by a model in cycles of one core
 * that weighs cache traffic and barriers against rows computed twice and smaller calls. */
#include "simd/schedule/schedule.h"

#include <math.h>

/* A run polls for cancellation between steps once it has done the least of these, and divides a
 * step so as to poll within the most, which is 20 ms or so. */
enum { LEAST_POLL_CYCLES = 1 << 18, POLL_CYCLES = 1 << 26 };

/* The kernels [first, end), as they would be if run together. It grows at the front. */
typedef struct candidate {
    const cpu_builder *builder;
    size_t threads;
    int32_t first, end;
    /* Indexed from the end. */
    double halo[CPU_MAX_STEP_KERNELS];  /* Rows needed beyond a band's own share. */
    bool shifted[CPU_MAX_STEP_KERNELS]; /* Its rows are read through a window, then or later. */
    bool pinned[CPU_MAX_STEP_KERNELS];  /* A reader does not go through it by its writer's rows. */
    bool exports_shifted;
    double cycles, weight_bytes, halo_bytes, inner_bytes, outer_bytes, largest_bytes, most_bands;
} candidate;

typedef struct choice {
    double cost;   /* Of everything up to the end of this step. */
    int32_t first; /* Its first kernel. */
    size_t workers, bands;
} choice;

static bool can_band(const cpu_kernel *kernel)
{
    return kernel->out_count == 1 && kernel->out->rows == kernel->rows;
}

static const cpu_kernel *member(const candidate *c, int32_t slot)
{
    return c->builder->kernels[c->end - 1 - slot];
}

/* Passes the demands of the newest member on to the kernels that write its inputs. */
static void demand_inputs(candidate *c, const cpu_kernel *kernel, int32_t slot)
{
    for (int32_t i = 0; i < kernel->in_count; i++) {
        const cpu_port *in = &kernel->in[i];
        const int32_t from =
            in->buffer && in->buffer->writer >= 0 ? c->end - 1 - in->buffer->writer : -1;
        if (from <= slot || from >= CPU_MAX_STEP_KERNELS)
            continue;
        if (in->rows != member(c, from)->rows || in->count != in->buffer->count) {
            c->pinned[from] = true;
            continue;
        }
        const cpu_range read = cpu_rows_read(kernel, in, kernel->rows / 2 + kernel->rows / 64);
        const double ratio = (double)in->rows / (double)kernel->rows;
        const double beyond = MAX((double)(read.end - read.first) - ratio, 0);
        c->halo[from] = MAX(c->halo[from], c->halo[slot] * ratio + beyond);
        c->shifted[from] |= c->shifted[slot] || in->window;
    }
}

/* Adds the kernel before the first, or returns false if it cannot join. */
static bool grow(candidate *c)
{
    const int32_t slot = c->end - c->first;
    if (!c->first || slot == CPU_MAX_STEP_KERNELS)
        return false;
    const cpu_kernel *kernel = member(c, slot);
    if (slot && (!c->builder->device->bands || c->pinned[slot] || !can_band(kernel) ||
                 !can_band(member(c, 0))))
        return false;
    c->first--;
    const double rows = (double)kernel->rows;
    const double bytes =
        kernel->out_count ? (double)(cpu_element_bytes(kernel->out) * kernel->out->count) : 0;
    if (slot && cpu_stays_within(kernel, c->end)) {
        c->inner_bytes += bytes;
        c->halo_bytes += bytes / rows * c->halo[slot];
    } else {
        c->outer_bytes += bytes;
        c->exports_shifted |= c->shifted[slot];
    }
    c->largest_bytes = MAX(c->largest_bytes, bytes);
    c->cycles += kernel->cycles;
    c->weight_bytes += (double)kernel->weight_bytes;
    c->most_bands = MIN(c->most_bands, rows / (double)MAX(kernel->row_grain, 1));
    demand_inputs(c, kernel, slot);
    return true;
}

static bool splits_itself(const candidate *c)
{
    return c->end - c->first == 1 && member(c, 0)->splits_itself;
}

/* The slowest worker's arithmetic. */
static double worker_cycles(const candidate *c, size_t workers)
{
    if (workers == 1 || splits_itself(c))
        return c->cycles / (double)workers;
    double cycles = 0;
    for (int32_t slot = 0; slot < c->end - c->first; slot++) {
        const cpu_kernel *kernel = member(c, slot);
        const size_t paced = MIN(kernel->rows, member(c, 0)->rows);
        const double share = (double)divide_up(paced, workers) / (double)paced +
                             (workers > 2 ? 1 : 0.5) * c->halo[slot] / (double)kernel->rows;
        cycles += kernel->cycles * MIN(share, 1);
    }
    return cycles;
}

/* What moving a byte costs within a working set of that size. The last-level cache is shared, so
 * only a few times the second-level size is counted on. */
static double byte_cycles(const candidate *c, double working_set)
{
    const double size = working_set / (double)c->builder->device->l2_bytes;
    return CLAMP(size - 0.6, 0, 1) * c->builder->costs->cache_byte +
           CLAMP(size / 16 - 0.5, 0, 1) * c->builder->costs->memory_byte;
}

/* Each part of a kernel that splits itself may go over all of its input, which must stay cheap. */
static size_t pieces_of(const cpu_kernel *kernel, size_t workers)
{
    enum { CYCLES_PER_INPUT_ELEMENT = 16 };
    double least = POLL_CYCLES;
    for (int32_t i = 0; i < kernel->in_count; i++)
        if (kernel->splits_itself && kernel->weight_bytes)
            least += CYCLES_PER_INPUT_ELEMENT * (double)kernel->in[i].count;
    return 1 + (size_t)(kernel->cycles / (double)workers / least);
}

/* Each ring of a step has its own memory, whereas whole tensors between steps take turns in theirs.
 * So rings that no cache holds must be smaller than those would be. */
static bool wastes_memory(const candidate *c, size_t workers, double bands)
{
    enum { CACHES_WORTH = 8, TENSORS_WORTH = 2 };
    const double rings = c->halo_bytes * (double)workers + c->inner_bytes / bands;
    return rings > CACHES_WORTH * (double)c->builder->device->l2_bytes * (double)workers &&
           rings > TENSORS_WORTH * c->largest_bytes;
}

static choice price(const candidate *c, size_t workers)
{
    const cpu_costs *costs = c->builder->costs;
    const int32_t count = c->end - c->first;
    const double budget = 0.5 * (double)c->builder->device->l2_bytes, share = 1 / (double)workers;
    const double fixed = c->weight_bytes + c->halo_bytes;
    const double flowing = (c->inner_bytes + c->outer_bytes) * share;
    const double polls = c->cycles * share / POLL_CYCLES;
    const double to_fit = flowing / MAX(budget - fixed, budget / 3);
    const double wanted = count > 1 ? MAX(to_fit, polls) : 1, most = c->most_bands * share;
    const double bands = MIN(wanted, most) > 1 ? MIN(ceil(wanted), floor(most)) : 1;

    if (count > 1 && (polls > 2 * bands || wastes_memory(c, workers, bands)))
        return (choice){ .cost = INFINITY };

    const double inner = byte_cycles(c, fixed + flowing / bands);
    const double outer = byte_cycles(c, 2 * c->outer_bytes * share + c->weight_bytes) +
                         (workers > 1 ? costs->shared_byte : costs->own_byte);
    const double traffic = 2 * share * (c->inner_bytes * inner + c->outer_bytes * outer) +
                           c->weight_bytes * (bands - 1) * inner;
    /* Rings are not reused within a step, so their size breaks ties. */
    const double each = worker_cycles(c, workers) + traffic + bands * count * costs->call +
                        c->inner_bytes * share / bands / 256;
    const core_mix *mix = &c->builder->device->mix;
    const double rounds = workers > (size_t)mix->big_threads ? mix->rounds : 1;
    return (choice){ each * rounds + (workers > 1 ? costs->barrier : 0), c->first, workers,
                     (size_t)bands };
}

static cpu_step step_of(const cpu_builder *builder, const choice *chosen, int32_t end)
{
    const cpu_kernel *last = builder->kernels[end - 1];
    const int32_t count = end - chosen->first;
    size_t band_rows = divide_up(divide_up(last->rows, chosen->workers), chosen->bands);
    if (last->row_grain && band_rows > last->row_grain && chosen->bands > 1)
        band_rows -= band_rows % last->row_grain;
    return (cpu_step){ builder->kernels + chosen->first,
                       chosen->first,
                       count,
                       chosen->workers,
                       band_rows,
                       count == 1 ? pieces_of(last, chosen->workers) : 1 };
}

/* Two workers must never write the same row of a buffer that they share. */
static size_t workers_for(const candidate *c)
{
    if (c->threads == 1)
        return 1;
    const size_t pieces = splits_itself(c) ? SIZE_MAX : member(c, 0)->rows;
    const size_t worthwhile =
        (size_t)MIN(c->cycles / c->builder->costs->least_share, (double)c->threads);
    return c->exports_shifted ? 1 : MAX(MIN(worthwhile, pieces), 1);
}

static choice best_ending_at(const cpu_builder *builder, size_t threads, const choice *best,
                             int32_t end)
{
    candidate c = { builder, threads, end, end, .most_bands = INFINITY };
    choice winner = { .cost = INFINITY };
    while (grow(&c)) {
        const size_t workers = workers_for(&c), big = (size_t)builder->device->mix.big_threads;
        choice option = price(&c, MIN(workers, big));
        if (workers > big && workers == threads && price(&c, workers).cost < option.cost)
            option = price(&c, workers);
        option.cost += best[c.first].cost;
        if (!winner.workers || option.cost < winner.cost)
            winner = option;
    }
    return winner;
}

plait_status cpu_group(cpu_builder *builder, plait_program *program)
{
    double cycles = 0;
    for (int32_t i = 0; i < builder->kernel_count; i++)
        cycles += builder->kernels[i]->cycles;
    const size_t threads =
        cycles < builder->costs->least_team ? 1 : (size_t)builder->device->mix.pieces;

    choice *best;
    ARENA_NEW(builder->temporary, best, (size_t)builder->kernel_count + 1, builder->err);
    for (int32_t end = 1; end <= builder->kernel_count; end++)
        best[end] = best_ending_at(builder, threads, best, end);

    for (int32_t end = builder->kernel_count; end; end = best[end].first)
        program->step_count++;
    ARENA_NEW(builder->arena, program->steps, (size_t)program->step_count, builder->err);
    cpu_step *step = program->steps + program->step_count;
    program->mix = &builder->device->mix;
    program->workers = 1;
    for (int32_t end = builder->kernel_count; end; end = step->first) {
        *--step = step_of(builder, &best[end], end);
        step->polls = step->first == 0 || floor(best[end].cost / LEAST_POLL_CYCLES) >
                                              floor(best[step->first].cost / LEAST_POLL_CYCLES);
        program->workers = MAX(program->workers, step->workers);
    }
    if (program->workers > 1 && !core_mix_is_even(program->mix))
        program->workers = (size_t)program->mix->threads;
    return PLAIT_OK;
}

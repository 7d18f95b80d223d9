/* Walking a worker's share of a step. Demand flows back from the kernels whose results leave the
 * step, and each kernel then computes just the rows that its readers need next. */
#include "simd/schedule/schedule.h"

#define IDLE SIZE_MAX

typedef struct walk {
    const cpu_step *step;
    cpu_range owned[CPU_MAX_STEP_KERNELS]; /* Of a result that leaves the step; otherwise empty. */
    size_t done[CPU_MAX_STEP_KERNELS]; /* Each kernel's next row; IDLE if this worker needs none. */
    size_t target[CPU_MAX_STEP_KERNELS];
    size_t bands, band;
} walk;

/* The member of the step that writes an input, or a negative number. */
static int32_t writer_of(const walk *w, const cpu_port *in)
{
    return in->buffer ? in->buffer->writer - w->step->first : -1;
}

/* Lowers each member's entry to the first of its rows that a reader has yet to read. */
static void find_oldest(const walk *w, size_t *oldest)
{
    for (int32_t s = w->step->count - 1; s > 0; s--) {
        const cpu_kernel *kernel = w->step->kernels[s];
        for (int32_t i = 0; i < kernel->in_count && w->done[s] < kernel->rows; i++) {
            const int32_t writer = writer_of(w, &kernel->in[i]);
            if (writer >= 0) {
                const size_t first = cpu_rows_read(kernel, &kernel->in[i], w->done[s]).first;
                oldest[writer] = MIN(oldest[writer], first);
            }
        }
    }
}

static void walk_begin(walk *w, const cpu_step *step, size_t worker)
{
    w->step = step;
    for (int32_t s = 0; s < step->count; s++) {
        const cpu_kernel *kernel = step->kernels[s];
        w->owned[s] = cpu_writes_ring(kernel) ? (cpu_range){ 0 }
                                              : cpu_share(kernel->rows, worker, step->workers);
        w->done[s] = w->owned[s].first < w->owned[s].end ? w->owned[s].first : IDLE;
    }
    find_oldest(w, w->done);
    const cpu_range last = w->owned[step->count - 1];
    w->bands = divide_up(last.end - last.first, step->band_rows);
    w->band = 0;
}

/* Every result that leaves the step keeps pace with the last kernel's. */
static size_t owned_target(const walk *w, int32_t s)
{
    const cpu_range own = w->owned[s], last = w->owned[w->step->count - 1];
    if (own.first == own.end)
        return 0;
    if (w->band == w->bands)
        return own.end;
    return own.first +
           w->band * w->step->band_rows * (own.end - own.first) / (last.end - last.first);
}

/* Sets the targets of the next band, or returns false. */
static bool walk_next(walk *w)
{
    if (w->band++ == w->bands)
        return false;
    for (int32_t s = 0; s < w->step->count; s++)
        w->target[s] = owned_target(w, s);
    for (int32_t s = w->step->count - 1; s > 0; s--) {
        const cpu_kernel *kernel = w->step->kernels[s];
        for (int32_t i = 0; i < kernel->in_count && w->target[s] > w->done[s]; i++) {
            const int32_t writer = writer_of(w, &kernel->in[i]);
            if (writer >= 0) {
                const size_t end = cpu_rows_read(kernel, &kernel->in[i], w->target[s] - 1).end;
                w->target[writer] = MAX(w->target[writer], end);
            }
        }
    }
    return true;
}

static void size_worker(const cpu_step *step, size_t worker)
{
    walk w;
    for (walk_begin(&w, step, worker); walk_next(&w);) {
        size_t oldest[CPU_MAX_STEP_KERNELS];
        memcpy(oldest, w.done, sizeof *oldest * (size_t)step->count);
        find_oldest(&w, oldest);
        for (int32_t s = 0; s < step->count; s++) {
            cpu_kernel *kernel = step->kernels[s];
            if (w.target[s] <= w.done[s])
                continue;
            kernel->band_rows = MAX(kernel->band_rows, w.target[s] - w.done[s]);
            if (cpu_writes_ring(kernel)) {
                cpu_buffer *ring = kernel->out->buffer;
                ring->ring_rows = MAX(ring->ring_rows, w.target[s] - oldest[s]);
            }
            w.done[s] = w.target[s];
        }
    }
}

void cpu_size_bands(const cpu_step *step)
{
    if (cpu_runs_whole(step)) {
        for (int32_t s = 0; s < step->count; s++)
            step->kernels[s]->band_rows = step->kernels[s]->rows;
        return;
    }
    for (int32_t s = 0; s < step->count; s++) {
        cpu_kernel *kernel = step->kernels[s];
        kernel->band_rows = step->count == 1 && kernel->splits_itself ? kernel->rows : 1;
        if (s < step->count - 1 && cpu_stays_within(kernel, step->first + step->count)) {
            kernel->out->buffer->place = CPU_IN_RING;
            kernel->out->buffer->ring_rows = 1;
            kernel->out->buffer->ring_index = s;
        }
    }
    if (step->count == 1)
        step->kernels[0]->band_rows = MAX(step->kernels[0]->band_rows, step->band_rows);
    for (size_t worker = 0; step->count > 1 && worker < step->workers; worker++)
        size_worker(step, worker);
}

/* Runs rows in as few calls as keep them contiguous in every ring. */
static void run_rows(const cpu_kernel *kernel, cpu_range rows, cpu_task *task)
{
    while (rows.first < rows.end) {
        task->rows = rows;
        for (int32_t i = 0; i < kernel->in_count + kernel->out_count; i++) {
            const cpu_port *port = &kernel->in[i];
            if (port->buffer && !port->window)
                task->rows.end = rows.first + cpu_adjacent_rows(task, port, rows.first,
                                                                task->rows.end - rows.first);
        }
        assert(task->rows.end - task->rows.first <= kernel->band_rows);
        kernel->type->run(kernel, task);
        rows.first = task->rows.end;
    }
}

static void run_alone(const cpu_step *step, size_t worker, cpu_task *task)
{
    const cpu_kernel *kernel = step->kernels[0];
    const size_t count = step->workers * step->pieces;
    for (size_t piece = 0; piece < step->pieces; piece++) {
        if (piece && cpu_cancelled(task))
            return;
        const size_t index = worker * step->pieces + piece;
        if (kernel->splits_itself) {
            task->rows = (cpu_range){ 0, kernel->rows };
            task->part = index;
            task->parts = count;
        } else {
            task->rows = cpu_share(kernel->rows, index, count);
        }
        if (task->rows.first < task->rows.end)
            kernel->type->run(kernel, task);
    }
}

static void run_bands(const cpu_step *step, size_t worker, cpu_task *task)
{
    walk w;
    size_t origins[CPU_MAX_STEP_KERNELS];
    task->ring_origins = origins;
    for (walk_begin(&w, step, worker); walk_next(&w);) {
        if (w.band > 1 && cpu_cancelled(task))
            break;
        /* A ring turns so that the second band, and usually each after it, begins at its start. */
        for (int32_t s = 0; w.band == 1 && s < step->count; s++)
            if (cpu_writes_ring(step->kernels[s])) {
                const size_t size = step->kernels[s]->out->buffer->ring_rows;
                origins[s] = size - w.target[s] % size;
            }
        for (int32_t s = 0; s < step->count; s++)
            if (w.target[s] > w.done[s]) {
                run_rows(step->kernels[s], (cpu_range){ w.done[s], w.target[s] }, task);
                w.done[s] = w.target[s];
            }
    }
    task->ring_origins = NULL;
}

void cpu_run_worker(const cpu_step *step, size_t worker, cpu_task *task)
{
    task->part = 0;
    task->parts = 1;
    task->scratch = task->worker_memory + step->scratch_offset;
    (step->count == 1 ? run_alone : run_bands)(step, worker, task);
}

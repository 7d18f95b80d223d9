/* Walking a lane's share of a step. Demand flows back from the stages whose results leave the
 * step, and each stage then computes just the rows that its readers need next. */
#include "simd/plan/plan.h"

#define IDLE SIZE_MAX

typedef struct walk {
    const cpu_step *step;
    cpu_range owned[CPU_MAX_BAND_STAGES]; /* Of a result that leaves the step; otherwise empty. */
    size_t done[CPU_MAX_BAND_STAGES];     /* Each stage's next row; IDLE if this lane needs none. */
    size_t target[CPU_MAX_BAND_STAGES];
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
        const cpu_stage *stage = w->step->stages[s];
        for (int32_t i = 0; i < stage->in_count && w->done[s] < stage->rows; i++) {
            const int32_t writer = writer_of(w, &stage->in[i]);
            if (writer >= 0) {
                const size_t first = cpu_rows_read(stage, &stage->in[i], w->done[s]).first;
                oldest[writer] = MIN(oldest[writer], first);
            }
        }
    }
}

static void walk_begin(walk *w, const cpu_step *step, size_t lane)
{
    w->step = step;
    for (int32_t s = 0; s < step->count; s++) {
        const cpu_stage *stage = step->stages[s];
        w->owned[s] =
            cpu_writes_ring(stage) ? (cpu_range){ 0 } : cpu_share(stage->rows, lane, step->lanes);
        w->done[s] = w->owned[s].first < w->owned[s].end ? w->owned[s].first : IDLE;
    }
    find_oldest(w, w->done);
    const cpu_range last = w->owned[step->count - 1];
    w->bands = divide_up(last.end - last.first, step->band_rows);
    w->band = 0;
}

/* Every result that leaves the step keeps pace with the last stage's. */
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
        const cpu_stage *stage = w->step->stages[s];
        for (int32_t i = 0; i < stage->in_count && w->target[s] > w->done[s]; i++) {
            const int32_t writer = writer_of(w, &stage->in[i]);
            if (writer >= 0) {
                const size_t end = cpu_rows_read(stage, &stage->in[i], w->target[s] - 1).end;
                w->target[writer] = MAX(w->target[writer], end);
            }
        }
    }
    return true;
}

static void size_lane(const cpu_step *step, size_t lane)
{
    walk w;
    for (walk_begin(&w, step, lane); walk_next(&w);) {
        size_t oldest[CPU_MAX_BAND_STAGES];
        memcpy(oldest, w.done, sizeof *oldest * (size_t)step->count);
        find_oldest(&w, oldest);
        for (int32_t s = 0; s < step->count; s++) {
            cpu_stage *stage = step->stages[s];
            if (w.target[s] <= w.done[s])
                continue;
            stage->band_rows = MAX(stage->band_rows, w.target[s] - w.done[s]);
            if (cpu_writes_ring(stage)) {
                cpu_buffer *ring = stage->out->buffer;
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
            step->stages[s]->band_rows = step->stages[s]->rows;
        return;
    }
    for (int32_t s = 0; s < step->count; s++) {
        cpu_stage *stage = step->stages[s];
        stage->band_rows = step->count == 1 && stage->splits_itself ? stage->rows : 1;
        if (s < step->count - 1 && cpu_stays_within(stage, step->first + step->count)) {
            stage->out->buffer->place = CPU_IN_RING;
            stage->out->buffer->ring_rows = 1;
            stage->out->buffer->ring_index = s;
        }
    }
    if (step->count == 1)
        step->stages[0]->band_rows = MAX(step->stages[0]->band_rows, step->band_rows);
    for (size_t lane = 0; step->count > 1 && lane < step->lanes; lane++)
        size_lane(step, lane);
}

/* Runs rows in as few calls as keep them contiguous in every ring. */
static void run_rows(const cpu_stage *stage, cpu_range rows, cpu_task *task)
{
    while (rows.first < rows.end) {
        task->rows = rows;
        for (int32_t i = 0; i < stage->in_count + stage->out_count; i++) {
            const cpu_buffer *buffer = stage->in[i].buffer;
            if (buffer && buffer->ring_rows && !stage->in[i].windowed) {
                const size_t room = buffer->ring_rows - cpu_slot(task, buffer, rows.first);
                task->rows.end = MIN(task->rows.end, rows.first + room);
            }
        }
        stage->type->run(stage, task);
        rows.first = task->rows.end;
    }
}

static void run_alone(const cpu_step *step, size_t lane, cpu_task *task)
{
    const cpu_stage *stage = step->stages[0];
    task->rows = (cpu_range){ 0, stage->rows };
    if (stage->splits_itself) {
        task->part = lane;
        task->parts = step->lanes;
    } else if (step->lanes > 1) {
        task->rows = cpu_share(stage->rows, lane, step->lanes);
    }
    stage->type->run(stage, task);
}

static void run_bands(const cpu_step *step, size_t lane, cpu_task *task)
{
    walk w;
    size_t origins[CPU_MAX_BAND_STAGES];
    task->ring_origins = origins;
    for (walk_begin(&w, step, lane); walk_next(&w);) {
        /* A ring turns so that the second band, and usually each after it, begins at its start. */
        for (int32_t s = 0; w.band == 1 && s < step->count; s++)
            if (cpu_writes_ring(step->stages[s])) {
                const size_t size = step->stages[s]->out->buffer->ring_rows;
                origins[s] = size - w.target[s] % size;
            }
        for (int32_t s = 0; s < step->count; s++)
            if (w.target[s] > w.done[s]) {
                run_rows(step->stages[s], (cpu_range){ w.done[s], w.target[s] }, task);
                w.done[s] = w.target[s];
            }
    }
    task->ring_origins = NULL;
}

void cpu_run_lane(const cpu_step *step, size_t lane, cpu_task *task)
{
    task->part = 0;
    task->parts = 1;
    task->scratch = task->lane + step->scratch_offset;
    (step->count == 1 ? run_alone : run_bands)(step, lane, task);
}

#include "base/core_mix.h"

#include "base/affinity.h"
#include "base/number.h"
#include "base/system/cores.h"
#include "base/system/system.h"

#include <stdatomic.h>

/* More rounds fit the capacities better, but each piece has a cost of its own. */
enum { MOST_ROUNDS = 4 };

/* A core may be up to a tenth late with its last piece. */
static int32_t quota_of(long capacity, long big, int32_t rounds)
{
    return (int32_t)MIN(rounds * capacity * 11 / (10 * big), rounds);
}

core_mix core_mix_of(const long *capacities, int32_t threads)
{
    core_mix mix = { threads, threads, threads, 1 };
    if (!capacities)
        return mix;
    /* One prime core would otherwise leave its nearly equal neighbours out of short steps. */
    for (int32_t i = 0; i < threads && 4 * capacities[i] >= 3 * capacities[0]; i++)
        mix.big = capacities[i];
    mix.little = capacities[threads - 1];
    while (!quota_of(capacities[mix.big_threads - 1], mix.big, 1))
        mix.big_threads--;
    mix.pieces = mix.big_threads;
    for (int32_t rounds = 2; rounds <= MOST_ROUNDS; rounds++) {
        int32_t pieces = 0;
        for (int32_t i = 0; i < threads; i++)
            pieces += quota_of(capacities[i], mix.big, rounds);
        const double gain = (double)pieces / rounds / ((double)mix.pieces / mix.rounds);
        if (gain > 1.08) {
            mix.pieces = pieces;
            mix.rounds = rounds;
        }
    }
    return mix;
}

core_mix core_mix_here(int32_t threads)
{
    cpu_set_t left;
    affinity_of_process(&left);
    if (threads == 1 || threads > CPU_COUNT(&left))
        return core_mix_of(NULL, threads);
    long capacities[CPU_SETSIZE];
    size_t last = 0;
    for (int32_t i = 0; i < threads; i++) {
        capacities[i] = -1;
        for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &left) && cores_capacity(cpu) > capacities[i]) {
                capacities[i] = cores_capacity(cpu);
                last = cpu;
            }
        CPU_CLR(last, &left);
    }
    core_mix mix = core_mix_of(capacities[0] > 0 ? capacities : NULL, threads);
    if (!core_mix_is_even(&mix))
        mix.little_midr = cores_midr_of(last);
    return mix;
}

static long capacity_here(void)
{
    const int cpu = system_current_cpu();
    return cores_capacity((size_t)CLAMP(cpu, 0, CPU_SETSIZE - 1));
}

bool core_mix_on_little(const core_mix *mix)
{
    return !core_mix_is_even(mix) && capacity_here() <= mix->little;
}

typedef struct sharing {
    const core_mix *mix;
    int32_t count;
    void (*work)(void *context, int32_t piece, int32_t member);
    void *context;
    bool any_core; /* No big core has come, as when `affinity` names only little ones. */
    atomic_int next;
} sharing;

static void take_pieces(sharing *self, int32_t most, int32_t member)
{
    for (int32_t taken = 0; taken < most; taken++) {
        const int32_t piece = self->next++;
        if (piece >= self->count)
            return;
        self->work(self->context, piece, member);
    }
}

/* A big core goes on while pieces are left, in case threads have crowded on the little ones. */
static void take_quota(void *context, int32_t thread, int32_t member)
{
    (void)thread;
    sharing *self = context;
    const core_mix *mix = self->mix;
    const int32_t rounds = self->count == mix->pieces ? mix->rounds : 1;
    const int32_t quota = quota_of(capacity_here(), mix->big, rounds);
    take_pieces(self, self->any_core || quota == rounds ? self->count : quota, member);
}

void core_mix_run(const core_mix *mix, plait_team *team, int32_t count,
                  void (*work)(void *context, int32_t piece, int32_t member), void *context)
{
    if (core_mix_is_even(mix)) {
        team->run(team, count, work, context);
        return;
    }
    sharing self = { mix, count, work, context };
    team->run(team, mix->threads, take_quota, &self);
    self.any_core = true;
    if (self.next < count)
        team->run(team, mix->threads, take_quota, &self);
}

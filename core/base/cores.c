/* Counting the cores that are worth a thread, from what Linux says of them. */
#include "base/number.h"
#include "base/team.h"

#include <sched.h>
#include <stdlib.h>

/* The first `count` numbers in a file, with 0 for each that it lacks. */
static void read_numbers(const char *path, long *numbers, int count)
{
    char line[64] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        (void)fclose(file);
    }
    char *rest = line;
    for (int i = 0; i < count; i++)
        numbers[i] = strtol(rest, &rest, 10);
}

static long cpu_property(size_t cpu, const char *name)
{
    char path[96];
    long value;
    (void)snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%zu/%s", cpu, name);
    read_numbers(path, &value, 1);
    return value;
}

/* Leaves out cores under half as fast as the best, which would hold the others up at barriers. */
static int32_t count_big_cores(const cpu_set_t *allowed)
{
    long capacity[CPU_SETSIZE], best = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        capacity[cpu] = CPU_ISSET(cpu, allowed) ? cpu_property(cpu, "cpu_capacity") : -1;
        best = MAX(best, capacity[cpu]);
    }
    cpu_set_t cores; /* Each known by its first hardware thread. */
    CPU_ZERO(&cores);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (2 * capacity[cpu] >= best)
            CPU_SET((size_t)cpu_property(cpu, "topology/thread_siblings_list"), &cores);
    return CPU_COUNT(&cores);
}

int32_t team_default_threads(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) == 1)
        return 1;
    long threads = count_big_cores(&allowed), quota[2];
    read_numbers("/sys/fs/cgroup/cpu.max", quota, 2);
    if (quota[0] > 0 && quota[1] > 0)
        threads = MIN(threads, quota[0] / quota[1]);
    return (int32_t)CLAMP(threads, 1, TEAM_MAX_THREADS);
}

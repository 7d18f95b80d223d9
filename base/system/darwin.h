/* What every C library of Linux has, and macOS lacks or names otherwise. The build puts this before
 * each source file. */
#ifndef BASE_SYSTEM_DARWIN_H
#define BASE_SYSTEM_DARWIN_H

#include <stdbool.h>
#include <string.h>

#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#define CLOCK_MONOTONIC_COARSE CLOCK_MONOTONIC_RAW_APPROX
#define MAP_POPULATE 0

#define mempcpy __builtin_mempcpy

static inline void *memrchr(const void *bytes, int wanted, size_t count)
{
    for (const unsigned char *at = (const unsigned char *)bytes + count; at != bytes;)
        if (*--at == (unsigned char)wanted)
            return (void *)at;
    return NULL;
}

enum { CPU_SETSIZE = 128 };

typedef struct cpu_set_t {
    bool has[CPU_SETSIZE];
} cpu_set_t;

static inline void CPU_ZERO(cpu_set_t *cpus)
{
    *cpus = (cpu_set_t){ 0 };
}

static inline bool CPU_ISSET(size_t cpu, const cpu_set_t *cpus)
{
    return cpu < CPU_SETSIZE && cpus->has[cpu];
}

static inline void CPU_SET(size_t cpu, cpu_set_t *cpus)
{
    if (cpu < CPU_SETSIZE)
        cpus->has[cpu] = true;
}

static inline void CPU_CLR(size_t cpu, cpu_set_t *cpus)
{
    if (cpu < CPU_SETSIZE)
        cpus->has[cpu] = false;
}

static inline void CPU_OR(cpu_set_t *both, const cpu_set_t *a, const cpu_set_t *b)
{
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        both->has[cpu] = a->has[cpu] || b->has[cpu];
}

static inline int CPU_COUNT(const cpu_set_t *cpus)
{
    int count = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        count += cpus->has[cpu];
    return count;
}

#endif

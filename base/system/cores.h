/* What Linux's files say of this machine's cores. Without those files, the cores are all alike. */
#ifndef BASE_SYSTEM_CORES_H
#define BASE_SYSTEM_CORES_H

#include <sched.h>
#include <stddef.h>
#include <stdint.h>

/* Where they are described, where control groups are mounted, and the list of this process's. A
 * test may point these elsewhere, before any other call. */
extern const char *cores_folder, *cores_cpuinfo, *cores_cgroup_folder, *cores_cgroup_list;

/* A CPU's speed beside the others'. */
long cores_capacity(size_t cpu);
/* Takes out the CPUs under half as fast as the set's best, which would hold the others up. */
void cores_keep_big(cpu_set_t *cpus);
/* How many cores a set's CPUs belong to. */
int cores_count(const cpu_set_t *cpus);
/* The data cache at a level, for a big core that this thread may use; or 0. A shared one is divided
 * among as many of `threads` as can use it. */
size_t cores_cache_bytes(int level, int threads);
/* The implementer and part in the main ID register of such a core, if it is Arm's; or 0. */
uint32_t cores_midr(void);
uint32_t cores_midr_of(size_t cpu);
/* How many whole CPUs the process's control groups allow it, or LONG_MAX. */
long cores_quota(void);

#endif

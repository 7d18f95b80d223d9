#include "base/affinity.h"

#include "base/system/cores.h"
#include "base/system/system.h"

/* Linux keeps an affinity for each thread, and none for a process. Once the main thread is pinned,
 * only this tells what the process was given. */
static cpu_set_t at_load;

__attribute__((constructor)) static void remember_affinity(void)
{
    affinity_of_process(&at_load);
}

void affinity_of_process(cpu_set_t *cpus)
{
    cpu_set_t of_main;
    system_cpus_of_caller(cpus);
    system_cpus_of_main_thread(&of_main);
    CPU_OR(cpus, cpus, &of_main);
}

/* The big ones, if those have room for all the threads. */
static void prefer_big(int threads, cpu_set_t *cpus)
{
    cpu_set_t big = *cpus;
    cores_keep_big(&big);
    if (CPU_COUNT(&big) >= threads)
        *cpus = big;
}

void affinity_beside_caller(int count, cpu_set_t *cpus)
{
    system_cpus_of_caller(cpus);
    if (CPU_COUNT(cpus) <= count)
        affinity_of_process(cpus);
    if (CPU_COUNT(cpus) <= count)
        CPU_OR(cpus, cpus, &at_load);
    prefer_big(count + 1, cpus);
}

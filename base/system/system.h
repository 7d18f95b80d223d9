/* What plait asks of the operating system beyond POSIX. linux.c answers for Linux, with glibc, musl
 * or Android's C library at API level 24, and darwin.c for macOS. */
#ifndef BASE_SYSTEM_SYSTEM_H
#define BASE_SYSTEM_SYSTEM_H

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

/* The process. */

/* NULL in a set-user-ID program, whose user must not steer it. So is every variable. */
char **system_environment(void);
const char *system_variable(const char *name);
/* Writes the real path of the library or program that holds `address`, in at most PATH_MAX bytes.
 */
bool system_file_holding(const void *address, char *path);
/* The most memory that this program has held, or NAN. */
double system_peak_kilobytes(void);
bool system_random(void *to, size_t bytes);

/* Threads and CPUs. */

/* Sleeps if `word` is `seen`, until it is woken. It may also return for no reason. */
void system_wait(atomic_uint *word, unsigned seen);
void system_wake_one(atomic_uint *word);
bool system_on_main_thread(void);

/* The CPUs that the calling thread, or the main one, may use. Empty if the system does not say. */
void system_cpus_of_caller(cpu_set_t *cpus);
void system_cpus_of_main_thread(cpu_set_t *cpus);
/* The calling thread's CPU, or -1. */
int system_current_cpu(void);
/* Hints for the calling thread, and for one that is to start with these attributes. */
void system_keep_to(const cpu_set_t *cpus);
void system_start_on(pthread_attr_t *attributes, const cpu_set_t *cpus);

/* One core's share of the data cache at level 1 or 2; or 0, and then see cores.h. */
size_t system_cache_bytes(int level);

typedef enum arm_feature { ARM_NEON, ARM_FP16, ARM_DOTPROD, ARM_I8MM } arm_feature;
bool system_has(arm_feature feature);
/* Asks leave for the whole process to use Intel's matrix registers, which enlarge signal frames. */
bool system_permits_amx(void);

/* Memory. */

/* As aligned_alloc, which Android lacks. */
static inline void *system_allocate_aligned(size_t alignment, size_t bytes)
{
    void *memory;
    return posix_memalign(&memory, alignment, bytes) == 0 ? memory : NULL;
}

/* Hints for anonymous pages: to use huge ones, and to make them all now, for writing. */
void system_prefer_huge_pages(void *start, size_t bytes);
void system_populate(void *start, size_t bytes);
/* Puts a mapping in place of the pages at `to`, with no moment at which those are missing. */
bool system_move_pages(void *from, size_t bytes, const void *to);
/* Answers with no signal, where a write would raise one. */
bool system_is_read_only(const void *byte);

/* Files. A failure sets errno, and a descriptor is then -1. */

/* While a read lease lasts, opening the file for writing waits. EAGAIN: it has a writer already. */
bool system_take_lease(int descriptor);
void system_end_lease(int descriptor);
/* Opens a descriptor's file anew, for reading. */
int system_reopen(int descriptor);
/* A file with no name, which goes when it is closed. */
int system_temporary_file(void);
/* Copies the start of a library's PLAIT_DECLARATION, and returns how many bytes that took. A file
 * that is no library of this machine has none. */
size_t system_read_declaration(int descriptor, void *to, size_t room);

#endif

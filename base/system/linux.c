/* Calls that Android's C library gained after API level 24 are made as system calls. */
#include "base/system/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/memfd.h>
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__aarch64__) || defined(__arm__)
#include <asm/hwcap.h>
#endif

char **system_environment(void)
{
    return getauxval(AT_SECURE) ? NULL : environ;
}

const char *system_variable(const char *name)
{
    return system_environment() ? getenv(name) : NULL;
}

bool system_file_holding(const void *address, char *path)
{
    Dl_info holder;
    const bool has_path =
        dladdr(address, &holder) && holder.dli_fname && strchr(holder.dli_fname, '/');
    return realpath(has_path ? holder.dli_fname : "/proc/self/exe", path) != NULL;
}

/* Not getrusage, whose figure survives exec and so can be that of the program that started us. */
double system_peak_kilobytes(void)
{
    static const char key[] = "VmHWM:";
    char line[256];
    double kilobytes = NAN;
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return kilobytes;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            kilobytes = strtod(line + strlen(key), NULL);
    (void)fclose(status);
    return kilobytes;
}

bool system_random(void *to, size_t bytes)
{
    return syscall(SYS_getrandom, to, bytes, 0) == (long)bytes;
}

void system_wait(atomic_uint *word, unsigned seen)
{
    (void)syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
}

void system_wake_one(atomic_uint *word)
{
    (void)syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

bool system_on_main_thread(void)
{
    return syscall(SYS_gettid) == getpid();
}

static void cpus_of(pid_t thread, cpu_set_t *cpus)
{
    if (sched_getaffinity(thread, sizeof *cpus, cpus) != 0)
        CPU_ZERO(cpus);
}

void system_cpus_of_caller(cpu_set_t *cpus)
{
    cpus_of(0, cpus);
}

void system_cpus_of_main_thread(cpu_set_t *cpus)
{
    cpus_of(getpid(), cpus);
}

int system_current_cpu(void)
{
    return sched_getcpu();
}

void system_keep_to(const cpu_set_t *cpus)
{
    (void)sched_setaffinity(0, sizeof *cpus, cpus);
}

void system_start_on(pthread_attr_t *attributes, const cpu_set_t *cpus)
{
#ifdef __GLIBC__
    (void)pthread_attr_setaffinity_np(attributes, sizeof *cpus, cpus);
#else
    (void)attributes, (void)cpus;
#endif
}

/* Only glibc knows the caches, and only on x86. */
size_t system_cache_bytes(int level)
{
#ifdef __GLIBC__
    const long bytes = sysconf(level == 1 ? _SC_LEVEL1_DCACHE_SIZE : _SC_LEVEL2_CACHE_SIZE);
    return bytes > 0 ? (size_t)bytes : 0;
#else
    (void)level;
    return 0;
#endif
}

bool system_permits_amx(void)
{
#ifdef __x86_64__
    enum { REQUEST_PERMISSION = 0x1023, TILE_DATA = 18 };
    return syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
#else
    return false;
#endif
}

bool system_has(arm_feature feature)
{
#if defined(__aarch64__)
    static const struct {
        unsigned long word, bit;
    } capabilities[] = {
        [ARM_NEON] = { AT_HWCAP, HWCAP_ASIMD },
        [ARM_FP16] = { AT_HWCAP, HWCAP_ASIMDHP },
        [ARM_DOTPROD] = { AT_HWCAP, HWCAP_ASIMDDP },
        [ARM_I8MM] = { AT_HWCAP2, HWCAP2_I8MM },
    };
    return getauxval(capabilities[feature].word) & capabilities[feature].bit;
#elif defined(__arm__)
    return feature == ARM_NEON && getauxval(AT_HWCAP) & HWCAP_NEON;
#else
    (void)feature;
    return false;
#endif
}

void system_prefer_huge_pages(void *start, size_t bytes)
{
    (void)madvise(start, bytes, MADV_HUGEPAGE);
}

/* A kernel older than Linux 5.14 refuses this, and the pages then fault in one by one. */
void system_populate(void *start, size_t bytes)
{
    enum { POPULATE_WRITE = 23 };
    (void)madvise(start, bytes, POPULATE_WRITE);
}

bool system_move_pages(void *from, size_t bytes, const void *to)
{
    return mremap(from, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to) != MAP_FAILED;
}

/* The kernel atomically ORs 0 into the word around `byte`, which changes nothing. */
bool system_is_read_only(const void *byte)
{
    const char *word = (const char *)byte - (uintptr_t)byte % sizeof(uint32_t);
    return syscall(SYS_futex, &(uint32_t){ 0 }, FUTEX_WAKE_OP_PRIVATE, 0, NULL, word,
                   FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0)) < 0 &&
           errno == EFAULT;
}

/* The kernel would tell the holder of a writer by a signal. That is made one which is ignored by
 * default, and from the next call on goes to nobody. */
bool system_take_lease(int descriptor)
{
    if (fcntl(descriptor, F_SETSIG, SIGURG) != 0 || fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0)
        return false;
    (void)fcntl(descriptor, F_SETOWN, 0);
    return true;
}

void system_end_lease(int descriptor)
{
    (void)fcntl(descriptor, F_SETLEASE, F_UNLCK);
}

int system_reopen(int descriptor)
{
    char path[sizeof "/proc/self/fd/-2147483648"];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

int system_temporary_file(void)
{
    return (int)syscall(SYS_memfd_create, "plait", MFD_CLOEXEC);
}

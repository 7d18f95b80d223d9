/* macOS places threads and sizes pages as it sees fit, and has no leases, so those calls do
 * nothing.
 */
#include "base/system/system.h"

#include "base/number.h"

#include <crt_externs.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <mach/mach.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysctl.h>
#include <unistd.h>

char **system_environment(void)
{
    return issetugid() ? NULL : *_NSGetEnviron();
}

const char *system_variable(const char *name)
{
    return issetugid() ? NULL : getenv(name);
}

bool system_file_holding(const void *address, char *path)
{
    Dl_info holder;
    return dladdr(address, &holder) && realpath(holder.dli_fname, path);
}

double system_peak_kilobytes(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? (double)usage.ru_maxrss / 1024 : NAN;
}

bool system_random(void *to, size_t bytes)
{
    arc4random_buf(to, bytes);
    return true;
}

/* No header declares these, on which the system's own C++ library builds its atomic waits. */
int __ulock_wait(uint32_t operation, void *word, uint64_t seen, uint32_t microseconds);
int __ulock_wake(uint32_t operation, void *word, uint64_t unused);
enum { COMPARE_AND_WAIT = 1 };

void system_wait(atomic_uint *word, unsigned seen)
{
    (void)__ulock_wait(COMPARE_AND_WAIT, word, seen, 0);
}

void system_wake_one(atomic_uint *word)
{
    (void)__ulock_wake(COMPARE_AND_WAIT, word, 0);
}

bool system_on_main_thread(void)
{
    return pthread_main_np();
}

/* 0 if there is no such name. A narrower number fills the low bytes. */
static size_t number_named(const char *name)
{
    uint64_t number = 0;
    size_t bytes = sizeof number;
    return sysctlbyname(name, &number, &bytes, NULL, 0) == 0 ? number : 0;
}

/* The set stands for the performance cores, which are all that is worth using. */
void system_cpus_of_caller(cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    for (size_t count = number_named("hw.perflevel0.physicalcpu"); count; count--)
        CPU_SET(count - 1, cpus);
}

void system_cpus_of_main_thread(cpu_set_t *cpus)
{
    system_cpus_of_caller(cpus);
}

int system_current_cpu(void)
{
    return -1;
}

void system_keep_to(const cpu_set_t *cpus)
{
    (void)cpus;
}

void system_start_on(pthread_attr_t *attributes, const cpu_set_t *cpus)
{
    (void)attributes, (void)cpus;
}

size_t system_cache_bytes(int level)
{
    if (level == 1)
        return number_named("hw.perflevel0.l1dcachesize");
    const size_t sharers = number_named("hw.perflevel0.cpusperl2");
    return number_named("hw.perflevel0.l2cachesize") / MAX(sharers, 1);
}

bool system_permits_amx(void)
{
    return false;
}

bool system_has(arm_feature feature)
{
    static const char *const names[] = {
        [ARM_NEON] = "hw.optional.neon",
        [ARM_FP16] = "hw.optional.arm.FEAT_FP16",
        [ARM_DOTPROD] = "hw.optional.arm.FEAT_DotProd",
        [ARM_I8MM] = "hw.optional.arm.FEAT_I8MM",
    };
    return number_named(names[feature]) != 0;
}

void system_prefer_huge_pages(void *start, size_t bytes)
{
    (void)start, (void)bytes;
}

void system_populate(void *start, size_t bytes)
{
    (void)start, (void)bytes;
}

bool system_move_pages(void *from, size_t bytes, const void *to)
{
    vm_address_t target = (vm_address_t)to;
    vm_prot_t access, most_access;
    if (vm_remap(mach_task_self(), &target, bytes, 0, VM_FLAGS_FIXED | VM_FLAGS_OVERWRITE,
                 mach_task_self(), (vm_address_t)from, false, &access, &most_access,
                 VM_INHERIT_COPY) != KERN_SUCCESS) {
        errno = ENOMEM;
        return false;
    }
    (void)munmap(from, bytes);
    return true;
}

/* The kernel describes the first region at or after the address. */
bool system_is_read_only(const void *byte)
{
    vm_address_t start = (vm_address_t)byte;
    vm_size_t bytes;
    vm_region_basic_info_data_64_t region;
    mach_msg_type_number_t count = VM_REGION_BASIC_INFO_COUNT_64;
    mach_port_t unused;
    if (vm_region_64(mach_task_self(), &start, &bytes, VM_REGION_BASIC_INFO_64,
                     (vm_region_info_t)&region, &count, &unused) != KERN_SUCCESS)
        return true;
    return start > (vm_address_t)byte || !(region.protection & VM_PROT_WRITE);
}

bool system_take_lease(int descriptor)
{
    (void)descriptor;
    errno = ENOTSUP;
    return false;
}

void system_end_lease(int descriptor)
{
    (void)descriptor;
}

int system_reopen(int descriptor)
{
    (void)descriptor;
    errno = ENOTSUP;
    return -1;
}

int system_temporary_file(void)
{
    FILE *file = tmpfile();
    if (!file)
        return -1;
    const int descriptor = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
    (void)fclose(file);
    return descriptor;
}

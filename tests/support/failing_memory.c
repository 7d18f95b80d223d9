#include "support/failing_memory.h"

#include "base/number.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_long successes_left = -1, mapped_bytes;
static atomic_bool reached;

void memory_fail_after(long successes)
{
    reached = false;
    successes_left = successes;
}

bool memory_stop_failing(void)
{
    successes_left = -1;
    return atomic_load(&reached);
}

long memory_mapped_bytes(void)
{
    return mapped_bytes;
}

static bool fails(void)
{
    if (successes_left < 0 || successes_left-- > 0)
        return false;
    errno = ENOMEM;
    reached = true;
    return true;
}

static long whole_pages(size_t bytes)
{
    return (long)round_up(bytes, (size_t)sysconf(_SC_PAGESIZE));
}

#define EXPORTED __attribute__((visibility("default")))
#define WRAPPER(type, name, parameters)     \
    type __real_##name parameters;          \
    EXPORTED type __wrap_##name parameters; \
    type __wrap_##name parameters
#define MAY_FAIL(name, parameters, arguments)            \
    WRAPPER(void *, name, parameters)                    \
    {                                                    \
        return fails() ? NULL : __real_##name arguments; \
    }

MAY_FAIL(malloc, (size_t bytes), (bytes))
MAY_FAIL(calloc, (size_t count, size_t bytes), (count, bytes))
MAY_FAIL(realloc, (void *old, size_t bytes), (old, bytes))
MAY_FAIL(strdup, (const char *text), (text))

WRAPPER(int, posix_memalign, (void **memory, size_t alignment, size_t bytes))
{
    return fails() ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
}

WRAPPER(void *, mmap, (void *at, size_t bytes, int access, int flags, int file, off_t offset))
{
    void *pages = fails() ? MAP_FAILED : __real_mmap(at, bytes, access, flags, file, offset);
    mapped_bytes += pages == MAP_FAILED ? 0 : whole_pages(bytes);
    return pages;
}

WRAPPER(int, munmap, (void *pages, size_t bytes))
{
    mapped_bytes -= whole_pages(bytes);
    return __real_munmap(pages, bytes);
}

#include "acl_cl/device/build.h"

#include <stdlib.h>
#include <unistd.h>

enum { MAX_THREADS = 16 };

typedef struct build {
    const plait_device *device;
    arena *pool, scratch;
    build_unit *units;
    size_t count, next;
} build;

static const char *cache_key(build *job, const build_unit *unit)
{
    return arena_format(&job->scratch, "binary\n%s%s", job->device->identity, unit->source);
}

static void compile(const plait_device *device, build_unit *unit)
{
    unit->outcome =
        clBuildProgram(unit->program, 1, &device->id, device->build_options, NULL, NULL);
}

static void *compile_waiting_units(void *context)
{
    build *job = context;
    for (size_t i; (i = __atomic_fetch_add(&job->next, 1, __ATOMIC_RELAXED)) < job->count;)
        compile(job->device, &job->units[i]);
    return NULL;
}

/* A thread that cannot start only leaves more to the others. */
static void compile_all(build *job)
{
    const size_t cores = (size_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    const size_t wanted = MIN(MIN(cores, job->count), (size_t)MAX_THREADS);
    pthread_t threads[MAX_THREADS];
    size_t started = 0;
    while (started + 1 < wanted &&
           !pthread_create(&threads[started], NULL, compile_waiting_units, job))
        started++;
    (void)compile_waiting_units(job);
    while (started)
        (void)pthread_join(threads[--started], NULL);
}

static plait_status create_from_source(build *job, build_unit *unit, plait_error *err)
{
    cl_int code;
    unit->was_cached = false;
    unit->program = clCreateProgramWithSource(job->device->context, 1, &unit->source, NULL, &code);
    return ocl_own_program(job->pool, unit->program, code, err);
}

static bool create_from_cache(build *job, build_unit *unit)
{
    const plait_device *device = job->device;
    const char *key = cache_key(job, unit);
    size_t bytes;
    unsigned char *binary =
        key ? device->host->cache_read(device->host, key, strlen(key), &bytes) : NULL;
    if (!binary)
        return false;
    cl_int code;
    unit->program = clCreateProgramWithBinary(device->context, 1, &device->id, &bytes,
                                              (const unsigned char *[]){ binary }, NULL, &code);
    free(binary);
    unit->was_cached = ocl_own_program(job->pool, unit->program, code, NULL) == PLAIT_OK;
    return unit->was_cached;
}

static void write_to_cache(build *job, const build_unit *unit)
{
    const plait_host *host = job->device->host;
    size_t bytes = 0;
    if (clGetProgramInfo(unit->program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL))
        return;
    const char *key = cache_key(job, unit);
    unsigned char *binary = arena_alloc(&job->scratch, bytes, 1);
    if (key && binary && bytes &&
        !clGetProgramInfo(unit->program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL))
        host->cache_write(host, key, strlen(key), binary, bytes);
}

static plait_status report_failure(build *job, const build_unit *unit, plait_error *err)
{
    size_t bytes = 0;
    cl_device_id id = job->device->id;
    (void)clGetProgramBuildInfo(unit->program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = arena_alloc(&job->scratch, bytes + 1, 1);
    if (unit->outcome != CL_BUILD_PROGRAM_FAILURE || !log ||
        clGetProgramBuildInfo(unit->program, id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL))
        return ocl_check(unit->outcome, "build a program", err);
    for (char *c = log; (c = strchr(c, '\n'));)
        *c = ' ';
    return plait_fail(err, PLAIT_UNSUPPORTED, "a kernel failed to build: %.400s", log);
}

/* A binary that the driver no longer takes is built again from its source. */
static plait_status finish(build *job, build_unit *unit, bool use_cache, plait_error *err)
{
    if (unit->outcome != CL_SUCCESS && unit->was_cached) {
        PLAIT_TRY(create_from_source(job, unit, err));
        compile(job->device, unit);
    }
    if (unit->outcome != CL_SUCCESS)
        return report_failure(job, unit, err);
    if (use_cache && !unit->was_cached)
        write_to_cache(job, unit);
    return PLAIT_OK;
}

static plait_status build_all(build *job, bool use_cache, plait_error *err)
{
    for (size_t i = 0; i < job->count; i++)
        if (!use_cache || !create_from_cache(job, &job->units[i]))
            PLAIT_TRY(create_from_source(job, &job->units[i], err));
    compile_all(job);
    for (size_t i = 0; i < job->count; i++)
        PLAIT_TRY(finish(job, &job->units[i], use_cache, err));
    return PLAIT_OK;
}

plait_status build_programs(const plait_device *device, arena *pool, build_unit *units,
                            size_t count, bool use_cache, plait_error *err)
{
    build job = { .device = device, .pool = pool, .units = units, .count = count };
    const plait_status status = build_all(&job, use_cache, err);
    arena_release(&job.scratch);
    return status;
}

#include "acl_cl/device/build.h"

#include "base/thread.h"

#include <stdlib.h>

typedef struct build {
    const plait_device *device;
    const char *source;
    bool use_cache;
    arena scratch;   /* It owns the program too, until that is handed over. */
    const char *key; /* NULL if the cache is not used. */
    cl_program program;
    plait_error outcome;
    pthread_t thread;
    bool has_thread;
} build;

static cl_int compile(const build *job)
{
    const plait_device *device = job->device;
    return clBuildProgram(job->program, 1, &device->id, device->build_options, NULL, NULL);
}

/* False too for a binary that the driver no longer takes. */
static bool build_from_cache(build *job)
{
    const plait_device *device = job->device;
    size_t bytes;
    unsigned char *binary =
        device->host->cache_read(device->host, job->key, strlen(job->key), &bytes);
    if (!binary)
        return false;
    cl_int code;
    job->program = clCreateProgramWithBinary(device->context, 1, &device->id, &bytes,
                                             (const unsigned char *[]){ binary }, NULL, &code);
    free(binary);
    return ocl_own_program(&job->scratch, job->program, code, NULL) == PLAIT_OK &&
           compile(job) == CL_SUCCESS;
}

static void write_to_cache(build *job)
{
    const plait_host *host = job->device->host;
    size_t bytes = 0;
    if (clGetProgramInfo(job->program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL))
        return;
    unsigned char *binary = arena_alloc(&job->scratch, bytes, 1);
    if (binary && bytes &&
        !clGetProgramInfo(job->program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL))
        host->cache_write(host, job->key, strlen(job->key), binary, bytes);
}

static plait_status report_rejection(build *job, plait_error *err)
{
    size_t bytes = 0;
    cl_device_id id = job->device->id;
    (void)clGetProgramBuildInfo(job->program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log;
    ARENA_NEW(&job->scratch, log, bytes + 1, err);
    (void)clGetProgramBuildInfo(job->program, id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    for (char *line_end = log; (line_end = strchr(line_end, '\n'));)
        *line_end = ' ';
    return plait_fail(err, PLAIT_UNSUPPORTED, "a kernel failed to build: %.400s", log);
}

static plait_status build_from_source(build *job, plait_error *err)
{
    cl_int code;
    job->program = clCreateProgramWithSource(job->device->context, 1, &job->source, NULL, &code);
    PLAIT_TRY(ocl_own_program(&job->scratch, job->program, code, err));
    code = compile(job);
    if (code == CL_BUILD_PROGRAM_FAILURE)
        return report_rejection(job, err);
    if (code == CL_SUCCESS && job->key)
        write_to_cache(job);
    return ocl_check(code, "build a program", err);
}

static void *run_build(void *context)
{
    build *job = context;
    if (job->use_cache)
        job->key = arena_format(&job->scratch, "binary\n%s%s", job->device->identity, job->source);
    if (!job->key || !build_from_cache(job))
        (void)build_from_source(job, &job->outcome);
    return NULL;
}

static plait_status hand_over(const build *job, arena *pool, build_unit *unit, plait_error *err)
{
    if (job->outcome.status != PLAIT_OK)
        return plait_fail(err, job->outcome.status, "%s", job->outcome.message);
    unit->program = job->program;
    return ocl_own_program(pool, job->program, clRetainProgram(job->program), err);
}

/* A unit whose thread cannot start is built on this one. */
plait_status build_programs(const plait_device *device, arena *pool, build_unit *units,
                            size_t count, bool use_cache, plait_error *err)
{
    build jobs[MAX_BUILD_UNITS];
    for (size_t i = 0; i < count; i++) {
        jobs[i] = (build){ device, units[i].source, use_cache };
        jobs[i].has_thread = i > 0 && thread_start(&jobs[i].thread, NULL, run_build, &jobs[i]);
    }
    plait_status status = PLAIT_OK;
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].has_thread)
            (void)pthread_join(jobs[i].thread, NULL);
        else
            (void)run_build(&jobs[i]);
        if (status == PLAIT_OK)
            status = hand_over(&jobs[i], pool, &units[i], err);
        arena_release(&jobs[i].scratch);
    }
    return status;
}

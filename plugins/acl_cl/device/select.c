#include "acl_cl/device/device.h"

#include <strings.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64, NAME_BYTES = 256 };

typedef struct search {
    const char *wanted;
    bool named;
    cl_device_id best;
    uint64_t best_rank;
    char seen[1024]; /* The names of the devices passed over, for the error. */
} search;

static bool is_wanted(const search *s, cl_device_type type, const char *name)
{
    const bool is_gpu = type & CL_DEVICE_TYPE_GPU;
    if (!*s->wanted || !strcasecmp(s->wanted, "auto"))
        return is_gpu || s->named;
    if (!strcasecmp(s->wanted, "gpu"))
        return is_gpu;
    if (!strcasecmp(s->wanted, "cpu"))
        return type & CL_DEVICE_TYPE_CPU;
    return strcasestr(name, s->wanted);
}

/* GPUs come first, then devices with memory of their own, then those with more compute units. */
static void consider(search *s, cl_device_id id)
{
    char name[NAME_BYTES] = "";
    cl_device_type type;
    cl_uint units;
    cl_bool unified;
    if (clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof type, &type, NULL) ||
        clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof name - 1, name, NULL) ||
        clGetDeviceInfo(id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL) ||
        clGetDeviceInfo(id, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL))
        return;
    const uint64_t class = 1 + 2 * ((type & CL_DEVICE_TYPE_GPU) != 0) + !unified;
    const uint64_t rank = class << 32 | units;
    const size_t length = strlen(s->seen);
    if (!is_wanted(s, type, name))
        (void)snprintf(s->seen + length, sizeof s->seen - length, "%s%s", length ? ", " : "", name);
    else if (rank > s->best_rank)
        s->best = id, s->best_rank = rank;
}

static void search_platform(search *s, cl_platform_id platform)
{
    cl_device_id devices[MAX_DEVICES];
    cl_uint count;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < MIN(count, (cl_uint)MAX_DEVICES); i++)
        consider(s, devices[i]);
}

plait_status device_select(const char *wanted, bool named, cl_device_id *id, plait_error *err)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS || !count)
        return plait_fail(err, PLAIT_UNAVAILABLE, "no OpenCL driver is installed");
    search s = { .wanted = wanted, .named = named };
    for (cl_uint i = 0; i < MIN(count, (cl_uint)MAX_PLATFORMS); i++)
        search_platform(&s, platforms[i]);
    *id = s.best;
    if (s.best)
        return PLAIT_OK;
    if (!*s.seen)
        return plait_fail(err, PLAIT_UNAVAILABLE, "the OpenCL drivers found no device");
    if (!strcasecmp(wanted, "auto"))
        return plait_fail(err, PLAIT_UNAVAILABLE,
                          "there is no GPU; name acl_cl as a backend to use %s", s.seen);
    return plait_fail(err, PLAIT_UNAVAILABLE, "no OpenCL device matches '%s' among: %s", wanted,
                      s.seen);
}

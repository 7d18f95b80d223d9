/* Asking a driver what its device is and what it can do. */
#include "acl_cl/device/device.h"

static plait_status query(const plait_device *device, cl_device_info what, void *value,
                          size_t bytes, plait_error *err)
{
    return ocl_check(clGetDeviceInfo(device->id, what, bytes, value, NULL), "describe the device",
                     err);
}

static plait_status query_text(plait_device *device, cl_device_info what, char **text,
                               plait_error *err)
{
    size_t bytes;
    PLAIT_TRY(
        ocl_check(clGetDeviceInfo(device->id, what, 0, NULL, &bytes), "describe the device", err));
    ARENA_NEW(&device->pool, *text, bytes + 1, err);
    return query(device, what, *text, bytes, err);
}

static size_t chosen(size_t setting, size_t automatic)
{
    return setting == SETTING_AUTO ? automatic : setting;
}

bool device_offers(const plait_device *device, const char *extension)
{
    const size_t length = strlen(extension);
    for (const char *at = device->extensions; (at = strstr(at, extension)); at += length)
        if (at[length] == ' ' || !at[length])
            return true;
    return false;
}

void *device_function(const plait_device *device, const char *extension, const char *name)
{
    if (!device_offers(device, extension))
        return NULL;
    return clGetExtensionFunctionAddressForPlatform(device->platform, name);
}

static plait_status read_traits(plait_device *device, plait_error *err)
{
    enum { LEAST_TRUE_MEGAHERTZ = 100 };
    cl_device_type type;
    cl_bool unified;
    cl_uint megahertz;
    cl_ulong largest_buffer;
    char *extensions, *vendor;
    PLAIT_TRY(query(device, CL_DEVICE_PLATFORM, &device->platform, sizeof(cl_platform_id), err));
    PLAIT_TRY(query(device, CL_DEVICE_TYPE, &type, sizeof type, err));
    PLAIT_TRY(query(device, CL_DEVICE_HOST_UNIFIED_MEMORY, &unified, sizeof unified, err));
    PLAIT_TRY(query(device, CL_DEVICE_MAX_CLOCK_FREQUENCY, &megahertz, sizeof megahertz, err));
    PLAIT_TRY(
        query(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, &largest_buffer, sizeof largest_buffer, err));
    PLAIT_TRY(query_text(device, CL_DEVICE_EXTENSIONS, &extensions, err));
    PLAIT_TRY(query_text(device, CL_DEVICE_VENDOR, &vendor, err));
    device->extensions = extensions;
    device->family = device->settings.family;
    if (!device->family)
        device->family = family_of(vendor, type & CL_DEVICE_TYPE_GPU, unified);
    device->shares_host_memory = unified;
    device->cycles_per_second =
        1e6 * (megahertz < LEAST_TRUE_MEGAHERTZ ? device->family->megahertz : megahertz);
    device->largest_buffer = largest_buffer;
    device->is_nvidia = device_offers(device, "cl_nv_device_attribute_query");
    device->honours_group_size = device->builds_side_by_side = device->is_nvidia;
    return PLAIT_OK;
}

static plait_status read_limits(plait_device *device, plait_error *err)
{
    enum { LEAST_SHARE = 2 };
    cl_uint units, address_bits;
    size_t group_size, item_sizes[16], argument_bytes;
    cl_ulong local_bytes;
    cl_device_local_mem_type local_type;
    PLAIT_TRY(query(device, CL_DEVICE_MAX_COMPUTE_UNITS, &units, sizeof units, err));
    PLAIT_TRY(query(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, &group_size, sizeof group_size, err));
    PLAIT_TRY(query(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, item_sizes, sizeof item_sizes, err));
    PLAIT_TRY(query(device, CL_DEVICE_LOCAL_MEM_SIZE, &local_bytes, sizeof local_bytes, err));
    PLAIT_TRY(query(device, CL_DEVICE_LOCAL_MEM_TYPE, &local_type, sizeof local_type, err));
    PLAIT_TRY(query(device, CL_DEVICE_ADDRESS_BITS, &address_bits, sizeof address_bits, err));
    PLAIT_TRY(
        query(device, CL_DEVICE_MAX_PARAMETER_SIZE, &argument_bytes, sizeof argument_bytes, err));

    const settings *wanted = &device->settings;
    const family *kind = device->family;
    const size_t local_kb = (size_t)(local_bytes >> 10);
    const size_t allowed_kb =
        MIN(chosen(wanted->local_memory_kb, local_type == CL_LOCAL ? local_kb : 0), local_kb);
    device->limits = (kw_limits){
        .units = chosen(wanted->compute_units, MAX(units, 1)),
        .group_size =
            MIN(MIN(group_size, item_sizes[0]), chosen(wanted->work_group_size, kind->group_size)),
        .local_bytes = allowed_kb << 10,
        .registers = chosen(wanted->registers, kind->registers),
        .reduction_bytes = MIN(wanted->local_memory_kb, local_kb) << 10,
        .least_share = allowed_kb ? LEAST_SHARE : kind->emulated_share,
        .never_spills = kind->plain_compiler,
        .arguments = MIN(argument_bytes * 8 / MAX(address_bits, 32), (size_t)KW_MAX_ARGUMENTS),
        .watchdog_seconds = kind->watchdog_seconds,
        .unit = kind->unit,
    };
    return PLAIT_OK;
}

static plait_status read_images(plait_device *device, plait_error *err)
{
    kw_limits *limits = &device->limits;
    cl_bool has_images;
    PLAIT_TRY(query(device, CL_DEVICE_IMAGE_SUPPORT, &has_images, sizeof has_images, err));
    if (!has_images || device->settings.images == TOGGLE_OFF)
        return PLAIT_OK;
    limits->images = device->family->prefers_images ? KW_IMAGES_UNLESS_SLOWER : KW_IMAGES_IF_FASTER;
    if (device->settings.images == TOGGLE_ON)
        limits->images = KW_IMAGES_ALWAYS;
    return query(device, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, &limits->image_quads,
                 sizeof limits->image_quads, err);
}

/* One way of writing kw_features.dot. */
typedef struct dot_spelling {
    const char *extension, *formula;
    bool needs_pragma, needs_opencl_c_3;
} dot_spelling;

static const dot_spelling DOT_EXTENSIONS[] = {
    { "cl_arm_integer_dot_product_accumulate_int8", "arm_dot_acc(as_char4($0), as_char4($1), $2)",
      .needs_pragma = true },
    { "cl_arm_integer_dot_product_int8", "$2 + arm_dot(as_char4($0), as_char4($1))",
      .needs_pragma = true },
    { "cl_khr_integer_dot_product", "$2 + dot_4x8packed_ss_int(as_uint($0), as_uint($1))",
      .needs_opencl_c_3 = true },
};
static const dot_spelling DOT_IN_PTX = {
    .formula = "({ int sum; asm(\"dp4a.s32.s32 %0, %1, %2, %3;\" : \"=r\"(sum) "
               ": \"r\"($0), \"r\"($1), \"r\"($2)); sum; })"
};
static const dot_spelling DOT_SPELLED_OUT = {
    .formula = "$2 + as_char4($0).s0 * as_char4($1).s0 + as_char4($0).s1 * as_char4($1).s1 + "
               "as_char4($0).s2 * as_char4($1).s2 + as_char4($0).s3 * as_char4($1).s3"
};

/* NVIDIA's compute capabilities, times 10, that brought dp4a and 16x8x16 matrix instructions. */
enum { HAS_DP4A = 61, HAS_MMA = 80 };

/* 0 for another maker's device. */
static cl_uint compute_capability(const plait_device *device)
{
    enum { COMPUTE_CAPABILITY_MAJOR_NV = 0x4000, COMPUTE_CAPABILITY_MINOR_NV };
    cl_uint major = 0, minor = 0;
    const bool is_known =
        device->is_nvidia &&
        query(device, COMPUTE_CAPABILITY_MAJOR_NV, &major, sizeof major, NULL) == PLAIT_OK &&
        query(device, COMPUTE_CAPABILITY_MINOR_NV, &minor, sizeof minor, NULL) == PLAIT_OK;
    return is_known ? 10 * major + minor : 0;
}

static dot_spelling choose_dot(const plait_device *device)
{
    const dot_spelling none = { 0 };
    if (device->settings.dot_products == TOGGLE_OFF)
        return none;
    if (compute_capability(device) >= HAS_DP4A)
        return DOT_IN_PTX;
    for (size_t i = 0; i < COUNT_OF(DOT_EXTENSIONS); i++)
        if (device_offers(device, DOT_EXTENSIONS[i].extension))
            return DOT_EXTENSIONS[i];
    return device->settings.dot_products == TOGGLE_ON ? DOT_SPELLED_OUT : none;
}

/* On NVIDIA's GPUs, half precision pays through matrix instructions alone. */
static bool computes_halves(const plait_device *device)
{
    if (device->settings.half_arithmetic != TOGGLE_AUTO)
        return device->settings.half_arithmetic == TOGGLE_ON;
    return device_offers(device, "cl_khr_fp16") && !device->is_nvidia;
}

/* Adds the line that enables an extension to `preamble`. Both may be NULL. */
static const char *enable(arena *pool, const char *preamble, const char *extension)
{
    if (!preamble || !extension)
        return preamble;
    return arena_format(pool, "#pragma OPENCL EXTENSION %s : enable\n%s", extension, preamble);
}

static plait_status read_features(plait_device *device, plait_error *err)
{
    char *profile, *version;
    cl_device_fp_config floats;
    PLAIT_TRY(query_text(device, CL_DEVICE_PROFILE, &profile, err));
    PLAIT_TRY(query_text(device, CL_DEVICE_VERSION, &version, err));
    PLAIT_TRY(query(device, CL_DEVICE_SINGLE_FP_CONFIG, &floats, sizeof floats, err));
    const dot_spelling dot = choose_dot(device);
    kw_features *features = &device->features;
    *features = (kw_features){
        .dot = dot.formula,
        .halves = computes_halves(device),
        .fragments = device->settings.half_arithmetic == TOGGLE_AUTO &&
                     device->limits.group_size >= KW_WARP && compute_capability(device) >= HAS_MMA,
        .longs = !strcmp(profile, "FULL_PROFILE") || device_offers(device, "cles_khr_int64"),
        .doubles = device_offers(device, "cl_khr_fp64") && !device->family->lacks_doubles,
        .fma = (floats & CL_FP_FMA) && !device->family->lacks_fma,
        .exact_division = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        .quick_mad24 = device->family->quick_mad24,
        .plain_compiler = device->family->plain_compiler,
    };
    arena *pool = &device->pool;
    const char *preamble = "#pragma OPENCL FP_CONTRACT OFF\n\n";
    preamble = enable(pool, preamble, features->halves ? "cl_khr_fp16" : NULL);
    features->preamble = enable(pool, preamble, dot.needs_pragma ? dot.extension : NULL);
    const bool is_version_3 = !strncmp(version, "OpenCL 3", strlen("OpenCL 3"));
    /* Without -w, some drivers print to the process's standard error. */
    device->build_options = arena_format(
        pool, "-w%s%s", features->exact_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
        dot.needs_opencl_c_3 && is_version_3 ? " -cl-std=CL3.0 -cl-uniform-work-group-size" : "");
    return features->preamble && device->build_options ? PLAIT_OK : out_of_memory(err);
}

static plait_status read_identity(plait_device *device, plait_error *err)
{
    char *name, *version, *driver;
    PLAIT_TRY(query_text(device, CL_DEVICE_NAME, &name, err));
    PLAIT_TRY(query_text(device, CL_DEVICE_VERSION, &version, err));
    PLAIT_TRY(query_text(device, CL_DRIVER_VERSION, &driver, err));
    device->name = name;
    device->description = arena_format(&device->pool, "%s, driver %s", name, driver);
    device->identity =
        arena_format(&device->pool, "plait " PLAIT_VERSION "\n%s\n%s\n%s\n%s\n%s\n", name, version,
                     driver, device->family->name, device->build_options);
    return device->description && device->identity ? PLAIT_OK : out_of_memory(err);
}

plait_status device_describe(plait_device *device, plait_error *err)
{
    PLAIT_TRY(read_traits(device, err));
    PLAIT_TRY(read_limits(device, err));
    PLAIT_TRY(read_images(device, err));
    PLAIT_TRY(read_features(device, err));
    return read_identity(device, err);
}

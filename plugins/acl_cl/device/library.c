#include "acl_cl/device/library.h"

#include "base/number.h"

#include <dlfcn.h>
#include <pthread.h>

#ifdef __LP64__
#define ANDROID_LIB "lib64"
#else
#define ANDROID_LIB "lib"
#endif

static const char LOADER[] = "libOpenCL.so.1";
static const char *const VENDORS_LIBRARIES[] = {
    "libOpenCL.so",
    "libmali.so.1",
    "libmali.so",
    "libGLES_mali.so",
    "libPVROCL.so",
    "/vendor/" ANDROID_LIB "/libOpenCL.so",
    "/system/vendor/" ANDROID_LIB "/libOpenCL.so",
    "/vendor/" ANDROID_LIB "/egl/libGLES_mali.so",
    "/system/vendor/" ANDROID_LIB "/egl/libGLES_mali.so",
};

ocl_library opencl;

/* `library` may be NULL. */
static void *find_function(void *library, bool process_first, const char *name)
{
    void *function = process_first ? dlsym(RTLD_DEFAULT, name) : NULL;
    return function || !library ? function : dlsym(library, name);
}

static bool take_from(void *library, bool process_first)
{
    bool complete = true;
#define FIND(name) \
    complete &= (opencl.call_##name = find_function(library, process_first, #name)) != NULL;
    OCL_FUNCTIONS(FIND)
    opencl.create_buffer_with_properties =
        find_function(library, process_first, "clCreateBufferWithProperties");
    cl_uint platforms = 0;
    return complete && clGetPlatformIDs(0, NULL, &platforms) == CL_SUCCESS && platforms;
}

/* What the process already has comes first, as if the plugin were linked to the loader: a program's
 * own buffers belong to that, and tracers rely on it. Drivers start threads, so none is unloaded.
 */
static bool search(void)
{
    void *loader = dlopen(LOADER, RTLD_NOW | RTLD_LOCAL);
    if (take_from(loader, true))
        return true;
    for (size_t i = 0; i < COUNT_OF(VENDORS_LIBRARIES); i++) {
        void *library = dlopen(VENDORS_LIBRARIES[i], RTLD_NOW | RTLD_LOCAL);
        if (library && library != loader && take_from(library, false))
            return true;
    }
    return false;
}

plait_status library_open(plait_error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool is_open;
    (void)pthread_mutex_lock(&lock);
    const bool found = is_open = is_open || search();
    (void)pthread_mutex_unlock(&lock);
    return found ? PLAIT_OK : plait_fail(err, PLAIT_UNAVAILABLE, "no OpenCL driver is installed");
}

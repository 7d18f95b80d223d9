#include "media/library.h"

#include <dlfcn.h>

plait_status media_open(const media_library **library, plait_error *err)
{
    void *handle = dlopen("libplait-media.so", RTLD_LAZY | RTLD_LOCAL);
    *library = handle ? dlsym(handle, "plait_media") : NULL;
    if (*library)
        return PLAIT_OK;
    (void)plait_fail(err, PLAIT_UNAVAILABLE, "images, sound and zips cannot be read here: %s",
                     dlerror());
    return PLAIT_UNAVAILABLE;
}

/* The plugins in libplait.a. A static program passes each one that it wants to
 * plait_settings_add_plugin, and only those are linked. Folding constants needs the reference. */
#ifndef PLAIT_STATIC_H
#define PLAIT_STATIC_H

#include "plait.h"

PLAIT_API const struct plait_plugin plait_plugin_reference;
/* `x86` on x86-64, `neon` on AArch64, and `portable` elsewhere. */
PLAIT_API const struct plait_plugin plait_plugin_cpu;
/* Add it as well for an x86-64 that may lack AVX2. */
PLAIT_API const struct plait_plugin plait_plugin_portable;
/* Only if plait was built with OpenCL. */
PLAIT_API const struct plait_plugin plait_plugin_acl_cl;

#endif

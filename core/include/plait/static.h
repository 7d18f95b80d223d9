/* The plugins in libplait.a. A static program passes each one that it wants to
 * plait_settings_add_plugin, and only those are linked. Folding constants needs the reference. */
#ifndef PLAIT_STATIC_H
#define PLAIT_STATIC_H

#include "plait.h"

PLAIT_API const struct plait_plugin plait_plugin_reference;
/* `x86` on x86-64 and `neon` on AArch64. Other architectures have none. */
PLAIT_API const struct plait_plugin plait_plugin_cpu;
/* Only if plait was built with OpenCL. The program also needs -lOpenCL. */
PLAIT_API const struct plait_plugin plait_plugin_acl_cl;

#endif

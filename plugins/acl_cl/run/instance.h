/* One session's queue, buffers and bound kernels. These are the plugin's entry points of the same
 * names. */
#ifndef ACL_CL_INSTANCE_H
#define ACL_CL_INSTANCE_H

#include "acl_cl/run/program.h"

plait_status instance_new(const plait_program *program, plait_instance **instance,
                          plait_error *err);
void instance_free(plait_instance *instance);

plait_status instance_submit(const plait_program *program, plait_instance *instance,
                             const plait_run *run, plait_error *err);
plait_status instance_wait(plait_instance *instance, plait_error *err);

#endif

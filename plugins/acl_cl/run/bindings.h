/* Where a run's kernels find the bound tensors, and the transfers that this takes. A tensor is in a
 * buffer that the core keeps on the device; or in the session's own memory, if the device shares
 * that; or else it is copied to a buffer of the instance's. */
#ifndef ACL_CL_BINDINGS_H
#define ACL_CL_BINDINGS_H

#include "acl_cl/device/launcher.h"
#include "acl_cl/run/program.h"

typedef struct bindings bindings;

/* `pool` owns them, and must not move. They set the kernels' arguments for bound tensors. */
plait_status bindings_new(arena *pool, const plait_program *program, const cl_kernel *kernels,
                          launcher *launches, bindings **made, plait_error *err);

/* Queues all that must come before the kernels. */
plait_status bindings_begin_run(bindings *self, cl_command_queue queue, const plait_run *run,
                                plait_error *err);
/* Asked to download to memory that is not pinned, a driver may block until the kernels are done. */
bool bindings_download_unattended(const bindings *self);
/* Queues all that must come after them. */
plait_status bindings_download(bindings *self, plait_error *err);
/* Takes its place after any failure. */
void bindings_abandon(bindings *self);
/* Ends every run, once the queue has finished. */
void bindings_end_run(bindings *self);

#endif

/* Queueing one session's kernels, in order. A long kernel becomes several launches. The launches go
 * to the device in batches that are each far shorter than its watchdog allows, and a batch is
 * replayed from a recording where the driver can. */
#ifndef ACL_CL_LAUNCHER_H
#define ACL_CL_LAUNCHER_H

#include "acl_cl/device/device.h"

typedef struct launcher launcher;

/* `pool` owns it. Each kernel goes with the code that it was built from. */
plait_status launcher_new(arena *pool, const plait_device *device, const cl_kernel *kernels,
                          const kw_kernel *const *codes, size_t count, launcher **made,
                          plait_error *err);
/* Must follow any change to the kernels' arguments, while no run is in progress. */
void launcher_forget(launcher *self);

/* The queue must be profiled if the run wants its steps' times, and otherwise be the same each
 * time. The last batch is left for the caller to flush. */
plait_status launcher_enqueue(launcher *self, cl_command_queue queue, const plait_run *run,
                              plait_error *err);
/* Once the queue has finished, gives the run its steps' times if it wants them. */
plait_status launcher_read_times(const launcher *self, const plait_run *run, plait_error *err);
/* Ends every run, whatever became of it. */
void launcher_end_run(launcher *self);

#endif

/* A program's kernel at one node of a model.
 *
 * plait may come back to earlier shapes without asking for them again, so every call here first has
 * the kernel prepare, unless the inputs' shapes and constants are those that it last prepared for.
 */
#ifndef LITERT_KERNEL_H
#define LITERT_KERNEL_H

#include <plait/plugin.h>
#include <tensorflow/lite/c/common.h>

typedef struct kernel kernel;

/* Calls `init`. The registration must outlive the kernel. */
plait_status kernel_new(const TfLiteRegistration *registration, const plait_host *host,
                        const plait_node *node, kernel **made, plait_error *err);
void kernel_free(kernel *self);

/* As plait_plugin.infer. A kernel with a dynamic output tells its shapes only by running, so once
 * the values are known it is invoked here, and kernel_run then hands over those results. */
plait_status kernel_infer(kernel *self, const plait_node *node, int32_t output, int32_t *rank,
                          int32_t *dim, plait_error *err);
/* `buffers` is by the tensors' indices. Those of constants are not read. */
plait_status kernel_run(kernel *self, const plait_node *node, void *const *buffers,
                        plait_error *err);

#endif

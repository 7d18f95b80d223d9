/* A plugin within this library, which runs custom operators with a program's kernels. */
#ifndef LITERT_PLUGIN_H
#define LITERT_PLUGIN_H

#include <plait/litert.h>

/* `kernels` must outlive the models, each of which is for one session. */
plait_status plugin_offer(plait_settings *settings, const TfLiteInterpreterOptions *kernels,
                          plait_error *err);

#endif

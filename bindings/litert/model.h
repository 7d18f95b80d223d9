/* A model of plait.h takes its settings when it opens, and LiteRT's has none until it has an
 * interpreter. So a TfLiteModel opens once for each choice that its interpreters make. */
#ifndef LITERT_MODEL_H
#define LITERT_MODEL_H

#include "options.h"

/* Another reference, for TfLiteModelDelete to give up. */
TfLiteModel *model_hold(const TfLiteModel *model);

/* From any thread. With `kernels`, which must outlive the session, the session has a model to
 * itself. Otherwise it shares one with the others that made the same choice. */
plait_status model_new_session(TfLiteModel *self, choice wanted,
                               const TfLiteInterpreterOptions *kernels, plait_session **session,
                               plait_error *err);

#endif

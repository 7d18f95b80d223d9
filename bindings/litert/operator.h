/* Calling a kernel, in whichever form the program gave it. */
#ifndef LITERT_OPERATOR_H
#define LITERT_OPERATOR_H

#include <tensorflow/lite/c/common.h>

void *call_init(const TfLiteRegistration *kernel, TfLiteContext *context, const TfLiteNode *node);
void call_free(const TfLiteRegistration *kernel, TfLiteContext *context, const TfLiteNode *node);
TfLiteStatus call_prepare(const TfLiteRegistration *kernel, TfLiteContext *context,
                          TfLiteNode *node);
TfLiteStatus call_invoke(const TfLiteRegistration *kernel, TfLiteContext *context,
                         TfLiteNode *node);

#endif

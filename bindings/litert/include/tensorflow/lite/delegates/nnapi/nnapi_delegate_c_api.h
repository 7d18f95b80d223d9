/* This delegate leaves the choice of backends to plait. */
#ifndef PLAIT_LITERT_NNAPI_DELEGATE_C_API_H
#define PLAIT_LITERT_NNAPI_DELEGATE_C_API_H

#include <tensorflow/lite/c/common.h>

/* Only `allow_fp16` is read. */
typedef struct TfLiteNnapiDelegateOptions {
    enum ExecutionPreference {
        kUndefined = -1,
        kLowPower,
        kFastSingleAnswer,
        kSustainedSpeed
    } execution_preference;
    const char *accelerator_name, *cache_dir, *model_token;
    int disallow_nnapi_cpu, allow_fp16, max_number_delegated_partitions;
    void *nnapi_support_library_handle;
} TfLiteNnapiDelegateOptions;

TFL_API TfLiteNnapiDelegateOptions TfLiteNnapiDelegateOptionsDefault(void);
TFL_API TfLiteDelegate *TfLiteNnapiDelegateCreate(const TfLiteNnapiDelegateOptions *options);
TFL_API void TfLiteNnapiDelegateDelete(TfLiteDelegate *delegate);

#endif

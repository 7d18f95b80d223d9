/* This delegate selects plait's `acl_cl` backend, and `cpu` for what that does not take. */
#ifndef PLAIT_LITERT_GPU_DELEGATE_H
#define PLAIT_LITERT_GPU_DELEGATE_H

#include <tensorflow/lite/c/common.h>

enum TfLiteGpuInferenceUsage {
    TFLITE_GPU_INFERENCE_PREFERENCE_FAST_SINGLE_ANSWER,
    TFLITE_GPU_INFERENCE_PREFERENCE_SUSTAINED_SPEED,
    TFLITE_GPU_INFERENCE_PREFERENCE_BALANCED
};

enum TfLiteGpuInferencePriority {
    TFLITE_GPU_INFERENCE_PRIORITY_AUTO,
    TFLITE_GPU_INFERENCE_PRIORITY_MAX_PRECISION,
    TFLITE_GPU_INFERENCE_PRIORITY_MIN_LATENCY,
    TFLITE_GPU_INFERENCE_PRIORITY_MIN_MEMORY_USAGE
};

enum TfLiteGpuExperimentalFlags {
    TFLITE_GPU_EXPERIMENTAL_FLAGS_NONE = 0,
    TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_QUANT = 1,
    TFLITE_GPU_EXPERIMENTAL_FLAGS_CL_ONLY = 2,
    TFLITE_GPU_EXPERIMENTAL_FLAGS_GL_ONLY = 4,
    TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_SERIALIZATION = 8
};

/* `precision` becomes fp16 if a loss is allowed, or if the first priority is latency or memory.
 * Nothing else is read: plait has a cache of its own for kernels. */
typedef struct TfLiteGpuDelegateOptionsV2 {
    int32_t is_precision_loss_allowed;
    int32_t inference_preference;
    int32_t inference_priority1, inference_priority2, inference_priority3;
    int64_t experimental_flags;
    int32_t max_delegated_partitions;
    const char *serialization_dir, *model_token;
} TfLiteGpuDelegateOptionsV2;

TFL_API TfLiteGpuDelegateOptionsV2 TfLiteGpuDelegateOptionsV2Default(void);
/* `options` may be NULL. */
TFL_API TfLiteDelegate *TfLiteGpuDelegateV2Create(const TfLiteGpuDelegateOptionsV2 *options);
TFL_API void TfLiteGpuDelegateV2Delete(TfLiteDelegate *delegate);

#endif

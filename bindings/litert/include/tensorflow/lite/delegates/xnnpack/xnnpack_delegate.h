/* This delegate selects plait's `cpu` backend. */
#ifndef PLAIT_LITERT_XNNPACK_DELEGATE_H
#define PLAIT_LITERT_XNNPACK_DELEGATE_H

#include <tensorflow/lite/c/common.h>

/* Only FORCE_FP16 changes anything: it sets `precision`. */
#define TFLITE_XNNPACK_DELEGATE_FLAG_QS8 0x01
#define TFLITE_XNNPACK_DELEGATE_FLAG_QU8 0x02
#define TFLITE_XNNPACK_DELEGATE_FLAG_FORCE_FP16 0x04
#define TFLITE_XNNPACK_DELEGATE_FLAG_DYNAMIC_FULLY_CONNECTED 0x08
#define TFLITE_XNNPACK_DELEGATE_FLAG_VARIABLE_OPERATORS 0x10
#define TFLITE_XNNPACK_DELEGATE_FLAG_TRANSIENT_INDIRECTION_BUFFER 0x20
#define TFLITE_XNNPACK_DELEGATE_FLAG_ENABLE_LATEST_OPERATORS 0x40
#define TFLITE_XNNPACK_DELEGATE_FLAG_ENABLE_SUBGRAPH_RESHAPING 0x80

typedef struct TfLiteXNNPackDelegateWeightsCache TfLiteXNNPackDelegateWeightsCache;

typedef struct TfLiteXNNPackDelegateOptions {
    int32_t num_threads; /* If above 0, it replaces the interpreter's number. */
    uint32_t flags;
    /* The rest are never read. */
    TfLiteXNNPackDelegateWeightsCache *weights_cache;
    bool handle_variable_ops;
    __extension__ union {
        const char *experimental_weight_cache_file_path, *weight_cache_file_path;
    };
} TfLiteXNNPackDelegateOptions;

TFL_API TfLiteXNNPackDelegateOptions TfLiteXNNPackDelegateOptionsDefault(void);
/* `options` may be NULL. */
TFL_API TfLiteDelegate *TfLiteXNNPackDelegateCreate(const TfLiteXNNPackDelegateOptions *options);
TFL_API TfLiteDelegate *
TfLiteXNNPackDelegateCreateWithThreadpool(const TfLiteXNNPackDelegateOptions *options,
                                          TfLiteContext *context);
TFL_API void TfLiteXNNPackDelegateDelete(TfLiteDelegate *delegate);
TFL_API const TfLiteXNNPackDelegateOptions *
TfLiteXNNPackDelegateGetOptions(TfLiteDelegate *delegate);
TFL_API int TfLiteXNNPackDelegateGetFlags(TfLiteDelegate *delegate);
/* NULL: the threads are the interpreter's. */
TFL_API void *TfLiteXNNPackDelegateGetThreadPool(TfLiteDelegate *delegate);

/* A cache holds nothing, since the interpreters of one model share packed weights without it. */
TFL_API TfLiteXNNPackDelegateWeightsCache *TfLiteXNNPackDelegateWeightsCacheCreate(void);
TFL_API TfLiteXNNPackDelegateWeightsCache *
TfLiteXNNPackDelegateWeightsCacheCreateWithSize(size_t bytes);
TFL_API bool
TfLiteXNNPackDelegateWeightsCacheFinalizeSoft(TfLiteXNNPackDelegateWeightsCache *cache);
TFL_API bool
TfLiteXNNPackDelegateWeightsCacheFinalizeHard(TfLiteXNNPackDelegateWeightsCache *cache);
TFL_API void TfLiteXNNPackDelegateWeightsCacheDelete(TfLiteXNNPackDelegateWeightsCache *cache);

#endif

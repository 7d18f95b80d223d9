/* The structs behind the handles: for programs that read a tensor's members, and for custom
 * operators. */
#ifndef PLAIT_LITERT_COMMON_H
#define PLAIT_LITERT_COMMON_H

#include <tensorflow/lite/c/c_api_types.h>

/* Arrays. They come from malloc, and are NULL if that fails. */

__extension__ typedef struct TfLiteIntArray {
    int size;
    int data[];
} TfLiteIntArray;

__extension__ typedef struct TfLiteFloatArray {
    int size;
    float data[];
} TfLiteFloatArray;

TFL_API size_t TfLiteIntArrayGetSizeInBytes(int size);
TFL_API TfLiteIntArray *TfLiteIntArrayCreate(int size);
TFL_API TfLiteIntArray *TfLiteIntArrayCopy(const TfLiteIntArray *array);
TFL_API int TfLiteIntArrayEqual(const TfLiteIntArray *a, const TfLiteIntArray *b);
TFL_API int TfLiteIntArrayEqualsArray(const TfLiteIntArray *array, int size, const int data[]);
TFL_API void TfLiteIntArrayFree(TfLiteIntArray *array);

TFL_API int TfLiteFloatArrayGetSizeInBytes(int size);
TFL_API TfLiteFloatArray *TfLiteFloatArrayCreate(int size);
TFL_API TfLiteFloatArray *TfLiteFloatArrayCopy(const TfLiteFloatArray *array);
TFL_API void TfLiteFloatArrayFree(TfLiteFloatArray *array);

/* Tensors. */

typedef struct TfLiteComplex64 {
    float re, im;
} TfLiteComplex64;

typedef struct TfLiteComplex128 {
    double re, im;
} TfLiteComplex128;

typedef struct TfLiteFloat16 {
    uint16_t data;
} TfLiteFloat16;

typedef struct TfLiteBFloat16 {
    uint16_t data;
} TfLiteBFloat16;

typedef union TfLitePtrUnion {
    void *data;
    char *raw;
    const char *raw_const;
    bool *b;
    int8_t *int8;
    uint8_t *uint8;
    int16_t *i16;
    uint16_t *ui16;
    int32_t *i32;
    uint32_t *u32;
    int64_t *i64;
    uint64_t *u64;
    TfLiteFloat16 *f16;
    TfLiteBFloat16 *bf16;
    float *f;
    double *f64;
    TfLiteComplex64 *c64;
    TfLiteComplex128 *c128;
} TfLitePtrUnion;

typedef enum TfLiteQuantizationType {
    kTfLiteNoQuantization,
    kTfLiteAffineQuantization
} TfLiteQuantizationType;

/* One scale and zero point for the tensor, or for each index of `quantized_dimension`. */
typedef struct TfLiteAffineQuantization {
    TfLiteFloatArray *scale;
    TfLiteIntArray *zero_point;
    int32_t quantized_dimension;
} TfLiteAffineQuantization;

typedef struct TfLiteQuantization {
    TfLiteQuantizationType type;
    void *params; /* A TfLiteAffineQuantization, or NULL. */
} TfLiteQuantization;

/* Whose a tensor's data is. */
typedef enum TfLiteAllocationType {
    kTfLiteMemNone,
    kTfLiteMmapRo,            /* A constant's. */
    kTfLiteArenaRw,           /* The interpreter's. */
    kTfLiteArenaRwPersistent, /* The interpreter's, and kept between runs. */
    kTfLiteDynamic,           /* The tensor's own, from malloc. Its size may change in a run. */
    kTfLitePersistentRo,      /* The tensor's own, from malloc, and filled by `prepare`. */
    kTfLiteCustom,            /* The program's. */
    kTfLiteVariantObject
} TfLiteAllocationType;

typedef int TfLiteBufferHandle;
enum { kTfLiteNullBufferHandle = -1 };

/* The data of a string tensor is its count, then one more offset than that, then the text. The
 * numbers are int32, and the offsets count from the start of the data. */
struct TfLiteTensor {
    TfLiteType type;
    TfLitePtrUnion data;
    TfLiteIntArray *dims;
    TfLiteQuantizationParams params;
    TfLiteAllocationType allocation_type;
    size_t bytes;
    const void *allocation;
    const char *name;
    TfLiteDelegate *delegate;
    TfLiteBufferHandle buffer_handle;
    bool data_is_stale;
    bool is_variable;
    TfLiteQuantization quantization;
    struct TfLiteSparsity *sparsity;      /* NULL: plait hands out dense tensors. */
    const TfLiteIntArray *dims_signature; /* -1 for each open size; empty or NULL if none is. */
};

TFL_API const char *TfLiteTypeGetName(TfLiteType type);
/* `dims_signature` if that has entries, and otherwise `dims`. */
TFL_API const TfLiteIntArray *TfLiteTensorGetDimsSignature(const TfLiteTensor *tensor);

/* These resize data that is the tensor's own, and leave any other alone. */
TFL_API TfLiteStatus TfLiteTensorRealloc(size_t bytes, TfLiteTensor *tensor);
TFL_API TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t bytes, TfLiteTensor *tensor, bool preserve);
/* Copies the type, the shape and the data, of which both must have as many bytes. */
TFL_API TfLiteStatus TfLiteTensorCopy(const TfLiteTensor *from, TfLiteTensor *to);
/* Frees what the tensor had, and takes over `dims`. */
TFL_API void TfLiteTensorReset(TfLiteType type, const char *name, TfLiteIntArray *dims,
                               TfLiteQuantizationParams params, char *data, size_t bytes,
                               TfLiteAllocationType allocation_type, const void *allocation,
                               bool is_variable, TfLiteTensor *tensor);
/* Each frees what its argument points to, and not the struct itself. */
TFL_API void TfLiteTensorDataFree(TfLiteTensor *tensor);
TFL_API void TfLiteTensorFree(TfLiteTensor *tensor);
TFL_API void TfLiteQuantizationFree(TfLiteQuantization *quantization);

/* Memory that a program lends to an input or an output. */
typedef struct TfLiteCustomAllocation {
    void *data;
    size_t bytes;
} TfLiteCustomAllocation;

typedef enum TfLiteCustomAllocationFlags {
    kTfLiteCustomAllocationFlagsNone,
    kTfLiteCustomAllocationFlagsSkipAlignCheck /* Otherwise it must be aligned to 64 bytes. */
} TfLiteCustomAllocationFlags;

/* Custom operators. */

/* The index of an input that is left out. */
#define kTfLiteOptionalTensor (-1)

/* The arrays hold indices of TfLiteContext.tensors. */
typedef struct TfLiteNode {
    TfLiteIntArray *inputs, *outputs, *intermediates;
    TfLiteIntArray *temporaries; /* The kernel may replace it. */
    void *user_data;             /* What `init` returned. */
    void *builtin_data;
    const void *custom_initial_data; /* The operator's options in the file. */
    int custom_initial_data_size;
    TfLiteDelegate *delegate;
    bool might_have_side_effect;
} TfLiteNode;

typedef enum TfLiteExternalContextType {
    kTfLiteEigenContext,
    kTfLiteGemmLowpContext,
    kTfLiteEdgeTpuContext,
    kTfLiteCpuBackendContext
} TfLiteExternalContextType;

typedef struct TfLiteDelegateParams {
    TfLiteDelegate *delegate;
    TfLiteIntArray *nodes_to_replace, *input_tensors, *output_tensors;
} TfLiteDelegateParams;

struct TfLiteRegistration;
struct TfLiteExternalContext;
struct TfLiteEvalTensor;

/* What a kernel may ask for. Each node has a context of its own, whose tensors are the node's
 * operands and those that it adds. The functions for delegates fail. Those from
 * AllocatePersistentBuffer on are NULL, but for GetTensor. */
typedef struct TfLiteContext {
    size_t tensors_size;
    TfLiteStatus (*GetExecutionPlan)(struct TfLiteContext *, TfLiteIntArray **plan);
    TfLiteTensor *tensors;
    void *impl_;
    /* Takes over `dims`. In `invoke`, only a dynamic tensor can change its shape. */
    TfLiteStatus (*ResizeTensor)(struct TfLiteContext *, TfLiteTensor *, TfLiteIntArray *dims);
    void (*ReportError)(struct TfLiteContext *, const char *format, ...);
    /* Adding more than 16 within one of the kernel's functions may move `tensors`. */
    TfLiteStatus (*AddTensors)(struct TfLiteContext *, int count, int *first_index);
    TfLiteStatus (*GetNodeAndRegistration)(struct TfLiteContext *, int index, TfLiteNode **,
                                           struct TfLiteRegistration **);
    TfLiteStatus (*ReplaceNodeSubsetsWithDelegateKernels)(struct TfLiteContext *,
                                                          struct TfLiteRegistration,
                                                          const TfLiteIntArray *nodes,
                                                          TfLiteDelegate *);
    int recommended_num_threads;
    struct TfLiteExternalContext *(*GetExternalContext)(struct TfLiteContext *,
                                                        TfLiteExternalContextType);
    void (*SetExternalContext)(struct TfLiteContext *, TfLiteExternalContextType,
                               struct TfLiteExternalContext *);
    bool allow_fp32_relax_to_fp16;
    void *profiler;
    void *(*AllocatePersistentBuffer)(struct TfLiteContext *, size_t bytes);
    TfLiteStatus (*AllocateBufferForEval)(struct TfLiteContext *, size_t bytes, void **data);
    TfLiteStatus (*RequestScratchBufferInArena)(struct TfLiteContext *, size_t bytes, int *index);
    void *(*GetScratchBuffer)(struct TfLiteContext *, int index);
    TfLiteStatus (*ResizeTensorExplicit)(struct TfLiteContext *, TfLiteTensor *, int rank,
                                         const int *dims);
    TfLiteStatus (*PreviewDelegatePartitioning)(struct TfLiteContext *, const TfLiteIntArray *nodes,
                                                TfLiteDelegateParams **partitions, int *count);
    TfLiteTensor *(*GetTensor)(const struct TfLiteContext *, int index);
    struct TfLiteEvalTensor *(*GetEvalTensor)(const struct TfLiteContext *, int index);
    TfLiteStatus (*GetModelMetadata)(const struct TfLiteContext *, const char *name,
                                     const char **data, size_t *bytes);
    TfLiteStatus (*AcquireSubgraphContext)(struct TfLiteContext *, int subgraph,
                                           struct TfLiteContext **acquired);
    TfLiteStatus (*ReleaseSubgraphContext)(struct TfLiteContext *, int subgraph);
} TfLiteContext;

/* A kernel. For each node of each interpreter, `init` is called once with the operator's options,
 * `prepare` whenever the inputs' shapes change, `invoke` in each run, and `free` at the end. All
 * but `invoke` may be NULL. `prepare` gives the outputs their shapes, or makes them dynamic so that
 * `invoke` can. None may throw. */
#define TFL_REGISTRATION_V1_                                                    \
    void *(*init)(TfLiteContext *, const char *options, size_t bytes);          \
    void (*free)(TfLiteContext *, void *user_data);                             \
    TfLiteStatus (*prepare)(TfLiteContext *, TfLiteNode *);                     \
    TfLiteStatus (*invoke)(TfLiteContext *, TfLiteNode *);                      \
    const char *(*profiling_string)(const TfLiteContext *, const TfLiteNode *); \
    int32_t builtin_code;                                                       \
    const char *custom_name;                                                    \
    int version;

typedef struct TfLiteRegistration {
    TFL_REGISTRATION_V1_
    TfLiteOperator *registration_external; /* The kernel, if `invoke` is NULL. */
    struct TfLiteAsyncKernel *(*async_kernel)(TfLiteContext *, TfLiteNode *);
    uint64_t inplace_operator;
} TfLiteRegistration;

/* Its earlier forms, each of which begins the next. */

typedef struct TfLiteRegistration_V1 {
    TFL_REGISTRATION_V1_
} TfLiteRegistration_V1;

typedef struct TfLiteRegistration_V2 {
    TFL_REGISTRATION_V1_
    TfLiteOperator *registration_external;
} TfLiteRegistration_V2;

typedef struct TfLiteRegistration_V3 {
    TFL_REGISTRATION_V1_
    TfLiteOperator *registration_external;
    struct TfLiteAsyncKernel *(*async_kernel)(TfLiteContext *, TfLiteNode *);
} TfLiteRegistration_V3;

/* Checks for a kernel's functions. Each returns from the function if it fails. */

#define TF_LITE_KERNEL_LOG(context, ...) (context)->ReportError(context, __VA_ARGS__)
#define TF_LITE_MAYBE_KERNEL_LOG(context, ...) \
    ((context) ? TF_LITE_KERNEL_LOG(context, __VA_ARGS__) : (void)0)

#define TF_LITE_ENSURE_MSG(context, condition, ...)   \
    do {                                              \
        if (!(condition)) {                           \
            TF_LITE_KERNEL_LOG(context, __VA_ARGS__); \
            return kTfLiteError;                      \
        }                                             \
    } while (0)

#define TF_LITE_ENSURE(context, condition) \
    TF_LITE_ENSURE_MSG(context, condition, "%s:%d: %s is false", __FILE__, __LINE__, #condition)

#define TF_LITE_ENSURE_EQ(context, a, b)                                                   \
    TF_LITE_ENSURE_MSG(context, (a) == (b), "%s:%d: %s is %lld, but %s is %lld", __FILE__, \
                       __LINE__, #a, (long long)(a), #b, (long long)(b))

#define TF_LITE_ENSURE_TYPES_EQ(context, a, b)                                                   \
    TF_LITE_ENSURE_MSG(context, (a) == (b), "%s:%d: %s is %s, but %s is %s", __FILE__, __LINE__, \
                       #a, TfLiteTypeGetName(a), #b, TfLiteTypeGetName(b))

#define TF_LITE_ENSURE_NEAR(context, a, b, tolerance) \
    TF_LITE_ENSURE(context, (a) - (b) <= (tolerance) && (b) - (a) <= (tolerance))

#define TF_LITE_ENSURE_STATUS(call)              \
    do {                                         \
        const TfLiteStatus tfl_status_ = (call); \
        if (tfl_status_ != kTfLiteOk)            \
            return tfl_status_;                  \
    } while (0)

#define TF_LITE_ENSURE_OK(context, call) TF_LITE_ENSURE_STATUS(call)

/* Delegates. A program may build one of its own, but an interpreter refuses it. */

typedef enum TfLiteDelegateFlags {
    kTfLiteDelegateFlagsNone = 0,
    kTfLiteDelegateFlagsAllowDynamicTensors = 1,
    kTfLiteDelegateFlagsRequirePropagatedShapes = 2,
    kTfLiteDelegateFlagsPerOperatorProfiling = 4
} TfLiteDelegateFlags;

typedef struct TfLiteOpaqueDelegateBuilder {
    void *data;
    TfLiteStatus (*Prepare)(TfLiteOpaqueContext *, TfLiteOpaqueDelegate *, void *data);
    TfLiteStatus (*CopyFromBufferHandle)(TfLiteOpaqueContext *, TfLiteOpaqueDelegate *, void *data,
                                         TfLiteBufferHandle, TfLiteOpaqueTensor *);
    TfLiteStatus (*CopyToBufferHandle)(TfLiteOpaqueContext *, TfLiteOpaqueDelegate *, void *data,
                                       TfLiteBufferHandle, TfLiteOpaqueTensor *);
    void (*FreeBufferHandle)(TfLiteOpaqueContext *, TfLiteOpaqueDelegate *, void *data,
                             TfLiteBufferHandle *);
    int64_t flags;
} TfLiteOpaqueDelegateBuilder;

struct TfLiteDelegate {
    void *data_;
    TfLiteStatus (*Prepare)(TfLiteContext *, TfLiteDelegate *);
    TfLiteStatus (*CopyFromBufferHandle)(TfLiteContext *, TfLiteDelegate *, TfLiteBufferHandle,
                                         TfLiteTensor *);
    TfLiteStatus (*CopyToBufferHandle)(TfLiteContext *, TfLiteDelegate *, TfLiteBufferHandle,
                                       TfLiteTensor *);
    void (*FreeBufferHandle)(TfLiteContext *, TfLiteDelegate *, TfLiteBufferHandle *);
    int64_t flags;
    TfLiteOpaqueDelegateBuilder *opaque_delegate_builder;
};

TFL_API TfLiteDelegate TfLiteDelegateCreate(void);
TFL_API TfLiteOpaqueDelegate *
TfLiteOpaqueDelegateCreate(const TfLiteOpaqueDelegateBuilder *builder);
TFL_API void *TfLiteOpaqueDelegateGetData(const TfLiteOpaqueDelegate *delegate);
TFL_API void TfLiteOpaqueDelegateDelete(TfLiteOpaqueDelegate *delegate);

#endif

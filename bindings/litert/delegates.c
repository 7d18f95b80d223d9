/* A delegate from this library only records a choice of backends. */
#include "options.h"

#include <tensorflow/lite/delegates/external/external_delegate.h>
#include <tensorflow/lite/delegates/gpu/delegate.h>
#include <tensorflow/lite/delegates/nnapi/nnapi_delegate_c_api.h>
#include <tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h>

#define ADVICE                                                                                  \
    "plait cannot use it. Leave it out, or ask for the XNNPACK or GPU delegate; other devices " \
    "need a plait plugin, named in PLAIT_BACKENDS"

static const char on_cpu[] = "cpu", on_gpu[] = "acl_cl?, cpu";

typedef struct own_delegate {
    TfLiteDelegate base;
    choice choice;
    TfLiteXNNPackDelegateOptions xnnpack;
} own_delegate;

/* Its address tells our delegates from others. Only another library would call it. */
static TfLiteStatus prepare_elsewhere(TfLiteContext *context, TfLiteDelegate *delegate)
{
    (void)delegate;
    context->ReportError(context, "this delegate is plait's, and the interpreter is not");
    return kTfLiteDelegateError;
}

static own_delegate *as_own(const TfLiteDelegate *delegate)
{
    return delegate && delegate->Prepare == prepare_elsewhere ? delegate->data_ : NULL;
}

static TfLiteDelegate *create(choice wanted)
{
    own_delegate *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    *made = (own_delegate){ { .data_ = made, .Prepare = prepare_elsewhere }, wanted };
    return &made->base;
}

/* In LiteRT a later delegate gets only the operators that the first left, which are few. */
const char *delegate_apply(const TfLiteDelegate *delegate, choice *to)
{
    if (!delegate)
        return "the delegate is NULL";
    const own_delegate *own = as_own(delegate);
    if (!own)
        return "the delegate was not made by this library, and " ADVICE;
    if (!to->backends) {
        to->backends = own->choice.backends;
        to->fp16 |= own->choice.fp16;
    }
    if (own->choice.threads)
        to->threads = own->choice.threads;
    return NULL;
}

TfLiteXNNPackDelegateOptions TfLiteXNNPackDelegateOptionsDefault(void)
{
    return (TfLiteXNNPackDelegateOptions){ .flags = TFLITE_XNNPACK_DELEGATE_FLAG_QS8 |
                                                    TFLITE_XNNPACK_DELEGATE_FLAG_QU8 };
}

TfLiteDelegate *TfLiteXNNPackDelegateCreate(const TfLiteXNNPackDelegateOptions *options)
{
    const TfLiteXNNPackDelegateOptions given =
        options ? *options : TfLiteXNNPackDelegateOptionsDefault();
    TfLiteDelegate *made =
        create((choice){ on_cpu, given.num_threads > 0 ? threads_for(given.num_threads) : 0,
                         given.flags & TFLITE_XNNPACK_DELEGATE_FLAG_FORCE_FP16 });
    if (made)
        as_own(made)->xnnpack = given;
    return made;
}

TfLiteDelegate *
TfLiteXNNPackDelegateCreateWithThreadpool(const TfLiteXNNPackDelegateOptions *options,
                                          TfLiteContext *context)
{
    (void)context;
    return TfLiteXNNPackDelegateCreate(options);
}

void TfLiteXNNPackDelegateDelete(TfLiteDelegate *delegate)
{
    free(as_own(delegate));
}

const TfLiteXNNPackDelegateOptions *TfLiteXNNPackDelegateGetOptions(TfLiteDelegate *delegate)
{
    return as_own(delegate) ? &as_own(delegate)->xnnpack : NULL;
}

int TfLiteXNNPackDelegateGetFlags(TfLiteDelegate *delegate)
{
    return as_own(delegate) ? (int)as_own(delegate)->xnnpack.flags : 0;
}

void *TfLiteXNNPackDelegateGetThreadPool(TfLiteDelegate *delegate)
{
    (void)delegate;
    return NULL;
}

struct TfLiteXNNPackDelegateWeightsCache {
    char unused;
};

TfLiteXNNPackDelegateWeightsCache *TfLiteXNNPackDelegateWeightsCacheCreate(void)
{
    return malloc(sizeof(TfLiteXNNPackDelegateWeightsCache));
}

TfLiteXNNPackDelegateWeightsCache *TfLiteXNNPackDelegateWeightsCacheCreateWithSize(size_t bytes)
{
    (void)bytes;
    return TfLiteXNNPackDelegateWeightsCacheCreate();
}

bool TfLiteXNNPackDelegateWeightsCacheFinalizeSoft(TfLiteXNNPackDelegateWeightsCache *cache)
{
    return cache != NULL;
}

bool TfLiteXNNPackDelegateWeightsCacheFinalizeHard(TfLiteXNNPackDelegateWeightsCache *cache)
{
    return cache != NULL;
}

void TfLiteXNNPackDelegateWeightsCacheDelete(TfLiteXNNPackDelegateWeightsCache *cache)
{
    free(cache);
}

TfLiteGpuDelegateOptionsV2 TfLiteGpuDelegateOptionsV2Default(void)
{
    return (TfLiteGpuDelegateOptionsV2){
        .inference_priority1 = TFLITE_GPU_INFERENCE_PRIORITY_MAX_PRECISION,
        .experimental_flags = TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_QUANT,
        .max_delegated_partitions = 1,
    };
}

/* A loss of -1 leaves it to the priorities. */
TfLiteDelegate *TfLiteGpuDelegateV2Create(const TfLiteGpuDelegateOptionsV2 *options)
{
    const bool fp16 =
        options && (options->is_precision_loss_allowed > 0 ||
                    options->inference_priority1 > TFLITE_GPU_INFERENCE_PRIORITY_MAX_PRECISION);
    return create((choice){ on_gpu, .fp16 = fp16 });
}

void TfLiteGpuDelegateV2Delete(TfLiteDelegate *delegate)
{
    free(as_own(delegate));
}

TfLiteNnapiDelegateOptions TfLiteNnapiDelegateOptionsDefault(void)
{
    return (TfLiteNnapiDelegateOptions){ .execution_preference = kUndefined,
                                         .disallow_nnapi_cpu = 1,
                                         .max_number_delegated_partitions = 3 };
}

TfLiteDelegate *TfLiteNnapiDelegateCreate(const TfLiteNnapiDelegateOptions *options)
{
    return create((choice){ .fp16 = options && options->allow_fp16 });
}

void TfLiteNnapiDelegateDelete(TfLiteDelegate *delegate)
{
    free(as_own(delegate));
}

TfLiteExternalDelegateOptions TfLiteExternalDelegateOptionsDefault(const char *lib_path)
{
    return (TfLiteExternalDelegateOptions){ lib_path,
                                            .insert = TfLiteExternalDelegateOptionsInsert };
}

TfLiteStatus TfLiteExternalDelegateOptionsInsert(TfLiteExternalDelegateOptions *options,
                                                 const char *key, const char *value)
{
    if (options->count >= kExternalDelegateMaxOptions)
        return kTfLiteError;
    options->keys[options->count] = key;
    options->values[options->count++] = value;
    return kTfLiteOk;
}

TfLiteDelegate *TfLiteExternalDelegateCreate(const TfLiteExternalDelegateOptions *options)
{
    (void)report(&(reporter){ 0 }, "the delegate '%s' is for LiteRT, and " ADVICE,
                 options && options->lib_path ? options->lib_path : "");
    return NULL;
}

void TfLiteExternalDelegateDelete(TfLiteDelegate *delegate)
{
    (void)delegate;
}

TfLiteDelegate TfLiteDelegateCreate(void)
{
    return (TfLiteDelegate){ 0 };
}

TfLiteOpaqueDelegate *TfLiteOpaqueDelegateCreate(const TfLiteOpaqueDelegateBuilder *builder)
{
    TfLiteDelegate *made = builder ? malloc(sizeof *made) : NULL;
    if (made)
        *made = (TfLiteDelegate){ .data_ = builder->data, .flags = builder->flags };
    return made;
}

void *TfLiteOpaqueDelegateGetData(const TfLiteOpaqueDelegate *delegate)
{
    return delegate ? delegate->data_ : NULL;
}

void TfLiteOpaqueDelegateDelete(TfLiteOpaqueDelegate *delegate)
{
    free(delegate);
}

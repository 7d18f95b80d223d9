/* The codes and handles that all of LiteRT's C headers share. Names, values and layouts in these
 * headers are LiteRT 2.17's, so a program built against either set runs on either library. */
#ifndef PLAIT_LITERT_C_API_TYPES_H
#define PLAIT_LITERT_C_API_TYPES_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TFL_CAPI_EXPORT __attribute__((visibility("default")))

#ifdef __cplusplus
#define TFL_API extern "C" TFL_CAPI_EXPORT
#else
#define TFL_API extern TFL_CAPI_EXPORT
#endif

typedef enum TfLiteStatus {
    kTfLiteOk,
    kTfLiteError,
    kTfLiteDelegateError,
    kTfLiteApplicationError,
    kTfLiteDelegateDataNotFound,
    kTfLiteDelegateDataWriteError,
    kTfLiteDelegateDataReadError,
    kTfLiteUnresolvedOps,
    kTfLiteCancelled,
    kTfLiteOutputShapeNotKnown
} TfLiteStatus;

typedef enum TfLiteType {
    kTfLiteNoType,
    kTfLiteFloat32,
    kTfLiteInt32,
    kTfLiteUInt8,
    kTfLiteInt64,
    kTfLiteString,
    kTfLiteBool,
    kTfLiteInt16,
    kTfLiteComplex64,
    kTfLiteInt8,
    kTfLiteFloat16,
    kTfLiteFloat64,
    kTfLiteComplex128,
    kTfLiteUInt64,
    kTfLiteResource,
    kTfLiteVariant,
    kTfLiteUInt32,
    kTfLiteUInt16,
    kTfLiteInt4,
    kTfLiteBFloat16,
    kTfLiteInt2,
    kTfLiteUInt4
} TfLiteType;

/* real = scale * (stored - zero_point). Both are 0 unless the whole tensor has one scale. */
typedef struct TfLiteQuantizationParams {
    float scale;
    int32_t zero_point;
} TfLiteQuantizationParams;

typedef struct TfLiteTensor TfLiteTensor;
typedef struct TfLiteDelegate TfLiteDelegate;
typedef struct TfLiteDelegate TfLiteOpaqueDelegate;
typedef struct TfLiteOperator TfLiteOperator;
typedef struct TfLiteOperator TfLiteRegistrationExternal;
typedef struct TfLiteOpaqueContext TfLiteOpaqueContext;
typedef struct TfLiteOpaqueNode TfLiteOpaqueNode;
typedef struct TfLiteOpaqueTensor TfLiteOpaqueTensor;
struct TfLiteAsyncKernel;

#endif

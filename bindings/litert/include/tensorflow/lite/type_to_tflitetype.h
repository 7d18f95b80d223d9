/* tflite::typeToTfLiteType<T>(): the code for a C++ type, or kTfLiteNoType. */
#ifndef PLAIT_LITERT_TYPE_TO_TFLITETYPE_H
#define PLAIT_LITERT_TYPE_TO_TFLITETYPE_H

#include <complex>
#include <string>
#include <tensorflow/lite/c/common.h>

namespace tflite {

template <class T> constexpr TfLiteType typeToTfLiteType() { return kTfLiteNoType; }

// clang-format off
#define TFL_TYPE_(type, code) template <> constexpr TfLiteType typeToTfLiteType<type>() { return code; }
TFL_TYPE_(bool, kTfLiteBool)
TFL_TYPE_(int8_t, kTfLiteInt8)
TFL_TYPE_(uint8_t, kTfLiteUInt8)
TFL_TYPE_(int16_t, kTfLiteInt16)
TFL_TYPE_(uint16_t, kTfLiteUInt16)
TFL_TYPE_(int32_t, kTfLiteInt32)
TFL_TYPE_(uint32_t, kTfLiteUInt32)
TFL_TYPE_(int64_t, kTfLiteInt64)
TFL_TYPE_(uint64_t, kTfLiteUInt64)
TFL_TYPE_(TfLiteFloat16, kTfLiteFloat16)
TFL_TYPE_(TfLiteBFloat16, kTfLiteBFloat16)
TFL_TYPE_(float, kTfLiteFloat32)
TFL_TYPE_(double, kTfLiteFloat64)
TFL_TYPE_(std::complex<float>, kTfLiteComplex64)
TFL_TYPE_(std::complex<double>, kTfLiteComplex128)
TFL_TYPE_(std::string, kTfLiteString)
// clang-format on

}

#endif

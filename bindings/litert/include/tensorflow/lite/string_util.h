/* Reading and writing string tensors. */
#ifndef PLAIT_LITERT_STRING_UTIL_H
#define PLAIT_LITERT_STRING_UTIL_H

#include <string>
#include <tensorflow/lite/c/c_api_opaque.h>
#include <vector>

namespace tflite {

using std::string;

/* The text ends in no zero byte. */
struct StringRef {
    const char *str;
    size_t len;
};

inline int GetStringCount(const TfLiteTensor *tensor)
{
    return TfLiteOpaqueTensorGetStringCount(reinterpret_cast<const TfLiteOpaqueTensor *>(tensor));
}

inline StringRef GetString(const TfLiteTensor *tensor, int position)
{
    const char *text = "";
    int length = 0;
    TfLiteOpaqueTensorGetString(reinterpret_cast<const TfLiteOpaqueTensor *>(tensor), position,
                                &text, &length);
    return { text, size_t(length) };
}

class DynamicBuffer {
public:
    TfLiteStatus AddString(const char *text, size_t length)
    {
        if (length > INT32_MAX)
            return kTfLiteError;
        strings_.emplace_back(text, length);
        return kTfLiteOk;
    }

    TfLiteStatus AddString(const StringRef &text) { return AddString(text.str, text.len); }

    void WriteToTensorAsVector(TfLiteTensor *tensor) const
    {
        std::vector<const char *> texts;
        std::vector<int> lengths;
        for (const std::string &each : strings_) {
            texts.push_back(each.data());
            lengths.push_back(int(each.size()));
        }
        TfLiteOpaqueTensorWriteStrings(reinterpret_cast<TfLiteOpaqueTensor *>(tensor), texts.data(),
                                       int(texts.size()), lengths.data());
    }

    /* Takes over `shape`. NULL keeps the tensor's. */
    void WriteToTensor(TfLiteTensor *tensor, TfLiteIntArray *shape) const
    {
        shape = shape ? shape : TfLiteIntArrayCopy(tensor->dims);
        WriteToTensorAsVector(tensor);
        TfLiteIntArrayFree(tensor->dims);
        tensor->dims = shape;
    }

private:
    std::vector<std::string> strings_;
};

}

#endif

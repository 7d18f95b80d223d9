/* A custom operator as LiteRT's users write one: the sum of all its inputs so far. */
#include <tensorflow/lite/kernels/kernel_util.h>
#include <tensorflow/lite/mutable_op_resolver.h>

#include <vector>

namespace
{

using Sums = std::vector<float>;

void *Init(TfLiteContext *, const char *, size_t)
{
    return new Sums;
}

void Free(TfLiteContext *, void *sums)
{
    delete static_cast<Sums *>(sums);
}

TfLiteStatus Prepare(TfLiteContext *context, TfLiteNode *node)
{
    TfLiteIntArray *shape = TfLiteIntArrayCopy(tflite::GetInput(context, node, 0)->dims);
    return context->ResizeTensor(context, tflite::GetOutput(context, node, 0), shape);
}

TfLiteStatus Invoke(TfLiteContext *context, TfLiteNode *node)
{
    const TfLiteTensor *input = tflite::GetInput(context, node, 0);
    float *output = tflite::GetOutput(context, node, 0)->data.f;
    Sums &sums = *static_cast<Sums *>(node->user_data);
    sums.resize(tflite::NumElements(input));
    for (size_t i = 0; i < sums.size(); i++)
        output[i] = sums[i] += input->data.f[i];
    return kTfLiteOk;
}

} // namespace

extern "C" void RegisterAccumulate(tflite::MutableOpResolver *resolver)
{
    static const TfLiteRegistration kernel = { Init, Free, Prepare, Invoke };
    resolver->AddCustom("Accumulate", &kernel);
}

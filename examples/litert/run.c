/* Runs a model once through LiteRT's C API. It builds against LiteRT and plait alike:
 *
 *   run MODEL <inputs.bin >outputs.bin
 *
 * The tensors are described on standard error. */
#include <stdio.h>
#include <tensorflow/lite/c/c_api.h>
#include <tensorflow/lite/c/common.h>

static void describe(const char *role, const TfLiteTensor *tensor)
{
    const TfLiteIntArray *open = tensor->dims_signature;
    const TfLiteQuantizationParams params = TfLiteTensorQuantizationParams(tensor);
    (void)fprintf(stderr, "%s '%s': %s [", role, TfLiteTensorName(tensor),
                  TfLiteTypeGetName(TfLiteTensorType(tensor)));
    for (int axis = 0; axis < TfLiteTensorNumDims(tensor); axis++)
        (void)fprintf(stderr, "%s%d%s", axis ? ", " : "", TfLiteTensorDim(tensor, axis),
                      open && axis < open->size && open->data[axis] < 0 ? " (open)" : "");
    (void)fprintf(stderr, "], %zu bytes, scale %g, zero point %d\n", TfLiteTensorByteSize(tensor),
                  params.scale, params.zero_point);
}

static bool run(TfLiteInterpreter *interpreter)
{
    if (TfLiteInterpreterAllocateTensors(interpreter) != kTfLiteOk)
        return false;
    for (int i = 0; i < TfLiteInterpreterGetInputTensorCount(interpreter); i++) {
        TfLiteTensor *input = TfLiteInterpreterGetInputTensor(interpreter, i);
        describe("input", input);
        if (fread(TfLiteTensorData(input), 1, input->bytes, stdin) != input->bytes) {
            (void)fputs("standard input is too short\n", stderr);
            return false;
        }
    }
    if (TfLiteInterpreterInvoke(interpreter) != kTfLiteOk)
        return false;
    for (int i = 0; i < TfLiteInterpreterGetOutputTensorCount(interpreter); i++) {
        const TfLiteTensor *output = TfLiteInterpreterGetOutputTensor(interpreter, i);
        describe("output", output);
        if (fwrite(TfLiteTensorData(output), 1, output->bytes, stdout) != output->bytes)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fprintf(stderr, "usage: %s MODEL <inputs.bin >outputs.bin\n", argv[0]);
        return 2;
    }
    TfLiteModel *model = TfLiteModelCreateFromFile(argv[1]);
    TfLiteInterpreter *interpreter = model ? TfLiteInterpreterCreate(model, NULL) : NULL;
    const bool has_run = interpreter && run(interpreter);
    TfLiteInterpreterDelete(interpreter);
    TfLiteModelDelete(model);
    return has_run ? 0 : 1;
}

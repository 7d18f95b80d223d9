// Runs a model of one input and one output through LiteRT's C++ classes. It builds against LiteRT
// and plait alike:
//
//   run MODEL <input.bin >output.bin
#include "tensorflow/lite/interpreter.h"
#include "tensorflow/lite/kernels/register.h"
#include "tensorflow/lite/model.h"

#include <iostream>

int main(int argc, char **argv)
{
    if (argc != 2) {
        std::cerr << "usage: " << argv[0] << " MODEL <input.bin >output.bin\n";
        return 2;
    }
    auto model = tflite::FlatBufferModel::BuildFromFile(argv[1]);
    tflite::ops::builtin::BuiltinOpResolver resolver;
    std::unique_ptr<tflite::Interpreter> interpreter;
    if (!model || tflite::InterpreterBuilder(*model, resolver)(&interpreter) != kTfLiteOk ||
        interpreter->AllocateTensors() != kTfLiteOk)
        return 1;

    const TfLiteTensor *input = interpreter->input_tensor(0),
                       *output = interpreter->output_tensor(0);
    if (!std::cin.read(input->data.raw, input->bytes)) {
        std::cerr << "standard input is too short\n";
        return 1;
    }
    if (interpreter->Invoke() != kTfLiteOk)
        return 1;
    return std::cout.write(output->data.raw, output->bytes).flush() ? 0 : 1;
}

#ifndef PLAIT_LITERT_OPTIONAL_DEBUG_TOOLS_H
#define PLAIT_LITERT_OPTIONAL_DEBUG_TOOLS_H

#include <tensorflow/lite/interpreter.h>

namespace tflite {

/* Lists the tensors on standard output. `plait plan` shows where the operators run. */
inline void PrintInterpreterState(const Interpreter *interpreter)
{
    std::printf("%zu tensors, %zu operators\n", interpreter->tensors_size(),
                interpreter->nodes_size());
    const std::vector<int> &inputs = interpreter->inputs(), &outputs = interpreter->outputs();
    for (int index = 0; const TfLiteTensor *tensor = interpreter->tensor(index); index++) {
        std::printf("%5d  %s  %s [", index, tensor->name, TfLiteTypeGetName(tensor->type));
        for (int axis = 0; axis < tensor->dims->size; axis++)
            std::printf("%s%d", axis ? ", " : "", tensor->dims->data[axis]);
        std::printf("]  %zu bytes%s%s\n", tensor->bytes,
                    std::count(inputs.begin(), inputs.end(), index) ? "  input" : "",
                    std::count(outputs.begin(), outputs.end(), index) ? "  output" : "");
    }
}

}

#endif

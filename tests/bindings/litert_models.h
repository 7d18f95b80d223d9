/* Small tflite files for the tests of LiteRT's interfaces, in C and in C++. All are of float32
 * unless it says otherwise. */
#ifndef TESTS_BINDINGS_LITERT_MODELS_H
#define TESTS_BINDINGS_LITERT_MODELS_H

#include <tensorflow/lite/c/c_api.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct model_bytes {
    const char *data;
    size_t bytes;
} model_bytes;

/* y = -x + addend, where x is [open, 2] and the addend [10, 20]. Its tensors are x, addend, negated
 * and y. That is the signature "shift", from "in" to "out". The signature "subtract" has the inputs
 * "second" and "first", of [2], and gives their "difference" and the "negated" first. */
model_bytes shift_model(void);
/* A dense layer on int8, from x [1, 2] through weights with a scale for each of two rows. */
model_bytes int8_model(void);
/* The int64 positions of the true values among three bools. */
model_bytes where_positions_model(void);
/* The third and the first of three or more strings. */
model_bytes strings_model(void);
/* An RNN on [1, 1] whose variable, tensor 4, is the sum of its inputs so far. */
model_bytes sum_model(void);
/* The maximum of each 2x2 window of [1, open, open, 1], which the file gives as one pixel. */
model_bytes pool_model(void);
/* y = -name(name(x, [2, 3]), [2, 3]) for x [open, 2]. The first node's options are the byte 5, and
 * the second's 7. */
model_bytes two_custom_model(const char *name);
/* y = name(x), of the tflite type given, for x [open]. Floats are then negated. */
model_bytes one_custom_model(const char *name, int type);

#ifdef __cplusplus
}
#endif

#endif

/* What the C suites of LiteRT's interface share. It calls only what LiteRT's own library has. */
#ifndef TESTS_BINDINGS_LITERT_HARNESS_H
#define TESTS_BINDINGS_LITERT_HARNESS_H

#include "support/flat.h"
#include "support/suite.h"
#include "tests/bindings/litert_models.h"

#include <stdio.h>
#include <tensorflow/lite/c/c_api_experimental.h>

/* All that the reporter has been told. */
static char reported[4096];

static inline void keep_report(void *user_data, const char *format, va_list arguments)
{
    char *text = user_data;
    (void)vsnprintf(text + strlen(text), sizeof reported - strlen(text), format, arguments);
}

static inline TfLiteInterpreterOptions *reporting_options(void)
{
    TfLiteInterpreterOptions *options = TfLiteInterpreterOptionsCreate();
    TfLiteInterpreterOptionsSetErrorReporter(options, keep_report, reported);
    return options;
}

/* Deletes the options, which may be NULL. */
static inline TfLiteInterpreter *interpreter_of(model_bytes file, TfLiteInterpreterOptions *options)
{
    options = options ? options : reporting_options();
    TfLiteModel *model = TfLiteModelCreate(file.data, file.bytes);
    ck_assert_ptr_nonnull(model);
    TfLiteInterpreter *interpreter = TfLiteInterpreterCreate(model, options);
    TfLiteInterpreterOptionsDelete(options);
    TfLiteModelDelete(model);
    return interpreter;
}

#define OK(call) ck_assert_msg((call) == kTfLiteOk, "%s failed: %s", #call, reported)
#define FAILS(call) ck_assert_int_eq(call, kTfLiteError)

static inline TfLiteInterpreter *allocated(model_bytes file, TfLiteInterpreterOptions *options)
{
    TfLiteInterpreter *interpreter = interpreter_of(file, options);
    ck_assert_msg(interpreter, "%s", reported);
    OK(TfLiteInterpreterAllocateTensors(interpreter));
    return interpreter;
}

#define INPUT(interpreter) TfLiteInterpreterGetInputTensor(interpreter, 0)
#define OUTPUT(interpreter) TfLiteInterpreterGetOutputTensor(interpreter, 0)
#define VALUES(type, ...) ((type[]){ __VA_ARGS__ }), sizeof((type[]){ __VA_ARGS__ })
#define SHAPE(...) FLAT_LIST(int, __VA_ARGS__)

#define FILL(tensor, ...) OK(TfLiteTensorCopyFromBuffer(tensor, VALUES(__VA_ARGS__)))
#define EXPECT(tensor, ...) expect_data(tensor, VALUES(__VA_ARGS__), __LINE__)
#define EXPECT_ARRAY(array, ...) \
    ck_assert(                   \
        TfLiteIntArrayEqualsArray(array, FLAT_COUNT(int, __VA_ARGS__), (int[]){ __VA_ARGS__ }))

static inline void expect_data(const TfLiteTensor *tensor, const void *data, size_t bytes, int line)
{
    ck_assert_msg(TfLiteTensorByteSize(tensor) == bytes &&
                      memcmp(TfLiteTensorData(tensor), data, bytes) == 0,
                  "line %d: '%s' has other data, of %zu bytes", line, tensor->name, tensor->bytes);
}

/* Resizes the first input, and allocates. */
#define RESIZE(interpreter, ...)                                                    \
    do {                                                                            \
        OK(TfLiteInterpreterResizeInputTensor(interpreter, 0, SHAPE(__VA_ARGS__))); \
        OK(TfLiteInterpreterAllocateTensors(interpreter));                          \
    } while (0)

/* Runs on these floats. */
#define RUN(interpreter, ...)                         \
    do {                                              \
        FILL(INPUT(interpreter), float, __VA_ARGS__); \
        OK(TfLiteInterpreterInvoke(interpreter));     \
    } while (0)

#endif

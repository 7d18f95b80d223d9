/* What LiteRT's C API adds to a run: TfLiteInterpreterInvoke against plait_session_run on the very
 * same session and buffers, in alternating batches. The smaller the model, the clearer the figure.
 */
#include "base/clock.h"

#include <plait/litert.h>
#include <stdio.h>

enum { ROUNDS = 201 };
static const double batch_seconds = 1e-3;

static int by_value(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Nanoseconds a call. */
static double time_calls(TfLiteInterpreter *interpreter, bool directly, int count)
{
    plait_session *session = plait_litert_session(interpreter);
    const double start = clock_seconds();
    for (int i = 0; i < count; i++)
        if (directly ? (int)plait_session_run(session, NULL)
                     : (int)TfLiteInterpreterInvoke(interpreter))
            exit(1);
    return (clock_seconds() - start) / count * 1e9;
}

static void measure(const char *path, TfLiteInterpreter *interpreter)
{
    (void)time_calls(interpreter, false, 10);
    const int count = 1 + (int)(batch_seconds * 1e9 / time_calls(interpreter, false, 10));
    double direct[ROUNDS], added[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        direct[round] = time_calls(interpreter, true, count);
        added[round] = time_calls(interpreter, false, count) - direct[round];
    }
    qsort(direct, ROUNDS, sizeof *direct, by_value);
    qsort(added, ROUNDS, sizeof *added, by_value);
    printf(
        "%s: %d in, %d out: a run takes %.0f ns, and the C API adds %.0f (quartiles %.0f, %.0f)\n",
        path, TfLiteInterpreterGetInputTensorCount(interpreter),
        TfLiteInterpreterGetOutputTensorCount(interpreter), direct[ROUNDS / 2], added[ROUNDS / 2],
        added[ROUNDS / 4], added[ROUNDS * 3 / 4]);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        (void)fprintf(stderr, "usage: %s MODEL...\n", argv[0]);
        return 2;
    }
    for (int i = 1; i < argc; i++) {
        TfLiteModel *model = TfLiteModelCreateFromFile(argv[i]);
        TfLiteInterpreter *interpreter = model ? TfLiteInterpreterCreate(model, NULL) : NULL;
        if (!interpreter || TfLiteInterpreterAllocateTensors(interpreter) != kTfLiteOk)
            return 1;
        measure(argv[i], interpreter);
        TfLiteInterpreterDelete(interpreter);
        TfLiteModelDelete(model);
    }
    return 0;
}

/* Runs a model once on zeros through onert's interface. It builds against onert and plait alike:
 *
 *   cc run.c -I$PREFIX/include/nnfw -L$PREFIX/lib -lonert -o run && ./run MODEL */
#include <nnfw.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call)                                      \
    do {                                                 \
        if ((call) != NNFW_STATUS_NO_ERROR) {            \
            (void)fprintf(stderr, "%s failed\n", #call); \
            exit(1);                                     \
        }                                                \
    } while (0)

static size_t bytes_of(const nnfw_tensorinfo *info)
{
    static const size_t widths[] = { 4, 4, 1, 1, 1, 8, 1, 2 }; /* By NNFW_TYPE. */
    size_t bytes = widths[info->dtype];
    for (int i = 0; i < info->rank; i++)
        bytes *= (size_t)info->dims[i];
    return bytes;
}

/* Gives each open dimension of the inputs a length of 1. */
static void fix_shapes(nnfw_session *session, uint32_t input_count)
{
    for (uint32_t i = 0; i < input_count; i++) {
        nnfw_tensorinfo info;
        CHECK(nnfw_input_tensorinfo(session, i, &info));
        for (int axis = 0; axis < info.rank; axis++)
            info.dims[axis] = abs(info.dims[axis]);
        CHECK(nnfw_set_input_tensorinfo(session, i, &info));
    }
}

/* The buffers last until the program ends. */
static void set_buffers(nnfw_session *session, uint32_t input_count, uint32_t output_count)
{
    nnfw_tensorinfo info;
    for (uint32_t i = 0; i < input_count; i++) {
        CHECK(nnfw_input_tensorinfo(session, i, &info));
        CHECK(nnfw_set_input(session, i, info.dtype, calloc(1, bytes_of(&info)), bytes_of(&info)));
    }
    for (uint32_t i = 0; i < output_count; i++) {
        CHECK(nnfw_output_tensorinfo(session, i, &info));
        CHECK(nnfw_set_output(session, i, info.dtype, malloc(bytes_of(&info)), bytes_of(&info)));
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fprintf(stderr, "usage: %s MODEL\n", argv[0]);
        return 2;
    }
    nnfw_session *session;
    uint32_t input_count, output_count;
    CHECK(nnfw_create_session(&session));
    CHECK(nnfw_load_model_from_file(session, argv[1]));
    CHECK(nnfw_input_size(session, &input_count));
    CHECK(nnfw_output_size(session, &output_count));
    fix_shapes(session, input_count);
    CHECK(nnfw_prepare(session));
    set_buffers(session, input_count, output_count);
    CHECK(nnfw_run(session));
    for (uint32_t i = 0; i < output_count; i++) {
        nnfw_tensorinfo info;
        CHECK(nnfw_output_tensorinfo(session, i, &info));
        printf("output %u: %zu bytes\n", i, bytes_of(&info));
    }
    CHECK(nnfw_close_session(session));
    return 0;
}

/* Runs a model on raw bytes, from C or C++:  minimal MODEL <input.bin >output.bin */
#include <plait/plait.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    plait_error err = { PLAIT_OK, "usage: minimal MODEL <input.bin >output.bin" };
    plait_model *model = NULL;
    plait_session *session = NULL;
    void *input;
    bool done = argc == 2 && !plait_model_open(argv[1], NULL, &model, &err) &&
                !plait_session_new(model, &session, &err) &&
                !plait_session_input_buffer(session, 0, &input, &err) &&
                fread(input, plait_tensor_bytes(plait_session_input(session, 0)), 1, stdin) &&
                !plait_session_run(session, &err);
    if (done)
        fwrite(plait_session_output_data(session, 0),
               plait_tensor_bytes(plait_session_output(session, 0)), 1, stdout);
    else
        fprintf(stderr, "%s\n", err.message);
    plait_session_free(session);
    plait_model_free(model);
    return !done;
}

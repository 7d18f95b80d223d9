/* Streams audio through a model that keeps state, and prints a line of results for each frame:
 *
 *     sox speech.wav -r 16000 -c 1 -t f32 - | stream MODEL
 *
 * A frame is as many float32 samples as the model's input holds, and a last, short one is filled
 * with silence. The session carries the state from one run to the next. */
#include <plait/error.h>
#include <plait/plait.h>

#include <stdlib.h>

typedef struct stream {
    plait_model *model;
    plait_session *session;
    const plait_tensor *input, *output;
    void *buffer;
    float *frame, *results;
} stream;

/* Everything is allocated here, so that a frame costs only its arithmetic. */
static plait_status open_stream(stream *self, const char *path, plait_error *err)
{
    PLAIT_TRY(plait_model_open(path, NULL, &self->model, err));
    PLAIT_TRY(plait_session_new(self->model, &self->session, err));
    PLAIT_TRY(plait_session_prepare(self->session, err));
    if (!plait_session_shapes_known(self->session))
        return plait_fail(err, PLAIT_UNSUPPORTED, "the size of the results depends on the audio");
    PLAIT_TRY(plait_session_input_buffer(self->session, 0, &self->buffer, err));
    self->input = plait_session_input(self->session, 0);
    self->output = plait_session_output(self->session, 0);
    self->frame = calloc(plait_element_count(self->input), sizeof(float));
    self->results = calloc(plait_element_count(self->output), sizeof(float));
    if (!self->frame || !self->results)
        return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    return PLAIT_OK;
}

static plait_status process_frame(const stream *self, plait_error *err)
{
    PLAIT_TRY(plait_quantize(self->input, self->frame, self->buffer, err));
    PLAIT_TRY(plait_session_run(self->session, err));
    PLAIT_TRY(plait_dequantize(self->output, plait_session_output_data(self->session, 0),
                               self->results, err));
    for (size_t i = 0; i < plait_element_count(self->output); i++)
        printf("%s%g", i ? " " : "", self->results[i]);
    putchar('\n');
    fflush(stdout);
    return PLAIT_OK;
}

static plait_status process_all(const stream *self, plait_error *err)
{
    const size_t length = plait_element_count(self->input);
    for (size_t got; (got = fread(self->frame, sizeof(float), length, stdin));) {
        memset(self->frame + got, 0, (length - got) * sizeof(float));
        PLAIT_TRY(process_frame(self, err));
    }
    return PLAIT_OK;
}

int main(int argc, char **argv)
{
    plait_error err = { .message = "usage: stream MODEL <samples.f32" };
    stream self = { 0 };
    const bool failed = argc != 2 || open_stream(&self, argv[1], &err) || process_all(&self, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    free(self.results);
    free(self.frame);
    plait_session_free(self.session);
    plait_model_free(self.model);
    return failed;
}

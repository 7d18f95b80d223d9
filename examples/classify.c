/* Names what a photo shows:  classify MODEL PHOTO LABELS
 *
 * The model takes [1, height, width, channels]. As is usual, a uint8 input gets pixels as they are,
 * and any other gets them from -1 to 1. */
#include <plait/error.h>
#include <plait/plait.h>

#include <stb_image.h>
#include <stdlib.h>

typedef struct classifier {
    plait_model *model;
    plait_session *session;
    unsigned char *photo;
    int width, height, channels;
    float *pixels, *scores;
} classifier;

/* The mean of the part of the photo that falls on element `at` of the input. */
static float sample(const classifier *self, const plait_tensor *input, size_t at)
{
    const size_t rows = input->dim[1], columns = input->dim[2], channels = self->channels;
    const size_t row = at / channels / columns, column = at / channels % columns;
    const size_t top = row * self->height / rows, left = column * self->width / columns;
    size_t sum = 0, count = 0;
    for (size_t y = top; y * rows < (row + 1) * self->height; y++)
        for (size_t x = left; x * columns < (column + 1) * self->width; x++, count++)
            sum += self->photo[(y * self->width + x) * channels + at % channels];
    return (float)sum / (float)count;
}

static plait_status feed_photo(classifier *self, const char *path, plait_error *err)
{
    const plait_tensor *input = plait_session_input(self->session, 0);
    if (!input || input->rank != 4 || input->dim[0] != 1 || input->dim[3] < 1 || input->dim[3] > 4)
        return plait_fail(err, PLAIT_BAD_MODEL, "the model does not take one picture");
    self->channels = input->dim[3];
    const size_t count = plait_element_count(input);
    if (!(self->photo = stbi_load(path, &self->width, &self->height, NULL, self->channels)))
        return plait_fail(err, PLAIT_BAD_INPUT, "%s: %s", path, stbi_failure_reason());

    void *buffer;
    PLAIT_TRY(plait_session_input_buffer(self->session, 0, &buffer, err));
    if (input->dtype == PLAIT_U8) {
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)buffer)[i] = (uint8_t)sample(self, input, i);
        return PLAIT_OK;
    }
    if (!(self->pixels = calloc(count, sizeof(float))))
        return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    for (size_t i = 0; i < count; i++)
        self->pixels[i] = sample(self, input, i) / 127.5F - 1;
    return plait_quantize(input, self->pixels, buffer, err);
}

static plait_status print_label(const char *path, size_t index, float score, plait_error *err)
{
    char label[256];
    size_t lines = 0;
    FILE *file = fopen(path, "r");
    if (!file)
        return plait_fail(err, PLAIT_IO_ERROR, "cannot open %s", path);
    while (lines <= index && fgets(label, sizeof label, file))
        lines++;
    fclose(file);
    if (lines <= index)
        return plait_fail(err, PLAIT_BAD_INPUT, "%s has no line for class %zu", path, index);
    printf("%.*s %.2f\n", (int)strcspn(label, "\r\n"), label, score);
    return PLAIT_OK;
}

static plait_status print_best(classifier *self, const char *labels, plait_error *err)
{
    const plait_tensor *output = plait_session_output(self->session, 0);
    const size_t count = plait_element_count(output);
    if (!(self->scores = calloc(count + 1, sizeof(float))))
        return plait_fail(err, PLAIT_NO_MEMORY, "out of memory");
    PLAIT_TRY(
        plait_dequantize(output, plait_session_output_data(self->session, 0), self->scores, err));
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = self->scores[i] > self->scores[best] ? i : best;
    return print_label(labels, best, self->scores[best], err);
}

static plait_status classify(classifier *self, char **arguments, plait_error *err)
{
    PLAIT_TRY(plait_model_open(arguments[0], NULL, &self->model, err));
    PLAIT_TRY(plait_session_new(self->model, &self->session, err));
    PLAIT_TRY(feed_photo(self, arguments[1], err));
    PLAIT_TRY(plait_session_run(self->session, err));
    return print_best(self, arguments[2], err);
}

int main(int argc, char **argv)
{
    plait_error err = { .message = "usage: classify MODEL PHOTO LABELS" };
    classifier self = { 0 };
    const bool failed = argc != 4 || classify(&self, argv + 1, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    free(self.scores);
    free(self.pixels);
    stbi_image_free(self.photo);
    plait_session_free(self.session);
    plait_model_free(self.model);
    return failed;
}

#include "input/inputs.h"

#include "base/number.h"
#include "data/npy.h"
#include "input/image.h"

#include <stdlib.h>

/* Files that people try, so that the message can say more than that the size is wrong. */
static const struct {
    const char *magic, *name;
} foreign_formats[] = {
    { "PK\3\4", "a zip or .npz archive" },
    { "GIF8", "a GIF image" },
    { "RIFF", "a WebP image or WAV audio" },
    { "II*", "a TIFF image" },
    { "version https://git-lfs", "a Git LFS pointer" },
    { "<!DOCTYPE", "a web page" },
};

static plait_status from_npy(job *work, const plait_tensor *wanted, span content, input *loaded,
                             plait_error *err)
{
    PLAIT_TRY(npy_parse(work->pool, content, &loaded->values, err));
    if (loaded->values.tensor.dtype == wanted->dtype)
        return PLAIT_OK;
    const char *hint = wanted->quant.count == 1 && !is_float(wanted->dtype)
                           ? FORMAT(work->pool, ", quantised with scale %.9g and zero point %d",
                                    wanted->quant.scale[0], wanted->quant.zero_point[0])
                           : "";
    return plait_fail(err, PLAIT_BAD_INPUT, "it holds %s, but the model wants %s%s",
                      tensor_text(work->pool, &loaded->values.tensor),
                      tensor_text(work->pool, wanted), hint);
}

static plait_status refuse_raw(arena *pool, const plait_tensor *wanted, span content,
                               plait_error *err)
{
    const char *given = FORMAT(pool, "%zu bytes of raw data", content.bytes);
    for (size_t i = 0; i < COUNT_OF(foreign_formats); i++)
        if (span_starts_with(content, foreign_formats[i].magic))
            given = foreign_formats[i].name;
    const char *forms =
        wanted->dtype == PLAIT_STRING
            ? "a .npy file"
            : FORMAT(pool, "a .npy file, a PNG, JPEG or BMP image, or %zu raw bytes",
                     plait_tensor_bytes(wanted));
    return plait_fail(err, PLAIT_BAD_INPUT, "it is %s, but the model wants %s, as %s", given,
                      tensor_text(pool, wanted), forms);
}

static plait_status from_raw(job *work, const plait_tensor *wanted, span content, input *loaded,
                             plait_error *err)
{
    if (wanted->dtype == PLAIT_STRING || content.bytes != plait_tensor_bytes(wanted))
        return refuse_raw(work->pool, wanted, content, err);
    for (size_t i = 0; wanted->dtype == PLAIT_BOOL && i < content.bytes; i++)
        if (content.data[i] > 1)
            return plait_fail(err, PLAIT_BAD_INPUT, "byte %zu is %d, but a bool is 0 or 1", i,
                              content.data[i]);
    loaded->values = (array){ *wanted, content.data };
    loaded->origin = FORMAT(work->pool, "%s, as raw bytes", loaded->path);
    return PLAIT_OK;
}

static plait_status decode(job *work, size_t index, span content, plait_error *err)
{
    const plait_tensor *wanted = plait_session_input(work->session, index);
    input *loaded = &work->inputs[index];
    if (npy_recognised(content))
        return from_npy(work, wanted, content, loaded, err);
    if (!image_recognised(content))
        return from_raw(work, wanted, content, loaded, err);
    /* Raw pixels can begin as an image file does: a JPEG's first three bytes are a pink. */
    const plait_status status = image_load(work, index, content, err);
    if (status != PLAIT_OK && content.bytes == plait_tensor_bytes(wanted))
        return from_raw(work, wanted, content, loaded, err);
    return status;
}

plait_status input_load(job *work, size_t index, const char *path, plait_error *err)
{
    const char *name = plait_session_input_name(work->session, index);
    if (work->inputs[index].path)
        return plait_fail(err, PLAIT_BAD_INPUT, "input '%s' is given twice: '%s' and '%s'", name,
                          work->inputs[index].path, path);
    span content;
    PLAIT_TRY(file_read(work->pool, path, &content, err));
    work->inputs[index] = (input){ .path = path, .origin = path };
    if (decode(work, index, content, err) != PLAIT_OK)
        return plait_context(err, "'%s' for input '%s'", path, name);
    return PLAIT_OK;
}

/* Names and paths may both contain '=', so an existing file wins, then any name that matches. */
static bool is_named(const char *argument)
{
    return strchr(argument, '=') && !file_exists(argument);
}

static plait_status load_named(job *work, const char *argument, plait_error *err)
{
    char *name = FORMAT(work->pool, "%s", argument);
    for (char *equals; (equals = strrchr(name, '='));) {
        size_t index;
        *equals = '\0';
        if (plait_session_find_input(work->session, name, &index, err) == PLAIT_OK)
            return input_load(work, index, argument + strlen(name) + 1, err);
    }
    return plait_context(err, "-i %s", argument);
}

static plait_status load_unnamed(job *work, const char *path, plait_error *err)
{
    const size_t count = plait_session_input_count(work->session);
    for (size_t i = 0; i < count; i++)
        if (!work->inputs[i].path)
            return input_load(work, i, path, err);
    return plait_fail(err, PLAIT_BAD_INPUT, "the model has %s, but was given %s",
                      counted(work->pool, count, "input"),
                      counted(work->pool, work->given->inputs.count, "file"));
}

plait_status inputs_load(job *work, plait_error *err)
{
    const string_list *files = &work->given->inputs;
    for (size_t i = 0; i < files->count; i++)
        if (is_named(files->items[i]))
            PLAIT_TRY(load_named(work, files->items[i], err));
    for (size_t i = 0; i < files->count; i++)
        if (!is_named(files->items[i]))
            PLAIT_TRY(load_unnamed(work, files->items[i], err));
    return PLAIT_OK;
}

plait_status inputs_require_all(const job *work, plait_error *err)
{
    text_buffer buffer;
    FILE *stream = buffer_begin(&buffer);
    for (size_t i = 0; i < plait_session_input_count(work->session); i++)
        if (!work->inputs[i].path)
            fprintf(stream, "%s'%s' (%s)", separator_for(stream, ", "),
                    plait_session_input_name(work->session, i),
                    tensor_text(work->pool, plait_session_input(work->session, i)));
    const char *missing = buffer_end(&buffer, work->pool);
    if (*missing)
        return plait_fail(err, PLAIT_BAD_INPUT, "no file for input %s; give each with -i FILE",
                          missing);
    return PLAIT_OK;
}

/* Wide integers that are not quantised tend to be indices or masks, for which 0 and 1 are safe. */
static double random_value(const plait_tensor *tensor, unsigned short state[3])
{
    const double unit = erand48(state);
    if (is_float(tensor->dtype))
        return 2 * unit - 1;
    if (tensor->dtype == PLAIT_U8)
        return unit * UINT8_MAX;
    if (tensor->dtype == PLAIT_I8)
        return unit * UINT8_MAX + INT8_MIN;
    return tensor->dtype == PLAIT_I16 && tensor->quant.count ? unit * UINT16_MAX + INT16_MIN : unit;
}

static void seed(const plait_tensor *tensor, size_t index, void *data)
{
    unsigned short state[3] = { 0x330e, 0xabcd, (unsigned short)index };
    for (size_t i = 0, count = plait_element_count(tensor); i < count; i++) {
        if (tensor->dtype == PLAIT_STRING)
            ((plait_string *)data)[i] = (plait_string){ "", 0 };
        else
            element_store(tensor->dtype, data, i, random_value(tensor, state));
    }
}

plait_status inputs_feed(const job *work, plait_error *err)
{
    for (size_t i = 0; i < plait_session_input_count(work->session); i++) {
        const plait_tensor *tensor = plait_session_input(work->session, i);
        void *buffer;
        PLAIT_TRY(plait_session_input_buffer(work->session, i, &buffer, err));
        if (!work->inputs[i].path)
            seed(tensor, i, buffer);
        else if (plait_element_count(tensor))
            memcpy(buffer, work->inputs[i].values.data, plait_tensor_bytes(tensor));
    }
    return PLAIT_OK;
}

plait_status inputs_run(job *work, plait_error *err)
{
    PLAIT_TRY(job_prepare(work, err));
    PLAIT_TRY(inputs_feed(work, err));
    return plait_session_run(work->session, err);
}

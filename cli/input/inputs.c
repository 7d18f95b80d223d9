#include "input/inputs.h"

#include "base/number.h"
#include "input/reader.h"

#include <stdlib.h>

plait_status input_load(job *work, size_t index, const char *path, plait_error *err)
{
    const char *name = plait_session_input_name(work->session, index);
    if (work->inputs[index].path)
        return plait_fail(err, PLAIT_BAD_INPUT, "input '%s' is given twice: '%s' and '%s'", name,
                          work->inputs[index].path, path);
    span content;
    PLAIT_TRY(file_read(work->pool, path, &content, err));
    return reader_decode(reader_new(work, index, &content), work->pool, path, content,
                         &work->inputs[index], err);
}

/* Whether each file is a run of its own, as it is when the model has no other input for it. */
static bool files_take_turns(const job *work, const file_list *many)
{
    return many && plait_session_input_count(work->session) == 1 &&
           (work->given->inputs.count > 1 || work->given->list);
}

static plait_status choose_varying(job *work, size_t index, const char *path, file_list *many,
                                   plait_error *err)
{
    if (many->sources && many->input != index)
        return plait_fail(err, PLAIT_BAD_INPUT, "only one input can take a folder or a list");
    many->input = index;
    work->inputs[index].path = path;
    return PLAIT_OK;
}

static plait_status load_or_list(job *work, size_t index, const char *path, file_list *many,
                                 plait_error *err)
{
    const bool in_turns = files_take_turns(work, many);
    if (!in_turns && !(many && is_folder(path) && !work->inputs[index].path))
        return input_load(work, index, path, err);
    PLAIT_TRY(choose_varying(work, index, path, many, err));
    return files_add(work->pool, many, path, !in_turns, err);
}

/* Names and paths may both contain '=', so an existing file wins, then any name that matches. */
static bool is_named(const char *argument)
{
    return strchr(argument, '=') && !file_exists(argument);
}

static plait_status load_named(job *work, const char *argument, file_list *many, plait_error *err)
{
    char *name = FORMAT(work->pool, "%s", argument);
    for (char *equals; (equals = strrchr(name, '='));) {
        size_t index;
        *equals = '\0';
        if (plait_session_find_input(work->session, name, &index, err) == PLAIT_OK)
            return load_or_list(work, index, argument + strlen(name) + 1, many, err);
    }
    return plait_context(err, "-i %s", argument);
}

static plait_status find_free_input(const job *work, const file_list *many, size_t *index,
                                    plait_error *err)
{
    const size_t count = plait_session_input_count(work->session);
    for (*index = 0; *index < count; ++*index)
        if (!work->inputs[*index].path || files_take_turns(work, many))
            return PLAIT_OK;
    return plait_fail(
        err, PLAIT_BAD_INPUT, "the model has %s, but was given %s",
        counted(work->pool, count, "input"),
        counted(work->pool, work->given->inputs.count + (work->given->list != NULL), "file"));
}

plait_status inputs_load_or_list(job *work, file_list *many, plait_error *err)
{
    const string_list *files = &work->given->inputs;
    size_t index;
    for (size_t i = 0; i < files->count; i++)
        if (is_named(files->items[i]))
            PLAIT_TRY(load_named(work, files->items[i], many, err));
    for (size_t i = 0; i < files->count; i++) {
        if (is_named(files->items[i]))
            continue;
        PLAIT_TRY(find_free_input(work, many, &index, err));
        PLAIT_TRY(load_or_list(work, index, files->items[i], many, err));
    }
    if (!many || !work->given->list)
        return PLAIT_OK;
    PLAIT_TRY(find_free_input(work, many, &index, err));
    PLAIT_TRY(choose_varying(work, index, work->given->list, many, err));
    return files_add_listed(work->pool, many, work->given->list, err);
}

plait_status inputs_load(job *work, plait_error *err)
{
    return inputs_load_or_list(work, NULL, err);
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

plait_status inputs_require_many(const job *work, const file_list *files, plait_error *err)
{
    if (!files->count)
        return plait_fail(err, PLAIT_BAD_INPUT, "there are no files to run in '%s'",
                          work->inputs[files->input].path);
    PLAIT_TRY(inputs_require_all(work, err));
    for (size_t i = 0; i < plait_session_input_count(work->session); i++)
        if (work->inputs[i].recording)
            return plait_fail(err, PLAIT_BAD_INPUT,
                              "a recording cannot go with each of many files");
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

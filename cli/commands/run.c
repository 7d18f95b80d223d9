#include "commands/command.h"
#include "input/ahead.h"
#include "input/inputs.h"
#include "labels/labels.h"
#include "result/result.h"
#include "show/progress.h"
#include "timing.h"

static cJSON *start_line(const job *one, const listed_file *file)
{
    cJSON *report = json_own(one->pool, cJSON_CreateObject());
    cJSON_AddStringToObject(report, "file", file->path);
    return report;
}

static plait_status run_file(void *files, job *one, size_t position, plait_error *err)
{
    const options *given = one->given;
    const listed_file *file = &((const file_list *)files)->items[position];
    cJSON *report = start_line(one, file);
    const char *output =
        given->output ? FORMAT(one->pool, "%s/%s", given->output, file->name) : NULL;
    const char *drawing =
        given->draw ? FORMAT(one->pool, "%s/%s.png", given->draw, file->name) : NULL;
    if (drawing)
        PLAIT_TRY(folder_make(
            FORMAT(one->pool, "%.*s", (int)(strrchr(drawing, '/') - drawing), drawing), err));
    PLAIT_TRY(result_find(one, output, drawing, report, err));
    progress_clear();
    if (given->json)
        json_print_line(stdout, report);
    else
        result_show_briefly(one, report, stdout);
    fflush(stdout);
    return PLAIT_OK;
}

static void report_failure(void *files, job *one, size_t position, const char *message)
{
    cJSON *report = start_line(one, &((const file_list *)files)->items[position]);
    cJSON_AddStringToObject(report, "error", message);
    if (one->given->json)
        json_print_line(stdout, report);
}

/* One file's result could otherwise replace a file that is still to be read. */
static plait_status check_apart(const file_list *files, const char *folder, plait_error *err)
{
    for (size_t i = 0; folder && is_folder(folder) && i < files->count; i++)
        if (file_is_within(files->items[i].path, folder))
            return plait_fail(
                err, PLAIT_IO_ERROR,
                "will not write into '%s', which holds the input '%s'; choose another folder",
                folder, files->items[i].path);
    return PLAIT_OK;
}

static plait_status run_many(job *work, file_list *files, plait_error *err)
{
    size_t failures;
    PLAIT_TRY(inputs_require_many(work, files, err));
    PLAIT_TRY(check_apart(files, work->given->output, err));
    PLAIT_TRY(check_apart(files, work->given->draw, err));
    const double start = now_ms();
    PLAIT_TRY(files_visit(work, files, (file_visitor){ run_file, report_failure, files }, &failures,
                          err));
    files_summarise(work->pool, files, failures, now_ms() - start);
    work->failed = failures > 0;
    return PLAIT_OK;
}

static plait_status run(job *work, plait_error *err)
{
    const char *drawing = work->given->draw, *ending = drawing ? strrchr(drawing, '.') : NULL;
    file_list files = { 0 };
    PLAIT_TRY(job_start_session(work, err));
    PLAIT_TRY(labels_load(work, err));
    PLAIT_TRY(inputs_load_or_list(work, &files, err));
    const bool named_png = ending && strcasecmp(ending, ".png") == 0;
    if (files.sources && named_png)
        return plait_fail(err, PLAIT_BAD_INPUT, "for many photos, --draw takes a folder");
    if (files.sources)
        return run_many(work, &files, err);
    if (ending && !strchr(ending, '/') && !named_png)
        return plait_fail(err, PLAIT_BAD_INPUT, "--draw writes a PNG, so '%s' should end in .png",
                          drawing);
    cJSON *report = json_own(work->pool, cJSON_CreateObject());
    PLAIT_TRY(result_find(work, work->given->output, drawing, report, err));
    job_print(work, report, result_show);
    return PLAIT_OK;
}

const command run_command = {
    .syntax = { .name = "run",
                .usage = "MODEL -i [NAME=]FILE|DIR ... [-o DIR] [--labels FILE] [--draw FILE.png]",
                .summary = "Run a model on a photo, a recording, arrays or a folder of them",
                .details = "A .npy of another shape needs --resize, unless it is a batch or the "
                           "model leaves those axes open. A photo is resized to the input, and a "
                           "recording runs window by window. With many files, --json gives a line "
                           "for each. -o writes DIR/output_0.npy, output_1.npy, ... as raw "
                           "tensors; the summary shows them dequantised.",
                .accepts = (const char *const[]){ "input", "list", "resize", "tensor", "output",
                                                  "labels", "mean", "std", "draw", "kind",
                                                  "min-score", "max-overlap", "rate", "hop", NULL },
                .operands = ONE_MODEL },
    .run = run,
};

#include "show/plan.h"
#include "commands/command.h"
#include "input/inputs.h"
#include "timing.h"

static bool has_pending_nodes(const cJSON *plan)
{
    JSON_FOR (node, json_get(plan, "nodes"))
        if (json_get_flag(node, "pending"))
            return true;
    return false;
}

/* What follows a shape that depends on data is placed only by running. */
static plait_status complete_plan(job *work, cJSON **plan, plait_error *err)
{
    const bool profile = work->given->profile || work->given->trace;
    if (!profile) {
        PLAIT_TRY(job_report_plan(work, plan, err));
        if (!has_pending_nodes(*plan))
            return PLAIT_OK;
    }
    const plait_status status = inputs_run(work, err);
    if (status == PLAIT_BAD_INPUT && !profile) {
        print_message(stderr, "plait: warning: a trial run left nodes pending: ", err->message);
        return PLAIT_OK;
    }
    PLAIT_TRY(status);
    return (profile ? profile_runs : job_report_plan)(work, plan, err);
}

static plait_status write_kernels(job *work, const cJSON *plan, plait_error *err)
{
    const char *folder = work->given->kernels;
    size_t written = 0, partition_index = 0;
    PLAIT_TRY(folder_make(folder, err));
    JSON_FOR (partition, json_get(plan, "partitions")) {
        size_t step_index = 0;
        JSON_FOR (step, json_get(partition, "steps")) {
            const char *source = json_get_string(step, "source");
            const char *path = FORMAT(work->pool, "%s/partition%zu_step%03zu.cl", folder,
                                      partition_index, step_index++);
            if (*source)
                PLAIT_TRY(job_write_text(work, path, source, err));
            written += *source != '\0';
        }
        partition_index++;
    }
    print_line(stderr, "plait: wrote %s to '%s'%s", counted(work->pool, written, "kernel"), folder,
               written ? "" : "; no backend in this plan generates any");
    return PLAIT_OK;
}

static void render(const job *work, const cJSON *plan, FILE *stream)
{
    const options *given = work->given;
    if (given->json)
        json_print(stream, plan);
    else if (given->dot)
        plan_print_dot(work->pool, plan, stream);
    else if (given->html)
        plan_print_html(work->pool, plan, work->model_path, stream);
    else
        plan_print_text(work->pool, plan, given->verbose, stream);
}

static plait_status run(job *work, plait_error *err)
{
    const options *given = work->given;
    cJSON *plan;
    PLAIT_TRY(job_start_session(work, err));
    PLAIT_TRY(inputs_load(work, err));
    PLAIT_TRY(job_prepare(work, err));
    PLAIT_TRY(complete_plan(work, &plan, err));
    if (given->kernels)
        PLAIT_TRY(write_kernels(work, plan, err));
    if (given->trace)
        PLAIT_TRY(job_write_text(work, given->trace,
                                 json_text(work->pool, plan_trace(work->pool, plan)), err));
    text_buffer buffer;
    render(work, plan, buffer_begin(&buffer));
    const char *text = buffer_end(&buffer, work->pool);
    if (given->output)
        return job_write_text(work, given->output, text, err);
    fputs(text, stdout);
    return PLAIT_OK;
}

static const char *objection(const options *given)
{
    return given->json + given->dot + given->html > 1 ? "choose one of --json, --dot and --html"
                                                      : NULL;
}

const command plan_command = {
    .syntax = { .name = "plan",
                .usage = "MODEL [-i [NAME=]FILE ...] [--json | --dot | --html] [-o FILE]",
                .summary = "Show where each operator runs, and why",
                .details = "Inputs set the shapes to plan for. A model whose shapes depend on its "
                           "data is run once, on seeded inputs if none are given.",
                .accepts = (const char *const[]){ "input", "resize", "tensor", "output", "mean",
                                                  "std", "kind", "rate", "runs", "profile", "trace",
                                                  "dot", "html", "kernels", NULL },
                .operands = ONE_MODEL,
                .objection = objection },
    .run = run,
};

#include "commands/command.h"
#include "show/table.h"
#include "show/wording.h"

enum { NAME_WIDTH = 60 };

static const char *quantisation_text(arena *pool, const cJSON *tensor)
{
    const size_t count = json_get_count(tensor, "scale");
    if (count != 1)
        return count ? counted(pool, count, "scale") : "";
    return FORMAT(pool, "scale %s, zero point %s", json_joined(pool, json_get(tensor, "scale"), ""),
                  json_joined(pool, json_get(tensor, "zero_point"), ""));
}

static void add_tensors(table *rows, const char *role, const cJSON *tensors)
{
    arena *pool = rows->pool;
    JSON_FOR (tensor, tensors) {
        const char *open_axes = json_joined(pool, json_get(tensor, "open_dims"), ", ");
        TABLE_ROW(rows, role, shortened(pool, json_get_string(tensor, "name"), NAME_WIDTH),
                  described_type(pool, tensor), quantisation_text(pool, tensor),
                  *open_axes ? FORMAT(pool, "resizable along axis %s", open_axes) : "");
    }
}

static void add_interface(table *rows, const char *title, const cJSON *owner)
{
    table_heading(rows, "");
    table_heading(rows, title);
    add_tensors(rows, "input", json_get(owner, "inputs"));
    add_tensors(rows, "output", json_get(owner, "outputs"));
}

static void print_operators(arena *pool, const cJSON *report, FILE *stream)
{
    table rows = table_new(pool, "lrr");
    table_heading(&rows, "");
    table_heading(&rows, "Operators");
    JSON_FOR (entry, json_get(report, "operators"))
        TABLE_ROW(&rows, json_get_string(entry, "op"),
                  FORMAT(pool, "%zu", json_get_size(entry, "count")), macs_text(pool, entry));
    table_print(&rows, stream);
}

static void print_metadata(arena *pool, const cJSON *report, FILE *stream)
{
    table rows = table_new(pool, "lr");
    JSON_FOR (entry, json_get(report, "metadata"))
        TABLE_ROW(&rows, json_get_string(entry, "name"),
                  bytes_text(pool, json_get_number(entry, "bytes")));
    if (rows.first)
        fputs("\nMetadata\n", stream);
    table_print(&rows, stream);
}

static void show(const job *work, const cJSON *report, FILE *stream)
{
    arena *pool = work->pool;
    print_line(stream, "%s: %s, %s, hash %s", work->model_path, json_get_string(report, "format"),
               bytes_text(pool, json_get_number(report, "file_bytes")),
               json_get_string(report, "hash"));
    print_line(stream, "%s in %s, %s of constants%s",
               counted(pool, json_get_size(report, "nodes"), "operator"),
               counted(pool, json_get_size(report, "subgraphs"), "subgraph"),
               bytes_text(pool, json_get_number(report, "constant_bytes")),
               clause(pool, macs_text(pool, report)));
    table rows = table_new(pool, "lllll");
    add_interface(&rows, "Main subgraph", report);
    JSON_FOR (signature, json_get(report, "signatures"))
        add_interface(&rows, FORMAT(pool, "Signature '%s'", json_get_string(signature, "key")),
                      signature);
    table_print(&rows, stream);
    print_operators(pool, report, stream);
    print_metadata(pool, report, stream);
}

static plait_status run(job *work, plait_error *err)
{
    cJSON *report;
    PLAIT_TRY(job_report_model(work, &report, err));
    if (work->given->signature) /* All are listed, but a wrong key is still worth an error. */
        PLAIT_TRY(job_start_session(work, err));
    job_print(work, report, show);
    return PLAIT_OK;
}

const command info_command = {
    .syntax = { .name = "info",
                .usage = "MODEL",
                .summary = "Describe a model's inputs, outputs, signatures and operators",
                .details =
                    "It works on a model that no backend can run. A MAC is one multiply-add.",
                .operands = ONE_MODEL },
    .run = run,
};

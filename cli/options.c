#include "options.h"

#include "base/number.h"
#include "option_values.h"
#include "show/text.h"

#include <getopt.h>

enum { OPERAND_CODE = 1, FIRST_LONG_CODE = 256 };

typedef struct option_row {
    const char *name, *value_name;
    option_reader *read;
    size_t field;
    const char *help;
    char letter;
    bool common;
    const char *trailing; /* The option that takes bare words after this one, the model aside. */
} option_row;

#define FIELD(member) offsetof(options, member)

static const option_row rows[] = {
    { "input", "[NAME=]FILE", read_item, FIELD(inputs), .letter = 'i', .trailing = "input",
      .help =
          ".npy, raw binary, PNG, JPEG, BMP, WAV or FLAC. Unnamed inputs go in the model's order" },
    { "list", "FILE", read_text, FIELD(list),
      .help = "Run each file that this one names, one to a line; - is standard input" },
    { "resize", NULL, read_flag, FIELD(resize),
      .help =
          "Give each input the shape of its .npy file, even one that the model does not declare" },
    { "tensor", "NAME|INDEX", read_item, FIELD(tensors),
      .help = "Give this tensor in place of the outputs, and skip the operators that it does not "
              "need. Repeat it for more" },
    { "output", "PATH", read_text, FIELD(output), .letter = 'o', .help = "Where to write" },
    { "labels", "FILE", read_text, FIELD(labels),
      .help = "Class names, one to a line. Default: those packed in the model" },
    { "mean", "M[,M,M]", read_channels, FIELD(mean),
      .help = "An image becomes (pixel - mean) / std, with pixels from 0 to 255. Default: the "
              "model's metadata, else 0 and 255 for a YOLO, else 127.5 for both on a float input; "
              "an 8-bit input takes the "
              "pixels over its whole range" },
    { "std", "S[,S,S]", read_deviations, FIELD(std),
      .help = "See --mean. If it is below 1, both count pixels from 0 to 1, as PyTorch does. Given "
              "alone, --mean implies a std of 1, and --std a mean of 0" },
    { "draw", "FILE.png", read_text, FIELD(draw),
      .help = "Draw the boxes, mask or key points on the photo. For many photos, give a folder" },
    { "kind", "KIND", read_kind, FIELD(kind),
      .help = "What the outputs are: " KIND_NAMES ". Default: plait tells from the model" },
    { "min-score", "S", read_fraction, FIELD(min_score),
      .help = "Keep the detections that score above this. Default: 0.25, or 0.5 for an SSD" },
    { "max-overlap", "IOU", read_fraction, FIELD(max_overlap),
      .help = "Of two boxes of a class that overlap by more, keep the better. Default: 0.7, or "
              "0.45 for YOLOv5 and YOLOX" },
    { "rate", "HZ", read_count, FIELD(rate),
      .help = "The sample rate that the model wants. Default: the one in its metadata" },
    { "hop", "SECONDS", read_seconds, FIELD(hop),
      .help = "From the start of one window of a recording to the next. Default: a whole window" },
    { "against", "OTHER", read_item, FIELD(against),
      .help = "Compare with another model, a setting such as precision=fast, or an INI file. "
              "Repeat it to change several things" },
    { "runs", "N", read_count, FIELD(runs), .help = "How many runs to time. Default: a second's" },
    { "profile", NULL, read_flag, FIELD(profile), .help = "Time each step" },
    { "trace", "FILE", read_text, FIELD(trace),
      .help = "Write the steps' times for Perfetto or chrome://tracing" },
    { "dot", NULL, read_flag, FIELD(dot), .trailing = "output", .help = "Give a Graphviz graph" },
    { "html", NULL, read_flag, FIELD(html), .trailing = "output",
      .help = "Give one self-contained web page" },
    { "kernels", "DIR", read_text, FIELD(kernels), .help = "Write out generated kernel sources" },
    { "plugin", "FILE", read_text, FIELD(plugin),
      .help = "Test this plugin on generated graphs, against the reference and the ABI's rules" },
    { "only", "PATTERN", read_text, FIELD(only),
      .help = "Only these generated graphs, as in 'CONV*', ADD/int8 or CONV_2D/int8/17" },
    { "seeds", "N", read_count, FIELD(seeds),
      .help = "Graphs for each operator and type. Default: 8" },
    { "operators", NULL, read_flag, FIELD(operators),
      .help = "Give a Markdown table of operators by backend and type" },
    { "budget", "SECONDS", read_seconds, FIELD(budget), .help = "Time to spend. Default: 30" },
    { "tolerance", "PERCENT", read_tolerance, FIELD(tolerance),
      .help = "Use 16 bits in as many layers as keep each output this close to fp32's on every "
              "input, as in 0.5%" },
    { "config", "FILE", read_text, FIELD(config), .common = true,
      .help = "Read this INI file, not the one in PLAIT_CONFIG" },
    { "backends", "A,B", read_text, FIELD(backends), .common = true,
      .help = "Backends by priority; cpu is this CPU's best plugin. Default: plait chooses" },
    { "threads", "N", read_threads, FIELD(threads), .common = true,
      .help = "The most threads that a run may use" },
    { "strict", NULL, read_flag, FIELD(strict), .common = true,
      .help = "Never fall back to a backend that was not named" },
    { "signature", "KEY", read_text, FIELD(signature), .common = true,
      .help = "Use this signature, not the main subgraph" },
    { "member", "NAME", read_text, FIELD(member), .common = true,
      .help = "Use this model of a .task, a .litertlm or a zip" },
    { "set", "SECTION.KEY=VALUE", read_assignment, FIELD(assignments), .common = true,
      .help = "Any setting of the INI file, as in ops.CONV_2D=reference" },
    { "json", NULL, read_flag, FIELD(json), .common = true, .help = "Give the result as JSON" },
    { "verbose", NULL, read_flag, FIELD(verbose), .letter = 'v', .common = true,
      .help = "Leave nothing out, and show the backends' messages" },
    { "help", NULL, read_flag, FIELD(help), .letter = 'h', .common = true,
      .help = "Show this text" },
};

static int code_of(const option_row *row)
{
    return row->letter ? row->letter : FIRST_LONG_CODE + (int)(row - rows);
}

static const option_row *row_for_code(int code)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (code_of(&rows[i]) == code)
            return &rows[i];
    return NULL;
}

static const option_row *row_for_name(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(rows); i++)
        if (strcmp(rows[i].name, name) == 0)
            return &rows[i];
    return NULL;
}

/* How many arguments a common option and its value take up. 0 for any other word. */
static int common_length(const char *word)
{
    const size_t length = strcspn(word, "=");
    for (const option_row *row = rows; word[0] == '-' && row < rows + COUNT_OF(rows); row++) {
        const bool by_letter = row->letter && word[1] == row->letter && !word[2];
        const bool by_name = word[1] == '-' && length == 2 + strlen(row->name) &&
                             strncmp(word + 2, row->name, length - 2) == 0;
        if (row->common && (by_letter || by_name))
            return row->value_name && !word[length] ? 2 : 1;
    }
    return 0;
}

int options_skip_common(int count, char **arguments)
{
    int at = 1;
    for (int length; at < count && (length = common_length(arguments[at]));)
        at += length;
    return at;
}

static bool accepts(const syntax *command, const option_row *row)
{
    for (const char *const *name = command->accepts; name && *name; name++)
        if (strcmp(*name, row->name) == 0)
            return true;
    return row->common;
}

static plait_status apply(const syntax *command, const option_row *row, const char *text,
                          options *given, plait_error *err)
{
    if (!accepts(command, row))
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "%s takes no --%s", command->name, row->name);
    const char *wanted = row->read(text, (char *)given + row->field);
    if (wanted)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "--%s wants %s, not '%s'", row->name, wanted,
                          text);
    return PLAIT_OK;
}

/* A value in the order given. A bare word has the row that would take it, or NULL. */
typedef struct token {
    const option_row *row;
    const char *text;
    bool bare;
} token;

static plait_status misuse(int code, const char *argument, plait_error *err)
{
    const option_row *row = row_for_code(optopt);
    if (row && code == ':')
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "--%s needs %s", row->name, row->value_name);
    if (row)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "--%s takes no value", row->name);
    if (optopt)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "there is no option -%c", optopt);
    return plait_fail(err, PLAIT_BAD_ARGUMENT, "there is no option %s", argument);
}

static plait_status tokenise(int count, char **arguments, token *tokens, plait_error *err)
{
    struct option long_options[COUNT_OF(rows) + 1] = { 0 };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        long_options[i] =
            (struct option){ rows[i].name, rows[i].value_name != NULL, NULL, code_of(&rows[i]) };
    const option_row *previous = NULL;
    for (int code; (code = getopt_long(count, arguments, "-:i:o:vh", long_options, NULL)) != -1;) {
        if (code == OPERAND_CODE) {
            *tokens++ = (token){ previous ? row_for_name(previous->trailing) : NULL, optarg, true };
            continue;
        }
        previous = row_for_code(code);
        if (!previous)
            return misuse(code, arguments[optind - 1], err);
        *tokens++ = (token){ previous, optarg ? optarg : "", false };
    }
    while (optind < count)
        *tokens++ = (token){ NULL, arguments[optind++], true };
    return PLAIT_OK;
}

/* In `-i a.npy b.npy model.tflite` every bare word trails an option, and the last is the model. */
static void reserve_model(token *tokens)
{
    token *last = NULL;
    for (; tokens->text; tokens++) {
        if (!tokens->row)
            return;
        last = tokens->bare ? tokens : last;
    }
    if (last)
        last->row = NULL;
}

static plait_status check_whole(const syntax *command, const options *given, plait_error *err)
{
    const size_t needed = command->operands == ONE_MODEL;
    if (given->operands.count < needed)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "%s needs a MODEL", command->name);
    if (given->operands.count > needed && command->operands != ANY_OPERANDS)
        return plait_fail(err, PLAIT_BAD_ARGUMENT, "'%s' is one argument too many",
                          given->operands.items[needed]);
    const char *objection = command->objection ? command->objection(given) : NULL;
    return objection ? plait_fail(err, PLAIT_BAD_ARGUMENT, "%s", objection) : PLAIT_OK;
}

plait_status options_parse(arena *pool, const syntax *command, int count, char **arguments,
                           options *given, plait_error *err)
{
    size_t most = 1; /* Each letter of "-vvv" is a token. */
    for (int i = 0; i < count; i++)
        most += strlen(arguments[i]) + 1;
    *given = (options){ .operands.items = NEW(pool, const char *, most),
                        .inputs.items = NEW(pool, const char *, most),
                        .against.items = NEW(pool, const char *, most),
                        .tensors.items = NEW(pool, const char *, most),
                        .assignments.items = NEW(pool, const char *, most) };
    token *tokens = NEW(pool, token, most);
    PLAIT_TRY(tokenise(count, arguments, tokens, err));
    reserve_model(tokens);
    for (; tokens->text; tokens++) {
        if (tokens->row)
            PLAIT_TRY(apply(command, tokens->row, tokens->text, given, err));
        else
            given->operands.items[given->operands.count++] = tokens->text;
    }
    return given->help ? PLAIT_OK : check_whole(command, given, err);
}

void options_print_help(arena *pool, const syntax *command)
{
    printf("Usage: plait %s %s\n\n", command->name, command->usage);
    print_wrapped(stdout, "", FORMAT(pool, "%s. %s", command->summary, command->details));
    puts("\nOptions:");
    for (const option_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (!accepts(command, row))
            continue;
        const char *letter = row->letter ? FORMAT(pool, "-%c,", row->letter) : "";
        const char *form =
            FORMAT(pool, "--%s %s", row->name, row->value_name ? row->value_name : "");
        print_wrapped(stdout, FORMAT(pool, "  %-3s %-25s", letter, form), row->help);
    }
}

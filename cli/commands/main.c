#include "base/number.h"
#include "commands/command.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static const command *const commands[] = {
    &run_command,   &eval_command, &info_command,  &backends_command, &plan_command,
    &bench_command, &test_command, &check_command, &tune_command,
};

static void print_overview(FILE *stream)
{
    fputs("Usage: plait COMMAND [OPTION...]\n\n"
          "Runs .tflite, .onnx, .circle and nnpackage models.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-10s%s\n", commands[i]->syntax.name, commands[i]->syntax.summary);
    fputs(
        "\n'plait COMMAND --help' lists a command's options; 'plait --version' gives the release.\n"
        "Exit status: 0 done, 1 failed, 2 a malformed command line.\n",
        stream);
}

static const command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i]->syntax.name, name) == 0)
            return commands[i];
    return NULL;
}

static int run_command_line(arena *pool, const command *chosen, int count, char **arguments,
                            options *given)
{
    plait_error err;
    if (options_parse(pool, &chosen->syntax, count, arguments, given, &err) != PLAIT_OK) {
        print_message(stderr, "plait: ", err.message);
        fprintf(stderr, "Try 'plait %s --help'.\n", chosen->syntax.name);
        return EXIT_USAGE;
    }
    if (given->help) {
        options_print_help(pool, &chosen->syntax);
        return EXIT_SUCCESS;
    }
    job work = { .pool = pool, .given = given };
    if (chosen->run(&work, &err) == PLAIT_OK)
        return work.failed ? EXIT_FAILURE : EXIT_SUCCESS;
    print_message(stderr, "plait: ", err.message);
    return EXIT_FAILURE;
}

/* `plait --json info` is `plait info --json`. */
static void move_command_first(int count, char **arguments)
{
    const int at = options_skip_common(count, arguments);
    if (at >= count || !find_command(arguments[at]))
        return;
    char *name = arguments[at];
    memmove(arguments + 2, arguments + 1, (size_t)(at - 1) * sizeof *arguments);
    arguments[1] = name;
}

static int dispatch(arena *pool, int count, char **arguments, options *given)
{
    move_command_first(count, arguments);
    const char *first = count > 1 ? arguments[1] : "";
    const command *chosen = find_command(first);
    if (chosen)
        return run_command_line(pool, chosen, count - 1, arguments + 1, given);
    if (strcmp(first, "--version") == 0) {
        printf("plait %s\n", plait_version());
        return EXIT_SUCCESS;
    }
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0) {
        chosen = count > 2 ? find_command(arguments[2]) : NULL;
        if (chosen)
            options_print_help(pool, &chosen->syntax);
        else
            print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (*first)
        print_line(stderr, "plait: '%s' is not a command", first);
    print_overview(stderr);
    return EXIT_USAGE;
}

int main(int count, char **arguments)
{
    signal(SIGXFSZ, SIG_IGN); /* A file past its size limit is then an error like a full disk. */
    json_setup();
    arena pool = { 0 };
    options given;
    int status = dispatch(&pool, count, arguments, &given);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "plait: cannot write the result: %s\n", strerror(errno));
        status = EXIT_FAILURE;
    }
    arena_release(&pool);
    return status;
}

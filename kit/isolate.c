#include "kit/isolate.h"

#include "base/system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <plait/error.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANG_SECONDS = 300 };

typedef struct printed {
    char text[1024];
} printed;

/* What has been written to the file since it was last taken. */
static printed take_output(int file)
{
    printed output = { "" };
    if (pread(file, output.text, sizeof output.text - 1, 0) > 0 && ftruncate(file, 0) == 0)
        lseek(file, 0, SEEK_SET);
    return output;
}

static _Noreturn void work(const kit_checks *checks, size_t first, int channel, int output)
{
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    for (size_t index = first; index < checks->count; index++) {
        kit_outcome outcome = { .verdict = KIT_PASSED };
        alarm(HANG_SECONDS);
        checks->run(checks->context, index, &outcome);
        (void)fflush(NULL);
        const printed said = take_output(output);
        if (said.text[0] && outcome.verdict != KIT_FAILED) {
            outcome.verdict = KIT_FAILED;
            plait_fail(&outcome.err, PLAIT_BAD_PLUGIN, "it printed: %s", said.text);
        }
        if (send(channel, &outcome, sizeof outcome, 0) < 0)
            break;
    }
    _exit(0);
}

static kit_outcome cause_of_death(int status, int output)
{
    kit_outcome outcome = { .verdict = KIT_FAILED };
    const printed said = take_output(output);
    const char *separator = said.text[0] ? ", after printing: " : "";
    if (WIFEXITED(status))
        plait_fail(&outcome.err, PLAIT_BAD_PLUGIN, "it ended the process with status %d%s%s",
                   WEXITSTATUS(status), separator, said.text);
    else if (WTERMSIG(status) == SIGALRM)
        plait_fail(&outcome.err, PLAIT_BAD_PLUGIN, "it took over %d seconds", HANG_SECONDS);
    else
        plait_fail(&outcome.err, PLAIT_BAD_PLUGIN, "it crashed (%s)%s%s%s",
                   strsignal(WTERMSIG(status)),
                   WTERMSIG(status) == SIGSEGV
                       ? ", perhaps by reaching outside a buffer or writing to an input"
                       : "",
                   separator, said.text);
    return outcome;
}

static bool receive(int channel, kit_outcome *outcome)
{
    ssize_t bytes;
    while ((bytes = recv(channel, outcome, sizeof *outcome, MSG_WAITALL)) < 0 && errno == EINTR)
        continue;
    return bytes == sizeof *outcome;
}

/* Reports all that one child gets through, and the check in which it dies. */
static void follow(const kit_checks *checks, size_t *next, pid_t child, int channel, int output)
{
    kit_outcome outcome;
    while (receive(channel, &outcome))
        checks->report(checks->context, (*next)++, &outcome);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (*next < checks->count) {
        outcome = cause_of_death(status, output);
        checks->report(checks->context, (*next)++, &outcome);
    }
}

static plait_status cannot_start(plait_error *err)
{
    return plait_fail(err, PLAIT_IO_ERROR, "cannot start a process: %s", strerror(errno));
}

static plait_status run_child(const kit_checks *checks, size_t *next, int output, plait_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return cannot_start(err);
    for (int i = 0; i < 2; i++)
        (void)fcntl(ends[i], F_SETFD, FD_CLOEXEC);
    (void)fflush(NULL);
    const pid_t child = fork();
    const plait_status status = child < 0 ? cannot_start(err) : PLAIT_OK;
    close(ends[child == 0 ? 0 : 1]);
    if (child == 0)
        work(checks, *next, ends[1], output);
    if (child > 0)
        follow(checks, next, child, ends[0], output);
    close(ends[0]);
    return status;
}

plait_status kit_run_isolated(const kit_checks *checks, plait_error *err)
{
    const int output = system_temporary_file();
    if (output < 0)
        return cannot_start(err);
    plait_status status = PLAIT_OK;
    for (size_t next = 0; status == PLAIT_OK && next < checks->count;)
        status = run_child(checks, &next, output, err);
    close(output);
    return status;
}

#include "engine/io/shell.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/io/files.h"

/* The child blocks no signal, and heeds those that this process ignores. With `files` it has a
 * process group of its own. Returns an errno. */
static int spawn(char *const words[], const posix_spawn_file_actions_t *files, pid_t *child)
{
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                              (files ? POSIX_SPAWN_SETPGROUP : 0));
    int error = posix_spawn(child, "/bin/sh", files, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static int spawn_call(const struct shell_call *call, int input, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    int error = posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    if (error == 0)
        error = posix_spawn_file_actions_adddup2(&files, call->output, STDOUT_FILENO);
    if (error == 0)
        error = spawn((char *const[]){"sh", "-c", (char *)call->command, NULL}, &files, child);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

static dq_status judge_outcome(int outcome, struct dq_error *err)
{
    if (WIFSIGNALED(outcome))
        dq_error_set(err, "the command was ended by signal %d", WTERMSIG(outcome));
    else if (WEXITSTATUS(outcome) != 0)
        dq_error_set(err, "the command exited with %d", WEXITSTATUS(outcome));
    else
        return DQ_OK;
    return DQ_IO;
}

static dq_status await(pid_t child, struct patience patience, bool *has_stalled,
                       struct dq_error *err)
{
    int outcome = 0;
    pid_t ended = 0;
    for (int tries = 0;
         (ended = waitpid(child, &outcome, WNOHANG)) == 0 && patience_wait(&patience, tries);)
        tries++;
    if (ended < 0)
        return dq_fail_errno(err, "cannot wait for the command");
    if (ended > 0)
        return judge_outcome(outcome, err);
    kill(-child, SIGKILL);
    waitpid(child, NULL, 0);
    DQ_TRY(progress_check(patience.progress, err));
    *has_stalled = true;
    dq_error_set(err, "the command did not end within %lld s", (long long)patience.seconds);
    return DQ_IO;
}

/* The trap keeps the shell itself from dying of a Ctrl-C that the command has handled. */
dq_status shell_run_attached(const char *command, const char *first, const char *second,
                             struct dq_error *err)
{
    char *const words[] = {"sh",
                           "-c",
                           "trap : INT QUIT; eval \"$3\"",
                           "sh",
                           (char *)first,
                           (char *)second,
                           (char *)command,
                           NULL};
    pid_t child = 0;
    int outcome = 0;
    if ((errno = spawn(words, NULL, &child)) != 0)
        return dq_fail_errno(err, "cannot start the command");
    while (waitpid(child, &outcome, 0) < 0) {
        if (errno != EINTR)
            return dq_fail_errno(err, "cannot wait for the command");
    }
    return judge_outcome(outcome, err);
}

/* Its input is a file, so that one that never reads cannot block the writer. */
dq_status shell_run(const struct shell_call *call, bool *has_stalled, struct dq_error *err)
{
    int input = -1;
    pid_t child = 0;
    *has_stalled = false;
    DQ_TRY(file_open_scratch(&input, err));
    dq_status status =
        file_write_all(input, "the command's input", call->input.data, call->input.size, err);
    if (status == DQ_OK &&
        (lseek(input, 0, SEEK_SET) != 0 || (errno = spawn_call(call, input, &child)) != 0))
        status = dq_fail_errno(err, "cannot start the command");
    close(input);
    return status == DQ_OK ? await(child, call->patience, has_stalled, err) : status;
}

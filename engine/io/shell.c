#include "engine/io/shell.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/io/files.h"

/* In a process group of its own, and heeding the signals that this process ignores. Returns an
 * errno. */
static int spawn(const struct shell_call *call, int input, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t heeded;
    sigemptyset(&heeded);
    sigaddset(&heeded, SIGPIPE);
    sigaddset(&heeded, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &heeded);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&files);
    int error = posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    if (error == 0)
        error = posix_spawn_file_actions_adddup2(&files, call->output, STDOUT_FILENO);
    char *const words[] = {"sh", "-c", (char *)call->command, NULL};
    if (error == 0)
        error = posix_spawn(child, "/bin/sh", &files, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return error;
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
    if (ended == 0) {
        kill(-child, SIGKILL);
        waitpid(child, NULL, 0);
        DQ_TRY(progress_check(patience.progress, err));
        *has_stalled = true;
        dq_error_set(err, "the command did not end within %lld s", (long long)patience.seconds);
    } else if (WIFSIGNALED(outcome)) {
        dq_error_set(err, "the command was ended by signal %d", WTERMSIG(outcome));
    } else if (WEXITSTATUS(outcome) != 0) {
        dq_error_set(err, "the command exited with %d", WEXITSTATUS(outcome));
    } else {
        return DQ_OK;
    }
    return DQ_IO;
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
        (lseek(input, 0, SEEK_SET) != 0 || (errno = spawn(call, input, &child)) != 0))
        status = dq_fail_errno(err, "cannot start the command");
    close(input);
    return status == DQ_OK ? await(child, call->patience, has_stalled, err) : status;
}

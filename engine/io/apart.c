#include "engine/io/apart.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/io/files.h"

enum { CHANNEL = 3, PIPE_BYTES = 1 << 20, POLL_MS = 50 };

struct header {
    uint64_t size;
    uint32_t tag;
    uint32_t is_last; /* then the tag is the status, and the message its error */
};

static dq_status send_message(int channel, struct header header, const void *data,
                              struct dq_error *err)
{
    DQ_TRY(file_write_all(channel, "a pipe", &header, sizeof header, err));
    return file_write_all(channel, "a pipe", data, header.size, err);
}

dq_status apart_send(int channel, uint32_t tag, struct bytes message, struct dq_error *err)
{
    return send_message(channel, (struct header){message.size, tag, false}, message.data, err);
}

/* Every signal stays blocked, so that no handler of the parent's runs here. */
static _Noreturn void be_child(const struct apart_call *call, int channel)
{
    struct dq_error err = {0};
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(channel, CHANNEL);
    int nowhere = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < CHANNEL; fd++)
        dup2(nowhere, fd);
    syscall(SYS_close_range, CHANNEL + 1, ~0U, 0);
    dq_status rc = call->work(call->context, CHANNEL, &err);
    struct header last = {rc == DQ_OK ? 0 : strlen(err.message), rc, true};
    _exit((int)send_message(CHANNEL, last, err.message, &(struct dq_error){0}));
}

struct parent {
    const struct apart_call *call;
    int channel;
    bool is_alone; /* the child went without its last message */
    struct buffer message;
};

static dq_status read_exactly(struct parent *parent, char *data, size_t size, struct dq_error *err)
{
    while (size > 0) {
        DQ_TRY(progress_check(parent->call->progress, err));
        if (poll(&(struct pollfd){.fd = parent->channel, .events = POLLIN}, 1, POLL_MS) <= 0)
            continue;
        ssize_t got = read(parent->channel, data, size);
        parent->is_alone = got == 0;
        if (got == 0 || (got < 0 && errno != EINTR))
            return dq_fail_errno(err, "cannot read a pipe");
        data += DQ_MAX(got, 0);
        size -= (size_t)DQ_MAX(got, 0);
    }
    return DQ_OK;
}

static dq_status receive_all(struct parent *parent, struct dq_error *err)
{
    for (;;) {
        struct header header = {0};
        DQ_TRY(read_exactly(parent, (char *)&header, sizeof header, err));
        parent->message.size = 0;
        char *data = buffer_extend(&parent->message, header.size);
        DQ_TRY(data ? read_exactly(parent, data, header.size, err) : dq_no_memory(err));
        if (header.is_last && header.tag != DQ_OK)
            dq_error_set(err, "%s", buffer_text(&parent->message));
        if (header.is_last)
            return (dq_status)header.tag;
        DQ_TRY(parent->call->receive(parent->call->context, header.tag,
                                     buffer_bytes(&parent->message), err));
    }
}

static dq_status be_parent(struct parent *parent, pid_t child, struct dq_error *err)
{
    int outcome = 0;
    dq_status rc = receive_all(parent, err);
    if (rc != DQ_OK && !parent->is_alone)
        kill(child, SIGKILL);
    while (waitpid(child, &outcome, 0) < 0 && errno == EINTR)
        continue;
    if (parent->is_alone)
        dq_error_set(err, "the process that read it died: %s",
                     WIFSIGNALED(outcome) ? strsignal(WTERMSIG(outcome)) : "it exited");
    buffer_free(&parent->message);
    return rc;
}

dq_status apart_run(const struct apart_call *call, struct dq_error *err)
{
    int ends[2];
    sigset_t all, before;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return dq_fail_errno(err, "cannot make a pipe");
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t child = fork();
    if (child == 0)
        be_child(call, ends[1]);
    dq_status rc = child < 0 ? dq_fail_errno(err, "cannot start a process") : DQ_OK;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (rc == DQ_OK)
        rc = be_parent(&(struct parent){.call = call, .channel = ends[0]}, child, err);
    close(ends[0]);
    return rc;
}

#include <locale.h>
#include <malloc.h>
#include <signal.h>

#include "engine/io/parallel.h"
#include "tui/commands/command.h"

static struct progress progress;

static void cancel(int signal_number)
{
    (void)signal_number;
    atomic_store(&progress.cancel, true);
}

static void set_up_signals(void)
{
    /* The first signal asks the work to stop cleanly; a second one ends the process. */
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < DQ_COUNT(stopping); i++) {
        struct sigaction before;
        if (sigaction(stopping[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(stopping[i],
                      &(struct sigaction){.sa_handler = cancel, .sa_flags = SA_RESETHAND}, NULL);
    }
    /* A closed pipe or a file-size limit is then a failed write, which gets a message. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

/* What one pass frees, the next needs again. glibc would hand it back to the kernel in between, and
 * the page faults are a twentieth of a small partition's time. */
static void keep_freed_memory(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    set_up_signals();
    keep_freed_memory();
    return (int)command_main(argc, argv, &progress);
}

#include "engine/io/patience.h"

#include <time.h>

enum { TRIES_PER_SECOND = 50 };

int patience_wait(void *patience, int tries)
{
    const struct patience *limit = patience;
    if (tries / TRIES_PER_SECOND >= limit->seconds || progress_is_cancelled(limit->progress))
        return false;
    nanosleep(&(struct timespec){.tv_nsec = 1000000000 / TRIES_PER_SECOND}, NULL);
    return true;
}

dq_status patience_fail(const struct patience *patience, const char *what, struct dq_error *err)
{
    DQ_TRY(progress_check(patience->progress, err));
    dq_error_set(err, "%s is still in use by another process after %lld s", what,
                 (long long)patience->seconds);
    return DQ_IO;
}

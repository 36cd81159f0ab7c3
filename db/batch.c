/* Several runs in one transaction. A commit waits for the disk, and costs more than a small run. */
#include "db/sql.h"
#include "model/base/stopwatch.h"

/* Whoever waits for the lock only tries again now and then, and would seldom hit the moment between
 * two batches. So after a stretch of them, it is left free for longer than that. */
enum { BATCH_MS = 250, STRETCH_MS = 500, REST_MS = 2 * LOCK_RETRY_MS };

dq_status history_begin_batch(struct history *history, struct dq_error *err)
{
    int64_t now = monotonic_ms(), rested = now - history->batch.ended_ms;
    if (rested >= REST_MS || now - history->batch.stretch_began_ms >= STRETCH_MS) {
        sqlite3_sleep((int)DQ_MAX(REST_MS - rested, 0));
        history->batch.stretch_began_ms = monotonic_ms();
    }
    DQ_TRY(sql_begin_writing(history, err));
    history->batch.began_ms = monotonic_ms();
    return DQ_OK;
}

bool history_batch_has_time(const struct history *history)
{
    return monotonic_ms() - history->batch.began_ms < BATCH_MS;
}

dq_status history_end_batch(struct history *history, dq_status status, struct dq_error *err)
{
    status = sql_finish(history, status, err);
    history->batch.ended_ms = monotonic_ms();
    return status;
}

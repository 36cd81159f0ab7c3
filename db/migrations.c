#include "db/migrations.h"

#include <stdio.h>

/* Row N leads from version N to version N + 1. A released row never changes its tables. */
static dq_status (*const migrations[])(struct history *, struct dq_error *) = {
    migrate_to_1,
    migrate_to_2,
};

int64_t migrations_latest(void)
{
    return DQ_COUNT(migrations);
}

dq_status migrations_apply(struct history *history, int64_t from, struct dq_error *err)
{
    for (int64_t version = from; version < migrations_latest(); version++)
        DQ_TRY(migrations[version](history, err));
    char stamp[96];
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             HISTORY_APPLICATION_ID, (int)migrations_latest());
    return sql_script(history, stamp, err);
}

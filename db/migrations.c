#include "db/migrations.h"

#include <stdio.h>

#include "db/bookkeeping.h"

typedef dq_status migration_step(struct history *history, struct dq_error *err);

/* Row N leads from version N to version N + 1. A released row never changes its tables. */
static const struct {
    migration_step *tables;
    migration_step *contents; /* optional; it finds the tables of the latest version */
} migrations[] = {
    {.tables = migrate_to_1},
    {.tables = migrate_to_2, .contents = convert_to_2},
};

int64_t migrations_latest(void)
{
    return DQ_COUNT(migrations);
}

dq_status migrations_apply(struct history *history, int64_t from, struct dq_error *err)
{
    for (int64_t version = from; version < migrations_latest(); version++)
        DQ_TRY(migrations[version].tables(history, err));
    for (int64_t version = from; version < migrations_latest(); version++) {
        if (migrations[version].contents)
            DQ_TRY(migrations[version].contents(history, err));
    }
    DQ_TRY(summaries_rebuild_from_states(history, err));
    char stamp[96];
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             HISTORY_APPLICATION_ID, (int)migrations_latest());
    return sql_script(history, stamp, err);
}

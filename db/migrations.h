/* The history's tables, version by version. */
#pragma once

#include "db/sql.h"

enum { HISTORY_APPLICATION_ID = 0x64717677 }; /* "dqvw" */

/* The `user_version` that this program reads and writes. */
int64_t migrations_latest(void);

/* Brings the tables from the version `from` (0: an empty file) to the latest. The caller holds the
 * transaction. */
DQ_CHECKED dq_status migrations_apply(struct history *history, int64_t from, struct dq_error *err);

/* --- The steps. The caller holds the transaction. */

DQ_CHECKED dq_status migrate_to_1(struct history *history, struct dq_error *err);
DQ_CHECKED dq_status migrate_to_2(struct history *history, struct dq_error *err);
DQ_CHECKED dq_status convert_to_2(struct history *history, struct dq_error *err);

/* Overwrites the unkeyed digests of sensitive keys, which version 1 held, with keyed ones. */
DQ_CHECKED dq_status evidence_rekey(struct history *history, struct dq_error *err);

/* An asset's schedule: declaring one, and asking for the one in force. */
#pragma once

#include "db/queries.h"
#include "model/triage/overdue.h"

struct declaration {
    const char *asset;
    const json_t *schedule; /* as schedule_read reads it; NULL drops the asset's */
    bool is_from_project;   /* then NULL drops only what a project declared */
};

/* Works out the asset's gaps again if that changes anything, and says so in `*changed`. The asset
 * need not have run. Needs a history that was opened for writing. */
DQ_CHECKED dq_status history_declare(struct history *history, struct declaration declaration,
                                     bool *changed, struct dq_error *err);

struct asset_timing {
    struct schedule schedule; /* declared, or else inferred; it borrows from the history */
    struct last_arrival last;
};

DQ_CHECKED dq_status history_timing(struct history *history, struct arena *arena, const char *asset,
                                    struct asset_timing *out, struct dq_error *err);

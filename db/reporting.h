/* What a report or an export of many runs asks of a history, beside db/queries.h. */
#pragma once

#include "db/queries.h"

/* Runs `ask`, whose answers are then all of one moment. Writers wait meanwhile. */
DQ_CHECKED dq_status history_ask_at_once(struct history *history, dq_status (*ask)(void *context),
                                         void *context, struct dq_error *err);

/* Whether the asset's labels that read as times are such. */
DQ_CHECKED dq_status history_is_timed(struct history *history, const char *asset, bool *out,
                                      struct dq_error *err);

DQ_CHECKED dq_status history_has_run(struct history *history, int64_t id, bool *out,
                                     struct dq_error *err);

/* Gives its verdicts to a partition of a survey, whose `timed` this is. */
DQ_CHECKED dq_status history_load_verdicts(struct history *history, struct arena *arena,
                                           const char *asset, bool timed,
                                           struct partition_state *partition, struct dq_error *err);

/* Each partition's share of an incident, or of all those of its series and waiver within its span,
 * in partition order. An absence has none. */
DQ_CHECKED dq_status history_incident_shares(struct history *history, struct arena *arena,
                                             const struct incident *incident,
                                             struct incident_list *out, struct dq_error *err);

/* Gives a rule's incident that closed at the time `closed` what its failing runs still tell: the
 * expectation, the cause and the `run` where most rows failed, and if every partition has such a
 * run, the sum of the most that failed in each. */
DQ_CHECKED dq_status history_recall_failures(struct history *history, struct arena *arena,
                                             struct incident *incident, int64_t closed,
                                             struct dq_error *err);

/* An object of every column that a run of the asset had: true if it was sensitive in any. */
DQ_CHECKED dq_status history_columns(struct history *history, struct arena *arena,
                                     const char *asset, json_t **out, struct dq_error *err);

/* Adds to the object `rules` the id of each rule, of any asset, that has read the column. */
DQ_CHECKED dq_status history_rules_reading(struct history *history, const char *column,
                                           json_t *rules, struct dq_error *err);

/* The paths that any run has recorded: of schemas; and of sources, lookups and copies. */
DQ_CHECKED dq_status history_inputs(struct history *history, struct arena *arena,
                                    struct label_list *schemas, struct label_list *data,
                                    struct dq_error *err);

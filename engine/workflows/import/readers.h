/* Each kind of imported file, as a run. What a file does not say stays unknown. */
#pragma once

#include "model/run/run.h"

/* Gives the run a schema of any dialect, its metadata, and the rules that validating would list,
 * each skipped until the file says more. */
DQ_CHECKED dq_status imported_set_schema(struct run *run, const json_t *document,
                                         const char *dialect, struct dq_error *err);

/* Adds a skipped rule that the schema does not list. Earlier pointers to rules become stale. */
DQ_CHECKED dq_status imported_add_rule(struct run *run, const char *column, const char *name,
                                       struct rule_result **out, struct dq_error *err);

/* Notes where the run came from. `id` is what a history knows it by. */
DQ_CHECKED dq_status imported_set_origin(struct run *run, const char *id, const char *from,
                                         const char *path, struct dq_error *err);

/* A whole number that is not negative, written as 5 or 5.0; else COUNT_UNKNOWN. */
int64_t imported_count(const json_t *json);

/* A validation result of Great Expectations. `path` is its file's, absolute. The run borrows from
 * `result`. */
bool gx_is_result(const json_t *document);
DQ_CHECKED dq_status gx_result_time(const json_t *result, int64_t *time, struct dq_error *err);
DQ_CHECKED dq_status gx_read_origin(const json_t *result, const char *path, struct run *run,
                                    struct dq_error *err);
DQ_CHECKED dq_status gx_read_rules(const json_t *result, struct run *run, struct dq_error *err);

/* The text of dataframely's or pandera's failure report, perhaps behind other words. Reading it
 * settles the rules of a run that has its schema. */
bool is_failure_report(const char *text);
DQ_CHECKED dq_status read_failure_report(const char *text, struct run *run, struct dq_error *err);

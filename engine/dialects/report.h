/* The failure report, worded as the schema's own library words it. */
#pragma once

#include "model/run/run.h"

/* Sets `run->report` from its rules, in the wording that the key `library` of `run->schema` picks
 * from the table in report.c; NULL if no rule failed. */
DQ_CHECKED dq_status report_compose(struct run *run, struct dq_error *err);

/* A wording: the report of a run with a failed rule, without a final newline. A rule's `definition`
 * holds its "rule" (for structure: missing, extra, dtype, column_order) and its "params"; a dtype's
 * holds the declared "type", and its `observed` is the type that was found. */
typedef void report_wording(struct buffer *out, const struct run *run);
report_wording report_pandera;

/* The name by which pandera's report calls one of the run's rules. */
void report_pandera_check(struct buffer *out, const struct run *run,
                          const struct rule_result *rule);

/* A run for people and for programs, as validate, revalidate, materialize and show print it. */
#pragma once

#include "db/queries.h"
#include "model/triage/compare.h"
#include "tui/commands/command.h"

enum exit_code run_exit_code(const struct run *run);

/* "orders 2026-12-01T03: failed, 120 of 3,000 rows (run 17)" */
void print_run_headline(const struct run *run);

/* The run's notes and what it could not run, on stderr. */
void print_run_notes(const struct run *run);

/* "  left out 3 rows WHY"; nothing for none. */
void print_left_out(const json_t *count, const char *why);

/* The library's report, what the failing rows share, the warnings, the headline, and the rows that
 * filters left out. */
DQ_CHECKED dq_status print_run_verdict(const struct run *run, struct dq_error *err);

/* In the invocation's format: text (the verdict), json, markdown or junit. */
DQ_CHECKED dq_status print_run(const struct invocation *call, const struct run *run,
                               struct dq_error *err);

/* Before and after as text, for one pair of runs or a summary of several. */
DQ_CHECKED dq_status print_comparison(const struct comparison *comparison, struct dq_error *err);

/* --- Incidents as status and waive print them. */

/* Under a heading for each asset. */
DQ_CHECKED dq_status print_incidents(const struct incident_list *incidents, struct dq_error *err);

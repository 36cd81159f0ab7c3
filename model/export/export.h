/* A run, written for someone else. Users' values stay text: no formula, no markup. */
#pragma once

#include "model/export/document.h"
#include "model/run/run.h"
#include "model/triage/news.h"

/* A report fit to send to the data's producer. It names keys, not whole rows, and says how far the
 * failures of the run's rules reach among `incidents`. */
void export_run(struct buffer *out, const struct markup *markup, const struct run *run,
                struct incident_list incidents);
void export_markdown(struct buffer *out, const struct run *run); /* that, without incidents */

/* The shell command that repeats the run without recording it, on one line of printable text.
 * Nothing for a run without a source or a schema file. */
void export_command(struct buffer *out, const struct run *run);

/* One word of such a command, in quotes. */
void export_shell_word(struct buffer *out, struct bytes word);

/* A message for a chat's webhook, as one line of JSON. `history` is the path that it points to. */
enum { MESSAGE_TEXT_LIMIT = 2000, MESSAGE_EVENTS_LIMIT = 24000 }; /* bytes: Discord's, Teams' */
void export_message(struct buffer *out, const struct news *news, const char *history);

/* One test case a rule. */
void export_junit(struct buffer *out, const struct run *run);

/* The same in parts, for a document with a suite for each of several runs. */
void export_junit_begin(struct buffer *out);
void export_junit_suite(struct buffer *out, const struct run *run);
void export_junit_end(struct buffer *out);

/* Failing rows as CSV. `row` is as in struct rule_evidence. */
void export_csv_header(struct buffer *out, const struct run *run);
void export_csv_row(struct buffer *out, const json_t *row);

/* The header in parts, for columns that are not one run's. */
void export_csv_column(struct buffer *out, const char *name);
void export_csv_end_header(struct buffer *out);

/* One of such a row's values as plain text, not yet escaped. */
void export_cell_text(struct buffer *out, const json_t *cell);

/* Appends the character that starts `text` and returns its size. One that could steer a terminal
 * becomes an escape such as \x1b, unless it is among the `allowed` controls. */
size_t export_character(struct buffer *out, struct bytes text, const char *allowed);

/* Text for HTML or XML, in which the characters of `special` become references. */
void export_escaped(struct buffer *out, struct bytes text, const char *special);

/* "2026-12-01 04:05" */
void export_minute(struct buffer *out, int64_t seconds);

/* Output of the commands: results to stdout, notes to stderr. All text is escaped, and coloured
 * only on a terminal. A failed write is found once, when the program ends. */
#pragma once

#include "engine/io/parallel.h"
#include "model/run/run.h"

enum tone { TONE_PLAIN, TONE_GOOD, TONE_WARN, TONE_BAD, TONE_DIM, TONE_STRONG };

enum tone run_tone(enum run_status status);
enum tone rule_tone(enum rule_status status);

/* Adds the final newline. A newline in an argument is escaped like any control character. */
void print_line(enum tone tone, const char *format, ...) DQ_PRINTF(2, 3);
void print_lines(const char *text);

/* A buffer's text, for printing. If the buffer has failed, so does print_finish. */
const char *printable(struct buffer *text);
void print_blank_line(void);
void print_note(const char *format, ...) DQ_PRINTF(1, 2);

/* "dqview: MESSAGE" on stderr. The engine's "the option 'table'" is spelled --table here. */
void print_failure(const char *message);

/* Takes over `json`; NULL means that making it ran out of memory. */
DQ_CHECKED dq_status print_json(json_t *json, struct dq_error *err);

/* Text that is already fit to leave as it is, such as an export. Frees the buffer. */
DQ_CHECKED dq_status print_buffer(struct buffer *text, struct dq_error *err);

/* Flushes stdout, and fails if any write to it has. */
DQ_CHECKED dq_status print_finish(struct dq_error *err);

/* Aligned columns. Start with {.headings = ...}, add cells row by row, then print. If every heading
 * is empty there is no heading line. */
struct listing {
    const char *const *headings; /* ends with NULL; one that starts with '>' aligns right */
    struct buffer cells, text;
};

void listing_cell(struct listing *listing, enum tone tone, const char *format, ...) DQ_PRINTF(3, 4);
void listing_count(struct listing *listing, int64_t count);      /* "-" if unknown */
void listing_json(struct listing *listing, const json_t *value); /* empty if NULL */

/* Prints the listing and frees it. */
DQ_CHECKED dq_status listing_print(struct listing *listing, struct dq_error *err);

void listing_free(struct listing *listing); /* without printing */

/* A progress bar on stderr, if that is a terminal and the work takes long. NULL is harmless. */
struct progress_bar *progress_bar_start(struct progress *progress);
void progress_bar_stop(struct progress_bar *bar);

/* Print between these two while a bar runs. */
void progress_bar_hide(struct progress_bar *bar);
void progress_bar_show(struct progress_bar *bar);

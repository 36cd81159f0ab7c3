/* Exports to a file, which takes its place whole or not at all. */
#pragma once

#include "db/history.h"
#include "engine/io/aside.h"
#include "engine/io/parallel.h"
#include "model/triage/incident.h"

/* A zeroed one is safe to close. */
struct export_file {
    const char *path; /* absolute */
    struct staged_file staged;
    struct buffer text; /* the writer appends here */
    int64_t written;    /* the bytes that came before it */
};

/* Refuses to replace the history, or a schema or any data that one of its runs has read. */
DQ_CHECKED dq_status export_file_open(struct export_file *file, struct history *history,
                                      struct arena *arena, const char *path, struct dq_error *err);

/* Writes `text` out if it has grown large. */
DQ_CHECKED dq_status export_file_spill(struct export_file *file, struct dq_error *err);

static inline int64_t export_file_size(const struct export_file *file)
{
    return file->written + (int64_t)file->text.size;
}

/* Takes back all that came after it had `size`. */
DQ_CHECKED dq_status export_file_cut(struct export_file *file, int64_t size, struct dq_error *err);
DQ_CHECKED dq_status export_file_commit(struct export_file *file, struct dq_error *err);
void export_file_close(struct export_file *file);

/* Whose failing rows. The first that is set counts. */
struct rows_request {
    const struct incident *incident; /* those of its series and waiver, within its span */
    int64_t run;
    const char *rule;  /* of that run; NULL: the first that has any */
    const char *asset; /* its open incidents' */
};

/* Writes them as CSV: of each run all, from an unchanged source or a quarantined copy, and else the
 * recorded sample. Appends to `said` how many of how many rows that is, and why any are missing. */
DQ_CHECKED dq_status export_failing_rows(struct history *history,
                                         const struct rows_request *request,
                                         struct progress *progress, struct export_file *file,
                                         struct buffer *said, struct dq_error *err);

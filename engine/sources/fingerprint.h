/* Whether a source is still what a run saw. Only content counts: never a file's time. */
#pragma once

#include "engine/batch/source.h"

struct fingerprint {
    char hash[33]; /* XXH3-128 in hexadecimal; of a SQLite source, of its table's rows alone */
    int64_t size;  /* of a SQLite source, of its table's values */
};

/* Reads every file that source_open would. Not for standard input or a stream. */
DQ_CHECKED dq_status source_fingerprint(const struct source_request *request,
                                        struct fingerprint *out, struct dq_error *err);

/* A cheap digest of the files' names, inodes, sizes and times; for SQLite, of the table's rows. If
 * it differs before and after a run, the source changed while it was read. */
DQ_CHECKED dq_status source_stamp(const struct source_request *request, uint64_t *out,
                                  struct dq_error *err);

/* False for a stream, standard input and any other pipe: reading those uses them up, so they have
 * neither fingerprint nor stamp. */
bool source_can_be_read_again(const struct source_request *request);

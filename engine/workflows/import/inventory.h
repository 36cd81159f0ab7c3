/* The files of an import, sorted by kind and time before any is recorded. */
#pragma once

#include "engine/io/vfs/vfs.h"
#include "engine/workflows/import/import.h"

enum found_kind {
    FOUND_RESULT,
    FOUND_METADATA,
    FOUND_REPORT,
    FOUND_RUN,
    FOUND_OTHER,
    FOUND_BROKEN
};

struct found_file {
    const char *path; /* absolute */
    bool is_named;    /* by the user; else it was in a folder */
    enum found_kind kind;
    int64_t written, time; /* `time` is that of its run, if it holds one; else `written` */
    int32_t micros;
    int64_t start, size; /* in the spool, if it was fetched from elsewhere */
    const char *why;     /* FOUND_OTHER and FOUND_BROKEN */
    /* FOUND_METADATA: the failure report that goes with it. */
    const struct found_file *report;
};

struct inventory {
    struct arena arena;
    struct vfs *vfs;
    struct buffer files; /* of struct found_file, oldest first */
    struct spool spool;
};

/* A run file that the history knows by its name is not read: the listener is told of it here. */
DQ_CHECKED dq_status inventory_take(struct inventory *inventory, struct history *history,
                                    const struct import_request *request, struct dq_error *err);
size_t inventory_count(const struct inventory *inventory);
struct found_file *inventory_file(const struct inventory *inventory, size_t position);
void inventory_free(struct inventory *inventory);

/* Appends the file to `out`, without fetching it again. */
DQ_CHECKED dq_status inventory_read(const struct inventory *inventory,
                                    const struct found_file *file, struct buffer *out,
                                    struct dq_error *err);

/* The schema in a metadata file, bare or under its key; NULL if it holds none. */
const json_t *metadata_schema(const json_t *document, const char **dialect);

/* --- walk.c */

/* Adds the request's files, and those in its folders, with their paths and times of writing. */
DQ_CHECKED dq_status inventory_walk(struct inventory *inventory, struct history *history,
                                    const struct import_request *request, struct dq_error *err);

bool name_ends_with(const char *name, const char *end); /* in any case */
bool has_run_name(const char *path);

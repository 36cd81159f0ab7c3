/* What to validate, against what, and how: one value that a run records and can be run again from.
 * It borrows all that it points to. NULL, 0 and false are the defaults. */
#pragma once

#include "model/run/run.h"

struct ArrowArrayStream;

/* Where a partition's data is. engine/sources/location.h tells its kind and opens it. */
struct location {
    /* The files and folders, or addresses, that form one partition; "-" is standard input. */
    const char *const *paths;
    size_t n_paths;
    bool is_named_now;               /* by the user, path for path: only then is a pipe read */
    bool is_recorded;                /* it may come from a history, so from anyone */
    struct ArrowArrayStream *stream; /* in place of paths; opening it takes it over */
    bool spools;                     /* the stream makes its arrays as it goes: do not hold them */
    const char *table, *query;       /* of a database: one or the other */
    const char *query_partition;     /* the value of {partition} in the query */
    const char *at_version;          /* of a Delta table, in digits; NULL: the newest */
    const char *delimiter, *encoding;
};

struct row_filter {
    const char *where;
    const json_t *keep_latest; /* {"key": [COLUMN...], "by": COLUMN} */
};

static inline bool filter_is_set(const struct row_filter *filter)
{
    return filter->where || filter->keep_latest;
}

struct request {
    struct location source;
    const char *pattern; /* the path with {partition} that gave the source, if one did */
    /* A file, or a parsed document of any dialect. With both, the path is only recorded. */
    const char *schema_path;
    const json_t *schema;
    const char *dialect;
    const char *schema_origin; /* for people: where a program defines the document */
    const char *asset;         /* NULL: the schema's name, else its file's stem */
    const char *partition;
    const json_t *partitions; /* in its place, the labels of a backfill: an array of texts */
    struct row_filter filter;
    bool cast, structure_only, all_tags;
    bool allow_skipped;            /* a rule that cannot run only makes the run partial */
    const json_t *tags, *supplied; /* as in struct plan_options */
    const json_t *labels, *notes;
    const json_t *metadata; /* replaces the generated entries of the same keys */
    bool replace;           /* drop the partition's earlier runs when recording */
    size_t threads, memory; /* as in struct execute_options */
};

#define PATTERN_MARKER "{partition}"

static inline bool query_has_partition(const char *query)
{
    return query && strstr(query, PATTERN_MARKER);
}

/* Makes the partition, if there is one, the value of {partition} in the query. Whoever changes
 * either calls this, as all do that set options. */
void request_bind_partition(struct request *request);

/* Refuses options that cannot be meant together, and a `keep_latest` of the wrong form. */
DQ_CHECKED dq_status request_check(const struct request *request, struct dq_error *err);

/* Writes the options that are recorded into the run. Paths are the engine's to resolve. */
DQ_CHECKED dq_status request_record(const struct request *request, struct run *run,
                                    struct dq_error *err);

/* The request that made `run`, but for its labels and its schema's document. `out` borrows from the
 * run and `arena`. */
DQ_CHECKED dq_status request_of_run(struct arena *arena, const struct run *run, struct request *out,
                                    struct dq_error *err);
DQ_CHECKED dq_status location_of_record(struct arena *arena, const struct source_record *record,
                                        struct location *out, struct dq_error *err);

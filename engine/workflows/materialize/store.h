/* Where valid rows go. They are staged while they are judged, and the store changes only at
 * `commit`, in one step. */
#pragma once

#include "engine/io/patience.h"
#include "engine/io/turns.h"
#include "engine/workflows/materialize/project.h"

struct store_target {
    const struct project *project;
    const struct asset *asset;
    const char *partition;
    const char *path; /* the asset's store, with the partition filled in */
    struct patience patience;
    struct vfs *vfs;
};

/* A store's own struct starts with this. */
struct store {
    struct store_target target;
    struct arena arena;
    const struct field *columns; /* the plan's kept ones */
    size_t n_columns;
    bool is_waived;  /* its rows break rules; known by the time of `prepare` */
    json_t *receipt; /* the run's "stored"; a store adds what its `holds` needs */
};

/* A part is handed over with the batch that takes it past this, and at each piece's end. */
enum { STORE_PART_BYTES = 16 << 20 };

/* The rows of a batch that are stored: `rows[0..count)` of a vector for each column. */
struct kept_rows {
    const struct vector *columns;
    const uint32_t *rows;
    size_t count;
};

struct store_ops {
    size_t size;      /* of its struct, which starts zeroed but for the members above */
    size_t part_size; /* of the struct in which one worker gathers rows, which starts zeroed */
    /* `validation` has begun, and has ended by the time of `prepare`. */
    dq_status (*open)(struct store *store, const struct validation *validation,
                      struct dq_error *err);
    /* Optional: sees the source's first rows that are stored, before any `add`. */
    dq_status (*preview)(struct store *store, struct kept_rows kept, struct dq_error *err);
    /* Runs on several threads at once, and sets the bytes that the part
     * now holds. Not called for a view, or a query without a schema. */
    dq_status (*add)(const struct store *store, void *part, struct kept_rows kept, size_t *held,
                     struct dq_error *err);
    /* Empties the part into the store, whose contents must follow the order of the turns. */
    dq_status (*take)(struct store *store, void *part, struct turn turn, struct dq_error *err);
    void (*free_part)(void *part);
    /* Optional: all that can still be refused, short of making the rows visible. */
    dq_status (*prepare)(struct store *store, struct dq_error *err);
    dq_status (*commit)(struct store *store, struct dq_error *err);
    /* Discards what was not committed, also after a failed `open`. */
    void (*close)(struct store *store);

    /* Whether what was stored with this receipt still seems to be there. */
    dq_status (*holds)(const struct store_target *target, const json_t *receipt, bool *out,
                       struct dq_error *err);
    /* Optional: undoes the unfinished write of a killed process, so that readers get in. */
    dq_status (*recover)(const struct store_target *target, struct dq_error *err);
    /* Sets the paths and query that read the partition (NULL: all); no path if nothing is stored.
     */
    dq_status (*locate)(struct arena *arena, const struct store_target *target,
                        struct location *out, struct dq_error *err);
};

extern const struct store_ops parquet_store, sqlite_store;

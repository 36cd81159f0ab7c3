/* A partition's data, in any format, as independent pieces that yield batches.
 *
 * Pieces depend on the input alone, never on the number of threads. Any piece can be read again,
 * by any cursor, and yields the same rows. Damage is an error with file, place and cause. */
#pragma once

#include "engine/batch/vector.h"
#include "engine/io/parallel.h"
#include "model/run/request.h"

enum { SOURCE_COLUMN_LIMIT = 100000 };

struct fingerprint;
struct hint_index;
struct vfs;

/* What the schema says of a column. Formats without types of their own read it that way. */
struct column_hint {
    const char *name;
    struct type type;   /* TYPE_ANY: infer it */
    const char *format; /* strptime, or NULL */
    bool sensitive;     /* no message or note may quote its values */
    bool times_as_text; /* if its type is inferred */
};

struct source_request {
    struct location location;
    int64_t timeout; /* seconds to wait for a database; 0: the default */
    const struct column_hint *hints;
    size_t n_hints;
    bool only_hinted_columns; /* no other will be read, so their types need not be inferred */
    bool quotes_no_values;    /* a sensitive column may have any name */
    bool structure_only;      /* no row will be read */
    size_t threads;           /* for work while opening; 0: every core */
    struct progress *progress;
    struct vfs *vfs; /* optional: shares connections and fetched bytes with other work */
    struct fingerprint *fingerprint; /* optional: for a kind that is hashed as it opens */
};

struct source_column {
    const char *name; /* the hint's spelling if it matched one */
    struct type type;
    bool untyped;  /* each value is read as `type`, and those that cannot be are `unreadable` */
    bool is_index; /* pandas' index: never an extra column */
    bool is_mixed; /* inferred as String, but some of its values are JSON arrays or objects */
    bool has_unreadable; /* a database holds values that `type` cannot, as a Decimal cannot NaN */
    bool suggests_decimal_comma; /* its file's cells are separated by semicolons */
    /* Where the files of a partition disagree: one that lacks the column (its rows are null), and
     * one that stores it as `other_type` (its values are cast, as for an untyped column). */
    const char *absent_from, *other_type_in;
    struct type other_type;
};

/* Whether its values may be `unreadable` though it has a type of its own. */
static inline bool column_has_strays(const struct source_column *column)
{
    return column->other_type_in || column->has_unreadable;
}

/* The labels of the rows where pandas stored no index column. All zero: 0, 1, 2 and so on. */
struct range_index {
    const char *name;
    int64_t start, step;
};

/* A format's own source and cursor structs start with these. */
struct source {
    const struct source_ops *ops;
    struct arena arena; /* owns the columns and notes; source_close frees it */
    struct source_column *columns;
    size_t n_columns;
    struct range_index range;
    size_t n_pieces;
    int64_t rows;  /* negative if it is not known before reading */
    json_t *notes; /* what was inferred, as texts, or NULL; reading may add to them */
};

/* One thread's place in a source, with its buffers, which serve piece after piece. */
struct cursor {
    const struct source *source;
};

struct source_ops {
    /* `wanted` has a flag for each column and outlives the cursor; with none set, batches still
     * count the rows. Safe to call from several threads. */
    dq_status (*open_cursor)(const struct source *source, const bool *wanted, struct cursor **out,
                             struct dq_error *err);
    dq_status (*seek)(struct cursor *cursor, size_t piece, struct dq_error *err);
    /* `batch->rows` is 0 at the piece's end. The batch is valid until the cursor's next call. */
    dq_status (*next)(struct cursor *cursor, struct batch *batch, struct dq_error *err);
    void (*close_cursor)(struct cursor *cursor);
    /* Frees what the format holds beyond the arena, but not the struct. */
    void (*close)(struct source *source);
    /* Optional, and called before any cursor is opened: puts `threads` that would be idle to work
     * on the hinted columns, or on all if there is no hint. */
    dq_status (*read_ahead)(struct source *source, const struct hint_index *hints, size_t threads,
                            struct dq_error *err);
    /* Optional: says that the wanted columns of a piece will soon be read, as for blob_expect. */
    void (*expect)(const struct source *source, const bool *wanted, size_t piece);
};

/* Calls `ops->close`, then frees the arena and the struct, which came from calloc. */
void source_close(struct source *source);

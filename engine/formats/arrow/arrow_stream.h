/* The steps of reading an Arrow stream, and its rows as blocks for a spool. */
#pragma once

#include "engine/formats/arrow/arrow_layout.h"
#include "engine/formats/spooled.h"

/* Start with the first two members set. It does not release the stream. */
struct arrow_stream {
    struct ArrowArrayStream *from;
    struct progress *progress;
    struct layout layout;
    size_t n_dictionaries;
    int64_t rows; /* so far */
};

/* Reads its schema, and gives `source` the columns. The layout is in that one's arena. */
DQ_CHECKED dq_status arrow_stream_describe(struct arrow_stream *stream, struct source *source,
                                           struct dq_error *err);

/* The next array that has rows, which the caller releases. At the end it is zeroed. */
DQ_CHECKED dq_status arrow_stream_next(struct arrow_stream *stream, struct ArrowArray *out,
                                       struct dq_error *err);

struct arrow_block {
    struct bytes bytes;
    size_t rows;
    const uint64_t *hashes;     /* of each row, for a database */
    const bool *has_unreadable; /* for each column: whether it has had such a value */
};

struct block_sink {
    dq_status (*take)(void *context, const struct arrow_block *block, struct dq_error *err);
    void *context;
    /* Rows are hashed, and a value that its type cannot hold is `unreadable`. In a frame, such a
     * value is an error when its column is read. */
    bool is_database;
};

/* Hands on the rest of the stream. No block spans a multiple of BATCH_ROWS, so that pieces do not
 * depend on how the producer cut its arrays. */
DQ_CHECKED dq_status arrow_stream_encode(struct arrow_stream *stream, const struct block_sink *sink,
                                         struct dq_error *err);

block_decoder arrow_block_decode;

/* Puts the place before a message, and returns `rc`. */
dq_status arrow_fail_in(const char *column, int64_t first_row, size_t rows, dq_status rc,
                        struct dq_error *err);

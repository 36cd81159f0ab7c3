/* How Parquet spells values and nesting. Private to this folder. */
#pragma once

#include "engine/formats/parquet/file_schema.h"
#include "engine/formats/parquet/footer.h"
#include "engine/formats/parquet/leaf.h"
#include "engine/formats/parquet/write_page.h"

/* --- From PLAIN values, other than booleans, to those of a vector. */

#define TOO_FEW_VALUES "the page has fewer values than its header says"

/* Moves `from` past `count` values, and writes them to `out` in the storage of the leaf's type.
 * Text points into `from`. */
DQ_CHECKED dq_status plain_take(const struct leaf *leaf, struct bytes *from, size_t count,
                                void *out, struct dq_error *err);

/* --- The ALP encoding of floats: each is an integer times a power of ten, or else kept as it is.
 */

/* Appends the values of a page as PLAIN floats of `width` bytes, 4 or 8. `encoded` is padded as a
 * page is, and has at most `most` of them. */
DQ_CHECKED dq_status alp_to_plain(struct bytes encoded, size_t width, size_t most,
                                  struct buffer *plain, struct dq_error *err);

/* --- INT96 timestamps are read in nanoseconds, which reach from 1677 to 2262. Other readers let a
 * date beyond that, such as the usual 9999-12-31, wrap around to a wrong one. */

/* Reads through the INT96 columns. One that holds such a date gets microseconds, and a note. */
DQ_CHECKED dq_status int96_choose_units(struct source *source, const struct parquet_file *file,
                                        struct progress *progress, struct dq_error *err);

/* --- The delta encodings, BYTE_STREAM_SPLIT and ALP, which are read by rewriting the page as
 * PLAIN. */

/* Replaces the contents of `plain` with the values of `encoded`, which is padded as a page is and
 * has at most `entries` of them. Any other encoding is refused. */
DQ_CHECKED dq_status transcode_to_plain(const struct leaf *leaf, int64_t encoding,
                                        struct bytes encoded, size_t entries, struct buffer *plain,
                                        struct dq_error *err);

/* --- From the levels of leaves to lists and structs. */

/* The vector of `type`, from the last batches of the file's `leaves`. */
DQ_CHECKED dq_status assemble(struct arena *scratch, const struct leaf_reader *leaves,
                              const struct type *type, const struct nesting *shape,
                              struct vector *out, struct dq_error *err);

/* --- From a column's vector to the levels and values of its leaves: the reverse of assemble.h. */

/* Adds the rows `rows[0..count)`, or with NULL the first `count`, to the column's leaves, which
 * start at `*leaves`, and moves that past them. */
DQ_CHECKED dq_status shred(struct arena *scratch, const struct vector *column, const uint32_t *rows,
                           size_t count, struct leaf_writer **leaves, struct dq_error *err);

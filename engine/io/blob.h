/* Bytes of a known size that can be read at any offset: all that a format knows of where it is. */
#pragma once

#include <sys/stat.h>

#include "engine/io/parallel.h"
#include "model/base/buffer.h"

struct blob_reader;

/* It holds no descriptor, so a partition may have any number. */
struct blob {
    /* Exactly `size` bytes. Fails if the blob is no longer at its `version`. */
    dq_status (*read_at)(struct blob_reader *reader, int64_t offset, void *data, size_t size,
                         struct dq_error *err);
    /* Optional: starts to fetch what will soon be read. A failure shows when that is read. */
    void (*expect)(const struct blob *blob, int64_t offset, int64_t size);
    const char *name; /* for messages */
    int64_t size;
    uint64_t version;
    const void *home; /* the rest is for `read_at` */
    int64_t start;
};

/* One thread's way into a blob. Start with {.blob = ...}; it opens what it needs when first read.
 */
struct blob_reader {
    const struct blob *blob;
    bool is_open;
    int fd;
};

DQ_CHECKED static inline dq_status blob_read_at(struct blob_reader *reader, int64_t offset,
                                                void *data, size_t size, struct dq_error *err)
{
    return reader->blob->read_at(reader, offset, data, size, err);
}

void blob_reader_close(struct blob_reader *reader);

static inline void blob_expect(const struct blob *blob, int64_t offset, int64_t size)
{
    if (blob->expect)
        blob->expect(blob, offset, size);
}

/* Hands `size` bytes from `offset` on to `visit`, a block at a time. */
typedef dq_status block_visitor(void *context, struct bytes block, struct dq_error *err);
DQ_CHECKED dq_status blob_visit(const struct blob *blob, int64_t offset, int64_t size,
                                struct progress *progress, block_visitor *visit, void *context,
                                struct dq_error *err);

/* Borrows `bytes` and `name`. */
struct blob blob_of_bytes(struct bytes bytes, const char *name);

/* For a `read_at`: refuses a range that the blob does not hold. */
DQ_CHECKED dq_status blob_check_range(const struct blob *blob, int64_t offset, size_t size,
                                      struct dq_error *err);

/* A regular file as it is now. Borrows `path`. */
DQ_CHECKED dq_status blob_of_file(const char *path, struct blob *out, struct dq_error *err);

/* A digest of a file's inode, size and time. */
uint64_t file_version(const struct stat *about);

/* One scratch file for all of a partition that cannot be read in place. Zeroed, it is unused. */
struct spool {
    bool is_open;
    int fd;
    int64_t size;
};

DQ_CHECKED dq_status spool_append(struct spool *spool, struct bytes bytes, struct dq_error *err);

/* Sets `size` bytes aside, which take no room until they are written. Other threads may write and
 * read theirs meanwhile. */
DQ_CHECKED dq_status spool_reserve(struct spool *spool, int64_t size, int64_t *start,
                                   struct dq_error *err);
DQ_CHECKED dq_status spool_write_at(const struct spool *spool, int64_t offset, struct bytes bytes,
                                    struct dq_error *err);
DQ_CHECKED dq_status spool_read_at(const struct spool *spool, int64_t offset, void *data,
                                   size_t size, struct dq_error *err);

/* What was appended since the spool's size was `start`. Borrows `spool` and `name`. */
struct blob spool_blob(const struct spool *spool, int64_t start, const char *name);
void spool_close(struct spool *spool);

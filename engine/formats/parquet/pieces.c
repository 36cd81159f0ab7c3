#include "engine/formats/parquet/pieces.h"

#include "engine/formats/parquet/page.h"

enum {
    BATCH_BYTES = 16 << 20,    /* wide or long rows come in shorter batches */
    PIECE_BATCHES = 64,        /* a row group is not cut finer than this, */
    ENOUGH_PIECES = 32,        /* nor finer than it takes to keep the cores busy, */
    PIECE_ROW_LIMIT = 1 << 22, /* but always this fine */
};

size_t group_batch_rows(const struct row_group *group)
{
    return DQ_MAX(DQ_MIN(BATCH_BYTES / (group->row_size + 1), BATCH_ROWS), 1);
}

/* The rows of a page, among the first few columns of 8-byte values that have no dictionary: most
 * writers give them all the same number. 1 if there is none; damage is left for the reading. */
static dq_status find_page_rows(const struct parquet_file *file, const struct row_group *group,
                                int64_t *out, struct dq_error *err)
{
    enum { TRIED_COLUMNS = 8 };
    struct page_input input = {.file = file, .reader.blob = file->blob};
    dq_status rc = DQ_OK;
    *out = 1;
    for (size_t i = 0, tried = 0;
         rc == DQ_OK && *out == 1 && i < file->schema.n_leaves && tried < TRIED_COLUMNS; i++) {
        const struct leaf *leaf = &file->schema.leaves[i];
        struct page_header header;
        if (leaf->width != sizeof(int64_t) || leaf->levels.repetition > 0)
            continue;
        tried++;
        rc = page_read_header(&input, group->chunks[i].start, &header, err);
        if (rc == DQ_OK && header.kind != PAGE_DICTIONARY)
            *out = DQ_MAX((int64_t)header.entries, 1);
    }
    page_input_free(&input);
    return rc == DQ_INVALID ? DQ_OK : rc;
}

/* A page that a cut goes through is decompressed for both pieces. */
dq_status cut_pieces(const struct parquet_file *file, int64_t rows, struct buffer *pieces,
                     struct dq_error *err)
{
    int64_t share = DQ_MIN(rows / ENOUGH_PIECES, PIECE_ROW_LIMIT);
    for (const struct row_group *group = file->groups; group < file->groups + file->n_groups;
         group++) {
        int64_t least = DQ_MAX(share, PIECE_BATCHES * (int64_t)group_batch_rows(group));
        int64_t count = DQ_MAX(group->rows / least, 1), page = 1;
        int64_t length = (group->rows + count - 1) / count;
        if (count > 1)
            DQ_TRY(find_page_rows(file, group, &page, err));
        if (page <= length)
            length = (length + page / 2) / page * page;
        for (int64_t start = 0; start < group->rows; start += length) {
            struct row_range piece = {group, start, DQ_MIN(start + length, group->rows)};
            buffer_append(pieces, &piece, sizeof piece);
        }
    }
    return buffer_status(pieces, err);
}

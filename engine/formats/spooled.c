#include "engine/formats/spooled.h"

#include <stdlib.h>

#include "engine/formats/cells/cells.h"

enum { PIECE_ROWS = 16 * BATCH_ROWS };

struct block {
    int64_t start, first_row;
    size_t size, rows;
};

struct spooled_cursor {
    struct cursor base;
    const bool *wanted;
    struct blob_reader reader;
    size_t block, end;  /* what is left of the piece */
    struct arena arena; /* of one batch */
};

static size_t count_blocks(const struct spooled_source *source)
{
    return source->blocks.size / sizeof(struct block);
}

/* `pieces` has the first block of each piece but the first. */
static size_t first_block(const struct spooled_source *source, size_t piece)
{
    if (piece >= source->base.n_pieces)
        return count_blocks(source);
    return piece ? ((const size_t *)source->pieces.data)[piece - 1] : 0;
}

static dq_status open_cursor(const struct source *base, const bool *wanted, struct cursor **out,
                             struct dq_error *err)
{
    struct spooled_cursor *cursor = malloc(sizeof *cursor);
    *out = NULL;
    if (!cursor)
        return dq_no_memory(err);
    *cursor = (struct spooled_cursor){.base = {base},
                                      .wanted = wanted,
                                      .reader.blob = &((const struct spooled_source *)base)->blob};
    *out = &cursor->base;
    return DQ_OK;
}

static dq_status seek(struct cursor *base, size_t piece, struct dq_error *err)
{
    (void)err;
    struct spooled_cursor *cursor = (struct spooled_cursor *)base;
    cursor->block = first_block((const struct spooled_source *)base->source, piece);
    cursor->end = first_block((const struct spooled_source *)base->source, piece + 1);
    return DQ_OK;
}

static dq_status next(struct cursor *base, struct batch *batch, struct dq_error *err)
{
    struct spooled_cursor *cursor = (struct spooled_cursor *)base;
    const struct spooled_source *source = (const struct spooled_source *)base->source;
    arena_reset(&cursor->arena);
    struct vector *columns = ARENA_NEW(&cursor->arena, struct vector, source->base.n_columns);
    if (!columns)
        return dq_no_memory(err);
    *batch = (struct batch){
        .columns = columns, .n_columns = source->base.n_columns, .file = source->file};
    if (cursor->block >= cursor->end)
        return DQ_OK;
    const struct block *block = (const struct block *)source->blocks.data + cursor->block++;
    char *data = ARENA_RAW(&cursor->arena, char, block->size + CELL_PADDING);
    if (!data)
        return dq_no_memory(err);
    DQ_TRY(blob_read_at(&cursor->reader, block->start, data, block->size, err));
    memset(data + block->size, 0, CELL_PADDING);
    batch->rows = block->rows;
    batch->first_place = block->first_row + 1;
    return source->decode(&(struct spooled_batch){.source = source,
                                                  .block = {data, block->size},
                                                  .rows = block->rows,
                                                  .first_row = block->first_row,
                                                  .wanted = cursor->wanted,
                                                  .arena = &cursor->arena,
                                                  .columns = columns},
                          err);
}

static void close_cursor(struct cursor *base)
{
    struct spooled_cursor *cursor = (struct spooled_cursor *)base;
    blob_reader_close(&cursor->reader);
    arena_free(&cursor->arena);
    free(cursor);
}

static void close_source(struct source *base)
{
    struct spooled_source *source = (struct spooled_source *)base;
    spool_close(&source->own);
    buffer_free(&source->blocks);
    buffer_free(&source->pieces);
}

void spooled_begin(struct spooled_source *source, block_decoder *decode, const char *file,
                   struct spool *shared)
{
    static const struct source_ops ops = {.open_cursor = open_cursor,
                                          .seek = seek,
                                          .next = next,
                                          .close_cursor = close_cursor,
                                          .close = close_source};
    source->base.ops = &ops;
    source->base.n_pieces = 1;
    source->decode = decode;
    source->file = file;
    source->spool = shared ? shared : &source->own;
    source->start = source->spool->size;
}

dq_status spooled_add(struct spooled_source *source, struct bytes block, size_t rows,
                      struct dq_error *err)
{
    struct source *base = &source->base;
    struct block added = {source->spool->size - source->start, base->rows, block.size, rows};
    if (rows == 0)
        return DQ_OK;
    DQ_TRY(spool_append(source->spool, block, err));
    if (base->rows >= (int64_t)base->n_pieces * PIECE_ROWS) {
        buffer_append(&source->pieces, &(size_t){count_blocks(source)}, sizeof(size_t));
        base->n_pieces++;
    }
    buffer_append(&source->blocks, &added, sizeof added);
    base->rows += (int64_t)rows;
    source->blob = spool_blob(source->spool, source->start, "the copy of the rows in $TMPDIR");
    return source->pieces.failed ? dq_no_memory(err) : buffer_status(&source->blocks, err);
}

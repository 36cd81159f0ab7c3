/* A Parquet file as a source: its cursors. */
#include "engine/formats/parquet/parquet.h"

#include <stdlib.h>

#include "engine/formats/parquet/codings.h"
#include "engine/formats/parquet/pieces.h"
#include "engine/formats/parquet/read_ahead.h"
#include "engine/formats/parquet/spill.h"
#include "engine/formats/reader.h"

enum {
    PAGE_BUDGET = 64 << 20, /* for the pages that one cursor holds */
    HELD_DICTIONARY = 32 << 20,
    USUAL_PAGE = 1 << 20,
    SMALL_CHUNK = 32 << 10, /* not worth spilling */
    SPILL_BATCHES = 128,    /* decoded ahead at a time */
};

struct parquet_source {
    struct source base;
    struct parquet_file file;
    struct buffer pieces; /* of struct row_range */
    struct dictionary_shelf *shelf;
    struct read_ahead *ahead;
};

enum leaf_use { LEAF_UNUSED, LEAF_STREAMED, LEAF_SPILLED };

struct cursor_leaf {
    enum leaf_use use; /* in the current row group */
    int64_t spill_place;
};

struct parquet_cursor {
    struct cursor base;
    const bool *wanted;
    struct page_input input;
    struct arena scratch;        /* for one batch */
    struct leaf_reader *readers; /* one for each leaf */
    struct cursor_leaf *leaves;
    struct vector *columns;
    struct leaf_spill spill;
    struct leaf_reader spill_reader; /* serves each spilled leaf in turn */
    int64_t spilled_until;           /* a row of the group */
    struct row_range rest;           /* of the current piece */
};

static bool is_read(const struct leaf *leaf, const bool *wanted)
{
    return wanted[leaf->column] && !leaf->is_dropped;
}

static void close_cursor(struct cursor *base)
{
    struct parquet_cursor *cursor = (struct parquet_cursor *)base;
    for (size_t i = 0; cursor->readers && i < cursor->input.file->schema.n_leaves; i++)
        leaf_reader_free(&cursor->readers[i]);
    page_input_free(&cursor->input);
    arena_free(&cursor->scratch);
    leaf_spill_free(&cursor->spill);
    leaf_reader_free(&cursor->spill_reader);
    free(cursor->leaves);
    free(cursor->readers);
    free(cursor->columns);
    free(cursor);
}

static dq_status prepare_cursor(struct parquet_cursor *cursor, struct dq_error *err)
{
    const struct source *source = cursor->base.source;
    const struct parquet_file *file = cursor->input.file;
    cursor->readers = calloc(file->schema.n_leaves + 1, sizeof *cursor->readers);
    cursor->columns = calloc(source->n_columns + 1, sizeof *cursor->columns);
    cursor->leaves = calloc(file->schema.n_leaves + 1, sizeof *cursor->leaves);
    if (!cursor->readers || !cursor->columns || !cursor->leaves)
        return dq_no_memory(err);
    for (size_t i = 0; i < file->schema.n_leaves; i++) {
        const struct leaf *leaf = &file->schema.leaves[i];
        cursor->readers[i].pages.leaf = leaf;
        cursor->readers[i].keeps_levels = source->columns[leaf->column].type.n_fields > 0;
    }
    return DQ_OK;
}

static dq_status open_cursor(const struct source *source, const bool *wanted, struct cursor **out,
                             struct dq_error *err)
{
    const struct parquet_source *parquet = (const struct parquet_source *)source;
    struct parquet_cursor *cursor = malloc(sizeof *cursor);
    *out = NULL;
    if (!cursor)
        return dq_no_memory(err);
    *cursor = (struct parquet_cursor){.base.source = source,
                                      .wanted = wanted,
                                      .input = {.file = &parquet->file,
                                                .shelf = parquet->shelf,
                                                .ahead = parquet->ahead,
                                                .reader.blob = parquet->file.blob}};
    dq_status rc = prepare_cursor(cursor, err);
    if (rc == DQ_OK)
        *out = &cursor->base;
    else
        close_cursor(&cursor->base);
    return rc;
}

/* Says where `reader` failed, and leaves the cursor at no place. */
static dq_status fail_in(struct parquet_cursor *cursor, const struct leaf_reader *reader,
                         dq_status rc, struct dq_error *err)
{
    const struct parquet_file *file = cursor->input.file;
    dq_error_prefix(err, "%s: row group %td, column '%s', page at byte %lld", file->blob->name,
                    cursor->rest.group - file->groups + 1,
                    cursor->base.source->columns[reader->pages.leaf->column].name,
                    (long long)reader->pages.page_start);
    cursor->rest = (struct row_range){0};
    return rc;
}

/* The smallest chunks get the budget first: most are dictionary codes, which grow most if they are
 * decoded ahead. */
static void choose_streamed_leaves(struct parquet_cursor *cursor, const struct row_group *group)
{
    int64_t held = 0;
    for (int64_t most = SMALL_CHUNK; most <= USUAL_PAGE; most *= 2) {
        for (size_t i = 0; i < cursor->input.file->schema.n_leaves; i++) {
            int64_t size = DQ_MIN(group->chunks[i].plain_size, USUAL_PAGE);
            bool never_spills = size <= SMALL_CHUNK || cursor->readers[i].keeps_levels;
            bool fits = size <= most && held + size <= PAGE_BUDGET;
            if (cursor->leaves[i].use == LEAF_SPILLED && (never_spills || fits)) {
                cursor->leaves[i].use = LEAF_STREAMED;
                held += size;
            }
        }
    }
}

static void start_group(struct parquet_cursor *cursor, const struct row_group *group)
{
    for (size_t i = 0; i < cursor->input.file->schema.n_leaves; i++) {
        struct leaf_reader *reader = &cursor->readers[i];
        cursor->leaves[i].use =
            is_read(reader->pages.leaf, cursor->wanted) ? LEAF_SPILLED : LEAF_UNUSED;
        leaf_reader_start(reader, &group->chunks[i]);
    }
    choose_streamed_leaves(cursor, group);
}

/* Within a row group the readers go on from where they are, and keep their dictionaries. */
static dq_status seek(struct cursor *base, size_t index, struct dq_error *err)
{
    struct parquet_cursor *cursor = (struct parquet_cursor *)base;
    const struct parquet_source *source = (const struct parquet_source *)base->source;
    struct row_range piece = ((const struct row_range *)source->pieces.data)[index];
    bool goes_on = piece.group == cursor->rest.group && piece.start >= cursor->rest.start;
    size_t skipped = (size_t)(piece.start - (goes_on ? cursor->rest.start : 0));
    if (!goes_on)
        start_group(cursor, piece.group);
    cursor->rest = piece;
    cursor->spilled_until = piece.start;
    for (size_t i = 0; skipped > 0 && i < source->file.schema.n_leaves; i++) {
        struct leaf_reader *reader = &cursor->readers[i];
        if (cursor->leaves[i].use != LEAF_STREAMED)
            continue;
        dq_status rc = leaf_reader_skip(reader, &cursor->input, &cursor->scratch, skipped, err);
        if (rc != DQ_OK)
            return fail_in(cursor, reader, rc, err);
    }
    return DQ_OK;
}

/* The rows of the batch that starts at the group's row `start`. */
static size_t rows_at(const struct parquet_cursor *cursor, int64_t start)
{
    return DQ_MIN(group_batch_rows(cursor->rest.group), (size_t)(cursor->rest.end - start));
}

static dq_status read_leaf(struct parquet_cursor *cursor, struct leaf_reader *reader, int64_t start,
                           struct dq_error *err)
{
    size_t rows = rows_at(cursor, start);
    bool spills = reader == &cursor->spill_reader;
    reader->rows_wanted = (size_t)((spills ? cursor->spilled_until : cursor->rest.end) - start);
    DQ_TRY(leaf_reader_read(reader, &cursor->input, &cursor->scratch, rows, err));
    if (start + (int64_t)rows == cursor->rest.group->rows && reader->pages.entries > 0)
        return dq_fail(err, "the pages have more rows than the footer says");
    return DQ_OK;
}

static dq_status leaf_spill_leaf(struct parquet_cursor *cursor, size_t leaf, struct dq_error *err)
{
    struct leaf_reader *reader = &cursor->spill_reader;
    int64_t row = cursor->rest.start;
    reader->pages.leaf = cursor->readers[leaf].pages.leaf;
    leaf_reader_start(reader, &cursor->rest.group->chunks[leaf]);
    cursor->leaves[leaf].spill_place = leaf_spill_end(&cursor->spill);
    DQ_TRY(leaf_reader_skip(reader, &cursor->input, &cursor->scratch, (size_t)row, err));
    for (; row < cursor->spilled_until; row += (int64_t)reader->vector.length) {
        arena_reset(&cursor->scratch);
        DQ_TRY(read_leaf(cursor, reader, row, err));
        DQ_TRY(leaf_spill_put(&cursor->spill, &reader->vector, err));
    }
    return leaf_spill_flush(&cursor->spill, err);
}

static dq_status leaf_spill_ahead(struct parquet_cursor *cursor, struct dq_error *err)
{
    int64_t rows = SPILL_BATCHES * (int64_t)group_batch_rows(cursor->rest.group);
    cursor->spilled_until = DQ_MIN(cursor->rest.start + rows, cursor->rest.end);
    for (size_t i = 0, spilled = 0; i < cursor->input.file->schema.n_leaves; i++) {
        if (cursor->leaves[i].use != LEAF_SPILLED)
            continue;
        if (spilled++ == 0)
            DQ_TRY(leaf_spill_restart(&cursor->spill, err));
        dq_status rc = leaf_spill_leaf(cursor, i, err);
        if (rc != DQ_OK)
            return fail_in(cursor, &cursor->spill_reader, rc, err);
    }
    return DQ_OK;
}

static dq_status read_leaves(struct parquet_cursor *cursor, size_t rows, struct dq_error *err)
{
    if (cursor->rest.start == cursor->spilled_until)
        DQ_TRY(leaf_spill_ahead(cursor, err));
    arena_reset(&cursor->scratch);
    for (size_t i = 0; i < cursor->input.file->schema.n_leaves; i++) {
        struct leaf_reader *reader = &cursor->readers[i];
        dq_status rc = DQ_OK;
        if (cursor->leaves[i].use == LEAF_STREAMED)
            rc = read_leaf(cursor, reader, cursor->rest.start, err);
        else if (cursor->leaves[i].use == LEAF_SPILLED)
            rc = leaf_spill_take(&cursor->spill, &cursor->leaves[i].spill_place,
                                 reader->pages.leaf->type, rows, &cursor->scratch, &reader->vector,
                                 err);
        if (rc != DQ_OK)
            return fail_in(cursor, reader, rc, err);
    }
    return DQ_OK;
}

static dq_status next(struct cursor *base, struct batch *batch, struct dq_error *err)
{
    struct parquet_cursor *cursor = (struct parquet_cursor *)base;
    const struct source *source = base->source;
    const struct parquet_file *file = cursor->input.file;
    struct row_range *rest = &cursor->rest;
    *batch = (struct batch){
        .columns = cursor->columns, .n_columns = source->n_columns, .file = file->blob->name};
    if (rest->start == rest->end)
        return DQ_OK;
    size_t rows = rows_at(cursor, rest->start);
    DQ_TRY(read_leaves(cursor, rows, err));
    for (size_t i = 0; i < source->n_columns; i++) {
        const struct nesting *shape = &file->schema.shapes[i];
        if (!cursor->wanted[i])
            continue;
        dq_status rc = assemble(&cursor->scratch, cursor->readers, &source->columns[i].type, shape,
                                &cursor->columns[i], err);
        if (rc != DQ_OK)
            return fail_in(cursor, &cursor->readers[shape->first_leaf], rc, err);
    }
    batch->rows = rows;
    batch->first_place = rest->group->first_row + rest->start + 1;
    rest->start += (int64_t)rows;
    return DQ_OK;
}

static dq_status read_ahead(struct source *base, const struct hint_index *hints, size_t threads,
                            struct dq_error *err)
{
    struct parquet_source *source = (struct parquet_source *)base;
    const struct parquet_schema *schema = &source->file.schema;
    bool *wanted = ARENA_RAW(&base->arena, bool, schema->n_leaves);
    if (!wanted)
        return dq_no_memory(err);
    for (size_t i = 0; i < schema->n_leaves; i++)
        wanted[i] = json_object_size(hints->names) == 0 ||
                    hint_find(hints, base->columns[schema->leaves[i].column].name);
    return read_ahead_start(&source->file, wanted, threads, &source->ahead, err);
}

/* Chunks that lie side by side are asked for together. */
static void expect(const struct source *base, const bool *wanted, size_t piece)
{
    const struct parquet_source *source = (const struct parquet_source *)base;
    const struct parquet_file *file = &source->file;
    const struct row_group *group = ((const struct row_range *)source->pieces.data)[piece].group;
    int64_t start = 0, end = 0;
    for (size_t i = 0; i < file->schema.n_leaves; i++) {
        if (!is_read(&file->schema.leaves[i], wanted))
            continue;
        if (group->chunks[i].start != end) {
            blob_expect(file->blob, start, end - start);
            start = group->chunks[i].start;
        }
        end = group->chunks[i].end;
    }
    blob_expect(file->blob, start, end - start);
}

static void close_source(struct source *base)
{
    struct parquet_source *source = (struct parquet_source *)base;
    read_ahead_stop(source->ahead);
    buffer_free(&source->pieces);
}

static const struct source_ops parquet_ops = {
    .open_cursor = open_cursor,
    .seek = seek,
    .next = next,
    .close_cursor = close_cursor,
    .close = close_source,
    .read_ahead = read_ahead,
    .expect = expect,
};

static dq_status read_structure(struct parquet_source *source, const struct blob *blob,
                                struct dq_error *err)
{
    source->file.blob = blob;
    source->shelf = ARENA_RAW(&source->base.arena, struct dictionary_shelf, 1);
    if (!source->shelf)
        return dq_no_memory(err);
    *source->shelf =
        (struct dictionary_shelf){.lock = PTHREAD_MUTEX_INITIALIZER, .held_limit = HELD_DICTIONARY};
    struct blob_reader reader = {.blob = blob};
    dq_status rc = parquet_footer_read(&reader, &source->file, &source->base, err);
    blob_reader_close(&reader);
    if (rc == DQ_OK)
        rc = cut_pieces(&source->file, source->base.rows, &source->pieces, err);
    source->base.n_pieces = source->pieces.size / sizeof(struct row_range);
    return rc;
}

static dq_status open_file(const struct blob *blob, struct parquet_source **out,
                           struct dq_error *err)
{
    if (!(*out = calloc(1, sizeof **out)))
        return dq_no_memory(err);
    (*out)->base.ops = &parquet_ops;
    return read_structure(*out, blob, err);
}

dq_status parquet_open(const struct blob *blob, const struct source_request *request,
                       struct source **out, struct dq_error *err)
{
    struct parquet_source *source = NULL;
    dq_status rc = open_file(blob, &source, err);
    if (rc == DQ_OK)
        rc = int96_choose_units(&source->base, &source->file, request->progress, err);
    return source_finish((struct source *)source, rc, out);
}

dq_status parquet_open_in_micros(const struct blob *blob, struct source **out, struct dq_error *err)
{
    struct parquet_source *source = NULL;
    dq_status rc = open_file(blob, &source, err);
    for (size_t i = 0; rc == DQ_OK && i < source->file.schema.n_leaves; i++) {
        if (source->file.schema.leaves[i].physical == PHYSICAL_INT96)
            source->file.schema.leaves[i].type->unit = UNIT_MICRO;
    }
    return source_finish((struct source *)source, rc, out);
}

void parquet_limit_dictionaries(struct source *source, size_t bytes)
{
    ((struct parquet_source *)source)->shelf->held_limit = bytes;
}

const struct nesting *parquet_shapes(const struct source *source)
{
    return ((const struct parquet_source *)source)->file.schema.shapes;
}

static bool is_among(const char *const *names, const char *name)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

static void drop_leaves(struct leaf *leaves, const struct type *type, const struct nesting *shape)
{
    leaves[shape->first_leaf].is_dropped = true;
    for (size_t i = 0; i < type->n_fields; i++)
        drop_leaves(leaves, &type->fields[i].type, &shape->children[i]);
}

dq_status parquet_keep_fields(struct source *source, size_t column, const char *const *names,
                              struct dq_error *err)
{
    const struct parquet_schema *schema = &((struct parquet_source *)source)->file.schema;
    struct type *type = &source->columns[column].type;
    struct nesting *shape = &schema->shapes[column];
    size_t kept = 0;
    for (size_t i = 0; type->id == TYPE_STRUCT && i < type->n_fields; i++)
        kept += is_among(names, type->fields[i].name);
    if (kept == 0)
        return DQ_OK;
    /* Leaves point into the old fields, which therefore stay where they are. */
    struct field *fields = ARENA_NEW(&source->arena, struct field, kept);
    if (!fields)
        return dq_no_memory(err);
    for (size_t i = 0, to = 0; i < type->n_fields; i++) {
        if (is_among(names, type->fields[i].name)) {
            fields[to] = type->fields[i];
            shape->children[to++] = shape->children[i];
        } else {
            drop_leaves(schema->leaves, &type->fields[i].type, &shape->children[i]);
        }
    }
    *type = (struct type){.id = TYPE_STRUCT, .fields = fields, .n_fields = kept};
    shape->first_leaf = shape->children[0].first_leaf;
    return DQ_OK;
}

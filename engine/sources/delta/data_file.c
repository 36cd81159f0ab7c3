#include "engine/sources/delta/data_file.h"

#include <stdlib.h>

#include "engine/expr/value.h"
#include "engine/formats/parquet/parquet.h"
#include "engine/formats/reader.h"
#include "engine/sources/delta/conform.h"
#include "model/base/hash.h"

/* The Parquet file, and where it has each of the table's columns. */
struct stored_file {
    struct source *source;
    struct field_origin *origins;
};

struct data_source {
    struct source base;
    struct data_file file;
    struct stored_file kept;   /* zeroed unless the file keeps its footer */
    _Atomic uint64_t expected; /* a hash of what was expected last */
};

struct data_cursor {
    struct cursor base;
    const bool *wanted;
    struct stored_file stored;
    struct cursor *inner;
    struct buffer deleted;    /* a bit for each row */
    struct vector *constants; /* for each column; a partition column's has a type */
    struct arena arena, batch_arena;
};

static void release_source(void *source)
{
    source_close(source);
}

/* What is kept, else a new one that lasts as long as `arena`. */
static dq_status find_stored(struct arena *arena, const struct data_source *source,
                             struct stored_file *out, struct dq_error *err)
{
    const struct data_file *file = &source->file;
    *out = source->kept;
    if (out->source)
        return DQ_OK;
    DQ_TRY(parquet_open_in_micros(file->blob, &out->source, err));
    if (!arena_adopt(arena, out->source, release_source))
        return dq_no_memory(err);
    dq_status rc =
        out->source->rows < file->deletions->count
            ? dq_fail(err, "its deletion vector has more rows than the file")
            : conform_prepare(&out->source->arena, file->schema, out->source, &out->origins, err);
    if (rc == DQ_INVALID)
        dq_error_prefix(err, "%s", file->blob->name);
    return rc;
}

/* NULL if memory runs out. */
static bool *wanted_in_file(struct arena *arena, const struct data_source *source,
                            struct stored_file stored, const bool *wanted)
{
    bool *in_file = ARENA_NEW(arena, bool, stored.source->n_columns);
    for (size_t i = 0; in_file && i < source->base.n_columns; i++) {
        if (wanted[i] && stored.origins[i].from != NAME_UNKNOWN)
            in_file[stored.origins[i].from] = true;
    }
    return in_file;
}

static void close_cursor(struct cursor *base)
{
    struct data_cursor *cursor = (struct data_cursor *)base;
    if (cursor->inner)
        cursor->inner->source->ops->close_cursor(cursor->inner);
    buffer_free(&cursor->deleted);
    arena_free(&cursor->arena);
    arena_free(&cursor->batch_arena);
    free(cursor);
}

/* As long as any batch, so that each needs only a shorter length. Text gets a dictionary of one. */
static dq_status make_constant(struct data_cursor *cursor, const struct data_source *source,
                               size_t key, struct dq_error *err)
{
    const struct delta_schema *schema = source->file.schema;
    struct vector *one = ARENA_NEW(&cursor->arena, struct vector, 1);
    struct vector *out = &cursor->constants[schema->keys[key]];
    size_t length = (size_t)DQ_MIN(cursor->stored.source->rows, (int64_t)BATCH_ROWS);
    if (!one)
        return dq_no_memory(err);
    DQ_TRY(partition_value_read(&cursor->arena, &delta_key(schema, key)->type,
                                source->file.values[key], one, err));
    DQ_TRY(vector_spread(&cursor->arena, one, length, out, err));
    if (one->type->id != TYPE_STRING || vector_is_null(one, 0))
        return DQ_OK;
    out->dictionary = one;
    out->dictionary_id = (uintptr_t)&source->file.values[key];
    out->codes = ARENA_NEW(&cursor->arena, uint32_t, length);
    return out->codes ? DQ_OK : dq_no_memory(err);
}

static dq_status prepare_cursor(struct data_cursor *cursor, const struct data_source *source,
                                struct dq_error *err)
{
    const struct delta_schema *schema = source->file.schema;
    DQ_TRY(find_stored(&cursor->arena, source, &cursor->stored, err));
    const struct source *stored = cursor->stored.source;
    if (stored->n_pieces != source->base.n_pieces)
        return dq_fail(err, "%s: the file changed while it was read", source->file.blob->name);
    const bool *wanted = wanted_in_file(&cursor->arena, source, cursor->stored, cursor->wanted);
    cursor->constants = ARENA_NEW(&cursor->arena, struct vector, source->base.n_columns);
    if (!wanted || !cursor->constants)
        return dq_no_memory(err);
    for (size_t i = 0; i < schema->n_keys; i++) {
        if (cursor->wanted[schema->keys[i]])
            DQ_TRY(make_constant(cursor, source, i, err));
    }
    dq_status rc = deletions_unpack(source->file.deletions, stored->rows, &cursor->deleted, err);
    if (rc == DQ_INVALID)
        dq_error_prefix(err, "%s: its deletion vector", source->file.blob->name);
    return rc == DQ_OK ? stored->ops->open_cursor(stored, wanted, &cursor->inner, err) : rc;
}

static dq_status open_cursor(const struct source *base, const bool *wanted, struct cursor **out,
                             struct dq_error *err)
{
    struct data_cursor *cursor = malloc(sizeof *cursor);
    *out = NULL;
    if (!cursor)
        return dq_no_memory(err);
    *cursor = (struct data_cursor){.base = {base}, .wanted = wanted};
    dq_status rc = prepare_cursor(cursor, (const struct data_source *)base, err);
    if (rc == DQ_OK)
        *out = &cursor->base;
    else
        close_cursor(&cursor->base);
    return rc;
}

static dq_status seek(struct cursor *base, size_t piece, struct dq_error *err)
{
    struct cursor *inner = ((struct data_cursor *)base)->inner;
    return inner->source->ops->seek(inner, piece, err);
}

/* `*kept` stays NULL if the batch loses no row. Else its rows keep their places in the file. */
static dq_status drop_deleted(struct data_cursor *cursor, struct batch *batch,
                              const uint32_t **kept, struct dq_error *err)
{
    size_t first = (size_t)batch->first_place - 1, count = 0;
    if (first / 8 >= cursor->deleted.size)
        return DQ_OK;
    uint32_t *rows = ARENA_RAW(&cursor->batch_arena, uint32_t, batch->rows);
    int64_t *places = ARENA_RAW(&cursor->batch_arena, int64_t, batch->rows);
    if (!rows || !places)
        return dq_no_memory(err);
    for (size_t i = 0; i < batch->rows; i++) {
        rows[count] = (uint32_t)i;
        places[count] = batch->first_place + (int64_t)i;
        count += !row_is_deleted(&cursor->deleted, first + i);
    }
    if (count < batch->rows) {
        *kept = rows;
        batch->rows = count;
        batch->places = places;
    }
    return DQ_OK;
}

static dq_status make_column(struct data_cursor *cursor, const struct batch *batch,
                             const uint32_t *kept, size_t i, struct vector *out,
                             struct dq_error *err)
{
    const struct source_column *column = &cursor->base.source->columns[i];
    struct field_origin origin = cursor->stored.origins[i];
    if (cursor->constants[i].type) {
        *out = cursor->constants[i];
        out->length = batch->rows;
        return DQ_OK;
    }
    struct vector stored = {0};
    if (origin.from != NAME_UNKNOWN) {
        stored = batch->columns[origin.from];
        origin.from = 0;
        if (kept)
            DQ_TRY(vector_take(&cursor->batch_arena, &stored, kept, batch->rows, &stored, err));
    }
    dq_status rc =
        conform_field(&cursor->batch_arena, &column->type, &origin, &stored, batch->rows, out, err);
    if (rc == DQ_INVALID)
        dq_error_prefix(err, "%s: column '%s'", batch->file, column->name);
    return rc;
}

static dq_status next(struct cursor *base, struct batch *batch, struct dq_error *err)
{
    struct data_cursor *cursor = (struct data_cursor *)base;
    const uint32_t *kept = NULL;
    do {
        kept = NULL;
        arena_reset(&cursor->batch_arena);
        DQ_TRY(cursor->inner->source->ops->next(cursor->inner, batch, err));
        if (batch->rows == 0)
            return DQ_OK;
        DQ_TRY(drop_deleted(cursor, batch, &kept, err));
    } while (batch->rows == 0);
    size_t count = base->source->n_columns;
    struct vector *columns = ARENA_NEW(&cursor->batch_arena, struct vector, count);
    if (!columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (cursor->wanted[i])
            DQ_TRY(make_column(cursor, batch, kept, i, &columns[i], err));
    }
    batch->columns = columns;
    batch->n_columns = count;
    return DQ_OK;
}

static dq_status read_ahead(struct source *base, const struct hint_index *hints, size_t threads,
                            struct dq_error *err)
{
    struct stored_file kept = ((struct data_source *)base)->kept;
    if (!kept.source)
        return DQ_OK;
    struct hint_index in_file = {hints->hints, .names = arena_keep(&base->arena, json_object())};
    if (!in_file.names)
        return dq_no_memory(err);
    for (size_t i = 0; i < base->n_columns; i++) {
        size_t from = kept.origins[i].from;
        size_t hint = name_find(hints->names, bytes_of(base->columns[i].name));
        if (from != NAME_UNKNOWN && hint != NAME_UNKNOWN)
            DQ_TRY(name_put(in_file.names, bytes_of(kept.source->columns[from].name), hint, err));
    }
    if (json_object_size(in_file.names) == 0 && json_object_size(hints->names) > 0)
        return DQ_OK;
    return kept.source->ops->read_ahead(kept.source, &in_file, threads, err);
}

/* Every cursor says the same, and only the first need read the footer for it. */
static void expect(const struct source *base, const bool *wanted, size_t piece)
{
    struct data_source *source = (struct data_source *)base;
    uint64_t asked = hash_bytes((struct bytes){(const char *)wanted, base->n_columns}) + piece;
    if (atomic_exchange(&source->expected, asked) == asked)
        return;
    struct arena arena = {0};
    struct stored_file stored;
    struct dq_error ignored;
    const bool *in_file = find_stored(&arena, source, &stored, &ignored) == DQ_OK
                              ? wanted_in_file(&arena, source, stored, wanted)
                              : NULL;
    if (in_file && piece < stored.source->n_pieces)
        stored.source->ops->expect(stored.source, in_file, piece);
    arena_free(&arena);
}

static dq_status measure(struct data_source *source, struct dq_error *err)
{
    struct arena passing = {0};
    struct stored_file stored;
    bool keeps = source->file.keeps_footer;
    dq_status rc = find_stored(keeps ? &source->base.arena : &passing, source, &stored, err);
    if (rc == DQ_OK) {
        source->base.n_pieces = stored.source->n_pieces;
        source->base.rows = stored.source->rows - source->file.deletions->count;
        source->kept = keeps ? stored : source->kept;
    }
    arena_free(&passing);
    return rc;
}

dq_status data_file_open(const struct data_file *file, struct source **out, struct dq_error *err)
{
    static const struct source_ops ops = {.open_cursor = open_cursor,
                                          .seek = seek,
                                          .next = next,
                                          .close_cursor = close_cursor,
                                          .read_ahead = read_ahead,
                                          .expect = expect};
    struct data_source *source = malloc(sizeof *source);
    if (!source)
        return dq_no_memory(err);
    *source = (struct data_source){
        .base = {.ops = &ops, .columns = file->columns, .n_columns = file->schema->row.n_fields},
        .file = *file};
    return source_finish(&source->base, measure(source, err), out);
}

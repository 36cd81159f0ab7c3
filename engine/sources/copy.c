#include "engine/sources/copy.h"

#include <unistd.h>

#include "engine/batch/derived.h"
#include "engine/batch/scan.h"
#include "engine/formats/cells/cells.h"
#include "engine/formats/parquet/writer.h"
#include "engine/formats/reader.h"
#include "engine/io/aside.h"

/* The second name is for cells that were separated by semicolons, a hint of decimal commas. */
static const char kinds_name[] = "_dqview_cells", semicolon_kinds_name[] = "_dqview_cells;";

static const struct type text_type = {.id = TYPE_STRING}, kind_type = {.id = TYPE_UINT8},
                         binary_type = {.id = TYPE_BINARY};

struct copying {
    const struct source *source;
    bool *wanted;
    struct field *fields; /* the wanted columns, then their kinds if any is untyped */
    size_t n_fields, n_untyped;
    struct parquet_writer *writer;
    struct arena arena, scratch;
};

static dq_status list_fields(struct copying *copying, const bool *wanted, struct dq_error *err)
{
    const struct source *source = copying->source;
    struct field *kinds = ARENA_NEW(&copying->arena, struct field, source->n_columns);
    copying->fields = ARENA_NEW(&copying->arena, struct field, source->n_columns + 1);
    copying->wanted = ARENA_NEW(&copying->arena, bool, source->n_columns);
    if (!kinds || !copying->fields || !copying->wanted)
        return dq_no_memory(err);
    bool semicolons = false;
    for (size_t i = 0; i < source->n_columns; i++) {
        const struct source_column *column = &source->columns[i];
        if (!(copying->wanted[i] = !wanted || wanted[i]))
            continue;
        if (column->absent_from || column->other_type_in)
            return dq_fail(err, "its files disagree on the column '%s', which one file cannot show",
                           column->name);
        if (column->has_unreadable)
            return dq_fail(err, "the column '%s' has values that Parquet cannot hold",
                           column->name);
        semicolons |= column->suggests_decimal_comma;
        copying->fields[copying->n_fields++] =
            (struct field){column->name, column->untyped ? text_type : column->type};
        if (column->untyped)
            kinds[copying->n_untyped++] = (struct field){column->name, kind_type};
    }
    if (copying->n_untyped > 0)
        copying->fields[copying->n_fields++] =
            (struct field){semicolons ? semicolon_kinds_name : kinds_name,
                           {.id = TYPE_STRUCT, .fields = kinds, .n_fields = copying->n_untyped}};
    return DQ_OK;
}

/* `*text` is NULL if memory runs out. A blob is spelled in hexadecimal. */
static enum cell_kind spell_cell(struct arena *arena, const struct vector *from, size_t row,
                                 struct bytes *text)
{
    bool is_cell = from->type == &cell_type, unreadable = from->unreadable && from->unreadable[row];
    enum cell_kind kind = is_cell ? from->valid[row] : CELL_BARE;
    *text = bytes_of("");
    if (!unreadable && vector_is_null(from, row))
        return CELL_NULL;
    if (unreadable || (is_cell && kind != CELL_BLOB)) {
        const struct bytes *texts = unreadable ? from->originals : from->texts;
        *text = texts && texts[row].data ? texts[row] : *text;
        return kind;
    }
    struct buffer spelled = {0};
    struct vector blobs = {.type = &binary_type, .length = from->length, .texts = from->texts};
    vector_write_text(&spelled, is_cell ? &blobs : from, row);
    text->size = spelled.size;
    text->data = arena_take_text(arena, &spelled);
    return kind;
}

static dq_status split_cells(struct arena *arena, const struct vector *from, struct vector *texts,
                             struct vector *kinds, struct dq_error *err)
{
    size_t rows = from->length;
    struct bytes *spelled = ARENA_RAW(arena, struct bytes, rows);
    int64_t *numbers = ARENA_RAW(arena, int64_t, rows);
    uint8_t *valid = ARENA_RAW(arena, uint8_t, rows);
    if (!spelled || !numbers || !valid)
        return dq_no_memory(err);
    for (size_t row = 0; row < rows; row++) {
        numbers[row] = spell_cell(arena, from, row, &spelled[row]);
        valid[row] = numbers[row] != CELL_NULL;
        if (!spelled[row].data)
            return dq_no_memory(err);
    }
    *texts = (struct vector){.type = &text_type, .length = rows, .valid = valid, .texts = spelled};
    *kinds = (struct vector){.type = &kind_type, .length = rows, .ints = numbers};
    return DQ_OK;
}

static dq_status copy_batch(void *context, size_t worker, size_t piece, const struct batch *batch,
                            struct dq_error *err)
{
    (void)worker, (void)piece;
    struct copying *copying = context;
    struct arena *arena = &copying->scratch;
    arena_reset(arena);
    struct vector *vectors = ARENA_NEW(arena, struct vector, copying->n_fields);
    struct vector *kinds = ARENA_NEW(arena, struct vector, copying->n_untyped);
    if (!vectors || !kinds)
        return dq_no_memory(err);
    size_t count = 0, untyped = 0;
    for (size_t i = 0; i < batch->n_columns; i++) {
        const struct vector *from = &batch->columns[i];
        if (!copying->wanted[i])
            continue;
        if (copying->source->columns[i].untyped)
            DQ_TRY(split_cells(arena, from, &vectors[count], &kinds[untyped++], err));
        else if (from->type->id == TYPE_NULL)
            DQ_TRY(vector_nulls(arena, &copying->fields[count].type, batch->rows, &vectors[count],
                                err));
        else
            vectors[count] = *from;
        count++;
    }
    if (untyped > 0)
        vectors[count] = (struct vector){
            .type = &copying->fields[count].type, .length = batch->rows, .children = kinds};
    return parquet_writer_add(copying->writer, vectors, batch->rows, err);
}

static dq_status copy_rows(struct copying *copying, const char *path, struct audience audience,
                           struct progress *progress, struct dq_error *err)
{
    DQ_TRY(parquet_writer_open(NULL, path, audience, copying->fields, copying->n_fields,
                               &copying->writer, err));
    DQ_TRY(scan_source(copying->source,
                       &(struct scan){.wanted = copying->wanted,
                                      .workers = 1,
                                      .progress = progress,
                                      .visit = copy_batch,
                                      .context = copying},
                       err));
    return parquet_writer_commit(copying->writer, err);
}

dq_status source_copy_to_parquet(const struct source *source, const bool *wanted, const char *path,
                                 struct audience audience, struct progress *progress,
                                 struct dq_error *err)
{
    struct copying copying = {.source = source};
    int claim = -1;
    dq_status rc = list_fields(&copying, wanted, err);
    /* A replacement is as readable as what it replaces. */
    if (rc == DQ_OK && access(path, F_OK) == 0)
        rc = audience_impose(audience, path, err);
    if (rc == DQ_OK)
        rc = aside_claim_folder(path, audience, &claim, err);
    if (rc == DQ_OK)
        rc = copy_rows(&copying, path, audience, progress, err);
    parquet_writer_close(copying.writer);
    if (claim >= 0)
        close(claim);
    arena_free(&copying.scratch);
    arena_free(&copying.arena);
    return rc;
}

/* In place; the text is a padded copy. */
static void decode_blob(struct bytes *text)
{
    uint8_t *digits = (uint8_t *)text->data;
    text->size /= 2;
    for (size_t i = 0; i < text->size; i++) {
        int high = digits[2 * i], low = digits[2 * i + 1];
        digits[i] =
            (uint8_t)(((high & 15) + 9 * (high > '9')) << 4 | ((low & 15) + 9 * (low > '9')));
    }
}

static dq_status join_cells(struct arena *arena, const struct vector *kinds, struct vector *column,
                            struct dq_error *err)
{
    struct cells cells;
    DQ_TRY(cells_new(arena, column->length, &cells, err));
    for (size_t row = 0; row < column->length; row++) {
        int64_t kind = vector_is_null(column, row) ? CELL_NULL : kinds->ints[row];
        if (kind < CELL_NULL || kind > CELL_BLOB)
            return dq_fail(err, "the column %s is damaged", kinds_name);
        struct bytes text = kind == CELL_NULL ? bytes_of("") : column->texts[row];
        DQ_TRY(cells_copy(arena, cells, row, (enum cell_kind)kind, text, err));
        if (kind == CELL_BLOB)
            decode_blob(&cells.texts[row]);
    }
    *column = cells_vector(cells, column->length);
    return DQ_OK;
}

static dq_status restore_batch(const struct derivation *at, struct batch *batch,
                               struct vector *columns, struct dq_error *err)
{
    const struct source *source = at->context;
    const struct vector *kinds = columns[source->n_columns].children;
    for (size_t i = 0, untyped = 0; i < source->n_columns; i++) {
        if (source->columns[i].untyped && at->wanted[i])
            DQ_TRY(join_cells(at->arena, &kinds[untyped], &columns[i], err));
        untyped += source->columns[i].untyped;
    }
    (void)batch;
    return DQ_OK;
}

static bool is_copy(const struct source *source)
{
    const struct source_column *last =
        source->n_columns > 0 ? &source->columns[source->n_columns - 1] : NULL;
    return last && last->type.id == TYPE_STRUCT && !last->untyped &&
           (strcmp(last->name, kinds_name) == 0 || strcmp(last->name, semicolon_kinds_name) == 0);
}

/* Hides the last column, and marks the ones that it describes as untyped. */
static dq_status restore_columns(struct source *source, struct dq_error *err)
{
    const struct source_column *kinds = &source->columns[--source->n_columns];
    size_t found = 0;
    for (size_t i = 0; i < source->n_columns; i++) {
        struct source_column *column = &source->columns[i];
        if (column->untyped || column->absent_from || column->other_type_in)
            return dq_fail(err, "a quarantined file is read by itself, not in a folder");
        const struct field *kind = found < kinds->type.n_fields ? &kinds->type.fields[found] : NULL;
        if (!kind || strcmp(kind->name, column->name) != 0 || kind->type.id != kind_type.id ||
            column->type.id != text_type.id)
            continue;
        *column = (struct source_column){.name = column->name,
                                         .untyped = true,
                                         .suggests_decimal_comma =
                                             strcmp(kinds->name, semicolon_kinds_name) == 0};
        found++;
    }
    if (found < kinds->type.n_fields || kinds->absent_from || kinds->other_type_in)
        return dq_fail(err, "the column %s does not describe the others", kinds_name);
    return DQ_OK;
}

dq_status copy_restore(struct source **source, struct dq_error *err)
{
    if (!is_copy(*source))
        return DQ_OK;
    struct derived_source *cells = derived_source_new(*source, restore_batch);
    if (!cells)
        return source_finish(*source, dq_no_memory(err), source);
    cells->owns_inner = true;
    cells->context = &cells->base;
    return source_finish(&cells->base, restore_columns(&cells->base, err), source);
}

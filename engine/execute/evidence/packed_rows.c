/* A packed row is its place, its file's name, its failed rules, and then for each kept column a
 * value as vector_encode writes it, a `cell_kind`, and for two of the kinds a length and a text.
 * A sensitive column has its traits instead. */
#include "engine/execute/evidence/packed_rows.h"

#include "engine/execute/evidence/traits.h"
#include "engine/execute/row_bits.h"
#include "model/base/encodings.h"
#include "model/base/hash.h"

enum packed_kind { CELL_WHOLE, CELL_SHORTENED, CELL_UNREADABLE };

static void append_shortened(struct buffer *out, struct bytes text)
{
    size_t size = utf8_cut(text, LONGEST_KEPT_VALUE);
    buffer_append(out, text.data, size);
    buffer_puts(out, size < text.size ? "…" : "");
}

json_t *value_shortened(json_t *json)
{
    if (dq_json_bytes(json).size <= LONGEST_KEPT_VALUE)
        return json;
    struct buffer text = {0};
    append_shortened(&text, dq_json_bytes(json));
    json_decref(json);
    return dq_json_from_buffer(&text);
}

static void pack_stand_in(struct buffer *out, enum packed_kind kind, struct bytes text)
{
    uint32_t size = 0;
    buffer_append(out, (char[]){0, (char)kind}, 2);
    buffer_append(out, &size, sizeof size);
    size_t start = out->size;
    append_shortened(out, text);
    size = (uint32_t)(out->size - start);
    if (!out->failed)
        memcpy(out->data + start - sizeof size, &size, sizeof size);
}

static struct bytes original_text(const struct vector *vector, size_t row)
{
    return vector->originals ? vector->originals[row] : bytes_of("");
}

static void pack_cell(struct buffer *out, const struct vector *vector, size_t row)
{
    if (vector->unreadable && vector->unreadable[row]) {
        pack_stand_in(out, CELL_UNREADABLE, original_text(vector, row));
        return;
    }
    size_t start = out->size;
    vector_encode(out, vector, row);
    if (out->size - start <= LONGEST_KEPT_VALUE) {
        buffer_putc(out, CELL_WHOLE);
        return;
    }
    struct buffer text = {0};
    vector_write_text(&text, vector, row);
    out->size = start;
    out->failed |= text.failed;
    pack_stand_in(out, CELL_SHORTENED, buffer_bytes(&text));
    buffer_free(&text);
}

static bool is_sampled(const struct shaped_column *column)
{
    return column->kept && !column->sensitive;
}

void row_pack(struct buffer *out, const struct plan *plan, const struct judged_batch *judged,
              struct bytes failed, size_t row)
{
    const struct batch *batch = judged->batch;
    struct row_place place = {.piece = judged->piece,
                              .row = judged->first_row + (int64_t)row,
                              .place = batch_place(batch, row),
                              .is_line = batch->places_are_lines,
                              .file_size = batch->file ? (uint32_t)strlen(batch->file) : 0,
                              .failed_size = failed.size};
    buffer_append(out, &place, sizeof place);
    buffer_append(out, batch->file, place.file_size);
    buffer_append(out, failed.data, failed.size);
    for (size_t i = 0; i < plan->n_columns; i++) {
        if (is_sampled(&plan->columns[i]))
            pack_cell(out, &batch->columns[i], row);
        else if (plan->columns[i].kept)
            buffer_append(out, &(uint16_t){value_traits(&batch->columns[i], row)},
                          sizeof(uint16_t));
    }
}

/* Reads what follows a value. */
static bool unpack_kind(struct bytes *packed, struct bytes *stand_in, uint8_t *unreadable)
{
    uint8_t kind = 0;
    uint32_t size = 0;
    if (!bytes_take(packed, &kind, 1))
        return false;
    if (kind == CELL_WHOLE)
        return true;
    if (!bytes_take(packed, &size, sizeof size))
        return false;
    *unreadable = kind == CELL_UNREADABLE;
    *stand_in = (struct bytes){packed->data, size};
    return bytes_skip(packed, size);
}

/* `none` is a stand-in of no text for each row, which most columns share. */
static dq_status unpack_column(struct arena *arena, const struct type *type, struct bytes *packed,
                               size_t rows, struct bytes *none, struct sampled_column *out,
                               struct dq_error *err)
{
    struct bytes *stand_ins = none;
    uint8_t *unreadable = ARENA_NEW(arena, uint8_t, rows);
    uint64_t *identities = ARENA_RAW(arena, uint64_t, rows);
    if (!unreadable || !identities)
        return dq_no_memory(err);
    *out = (struct sampled_column){.unreadable = unreadable, .identities = identities};
    for (size_t i = 0; i < rows; i++)
        identities[i] = packed[i].size; /* for now, to measure the cell */
    DQ_TRY(vector_decode(arena, type, packed, rows, &out->values, err));
    for (size_t i = 0; i < rows; i++) {
        struct bytes stand_in = {0};
        if (!unpack_kind(&packed[i], &stand_in, &unreadable[i]))
            return dq_fail(err, "a sampled row is cut short");
        if (stand_in.data && stand_ins == none &&
            !(stand_ins = ARENA_NEW(arena, struct bytes, rows)))
            return dq_no_memory(err);
        stand_ins[i] = stand_in;
        size_t size = identities[i] - packed[i].size;
        identities[i] = hash_bytes((struct bytes){packed[i].data - size, size});
    }
    out->stand_ins = stand_ins;
    return DQ_OK;
}

static dq_status unpack_traits(struct arena *arena, struct bytes *packed, size_t rows,
                               struct sampled_column *out, struct dq_error *err)
{
    uint16_t *traits = ARENA_RAW(arena, uint16_t, rows);
    if (!(out->traits = traits))
        return dq_no_memory(err);
    for (size_t i = 0; i < rows; i++) {
        if (!bytes_take(&packed[i], &traits[i], sizeof *traits) || traits[i] >= 2 * TRAITS_PRESENT)
            return dq_fail(err, "a sampled row is cut short");
    }
    return DQ_OK;
}

dq_status row_table_unpack(struct arena *arena, const struct plan *plan,
                           const struct sample *sample, struct row_table *out, struct dq_error *err)
{
    size_t rows = sample_count(sample);
    struct bytes *packed = ARENA_RAW(arena, struct bytes, rows);
    struct bytes *none = ARENA_NEW(arena, struct bytes, rows);
    *out = (struct row_table){.plan = plan,
                              .rows = rows,
                              .places = ARENA_NEW(arena, struct row_place, rows),
                              .tails = ARENA_RAW(arena, const char *, rows),
                              .columns = ARENA_NEW(arena, struct sampled_column, plan->n_columns)};
    if (!packed || !none || !out->places || !out->tails || !out->columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < rows; i++) {
        struct row_place *place = &out->places[i];
        packed[i] = sample_contents(sample, i);
        bool whole = bytes_take(&packed[i], place, sizeof *place);
        out->tails[i] = packed[i].data;
        if (!whole || !bytes_skip(&packed[i], place->file_size) ||
            !bytes_skip(&packed[i], place->failed_size))
            return dq_fail(err, "a sampled row is cut short");
    }
    for (size_t i = 0; i < plan->n_columns; i++) {
        if (is_sampled(&plan->columns[i]))
            DQ_TRY(unpack_column(arena, &plan->columns[i].type, packed, rows, none,
                                 &out->columns[i], err));
        else if (plan->columns[i].kept)
            DQ_TRY(unpack_traits(arena, packed, rows, &out->columns[i], err));
    }
    return DQ_OK;
}

bool row_table_fails(const struct row_table *table, size_t row, size_t rule)
{
    const char *rules = table->tails[row] + table->places[row].file_size;
    return row_bits_have((struct bytes){rules, table->places[row].failed_size}, rule);
}

static json_t *unreadable_json(struct bytes original)
{
    return json_pack("{so}", "unreadable", dq_json_from_bytes(original));
}

json_t *row_table_cell_json(const struct row_table *table, size_t column, size_t row)
{
    const struct sampled_column *cells = &table->columns[column];
    if (table->plan->columns[column].sensitive)
        return masked_json();
    if (cells->unreadable[row])
        return unreadable_json(cells->stand_ins[row]);
    return cells->stand_ins[row].data ? dq_json_from_bytes(cells->stand_ins[row])
                                      : vector_to_json(&cells->values, row);
}

/* Takes over `values`. */
static json_t *row_json(struct bytes file, bool is_line, int64_t place, json_t *values, int failed)
{
    if (failed) {
        json_decref(values);
        return NULL;
    }
    return json_pack("{so sI so}", "file", file.size ? dq_json_from_bytes(file) : json_null(),
                     is_line ? "line" : "row", (json_int_t)place, "values", values);
}

json_t *row_table_row_json(const struct row_table *table, size_t row)
{
    json_t *values = json_array();
    int failed = 0;
    for (size_t i = 0; i < table->plan->n_columns; i++) {
        if (table->plan->columns[i].kept)
            failed |= json_array_append_new(values, row_table_cell_json(table, i, row));
    }
    const struct row_place *place = &table->places[row];
    return row_json((struct bytes){table->tails[row], place->file_size}, place->is_line,
                    place->place, values, failed);
}

static json_t *batch_cell_json(const struct shaped_column *column, const struct vector *vector,
                               size_t row)
{
    if (column->sensitive)
        return masked_json();
    if (vector->unreadable && vector->unreadable[row])
        return unreadable_json(original_text(vector, row));
    return vector_to_json(vector, row);
}

json_t *batch_row_json(const struct plan *plan, const struct batch *batch, size_t row)
{
    json_t *values = json_array();
    int failed = 0;
    for (size_t i = 0; i < plan->n_columns; i++) {
        if (plan->columns[i].kept)
            failed |= json_array_append_new(
                values, batch_cell_json(&plan->columns[i], &batch->columns[i], row));
    }
    return row_json(bytes_of(batch->file ? batch->file : ""), batch->places_are_lines,
                    batch_place(batch, row), values, failed);
}

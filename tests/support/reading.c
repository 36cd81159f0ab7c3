#include "tests/support/reading.h"

#include <sqlite3.h>

#include "engine/batch/scan.h"
#include "engine/sources/location.h"
#include "model/schema/type.h"

static void parse_hints(const char *text, struct source_request *request)
{
    struct dq_error err;
    struct column_hint *hints = ARENA_NEW(test_arena(), struct column_hint, strlen(text));
    request->hints = hints;
    char *rest = arena_strdup(test_arena(), text);
    for (char *entry; (entry = strtok_r(rest, ";", &rest));) {
        struct column_hint *hint = &hints[request->n_hints++];
        const char *name = strtok_r(entry, " ", &entry);
        hint->sensitive = *name == '!';
        hint->name = name + hint->sensitive;
        assert_ok(type_parse(test_arena(), strtok_r(entry, " ", &entry), &hint->type, &err));
        hint->format = strtok_r(entry, " ", &entry);
    }
}

static json_t *value_at(const struct vector *vector, size_t row)
{
    if (!vector->unreadable || !vector->unreadable[row])
        return vector_to_json(vector, row);
    assert_true(vector_is_null(vector, row));
    return json_pack("{so}", "unreadable", dq_json_from_bytes(vector->originals[row]));
}

static dq_status add_rows(void *context, size_t worker, size_t piece, const struct batch *batch,
                          struct dq_error *err)
{
    (void)worker, (void)piece, (void)err;
    struct table_read *read = context;
    json_t *file = dq_json_from_text(batch->file);
    assert_true(batch->rows <= BATCH_ROWS);
    for (size_t row = 0; row < batch->rows; row++) {
        json_t *values = json_array();
        for (size_t i = 0; i < batch->n_columns; i++)
            json_array_append_new(values, value_at(&batch->columns[i], row));
        json_array_append_new(read->rows, values);
        json_array_append_new(read->places, json_integer(batch_place(batch, row)));
        json_array_append(read->files, file);
    }
    json_decref(file);
    return DQ_OK;
}

static dq_status read_opened(const struct source *source, struct table_read *read,
                             struct dq_error *err)
{
    bool *wanted = ARENA_NEW(test_arena(), bool, source->n_columns);
    for (size_t i = 0; i < source->n_columns; i++) {
        wanted[i] = true;
        read->columns =
            test_printf("%s%s%s %s", read->columns, i ? "; " : "", source->columns[i].name,
                        type_text(test_arena(), &source->columns[i].type));
    }
    read->n_pieces = source->n_pieces;
    DQ_TRY(scan_source(source, &(struct scan){wanted, 1, .visit = add_rows, .context = read}, err));
    for (size_t i = 0; i < json_array_size(source->notes); i++)
        read->notes =
            test_printf("%s%s\n", read->notes, dq_json_text(json_array_get(source->notes, i)));
    return DQ_OK;
}

struct table_read read_source(struct source_request request, const char *hints)
{
    struct table_read read = {.error = "",
                              .columns = "",
                              .rows = test_json("[]"),
                              .places = test_json("[]"),
                              .files = test_json("[]"),
                              .notes = ""};
    struct source *source = NULL;
    struct dq_error err;
    parse_hints(hints, &request);
    if (source_open(&request, &source, &err) != DQ_OK || read_opened(source, &read, &err) != DQ_OK)
        read.error = test_printf("%s", err.message);
    source_close(source);
    return read;
}

struct table_read read_file(const char *path, const char *hints)
{
    return read_source(
        (struct source_request){.location = {.paths = &path, .n_paths = 1, .is_named_now = true}},
        hints);
}

struct table_read read_text(const char *name, const char *text, const char *hints)
{
    return read_file(test_write(name, text), hints);
}

const char *write_database(const char *name, const char *sql)
{
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open(test_path(name), &db), SQLITE_OK);
    if (sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail_with(sqlite3_errmsg(db), __FILE__, __LINE__);
    sqlite3_close(db);
    return test_path(name);
}

const struct blob *test_blob(const char *path)
{
    struct dq_error err;
    struct blob *blob = ARENA_NEW(test_arena(), struct blob, 1);
    assert_non_null(blob);
    assert_ok(blob_of_file(test_printf("%s", path), blob, &err));
    return blob;
}

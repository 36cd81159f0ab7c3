#include "engine/sources/delta/actions.h"

#include "engine/batch/scan.h"
#include "engine/formats/cells/cells.h"
#include "engine/formats/parquet/parquet.h"
#include "engine/formats/reader.h"

#define FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct {
    const char *name;
    const char *const *fields; /* statistics, which are most of a log, are not among them */
    const char *map;           /* the field that is one */
} kinds[] = {
    [ACTION_ADD] = {"add", FIELDS("path", "size", "partitionValues", "deletionVector"),
                    "partitionValues"},
    [ACTION_REMOVE] = {"remove", FIELDS("path", "deletionVector")},
    [ACTION_METADATA] = {"metaData",
                         FIELDS("format", "schemaString", "partitionColumns", "configuration"),
                         "configuration"},
    [ACTION_PROTOCOL] = {"protocol", FIELDS("minReaderVersion", "readerFeatures")},
    [ACTION_SIDECAR] = {"sidecar", FIELDS("path")},
};

struct action_file {
    const struct action_reading *reading;
    const char *name;
    size_t columns[ACTION_KINDS]; /* or NAME_UNKNOWN */
};

/* Parquet yields a map as a list of pairs. */
static dq_status make_object(json_t *action, const char *field, struct dq_error *err)
{
    const json_t *pairs = field ? json_object_get(action, field) : NULL;
    if (!json_is_array(pairs))
        return DQ_OK;
    json_t *object = json_object();
    dq_status rc = DQ_OK;
    for (size_t i = 0; rc == DQ_OK && i < json_array_size(pairs); i++) {
        const char *key = dq_json_text(json_object_get(json_array_get(pairs, i), "key"));
        json_t *value = json_object_get(json_array_get(pairs, i), "value");
        rc = key && value ? dq_json_put(object, key, json_incref(value), err)
                          : dq_fail(err, "'%s' is no map of texts", field);
    }
    if (rc == DQ_OK)
        return dq_json_put(action, field, object, err);
    json_decref(object);
    return rc;
}

/* The caller frees `*out`, whatever happens. */
static dq_status take_action(const struct vector *column, size_t row, enum action_kind kind,
                             json_t **out, struct dq_error *err)
{
    if (column->type != &cell_type)
        *out = vector_to_json(column, row);
    else if (column->valid[row] == CELL_NESTED)
        DQ_TRY(dq_json_parse(column->texts[row], out, err));
    else
        *out = json_null();
    if (!*out)
        return dq_no_memory(err);
    return json_is_object(*out) ? make_object(*out, kinds[kind].map, err)
                                : dq_fail(err, "it is no object");
}

static dq_status visit_action(const struct action_file *file, const struct batch *batch, size_t row,
                              enum action_kind kind, struct dq_error *err)
{
    json_t *action = NULL;
    dq_status rc = take_action(&batch->columns[file->columns[kind]], row, kind, &action, err);
    if (rc == DQ_OK)
        rc = file->reading->visit(file->reading->context, kind, action, err);
    json_decref(action);
    if (rc == DQ_INVALID)
        dq_error_prefix(err, "%s: %s %lld: '%s'", file->name,
                        batch->places_are_lines ? "line" : "row",
                        (long long)batch_place(batch, row), kinds[kind].name);
    return rc;
}

static dq_status visit_batch(void *context, size_t worker, size_t piece, const struct batch *batch,
                             struct dq_error *err)
{
    const struct action_file *file = context;
    (void)worker, (void)piece;
    for (size_t row = 0; row < batch->rows; row++) {
        for (enum action_kind kind = 0; kind < ACTION_KINDS; kind++) {
            size_t column = file->columns[kind];
            if (column != NAME_UNKNOWN && !vector_is_null(&batch->columns[column], row))
                DQ_TRY(visit_action(file, batch, row, kind, err));
        }
    }
    return DQ_OK;
}

static dq_status read_source(struct source *source, bool is_parquet, struct action_file *file,
                             struct dq_error *err)
{
    enum action_kind unread = file->reading->is_checkpoint ? ACTION_REMOVE : ACTION_SIDECAR;
    bool *wanted = ARENA_NEW(&source->arena, bool, source->n_columns);
    if (!wanted)
        return dq_no_memory(err);
    for (enum action_kind kind = 0; kind < ACTION_KINDS; kind++) {
        size_t i = 0;
        while (i < source->n_columns && strcmp(source->columns[i].name, kinds[kind].name) != 0)
            i++;
        file->columns[kind] = i < source->n_columns && kind != unread ? i : NAME_UNKNOWN;
        if (file->columns[kind] == NAME_UNKNOWN)
            continue;
        wanted[i] = true;
        if (is_parquet)
            DQ_TRY(parquet_keep_fields(source, i, kinds[kind].fields, err));
    }
    for (size_t piece = 0; source->ops->expect && piece < source->n_pieces; piece++)
        source->ops->expect(source, wanted, piece);
    struct scan scan = {wanted, .workers = 1, .progress = file->reading->progress,
                        .visit = visit_batch, .context = file};
    return scan_source(source, &scan, err);
}

dq_status actions_read(const struct blob *blob, const struct action_reading *reading,
                       struct dq_error *err)
{
    struct source_request request = {
        .quotes_no_values = true, .threads = 1, .progress = reading->progress};
    struct action_file file = {reading, blob->name, {0}};
    struct source *source = NULL;
    bool is_parquet = !text_equal(strrchr(blob->name, '.'), ".json");
    DQ_TRY(is_parquet ? parquet_open_in_micros(blob, &source, err)
                      : jsonl_open(blob, &request, &source, err));
    /* It is what a crash leaves, and the files of that commit would be missed. */
    dq_status rc = source->n_columns == 0 ? dq_fail(err, "%s: it holds no action", blob->name)
                                          : read_source(source, is_parquet, &file, err);
    source_close(source);
    return rc;
}

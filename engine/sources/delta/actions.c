#include "engine/sources/delta/actions.h"

#include "engine/batch/scan.h"
#include "engine/formats/json/scanner.h"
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
    [ACTION_REMOVE] = {"remove", .fields = FIELDS("path", "deletionVector")},
    [ACTION_METADATA] = {"metaData",
                         FIELDS("format", "schemaString", "partitionColumns", "configuration"),
                         "configuration"},
    [ACTION_PROTOCOL] = {"protocol", .fields = FIELDS("minReaderVersion", "readerFeatures")},
    [ACTION_SIDECAR] = {"sidecar", .fields = FIELDS("path")},
};

struct action_file {
    const struct action_reading *reading;
    const char *name;
    size_t columns[ACTION_KINDS]; /* or NAME_UNKNOWN */
    struct object_scanner scanner;
    struct buffer whole, needed; /* the text of one action */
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

static bool is_needed(enum action_kind kind, const struct record_member *member)
{
    const char *const *field = kinds[kind].fields;
    while (*field && !bytes_are(member->key, *field))
        field++;
    return *field || member->key_has_escapes;
}

/* To scan a field is far quicker than to parse it. */
static dq_status parse_needed(struct action_file *file, struct bytes text, enum action_kind kind,
                              json_t **out, struct dq_error *err)
{
    static const char padding[SCANNER_LOOKAHEAD + 1];
    struct buffer *needed = &file->needed;
    file->whole.size = needed->size = 0;
    buffer_append(&file->whole, text.data, text.size);
    buffer_append(&file->whole, padding, sizeof padding);
    DQ_TRY(buffer_status(&file->whole, err));
    file->scanner = (struct object_scanner){file->whole.data, .members = file->scanner.members};
    file->scanner.members.size = 0;
    bool is_scanned = scan_object(&file->scanner);
    DQ_TRY(buffer_status(&file->scanner.members, err));
    if (!is_scanned)
        return dq_fail(err, "%s", file->scanner.fault);
    const struct record_member *members = (const struct record_member *)file->scanner.members.data;
    buffer_putc(needed, '{');
    for (size_t i = 0; i < file->scanner.members.size / sizeof *members; i++) {
        const struct record_member *member = &members[i];
        const char *quote = member->kind == CELL_STRING ? "\"" : "";
        if (member->kind != CELL_NULL && is_needed(kind, member))
            buffer_printf(needed, "%s\"%.*s\":%s%.*s%s", needed->size > 1 ? "," : "",
                          (int)member->key.size, member->key.data, quote, (int)member->value.size,
                          member->value.data, quote);
    }
    buffer_putc(needed, '}');
    DQ_TRY(buffer_status(needed, err));
    return dq_json_parse(buffer_bytes(needed), out, err);
}

/* The caller frees `*out`, whatever happens. */
static dq_status take_action(struct action_file *file, const struct vector *column, size_t row,
                             enum action_kind kind, json_t **out, struct dq_error *err)
{
    if (column->type != &cell_type)
        *out = vector_to_json(column, row);
    else if (column->valid[row] == CELL_NESTED && *column->texts[row].data == '{')
        DQ_TRY(parse_needed(file, column->texts[row], kind, out, err));
    else
        *out = json_null();
    if (!*out)
        return dq_no_memory(err);
    return json_is_object(*out) ? make_object(*out, kinds[kind].map, err)
                                : dq_fail(err, "it is no object");
}

static dq_status visit_action(struct action_file *file, const struct batch *batch, size_t row,
                              enum action_kind kind, struct dq_error *err)
{
    json_t *action = NULL;
    dq_status rc = take_action(file, &batch->columns[file->columns[kind]], row, kind, &action, err);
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
    struct action_file *file = context;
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
    if (source->n_columns == 0)
        return dq_fail(err, "%s: it holds no action", file->name);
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
    struct action_file file = {reading, .name = blob->name};
    struct source *source = NULL;
    bool is_parquet = !text_equal(strrchr(blob->name, '.'), ".json");
    DQ_TRY(is_parquet ? parquet_open_in_micros(blob, &source, err)
                      : jsonl_open(blob, &request, &source, err));
    dq_status rc = read_source(source, is_parquet, &file, err);
    source_close(source);
    buffer_free(&file.scanner.members);
    buffer_free(&file.whole);
    buffer_free(&file.needed);
    return rc;
}

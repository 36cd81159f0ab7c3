#include "engine/dialects/dialects.h"

#include <stdlib.h>
#include <strings.h>

#include "engine/dialects/dialect.h"
#include "engine/io/files.h"
#include "engine/rules/native/native.h"
#include "model/base/nearest.h"

static dq_status copy_native(const json_t *document, json_t **native, struct dq_error *err)
{
    return (*native = json_deep_copy(document)) ? DQ_OK : dq_no_memory(err);
}

static const struct dialect native_dialect = {.name = "native", .translate = copy_native};

static const struct dialect *const dialects[] = {
    &gx_dialect, &pandera_dialect, &pandera_metadata_dialect, &dataframely_dialect, NULL};

static dq_status find_dialect(const char *name, const struct dialect **out, struct dq_error *err)
{
    struct nearest nearest = {.typed = name};
    *out = &native_dialect;
    if (strcmp(name, native_dialect.name) == 0)
        return DQ_OK;
    nearest_offer(&nearest, native_dialect.name);
    for (size_t i = 0; (*out = dialects[i]); i++) {
        if (strcmp(name, (*out)->name) == 0)
            return DQ_OK;
        nearest_offer(&nearest, (*out)->name);
    }
    return nearest_fail(&nearest, "dialect", err);
}

/* A run's metadata holds its schema under the library's key, which also tells the dialect. */
static const struct dialect *recognise(const json_t **document)
{
    const json_t *dataframely = json_object_get(*document, "dataframely/schema");
    const json_t *pandera = json_object_get(*document, "pandera/schema");
    if (dataframely || pandera) {
        *document = dataframely ? dataframely : pandera;
        return dataframely ? &dataframely_dialect : &pandera_metadata_dialect;
    }
    for (size_t i = 0; dialects[i] && !dq_json_member(*document, "library"); i++) {
        if (dialects[i]->recognises(*document))
            return dialects[i];
    }
    return &native_dialect;
}

static dq_status translate(struct schema *schema, const json_t *document, const char *dialect,
                           struct dq_error *err)
{
    const struct dialect *reader = recognise(&document);
    json_t *native = NULL;
    if (!json_is_object(document))
        return dq_fail(err, "a schema is an object, with keys such as 'columns'");
    if (dialect)
        DQ_TRY(find_dialect(dialect, &reader, err));
    DQ_TRY(reader->translate(document, &native, err));
    return (schema->document = arena_keep(&schema->arena, native)) ? DQ_OK : dq_no_memory(err);
}

dq_status schema_from_json(const json_t *document, const char *dialect, const char *folder,
                           struct schema **out, struct dq_error *err)
{
    struct schema *schema = calloc(1, sizeof *schema);
    dq_status rc = schema ? translate(schema, document, dialect, err) : dq_no_memory(err);
    if (rc == DQ_OK)
        rc = native_read(schema, folder, err);
    if (rc != DQ_OK)
        schema_free(schema);
    *out = rc == DQ_OK ? schema : NULL;
    return rc;
}

bool schema_is_native(const json_t *document, const char *dialect)
{
    return dialect ? strcmp(dialect, native_dialect.name) == 0
                   : recognise(&document) == &native_dialect;
}

/* The name decides; without a telling one, JSON is what starts with a bracket. */
static bool is_yaml(const char *path, struct bytes text)
{
    const char *ending = strrchr(path, '.');
    if (ending && (strcasecmp(ending, ".yaml") == 0 || strcasecmp(ending, ".yml") == 0))
        return true;
    while (text.size > 0 && *text.data && strchr("\xef\xbb\xbf \t\r\n", *text.data))
        bytes_skip(&text, 1);
    return !(ending && strcasecmp(ending, ".json") == 0) && !bytes_take_char(&text, '{') &&
           !bytes_take_char(&text, '[');
}

dq_status schema_parse(const char *path, struct bytes text, const char *dialect,
                       struct schema **out, struct dq_error *err)
{
    struct arena arena = {0};
    json_t *document = NULL;
    const char *whole = NULL, *folder = NULL;
    *out = NULL;
    dq_status rc = is_yaml(path, text) ? yaml_parse(text, &document, err)
                                       : dq_json_parse(text, &document, err);
    if (rc == DQ_OK)
        rc = path_absolute(&arena, NULL, path, &whole, err);
    if (rc == DQ_OK && !(folder = path_folder(&arena, whole)))
        rc = dq_no_memory(err);
    if (rc == DQ_OK)
        rc = schema_from_json(document, dialect, folder, out, err);
    if (rc != DQ_OK)
        dq_error_prefix(err, "%s", path);
    json_decref(document);
    arena_free(&arena);
    return rc;
}

dq_status schema_load(const char *path, const char *dialect, struct schema **out,
                      struct dq_error *err)
{
    struct buffer text = {0};
    *out = NULL;
    dq_status rc = file_read(path, SCHEMA_SIZE_LIMIT, &text, err);
    if (rc == DQ_OK)
        rc = schema_parse(path, (struct bytes){buffer_text(&text), text.size}, dialect, out, err);
    buffer_free(&text);
    return rc;
}

dq_status schema_metadata(const struct schema *schema, json_t **out, struct dq_error *err)
{
    for (size_t i = 0; dialects[i]; i++) {
        if (dialects[i]->metadata && strcmp(dialects[i]->library, schema->library) == 0)
            return dialects[i]->metadata(schema, out, err);
    }
    return dataframely_metadata(schema, out, err);
}

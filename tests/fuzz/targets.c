#include "tests/fuzz/targets.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/dialects/dialects.h"
#include "engine/run/outbox/run_file.h"
#include "model/export/export.h"

static const struct {
    const char *name;
    fuzz_target *run;
} targets[] = {
    {"parquet", fuzz_parquet},     {"csv", fuzz_csv},
    {"json", fuzz_json},           {"expression", fuzz_expression},
    {"schema", fuzz_schema},       {"history", fuzz_history},
    {"import", fuzz_import},       {"label", fuzz_label},
    {"measures", fuzz_measures},   {"schedule", fuzz_schedule},
    {"delta_log", fuzz_delta_log}, {"deletion_vector", fuzz_deletion_vector},
    {"copy_rows", fuzz_copy_rows}, {"run_file", fuzz_run_file},
    {"address", fuzz_address},     {"aws_file", fuzz_aws_file},
    {"listing", fuzz_listing},
};

fuzz_target *fuzz_find(const char *name)
{
    for (size_t i = 0; i < DQ_COUNT(targets); i++) {
        if (strcmp(name, targets[i].name) == 0)
            return targets[i].run;
    }
    return NULL;
}

void fuzz_fail(const char *promise)
{
    fprintf(stderr, "broken promise: %s\n", promise);
    abort();
}

bool fuzz_accepted(dq_status rc, const struct dq_error *err)
{
    fuzz_require(rc == DQ_OK || err->message[0] != '\0', "a refusal has a message");
    fuzz_require(rc != DQ_NO_MEMORY, "a small input does not run out of memory");
    return rc == DQ_OK;
}

static char folder[] = "/tmp/dqview-fuzz-XXXXXX";

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_path(const char *name)
{
    static char path[PATH_MAX];
    if (!path[0])
        fuzz_require(mkdtemp(folder) && atexit(remove_folder) == 0, "there is a scratch folder");
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

const char *fuzz_write(const char *name, struct bytes contents)
{
    const char *path = fuzz_path(name);
    remove(path);
    FILE *file = fopen(path, "wb");
    fuzz_require(file, "the input can be written");
    if (contents.size > 0)
        fwrite(contents.data, 1, contents.size, file);
    fuzz_require(fclose(file) == 0, "the input can be written");
    return path;
}

const struct schema *fuzz_table_schema(void)
{
    static struct schema *schema;
    struct dq_error err;
    if (!schema)
        fuzz_require(schema_load(FUZZ_SCHEMA, NULL, &schema, &err) == DQ_OK, err.message);
    return schema;
}

struct run *fuzz_validate(const char *path, const json_t *schema)
{
    struct request request = {
        .source = {.paths = &path, .n_paths = 1}, .schema = schema, .asset = "fuzz", .threads = 1};
    struct dq_error err = {0};
    struct run *run = NULL;
    if (fuzz_accepted(validate(&request, &(struct run_context){0}, &run, &err), &err)) {
        struct buffer file = {0};
        struct run_file_id id;
        fuzz_render(run);
        fuzz_require(run_file_write((struct parcel){.run = run}, &file, &id, &err) == DQ_OK,
                     err.message);
        buffer_free(&file);
        return run;
    }
    run_free(run);
    return NULL;
}

void fuzz_render(const struct run *run)
{
    struct buffer text = {0};
    json_t *json = run_to_json(run, RUN_WHOLE);
    dq_json_write(&text, json, DQ_JSON_PRETTY);
    json_decref(json);
    export_markdown(&text, run);
    export_junit(&text, run);
    export_csv_header(&text, run);
    for (size_t i = 0; i < run->n_rules; i++) {
        const json_t *rows = run->rules[i].evidence ? run->rules[i].evidence->rows : NULL;
        for (size_t row = 0; row < json_array_size(rows); row++)
            export_csv_row(&text, json_array_get(rows, row));
    }
    buffer_free(&text);
}

void fuzz_read_vector(const struct vector *vector)
{
    struct buffer text = {0};
    for (size_t row = 0; row < vector->length; row++) {
        text.size = 0;
        vector_write_json(&text, vector, row);
        vector_encode(&text, vector, row);
    }
    buffer_free(&text);
}

/* The readers: with inferred types, then with a schema's types. */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "engine/batch/scan.h"
#include "engine/dialects/dialects.h"
#include "engine/formats/parquet/parquet.h"
#include "engine/rules/hints.h"
#include "engine/sources/file_set.h"
#include "engine/sources/location.h"
#include "engine/workflows/infer/infer.h"
#include "tests/fuzz/targets.h"

/* A few bytes of Parquet can rightly hold billions of rows. */
enum { ROWS_READ = 2 * BATCH_ROWS };

static dq_status read_batch(void *context, size_t worker, size_t piece, const struct batch *batch,
                            struct dq_error *err)
{
    (void)worker, (void)piece;
    size_t *rows = context;
    for (size_t i = 0; i < batch->n_columns; i++) {
        fuzz_require(batch->columns[i].length == batch->rows, "columns are equally long");
        fuzz_read_vector(&batch->columns[i]);
    }
    *rows += batch->rows;
    return *rows > ROWS_READ ? dq_fail(err, "enough rows") : DQ_OK;
}

/* Closes the source. */
static bool read_rows(struct source *source)
{
    struct dq_error err = {0};
    bool *wanted = ARENA_RAW(&source->arena, bool, source->n_columns);
    memset(wanted, true, source->n_columns);
    size_t rows = 0;
    struct scan scan = {.wanted = wanted, .workers = 1, .visit = read_batch, .context = &rows};
    bool accepted = fuzz_accepted(scan_source(source, &scan, &err), &err);
    fuzz_require(!accepted || source->rows < 0 || (size_t)source->rows == rows,
                 "a source yields as many rows as it declares");
    source_close(source);
    return accepted;
}

static bool read_whole(const struct source_request *request)
{
    struct dq_error err = {0};
    struct source *source = NULL;
    return fuzz_accepted(source_open(request, &source, &err), &err) && read_rows(source);
}

static const char *header_note(const struct source *source)
{
    for (size_t i = 0; i < json_array_size(source->notes); i++) {
        const char *note = dq_json_text(json_array_get(source->notes, i));
        if (strstr(note, "the header is on line") == note)
            return note;
    }
    return NULL;
}

/* A CSV file's header is the row that best matches a schema's names, which may be a later one.
 * The file opened without names, so a refusal with them is of another header too. */
static bool names_pick_another_header(struct source_request request, const struct profile *profile)
{
    struct arena arena = {0};
    struct column_hint *hints = ARENA_NEW(&arena, struct column_hint, profile->n_columns);
    for (size_t i = 0; i < profile->n_columns; i++)
        hints[i].name = profile->columns[i].column->name;
    request.hints = hints;
    request.n_hints = profile->n_columns;
    struct dq_error ignored;
    struct source *source = NULL;
    bool differs = file_set_open(&request, &source, &ignored) != DQ_OK ||
                   source->n_columns != profile->n_columns ||
                   !text_equal(header_note(source), header_note(profile->source));
    source_close(source);
    arena_free(&arena);
    return differs;
}

static void check_inferred_schema(const struct source_request *request)
{
    struct dq_error err = {0};
    struct profile profile = {0};
    if (fuzz_accepted(profile_read(request, 0, &profile, &err), &err) &&
        !names_pick_another_header(*request, &profile)) {
        json_t *schema = NULL;
        fuzz_require(infer_schema(&profile, NULL, &schema, &err) == DQ_OK,
                     "a profile has a schema");
        struct run *run = fuzz_validate(request->location.paths[0], schema);
        fuzz_require(run && run->status == RUN_PASSED, "data passes its inferred schema");
        fuzz_require(run->rows == profile.rows, "a profile and a run count the same rows");
        run_free(run);
        json_decref(schema);
    }
    profile_free(&profile);
}

static bool fuzz_data(const char *name, struct fuzz_input input, bool takes_hints)
{
    const char *path = fuzz_write(name, input.bytes);
    struct source_request request = {.location = {.paths = &path, .n_paths = 1}, .threads = 1};
    bool accepted = read_whole(&request);
    if (accepted && input.thorough)
        check_inferred_schema(&request);
    if (!takes_hints)
        return accepted;

    struct arena arena = {0};
    struct dq_error err;
    fuzz_require(schema_hints(&arena, fuzz_table_schema(), &request, &err) == DQ_OK, err.message);
    request.only_hinted_columns = false;
    if (read_whole(&request) && input.thorough)
        run_free(fuzz_validate(path, fuzz_table_schema()->document));
    arena_free(&arena);
    return accepted;
}

/* Also with every dictionary outsized. */
bool fuzz_parquet(struct fuzz_input input)
{
    struct dq_error err = {0};
    struct blob blob;
    struct source *source = NULL;
    fuzz_require(blob_of_file(fuzz_write("input.parquet", input.bytes), &blob, &err) == DQ_OK,
                 err.message);
    if (fuzz_accepted(parquet_open_in_micros(&blob, &source, &err), &err)) {
        parquet_limit_dictionaries(source, 0);
        read_rows(source);
    }
    return fuzz_data("input.parquet", input, false);
}

bool fuzz_csv(struct fuzz_input input)
{
    return fuzz_data("input.csv", input, true);
}

/* Also as the manifest of a folder. */
bool fuzz_json(struct fuzz_input input)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", fuzz_path("unload"));
    mkdir(folder, 0700);
    fuzz_write("unload/0000_part_00", bytes_of("id\n1\n"));
    fuzz_write("unload/manifest", input.bytes);
    read_whole(&(struct source_request){
        .location = {.paths = (const char *[]){folder}, .n_paths = 1}, .threads = 1});
    return fuzz_data("input.json", input, true);
}

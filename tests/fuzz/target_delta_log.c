/* A Delta table's commits, which a form feed separates, or else its checkpoint in Parquet. */
#include <stdio.h>
#include <sys/stat.h>

#include "engine/batch/scan.h"
#include "engine/io/files.h"
#include "engine/sources/delta/paths.h"
#include "engine/sources/delta/selection.h"
#include "tests/fuzz/targets.h"

enum { COMMITS = 3 };

#define CHECKPOINT "t/_delta_log/00000000000000000000.checkpoint.parquet"

static void write_data(void)
{
    struct buffer file = {0};
    struct dq_error err;
    if (mkdir(fuzz_path("t"), 0700) != 0)
        return;
    fuzz_require(mkdir(fuzz_path("t/_delta_log"), 0700) == 0 &&
                     file_read("tests/data/parquet/field-ids.parquet", 1 << 20, &file, &err) ==
                         DQ_OK,
                 "there is a table");
    fuzz_write("t/a.parquet", buffer_bytes(&file));
    buffer_free(&file);
}

static void write_log(struct bytes rest)
{
    bool is_checkpoint = rest.size > 4 && memcmp(rest.data, "PAR1", 4) == 0;
    remove(fuzz_write(CHECKPOINT, bytes_of("")));
    if (is_checkpoint)
        fuzz_write(CHECKPOINT, rest);
    for (int version = 0; version < COMMITS; version++) {
        char name[64];
        snprintf(name, sizeof name, "t/_delta_log/%020d.json", version);
        remove(fuzz_path(name));
        if (is_checkpoint || rest.size == 0)
            continue;
        const char *end = memchr(rest.data, '\f', rest.size);
        size_t size = end ? (size_t)(end - rest.data) : rest.size;
        fuzz_write(name, (struct bytes){rest.data, size});
        bytes_skip(&rest, size + (end != NULL));
    }
}

static bool leaves_table(const char *text)
{
    return text &&
           (text[0] == '/' || strstr(text, "..") || strchr(text, '%') || strstr(text, ":/"));
}

/* A log may name any file of this machine. Only the table's own are opened here. */
static bool stays_inside(const struct selection *selection)
{
    for (size_t i = 0; i < selection->count; i++) {
        const json_t *vector = selection->files[i].deletions;
        if (leaves_table(delta_path_inside(selection->root, selection->files[i].path)) ||
            (!dq_json_is_word(json_object_get(vector, "storageType"), "i") &&
             leaves_table(dq_json_text(json_object_get(vector, "pathOrInlineDv")))))
            return false;
    }
    return true;
}

static dq_status read_batch(void *rows, size_t worker, size_t piece, const struct batch *batch,
                            struct dq_error *err)
{
    (void)worker, (void)piece, (void)err;
    for (size_t i = 0; i < batch->n_columns; i++) {
        fuzz_require(batch->columns[i].length == batch->rows, "a column has the batch's rows");
        fuzz_read_vector(&batch->columns[i]);
    }
    *(int64_t *)rows += (int64_t)batch->rows;
    return DQ_OK;
}

static dq_status read_rows(struct arena *arena, const struct source_request *request,
                           struct dq_error *err)
{
    struct source *source = NULL;
    int64_t rows = 0;
    DQ_TRY(source_open(request, &source, err));
    bool *wanted = memset(ARENA_RAW(arena, bool, source->n_columns), true, source->n_columns);
    dq_status rc =
        scan_source(source, &(struct scan){wanted, 1, .visit = read_batch, .context = &rows}, err);
    fuzz_require(rc != DQ_OK || rows == source->rows, "a table has the rows that it said");
    source_close(source);
    return rc;
}

static void select_partitions(struct arena *arena, struct source_request request,
                              const struct selection *whole)
{
    const char *pattern = arena_printf(arena, "%s/" PATTERN_MARKER, whole->root), **labels = NULL;
    struct dq_error err = {0};
    size_t count = 0, files = 0;
    request.location.paths = &pattern;
    if (!fuzz_accepted(delta_partitions(arena, &request, ACROSS_FOLDERS, &labels, &count, &err),
                       &err))
        return;
    for (size_t i = 0; i < count; i++) {
        const char *path = pattern_expand(arena, pattern, labels[i]);
        struct selection part;
        request.location.paths = &path;
        fuzz_require(delta_select(arena, &request, &part, &err) == DQ_OK, err.message);
        files += part.count;
    }
    fuzz_require(files == whole->count, "each file is in exactly one partition");
}

bool fuzz_delta_log(struct fuzz_input input)
{
    struct arena arena = {0};
    struct dq_error err = {0};
    struct selection whole;
    struct fingerprint fingerprint;
    write_data();
    write_log(input.bytes);
    const char *root = arena_strdup(&arena, fuzz_path("t"));
    struct source_request request = {.location = {.paths = &root, .n_paths = 1},
                                     .threads = 1,
                                     .vfs = vfs_new(&arena, NULL, NULL),
                                     .fingerprint = &fingerprint};
    bool is_accepted = fuzz_accepted(delta_select(&arena, &request, &whole, &err), &err);
    if (is_accepted)
        select_partitions(&arena, request, &whole);
    is_accepted = is_accepted && stays_inside(&whole) &&
                  fuzz_accepted(read_rows(&arena, &request, &err), &err);
    arena_free(&arena);
    return is_accepted;
}

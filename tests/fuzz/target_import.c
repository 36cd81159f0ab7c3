/* An input is a validation result or schema metadata, and after a line "---" perhaps a report. */
#include "db/sql.h"
#include "engine/workflows/import/import.h"
#include "tests/fuzz/targets.h"

static dq_status count_added(void *added, enum import_outcome outcome, const struct run *run,
                             const char *why, struct dq_error *err)
{
    (void)err;
    fuzz_require(outcome == IMPORT_ADDED ? run != NULL : why && *why, "a refusal has a message");
    if (run)
        fuzz_render(run);
    *(size_t *)added += outcome == IMPORT_ADDED;
    return DQ_OK;
}

/* Returns how many files it wrote. */
static size_t write_files(struct arena *arena, struct bytes input, const char *paths[2])
{
    static const char divider[] = "\n---\n";
    const char *end = memmem(input.data, input.size, divider, strlen(divider));
    struct bytes document = {input.data, end ? (size_t)(end - input.data) : input.size};
    paths[0] = arena_strdup(arena, fuzz_write("result.json", document));
    if (!bytes_skip(&input, document.size + strlen(divider)))
        return 1;
    paths[1] = arena_strdup(arena, fuzz_write("result.txt", input));
    return 2;
}

bool fuzz_import(struct fuzz_input input)
{
    static struct history *history;
    struct dq_error err = {0};
    if (!history)
        fuzz_require(history_open(fuzz_path("imports.db"), HISTORY_CREATE, &history, &err) == DQ_OK,
                     err.message);
    struct arena arena = {0};
    const char *paths[2] = {NULL};
    size_t added = 0, n_paths = write_files(&arena, input.bytes, paths);
    struct import_request request = {
        .paths = paths, .n_paths = n_paths, .listen = count_added, .context = &added};
    fuzz_require(sql_begin_writing(history, &err) == DQ_OK, err.message);
    fuzz_accepted(import_results(history, &request, &err), &err);
    fuzz_require(sql_finish(history, DQ_INVALID, &err) == DQ_INVALID, "the import is undone");
    arena_free(&arena);
    return added > 0;
}

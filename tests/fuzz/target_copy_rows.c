/* PostgreSQL's binary COPY. An input is a line with a letter for each column, then the data. The
 * letter counts the types from `a`, and is a capital for an array. */
#include <ctype.h>

#include "engine/batch/scan.h"
#include "engine/sources/databases/copy_rows.h"
#include "engine/sources/databases/query_text.h"
#include "engine/sources/databases/tables.h"
#include "tests/fuzz/targets.h"

static dq_status read_batch(void *context, size_t worker, size_t piece, const struct batch *batch,
                            struct dq_error *err)
{
    (void)worker, (void)piece, (void)err;
    bool *has_unreadable = context;
    for (size_t i = 0; i < batch->n_columns; i++) {
        fuzz_read_vector(&batch->columns[i]);
        has_unreadable[i] |= batch->columns[i].unreadable != NULL;
    }
    return DQ_OK;
}

static dq_status read_back(struct source *source, struct dq_error *err)
{
    bool *wanted = ARENA_RAW(&source->arena, bool, source->n_columns);
    bool *found = ARENA_NEW(&source->arena, bool, source->n_columns);
    memset(wanted, true, source->n_columns);
    DQ_TRY(scan_source(
        source,
        &(struct scan){.wanted = wanted, .workers = 1, .visit = read_batch, .context = found},
        err));
    for (size_t i = 0; i < source->n_columns; i++)
        fuzz_require(found[i] == source->columns[i].has_unreadable,
                     "a column says beforehand whether it has unreadable values");
    return DQ_OK;
}

static dq_status read_copy(struct copy_rows *rows, struct bytes input, struct dq_error *err)
{
    enum { MOST_COLUMNS = 32 };
    struct arena *arena = &rows->spooled.base.arena;
    struct copy_column *columns = ARENA_NEW(arena, struct copy_column, MOST_COLUMNS);
    size_t count = 0, n_types = 1;
    while (postgres_types[n_types].oid)
        n_types++;
    for (uint8_t letter = 0;
         count < MOST_COLUMNS && bytes_take(&input, &letter, 1) && letter != '\n'; count++) {
        const struct postgres_type *sent =
            &postgres_types[(size_t)(tolower(letter) - 'a') % n_types];
        columns[count] = (struct copy_column){arena_printf(arena, "c%zu", count), sent, sent->type,
                                              .is_array = isupper(letter)};
    }
    DQ_TRY(copy_rows_describe(rows, columns, count, err));
    DQ_TRY(copy_rows_add(rows, input, err));
    DQ_TRY(copy_rows_finish(rows, &(struct source_request){0}, err));
    return read_back(&rows->spooled.base, err);
}

/* The same bytes as what a user types for a database. */
static void read_typed(const char *text, struct arena *arena)
{
    struct dq_error err = {0};
    struct query_text query;
    const json_t *tables = arena_keep(arena, json_pack("[[s] [sss]]", "a", "b\"", "c", "c.b\""));
    struct location location = {.query = text, .query_partition = "x"};
    fuzz_accepted(query_text_read(arena, &location, SQL_POSTGRES, &query, &err), &err);
    fuzz_accepted(query_text_read(arena, &location, SQL_SQLITE, &query, &err), &err);
    fuzz_accepted(table_choose(tables, text, &(const json_t *){0}, &err), &err);
}

bool fuzz_copy_rows(struct fuzz_input input)
{
    struct dq_error err = {0};
    struct copy_rows *rows = copy_rows_new(true);
    struct arena *arena = &rows->spooled.base.arena;
    read_typed(arena_copy(arena, input.bytes.data, input.bytes.size), arena);
    bool accepted = fuzz_accepted(read_copy(rows, input.bytes, &err), &err);
    source_close(&rows->spooled.base);
    return accepted;
}

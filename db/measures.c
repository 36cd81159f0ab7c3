#include "db/measures.h"

#include "model/triage/observe.h"

dq_status stored_measures_write(struct history *history, const struct run *run,
                                struct dq_error *err)
{
    if (!run->measures || !run_finished(run->status))
        return DQ_OK;
    struct buffer packed = {0};
    struct observation observation = observe_label(run->partition, run->measures);
    json_t *json = measures_to_json(run->measures, observation.origin ? &observation.origin : NULL);
    measures_pack(&packed, run->measures);
    dq_status status = json ? buffer_status(&packed, err) : dq_no_memory(err);
    if (status == DQ_OK)
        status = sql_run(history,
                         SQL("INSERT INTO measures VALUES (?, ?, ?)", sql_int(run->id),
                             sql_blob(buffer_bytes(&packed)), sql_json(json)),
                         err);
    json_decref(json);
    buffer_free(&packed);
    return status;
}

static dq_status read_nulls(struct history *history, struct arena *arena, int64_t run,
                            struct measures *out, struct dq_error *err)
{
    struct query query = query_start(
        history, arena,
        SQL("SELECT name, nulls FROM profiles WHERE run = ? ORDER BY name", sql_int(run)), err);
    while (query_next(&query)) {
        struct column_measures column = {.name = query_name(&query), .type = ""};
        column.nulls = query_count(&query);
        column.distinct = COUNT_UNKNOWN;
        query_add(&query, &column, sizeof column);
    }
    out->columns = query_take(&query, sizeof *out->columns, &out->n_columns);
    return query_end(&query);
}

/* Damaged measures count as none, so that they cannot stop every later run from being recorded. */
dq_status stored_measures_read(struct history *history, struct arena *arena, int64_t run,
                               struct measures **out, struct dq_error *err)
{
    struct query query = query_start(
        history, arena,
        SQL("SELECT rows, coalesce(packed, x'') FROM runs LEFT JOIN measures ON run = id"
            " WHERE id = ? AND rows IS NOT NULL",
            sql_int(run)),
        err);
    bool is_found = query_next(&query);
    int64_t rows = is_found ? query_count(&query) : 0;
    struct bytes packed = is_found ? query_blob(&query) : (struct bytes){0};
    *out = NULL;
    DQ_TRY(query_end(&query));
    if (!is_found)
        return DQ_OK;
    if (!(*out = ARENA_NEW(arena, struct measures, 1)))
        return dq_no_memory(err);
    dq_status status = measures_unpack(arena, packed, *out, err);
    if (status != DQ_INVALID)
        return status;
    **out = (struct measures){.rows = rows, .repeated_rows = COUNT_UNKNOWN};
    return read_nulls(history, arena, run, *out, err);
}

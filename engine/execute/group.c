/* Row tests with aggregates over the row's group. Each row goes to its group's bucket with the
 * columns that the test reads, and is judged there: one scan numbers the groups, one aggregates
 * them, and one tests the rows.
 *
 * A record's body is the key's size, the key, and those columns; or nothing, if that is all. */
#include "engine/execute/key_records.h"

struct carried {
    size_t *columns;
    size_t count;
};

static dq_status start(struct task *task, bool *used, struct dq_error *err)
{
    size_t n_columns = task->setting->plan->n_columns;
    struct carried *carried = task->state = ARENA_NEW(&task->arena, struct carried, 1);
    expr_mark_columns(task->rule->test, used);
    size_t count = mask_count((const uint8_t *)used, n_columns);
    if (!carried || !(carried->columns = ARENA_RAW(&task->arena, size_t, count)))
        return dq_no_memory(err);
    for (size_t i = 0; i < n_columns; i++) {
        if (used[i])
            carried->columns[carried->count++] = i;
    }
    return keys_start(task, used, err);
}

static dq_status survey(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                        struct dq_error *err)
{
    const struct carried *carried = task->state;
    struct lane *lane = &task->records.lanes[chunk->worker];
    struct buffer *body = &lane->body;
    for (size_t row = 0; row < chunk->batch.rows; row++) {
        uint32_t key_size = 0;
        if (rows && !rows[row])
            continue;
        body->size = 0;
        if (!buffer_extend(body, sizeof key_size))
            return dq_no_memory(err);
        uint64_t hash = key_encode(rule_key(task->rule, chunk), row, body);
        key_size = (uint32_t)(body->size - sizeof key_size);
        memcpy(body->data, &key_size, sizeof key_size);
        for (size_t i = 0; i < carried->count; i++)
            vector_encode(body, &chunk->batch.columns[carried->columns[i]], row);
        lane_add(lane, hash, (uint32_t)(chunk->first_row + (int64_t)row),
                 body->size > sizeof key_size ? buffer_bytes(body) : (struct bytes){0});
    }
    return shuffle_flush(&task->records, chunk->worker, chunk->piece, chunk->batch.rows == 0, err);
}

/* Returns the key, and leaves the columns in the record's body. */
static struct bytes take_key(struct record *record)
{
    uint32_t size = 0;
    bytes_take(&record->body, &size, sizeof size);
    struct bytes key = {record->body.data, size};
    bytes_skip(&record->body, size);
    return key;
}

static uint32_t take_group(const struct key_worker *worker, struct record *record)
{
    const struct key_table *groups = &worker->table;
    return (uint32_t)(key_table_find(groups, record->hash, take_key(record)) - groups->entries);
}

/* Some of a bucket's rows, as columns again. */
struct regrouped {
    struct chunk chunk;
    uint32_t groups[BATCH_ROWS];
    int64_t row_numbers[BATCH_ROWS];
    struct bytes encoded[BATCH_ROWS];
};

static dq_status next_rows(struct key_worker *worker, struct bucket_reader *reader,
                           struct regrouped *out, struct dq_error *err)
{
    const struct plan *plan = worker->task->setting->plan;
    const struct carried *carried = worker->task->state;
    struct arena *arena = &worker->arena;
    size_t count = 0;
    arena_reset(arena);
    evaluator_reset(worker->evaluator);
    for (struct record record; count < BATCH_ROWS && bucket_next(reader, &record); count++) {
        out->groups[count] = take_group(worker, &record);
        out->row_numbers[count] = record_row(worker->task, &record);
        out->encoded[count] = record.body;
        if (record.body.size > 0 &&
            !(out->encoded[count].data = arena_copy(arena, record.body.data, record.body.size)))
            return dq_no_memory(err);
    }
    struct vector *columns = ARENA_NEW(arena, struct vector, plan->n_columns);
    if (!columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < carried->count; i++) {
        size_t at = carried->columns[i];
        DQ_TRY(
            vector_decode(arena, &plan->columns[at].type, out->encoded, count, &columns[at], err));
    }
    out->chunk = (struct chunk){.batch = {count, columns, .n_columns = plan->n_columns},
                                .row_numbers = out->row_numbers,
                                .evaluator = worker->evaluator,
                                .arena = arena};
    return reader->status;
}

static void mark_row(const struct task *task, const struct vector *result, size_t at, int64_t row)
{
    if (vector_is_null(result, at))
        marks_set(&task->untested, row);
    else if (!result->booleans[at])
        marks_set(&task->failing, row);
}

static dq_status test_rows(const struct task *task, const struct regrouped *rows,
                           const struct vector *by_group, struct dq_error *err)
{
    const struct chunk *chunk = &rows->chunk;
    struct expr_input input = chunk_input(chunk, NULL);
    struct vector result;
    DQ_TRY(aggregates_for_rows(chunk->arena, task->rule->test, by_group, rows->groups, input.rows,
                               &input.aggregates, err));
    DQ_TRY(expr_evaluate(task->rule->test, &input, chunk->evaluator, &result, err));
    for (size_t i = 0; i < result.length; i++)
        mark_row(task, &result, i, rows->row_numbers[i]);
    return DQ_OK;
}

/* A test of aggregates alone has one verdict for all of a group's rows. */
static dq_status test_groups(struct key_worker *worker, struct bucket_reader *reader,
                             const struct vector *by_group, struct dq_error *err)
{
    const struct task *task = worker->task;
    struct expr_input input = {.rows = worker->table.count, .aggregates = by_group};
    struct vector result;
    DQ_TRY(expr_evaluate(task->rule->test, &input, worker->evaluator, &result, err));
    bool has_nulls = result.valid && memchr(result.valid, 0, result.length);
    if (!has_nulls && !memchr(result.booleans, 0, result.length))
        return DQ_OK;
    for (struct record record; bucket_next(reader, &record);)
        mark_row(task, &result, take_group(worker, &record), record_row(task, &record));
    return DQ_OK;
}

static dq_status aggregate_and_test(struct key_worker *worker, struct bucket_reader *reader,
                                    struct aggregation *aggregation, struct dq_error *err)
{
    worker->scratch.size = 0;
    struct regrouped *rows = buffer_extend(&worker->scratch, sizeof *rows);
    if (!rows)
        return dq_no_memory(err);
    bucket_rewind(reader);
    do {
        DQ_TRY(next_rows(worker, reader, rows, err));
        DQ_TRY(aggregation_add(aggregation, &rows->chunk, NULL, rows->groups, err));
    } while (rows->chunk.batch.rows > 0);
    const struct vector *by_group = NULL;
    DQ_TRY(aggregation_finish(aggregation, &by_group, err));
    bucket_rewind(reader);
    const struct expr *test = worker->task->rule->test;
    if (!expr_reads_rows(test) && !expr_uses_row_number(test))
        return test_groups(worker, reader, by_group, err);
    for (;;) {
        DQ_TRY(next_rows(worker, reader, rows, err));
        if (rows->chunk.batch.rows == 0)
            return DQ_OK;
        DQ_TRY(test_rows(worker->task, rows, by_group, err));
    }
}

static dq_status number_groups(struct key_worker *worker, struct bucket_reader *reader,
                               struct dq_error *err)
{
    struct key_table *groups = &worker->table;
    size_t group_size = aggregation_group_size(worker->task->rule->test);
    for (struct record record; bucket_next(reader, &record);) {
        size_t known = groups->count;
        if (!key_table_add(groups, record.hash, take_key(&record)))
            return dq_no_memory(err);
        if (groups->count > known &&
            bucket_gives_up(reader, groups->count, key_table_size(groups) + known * group_size))
            break;
    }
    return reader->status;
}

static dq_status judge_groups(struct key_worker *worker, struct bucket_reader *reader,
                              struct dq_error *err)
{
    DQ_TRY(number_groups(worker, reader, err));
    if (reader->crowded || worker->table.count == 0)
        return DQ_OK;
    if (!worker->evaluator && !(worker->evaluator = evaluator_new()))
        return dq_no_memory(err);
    /* One group can be any size, so its distinct values and quantiles spill in their turn. */
    const struct spill *outer = reader->shuffle->spill;
    struct spill spill;
    spill_init(&spill, spill_allowance(outer), 1, outer->progress);
    struct aggregation_request request = {.first = worker->task->rule->test,
                                          .spill = &spill,
                                          .grouped = true,
                                          .parts = worker->table.count};
    struct aggregation *aggregation = NULL;
    dq_status rc = aggregation_new(&request, &aggregation, err);
    if (rc == DQ_OK)
        rc = aggregate_and_test(worker, reader, aggregation, err);
    aggregation_free(aggregation);
    spill_close(&spill);
    return rc;
}

static dq_status resolve(struct task *task, struct dq_error *err)
{
    DQ_TRY(marks_init(&task->untested, task->setting, err));
    return keys_resolve(task, judge_groups, err);
}

const struct primitive_ops group_ops = {
    .needs_all_rows = "a group rule cannot be distributed unless its verdicts are supplied",
    .start = start,
    .survey = survey,
    .resolve = resolve,
    .judge = judge_by_marks,
};

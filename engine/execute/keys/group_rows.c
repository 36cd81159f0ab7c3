/* Each row goes to its group's bucket with the columns that the test reads, and is judged there:
 * one scan aggregates the groups, and another tests the rows unless all groups pass.
 *
 * A record's body is those columns, and then the key's. */
#include "engine/execute/keys/group.h"

dq_status group_rows_store(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                           struct dq_error *err)
{
    const struct grouping *grouping = task->state;
    struct arena *arena = evaluator_arena(chunk->evaluator);
    struct key_columns carried = {chunk->batch.columns, grouping->carried, grouping->n_carried};
    struct batch_keys keys;
    DQ_TRY(chunk_keys(chunk, rule_key(task->rule, chunk), rows, &keys, err));
    if (keys.count > 0 && carried.count > 0) {
        if (!keys.bodies && !(keys.bodies = ARENA_NEW(arena, struct bytes, keys.count)))
            return dq_no_memory(err);
        DQ_TRY(batch_keys_narrow(arena, &keys, &carried, err));
        DQ_TRY(vectors_encode(arena, carried.vectors, carried.positions, carried.count, NULL,
                              keys.count, keys.bodies, err));
    }
    return keys_store(&task->records, chunk, chunk->piece, &keys, err);
}

/* Some of a bucket's rows, as columns again. */
struct regrouped {
    struct chunk chunk;
    uint64_t hashes[BATCH_ROWS];
    struct bytes bodies[BATCH_ROWS];
    uint32_t numbers[BATCH_ROWS]; /* of their groups */
    int64_t row_numbers[BATCH_ROWS];
};

/* Groups that are new are added to the worker's table. */
static dq_status next_rows(struct key_worker *worker, struct bucket_reader *reader,
                           struct regrouped *out, struct dq_error *err)
{
    const struct plan *plan = worker->task->setting->plan;
    const struct grouping *grouping = worker->task->state;
    struct arena *arena = &worker->arena;
    size_t count = 0;
    arena_reset(arena);
    evaluator_reset(worker->evaluator);
    for (struct record record; count < BATCH_ROWS && bucket_next(reader, &record); count++) {
        out->hashes[count] = record.hash;
        out->bodies[count] = record.body;
        out->row_numbers[count] = record_row(worker->task, &record);
        if (!reader->bodies_last && record.body.size > 0 &&
            !(out->bodies[count].data = arena_copy(arena, record.body.data, record.body.size)))
            return dq_no_memory(err);
    }
    struct vector *columns = ARENA_NEW(arena, struct vector, plan->n_columns);
    if (!columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < grouping->n_carried; i++) {
        size_t at = grouping->carried[i];
        DQ_TRY(
            vector_decode(arena, &plan->columns[at].type, out->bodies, count, &columns[at], err));
    }
    out->chunk = (struct chunk){.batch = {count, columns, .n_columns = plan->n_columns},
                                .row_numbers = out->row_numbers,
                                .evaluator = worker->evaluator,
                                .arena = arena};
    struct batch_keys keys = {count, .hashes = out->hashes, .bodies = out->bodies};
    return key_table_number(&worker->table, &keys, out->numbers) ? reader->status
                                                                 : dq_no_memory(err);
}

static dq_status aggregate_rows(struct key_worker *worker, struct bucket_reader *reader,
                                struct regrouped *rows, struct aggregation *aggregation,
                                struct dq_error *err)
{
    const struct key_table *groups = &worker->table;
    size_t group_size = aggregation_group_size(worker->task->rule->test);
    do {
        DQ_TRY(next_rows(worker, reader, rows, err));
        if (bucket_gives_up(reader, groups->count,
                            key_table_size(groups) + groups->count * group_size))
            return DQ_OK;
        DQ_TRY(aggregation_grow(aggregation, groups->count, err));
        DQ_TRY(aggregation_add(aggregation, &rows->chunk, NULL, rows->numbers, err));
    } while (rows->chunk.batch.rows > 0);
    return DQ_OK;
}

static dq_status test_rows(struct key_worker *worker, struct bucket_reader *reader,
                           struct regrouped *rows, const struct settled_groups *groups,
                           struct dq_error *err)
{
    const struct task *task = worker->task;
    bucket_rewind(reader);
    for (struct verdicts verdicts;;) {
        DQ_TRY(next_rows(worker, reader, rows, err));
        if (rows->chunk.batch.rows == 0)
            return DQ_OK;
        DQ_TRY(groups_judge(task, groups, &rows->chunk, rows->numbers, NULL, &verdicts, err));
        for (size_t i = 0; i < rows->chunk.batch.rows; i++) {
            if (verdicts.tested && !verdicts.tested[i])
                marks_set(&task->untested, rows->row_numbers[i]);
            else if (verdicts.failed && verdicts.failed[i])
                marks_set(&task->failing, rows->row_numbers[i]);
        }
    }
}

static dq_status aggregate_and_test(struct key_worker *worker, struct bucket_reader *reader,
                                    struct aggregation *aggregation, struct dq_error *err)
{
    worker->scratch.size = 0;
    struct regrouped *rows = buffer_extend(&worker->scratch, sizeof *rows);
    struct settled_groups groups;
    if (!rows || (!worker->evaluator && !(worker->evaluator = evaluator_new())))
        return dq_no_memory(err);
    DQ_TRY(aggregate_rows(worker, reader, rows, aggregation, err));
    if (reader->crowded || worker->table.count == 0)
        return DQ_OK;
    struct evaluator *lasting = evaluator_new();
    dq_status rc = lasting ? groups_settle(worker->task, aggregation, worker->table.count, lasting,
                                           &groups, err)
                           : dq_no_memory(err);
    if (rc == DQ_OK && !groups.all_pass)
        rc = test_rows(worker, reader, rows, &groups, err);
    evaluator_free(lasting);
    return rc;
}

static dq_status judge_bucket(struct key_worker *worker, struct bucket_reader *reader,
                              struct dq_error *err)
{
    struct spill spill;
    struct aggregation *aggregation = NULL;
    dq_status rc = groups_aggregation(worker->task, &spill, &aggregation, err);
    if (rc == DQ_OK)
        rc = aggregate_and_test(worker, reader, aggregation, err);
    aggregation_free(aggregation);
    spill_close(&spill);
    return rc;
}

dq_status group_rows_resolve(struct task *task, struct dq_error *err)
{
    DQ_TRY(marks_init(&task->untested, source_rows(task->setting), err));
    return keys_resolve(task, judge_bucket, err);
}

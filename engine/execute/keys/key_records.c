#include "engine/execute/keys/key_records.h"

#include <stdlib.h>

dq_status chunk_number_keys(const struct chunk *chunk, struct key_columns key, const uint8_t *rows,
                            struct key_table *table, bool *absent, uint32_t *numbers,
                            struct dq_error *err)
{
    size_t length = chunk->batch.rows;
    uint32_t firsts[BATCH_ROWS];
    uint8_t is_first[BATCH_ROWS];
    struct batch_keys keys;
    bool repeats = key_first_rows(key, length, rows, firsts);
    for (uint32_t i = 0; repeats && i < length; i++)
        is_first[i] = firsts[i] == i;
    DQ_TRY(chunk_keys(chunk, key, masks_and(repeats ? is_first : NULL, rows, length, is_first),
                      &keys, err));
    memset(numbers, 0, length * sizeof *numbers);
    if (absent)
        *absent = key_table_look_up(table, &keys, numbers) > 0;
    else if (!key_table_number(table, &keys, numbers))
        return dq_no_memory(err);
    for (size_t i = 0; repeats && i < length; i++)
        numbers[i] = numbers[firsts[i]];
    return DQ_OK;
}

dq_status keys_store(struct shuffle *records, const struct chunk *chunk, size_t piece,
                     const struct batch_keys *keys, struct dq_error *err)
{
    struct lane *lane = &records->lanes[chunk->worker];
    uint32_t first_row = (uint32_t)chunk->first_row;
    if (keys->bodies) {
        for (size_t i = 0; i < keys->count; i++)
            lane_add(lane, keys->hashes[i], first_row + (uint32_t)batch_key_row(keys, i),
                     keys->bodies[i]);
    } else {
        const struct batch_keys bare = *keys; /* no record can overwrite a copy */
        char *heads = lane_add_heads(lane, bare.count);
        for (size_t i = 0; heads && i < bare.count; i++)
            record_write_head(heads + i * RECORD_HEAD, bare.hashes[i],
                              first_row + (uint32_t)batch_key_row(&bare, i));
    }
    return shuffle_flush(records, chunk->worker, piece, chunk->batch.rows == 0, err);
}

dq_status keys_add(struct shuffle *records, const struct chunk *chunk, size_t piece,
                   struct key_columns key, const uint8_t *rows, struct dq_error *err)
{
    struct batch_keys keys;
    DQ_TRY(chunk_keys(chunk, key, rows, &keys, err));
    return keys_store(records, chunk, piece, &keys, err);
}

dq_status keys_start(struct task *task, bool *used, struct dq_error *err)
{
    (void)used;
    return shuffle_init(&task->records, &task->setting->spill, err);
}

dq_status keys_start_in_order(struct task *task, bool *used, struct dq_error *err)
{
    size_t n_pieces = task->setting->source->n_pieces;
    if (!(task->piece_ways = ARENA_NEW(&task->arena, uint8_t, n_pieces)))
        return dq_no_memory(err);
    task->way = WAY_ORDER;
    DQ_TRY(key_order_init(&task->order, &task->arena, n_pieces, err));
    return keys_start(task, used, err);
}

struct resolving {
    key_resolver *resolve;
    struct key_worker *workers;
};

static dq_status resolve_bucket(void *context, struct bucket_reader *reader, struct dq_error *err)
{
    const struct resolving *resolving = context;
    /* On a copy, because neighbouring workers share cache lines. */
    struct key_worker worker = resolving->workers[reader->worker];
    key_table_clear(&worker.table);
    dq_status rc = resolving->resolve(&worker, reader, err);
    resolving->workers[reader->worker] = worker;
    return rc;
}

dq_status keys_resolve(struct task *task, key_resolver *resolve, struct dq_error *err)
{
    size_t count = task->setting->spill.workers;
    DQ_TRY(shuffle_seal(&task->records, err));
    DQ_TRY(marks_init(&task->failing, source_rows(task->setting), err));
    struct resolving resolving = {resolve, calloc(count, sizeof *resolving.workers)};
    if (!resolving.workers)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++)
        resolving.workers[i].task = task;
    dq_status rc = shuffle_each_bucket(&task->records, count, resolve_bucket, &resolving, err);
    for (size_t i = 0; i < count; i++) {
        struct key_worker *worker = &resolving.workers[i];
        key_table_free(&worker->table);
        buffer_free(&worker->scratch);
        arena_free(&worker->arena);
        evaluator_free(worker->evaluator);
    }
    free(resolving.workers);
    shuffle_free(&task->records);
    return rc;
}

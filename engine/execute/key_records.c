#include "engine/execute/key_records.h"

#include <stdlib.h>

#include "model/base/hash.h"

/* The key's only column if that has this storage, else NULL. */
static const struct vector *single_column(struct key_columns key, enum storage storage)
{
    const struct vector *first = key.count == 1 ? &key.vectors[key.positions[0]] : NULL;
    return first && type_storage(first->type) == storage ? first : NULL;
}

/* A lone text is its own body. Adding 1 keeps it apart from a null whose encoding it spells. */
static inline uint64_t lone_text_hash(struct bytes text)
{
    return hash_bytes(text) + 1;
}

uint64_t key_encode(struct key_columns key, size_t row, struct buffer *body)
{
    const struct vector *integers = single_column(key, STORAGE_INT);
    if (integers && !vector_is_null(integers, row))
        return hash_mix((uint64_t)integers->ints[row]);
    const struct vector *texts = single_column(key, STORAGE_BYTES);
    if (texts && !vector_is_null(texts, row)) {
        buffer_append(body, texts->texts[row].data, texts->texts[row].size);
        return lone_text_hash(texts->texts[row]);
    }
    size_t start = body->size;
    for (size_t i = 0; i < key.count; i++)
        vector_encode(body, &key.vectors[key.positions[i]], row);
    size_t size = body->size - start;
    return hash_bytes((struct bytes){size ? body->data + start : NULL, size});
}

static void add_integers(struct lane *lane, const int64_t *values, size_t count, uint32_t first_row)
{
    char *records = buffer_extend(&lane->staged, count * RECORD_HEAD);
    for (size_t i = 0; records && i < count; i++)
        record_write_head(records + i * RECORD_HEAD, hash_mix((uint64_t)values[i]),
                          first_row + (uint32_t)i);
}

dq_status keys_add(struct shuffle *records, const struct chunk *chunk, size_t piece,
                   struct key_columns key, const uint8_t *rows, struct dq_error *err)
{
    struct lane *lane = &records->lanes[chunk->worker];
    size_t count = chunk->batch.rows;
    uint32_t first_row = (uint32_t)chunk->first_row;
    const struct vector *integers = count > 0 && !rows ? single_column(key, STORAGE_INT) : NULL;
    if (integers && !(integers->valid && memchr(integers->valid, 0, count))) {
        add_integers(lane, integers->ints, count, first_row);
        return shuffle_flush(records, chunk->worker, piece, false, err);
    }
    const struct vector *texts = count > 0 ? single_column(key, STORAGE_BYTES) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (rows && !rows[i])
            continue;
        if (texts && !vector_is_null(texts, i)) {
            lane_add(lane, lone_text_hash(texts->texts[i]), first_row + (uint32_t)i,
                     texts->texts[i]);
            continue;
        }
        lane->body.size = 0;
        uint64_t hash = key_encode(key, i, &lane->body);
        lane_add(lane, hash, first_row + (uint32_t)i, buffer_bytes(&lane->body));
    }
    return shuffle_flush(records, chunk->worker, piece, count == 0, err);
}

dq_status keys_start(struct task *task, bool *used, struct dq_error *err)
{
    (void)used;
    return shuffle_init(&task->records, &task->setting->spill, err);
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
    DQ_TRY(marks_init(&task->failing, task->setting, err));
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
        if (worker->evaluator)
            evaluator_free(worker->evaluator);
    }
    free(resolving.workers);
    shuffle_free(&task->records);
    return rc;
}

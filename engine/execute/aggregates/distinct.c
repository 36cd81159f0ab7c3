/* The aggregates over distinct values: their count, their list, and the commonest of them.
 *
 * A worker counts its values in a table first, so that a column with few of them stores next to
 * nothing. A record's tag is such a count. Its body is the group's number, if there are groups, and
 * then the value: encoded if it is to be listed, else as a key's body. */
#include <stdlib.h>

#include "engine/execute/aggregates/aggregator.h"
#include "engine/execute/saved.h"
#include "model/base/hash.h"

enum { BYPASSED_BATCHES = 64 }; /* once the table has filled with values that hardly repeat */

static dq_status find_records(const struct aggregator *aggregator, const struct addition *addition,
                              struct batch_keys *out, struct dq_error *err)
{
    static const size_t only[] = {0};
    struct arena *arena = addition->scratch;
    size_t count = addition->count;
    bool is_listed = aggregator->aggregate->kind != AGGREGATE_COUNT_DISTINCT;
    DQ_TRY(batch_keys_of(arena, (struct key_columns){addition->values, only, 1}, count, NULL, out,
                         err));
    if (!is_listed && !aggregator->grouped)
        return DQ_OK;
    if ((is_listed || !out->bodies) && !(out->bodies = ARENA_NEW(arena, struct bytes, count)))
        return dq_no_memory(err);
    if (is_listed)
        DQ_TRY(vectors_encode(arena, addition->values, only, 1, NULL, count, out->bodies, err));
    for (size_t i = 0; aggregator->grouped && i < count; i++) {
        struct bytes value = out->bodies[i];
        uint32_t group = addition->groups[i];
        char *body = ARENA_RAW(arena, char, sizeof group + value.size);
        if (!body)
            return dq_no_memory(err);
        out->hashes[i] += hash_mix(group);
        out->bodies[i] =
            (struct bytes){memcpy(body, &group, sizeof group), sizeof group + value.size};
        bytes_take(&value, body + sizeof group, value.size);
    }
    return DQ_OK;
}

static void store_counts(struct recent *recent, struct lane *lane)
{
    struct key_table *counts = &recent->counts;
    for (size_t i = 0; i < counts->count; i++)
        lane_add(lane, counts->entries[i].hash, (uint32_t)counts->entries[i].value,
                 key_table_body(counts, i));
    key_table_clear(counts);
    recent->added = 0;
}

static dq_status add_values(struct aggregator *aggregator, const struct addition *addition,
                            struct dq_error *err)
{
    struct recent *recent = &aggregator->recent[addition->worker];
    struct lane *lane = &aggregator->values.lanes[addition->worker];
    uint32_t numbers[BATCH_ROWS];
    struct batch_keys records;
    DQ_TRY(find_records(aggregator, addition, &records, err));
    if (recent->bypassing > 0) {
        recent->bypassing--;
        for (size_t i = 0; i < records.count; i++)
            lane_add(lane, records.hashes[i], 1, batch_key_body(&records, i));
        return DQ_OK;
    }
    if (!key_table_number(&recent->counts, &records, numbers))
        return dq_no_memory(err);
    for (size_t i = 0; i < records.count; i++)
        recent->counts.entries[numbers[i]].value++;
    recent->added += records.count;
    if (key_table_size(&recent->counts) > shuffle_lane_share(&aggregator->values) ||
        recent->added > RECORD_TAG_LIMIT - BATCH_ROWS) {
        recent->bypassing = recent->counts.count > recent->added / 4 * 3 ? BYPASSED_BATCHES : 0;
        store_counts(recent, lane);
    }
    return DQ_OK;
}

static void store_held(struct aggregator *aggregator, size_t worker)
{
    store_counts(&aggregator->recent[worker], &aggregator->values.lanes[worker]);
}

/* Hands each bucket's distinct values, with their counts, to `take`, one table at a time. */
struct counting {
    const struct aggregator *aggregator;
    dq_status (*take)(const struct counting *counting, const struct key_table *counts,
                      struct dq_error *err);
    struct buffer *out;
    pthread_mutex_t lock;
};

static dq_status count_bucket(void *context, struct bucket_reader *reader, struct dq_error *err)
{
    struct counting *counting = context;
    struct key_table *counts = &counting->aggregator->recent[reader->worker].counts;
    key_table_clear(counts);
    for (struct record record; bucket_next(reader, &record);) {
        struct key_entry *entry = key_table_add(counts, record.hash, record.body);
        if (!entry)
            return dq_no_memory(err);
        if (entry->value == 0 && bucket_gives_up(reader, counts->count, key_table_size(counts)))
            return DQ_OK;
        entry->value += record.tag;
    }
    pthread_mutex_lock(&counting->lock);
    dq_status rc = counting->take(counting, counts, err);
    pthread_mutex_unlock(&counting->lock);
    return rc;
}

static dq_status take_into_cells(const struct counting *counting, const struct key_table *counts,
                                 struct dq_error *err)
{
    const struct aggregator *aggregator = counting->aggregator;
    enum aggregate_kind kind = aggregator->aggregate->kind;
    for (size_t i = 0; i < counts->count; i++) {
        struct bytes value = key_table_body(counts, i);
        uint32_t group = 0;
        if (aggregator->grouped)
            bytes_take(&value, &group, sizeof group);
        struct cell *cell = &aggregator->cells[group];
        int64_t count = counts->entries[i].value;
        if (kind == AGGREGATE_MODES && count < cell->mode_count)
            continue;
        if (kind == AGGREGATE_MODES && count > cell->mode_count) {
            cell->mode_count = count;
            cell->count = 0;
            cell->bytes.size = 0;
        }
        cell->count++;
        if (kind != AGGREGATE_COUNT_DISTINCT)
            saved_put_bytes(&cell->bytes, value);
        if (cell->bytes.failed)
            return dq_no_memory(err);
    }
    return DQ_OK;
}

static dq_status settle_values(struct aggregator *aggregator, struct dq_error *err)
{
    struct counting counting = {
        .aggregator = aggregator, .take = take_into_cells, .lock = PTHREAD_MUTEX_INITIALIZER};
    dq_status rc = shuffle_each_bucket(&aggregator->values, aggregator->values.spill->workers,
                                       count_bucket, &counting, err);
    for (size_t i = 0; i < aggregator->values.spill->workers; i++)
        key_table_free(&aggregator->recent[i].counts);
    return rc;
}

static dq_status finish_count(const struct aggregator *aggregator, struct arena *arena,
                              struct vector *out, struct dq_error *err)
{
    return count_ops.finish(aggregator, arena, out, err);
}

const struct aggregate_ops distinct_count_ops = {.keeps_values = true,
                                                 .add = add_values,
                                                 .store_held = store_held,
                                                 .settle = settle_values,
                                                 .finish = finish_count};

static int compare_values(const void *a, const void *b, void *values)
{
    return rows_compare(values, *(const uint32_t *)a, values, *(const uint32_t *)b);
}

static dq_status finish_lists(const struct aggregator *aggregator, struct arena *arena,
                              struct vector *out, struct dq_error *err)
{
    const struct cell *cells = aggregator->owner->cells;
    int64_t *offsets = (int64_t *)out->offsets;
    for (size_t i = 0; i < out->length; i++)
        offsets[i + 1] = offsets[i] + cells[i].count;
    size_t total = (size_t)offsets[out->length];
    struct bytes *encoded = ARENA_NEW(arena, struct bytes, total);
    uint32_t *order = ARENA_RAW(arena, uint32_t, total);
    if (!encoded || !order || total > UINT32_MAX)
        return dq_no_memory(err);
    for (size_t i = 0, at = 0; i < out->length; i++) {
        for (struct bytes list = buffer_bytes(&cells[i].bytes); list.size > 0; at++) {
            saved_take_bytes(&list, &encoded[at]);
            order[at] = (uint32_t)at;
        }
    }
    struct vector values;
    DQ_TRY(vector_decode(arena, &out->type->fields[0].type, encoded, total, &values, err));
    for (size_t i = 0; i < out->length; i++)
        qsort_r(order + offsets[i], (size_t)cells[i].count, sizeof *order, compare_values, &values);
    out->valid = NULL;
    return vector_take(arena, &values, order, total, (struct vector *)out->children, err);
}

const struct aggregate_ops distinct_list_ops = {.keeps_values = true,
                                                .add = add_values,
                                                .store_held = store_held,
                                                .settle = settle_values,
                                                .finish = finish_lists};

static dq_status take_into_saved(const struct counting *counting, const struct key_table *counts,
                                 struct dq_error *err)
{
    for (size_t i = 0; i < counts->count; i++) {
        saved_put_count(counting->out, counts->entries[i].value);
        buffer_append(counting->out, &counts->entries[i].hash, sizeof(uint64_t));
        saved_put_bytes(counting->out, key_table_body(counts, i));
    }
    return buffer_status(counting->out, err);
}

dq_status distinct_save(struct buffer *out, const struct aggregator *aggregator,
                        struct dq_error *err)
{
    struct counting counting = {aggregator, take_into_saved, out, PTHREAD_MUTEX_INITIALIZER};
    DQ_TRY(shuffle_each_bucket(&aggregator->values, 1, count_bucket, &counting, err));
    saved_put_count(out, 0);
    return DQ_OK;
}

dq_status distinct_merge_saved(struct aggregator *aggregator, struct bytes *saved,
                               struct dq_error *err)
{
    const int64_t count_limit = INT64_C(1) << 44; /* more rows than a share can have */
    for (;;) {
        int64_t count = 0;
        uint64_t hash = 0;
        struct bytes body;
        if (!saved_add_count(saved, &count) || count > count_limit)
            return saved_damaged(err);
        if (count == 0)
            return DQ_OK;
        if (!bytes_take(saved, &hash, sizeof hash) || !saved_take_bytes(saved, &body))
            return saved_damaged(err);
        for (; count > 0; count -= RECORD_TAG_LIMIT)
            lane_add(aggregator->values.lanes, hash, (uint32_t)DQ_MIN(count, RECORD_TAG_LIMIT),
                     body);
        DQ_TRY(shuffle_flush(&aggregator->values, 0, 0, false, err));
    }
}

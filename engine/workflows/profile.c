/* All columns' values go through one shuffle. A record's body is its column's number and then the
 * encoded value; an integer needs no encoding, because its hash is unique. */
#include "engine/workflows/profile.h"

#include <math.h>

#include "engine/batch/scan.h"
#include "engine/execute/evidence/extent.h"
#include "engine/execute/keys/key_table.h"
#include "engine/execute/shuffle.h"
#include "engine/sources/location.h"
#include "model/base/hash.h"

enum { LONGEST_CODE = 64 };

struct column_tally {
    struct extent extent;
    bool has_nan, has_prose;
};

struct profile_worker {
    struct column_tally *columns;
    struct key_table values;
    int64_t rows;
    char apart[64]; /* keeps two workers out of one cache line */
};

struct profiling {
    struct profile *profile;
    struct progress *progress;
    struct spill spill;
    struct shuffle shuffle;
    struct profile_worker *workers;
    size_t n_workers;
    pthread_mutex_t lock; /* over the profile, while distinct values are counted */
};

/* Each batch's repeats are dropped first, so that a column of few values stores next to nothing. */
static dq_status add_values(struct key_table *recent, struct lane *lane, uint32_t column,
                            const struct vector *vector, struct dq_error *err)
{
    bool by_hash = type_storage(vector->type) == STORAGE_INT;
    key_table_clear(recent);
    for (size_t row = 0; row < vector->length; row++) {
        if (vector_is_null(vector, row))
            continue;
        lane->body.size = 0;
        buffer_append(&lane->body, &column, sizeof column);
        if (!by_hash)
            vector_encode(&lane->body, vector, row);
        struct bytes body = buffer_bytes(&lane->body);
        uint64_t hash =
            by_hash ? hash_mix((uint64_t)vector->ints[row] ^ hash_mix(column)) : hash_bytes(body);
        struct key_entry *entry = key_table_add(recent, hash, body);
        if (!entry)
            return dq_no_memory(err);
        if (entry->value++ == 0)
            lane_add(lane, hash, 0, body);
    }
    return buffer_status(&lane->body, err);
}

bool vector_holds_nan(const struct vector *vector)
{
    for (size_t row = 0; type_is_float(vector->type) && row < vector->length; row++) {
        if (isnan(vector->reals[row]) && !vector_is_null(vector, row))
            return true;
    }
    return false;
}

bool vector_holds_prose(const struct vector *vector)
{
    bool is_prose = false;
    for (size_t row = 0; type_is_text(vector->type) && !is_prose && row < vector->length; row++) {
        struct bytes text = vector_is_null(vector, row) ? (struct bytes){0} : vector->texts[row];
        is_prose = text.size > LONGEST_CODE;
        for (size_t i = 0; !is_prose && i < text.size; i++)
            is_prose = (uint8_t)text.data[i] <= ' ';
    }
    return is_prose;
}

static dq_status add_batch(void *context, size_t number, size_t piece, const struct batch *batch,
                           struct dq_error *err)
{
    (void)piece; /* the records' order does not count, so all go as piece 0 */
    struct profiling *profiling = context;
    struct profile_worker *worker = &profiling->workers[number];
    worker->rows += (int64_t)batch->rows;
    for (size_t i = 0; i < batch->n_columns; i++) {
        const struct vector *vector = &batch->columns[i];
        worker->columns[i].has_nan |= vector_holds_nan(vector);
        worker->columns[i].has_prose |= vector_holds_prose(vector);
        DQ_TRY(extent_add(&worker->columns[i].extent, vector, err));
        DQ_TRY(add_values(&worker->values, &profiling->shuffle.lanes[number], (uint32_t)i, vector,
                          err));
        DQ_TRY(shuffle_flush(&profiling->shuffle, number, 0, false, err));
    }
    if (profiling->progress)
        profiling->progress->rows += (int64_t)batch->rows;
    return DQ_OK;
}

/* Keeps the values sorted, and none once there are too many. */
static dq_status keep_value(struct profile *profile, struct profiled_column *column,
                            struct bytes encoded, struct dq_error *err)
{
    if (column->distinct > PROFILE_VALUES_KEPT || !type_is_text(&column->column->type)) {
        column->values = NULL;
        return DQ_OK;
    }
    struct vector value;
    DQ_TRY(vector_decode(&profile->arena, &column->column->type, &encoded, 1, &value, err));
    if (!column->values)
        column->values = arena_keep(&profile->arena, json_array());
    size_t place = 0;
    while (place < json_array_size(column->values) &&
           bytes_compare(dq_json_bytes(json_array_get(column->values, place)), value.texts[0]) < 0)
        place++;
    int failed = json_array_insert_new(column->values, place, vector_to_json(&value, 0));
    return failed ? dq_no_memory(err) : DQ_OK;
}

static dq_status count_bucket(void *context, struct bucket_reader *reader, struct dq_error *err)
{
    struct profiling *profiling = context;
    struct key_table *values = &profiling->workers[reader->worker].values;
    key_table_clear(values);
    for (struct record record; bucket_next(reader, &record);) {
        struct key_entry *entry = key_table_add(values, record.hash, record.body);
        if (!entry)
            return dq_no_memory(err);
        if (entry->value++ == 0 && bucket_gives_up(reader, values->count, key_table_size(values)))
            return DQ_OK;
    }
    dq_status rc = DQ_OK;
    pthread_mutex_lock(&profiling->lock);
    for (size_t i = 0; i < values->count && rc == DQ_OK; i++) {
        struct bytes body = key_table_body(values, i);
        uint32_t number = 0;
        bytes_take(&body, &number, sizeof number);
        struct profiled_column *column = &profiling->profile->columns[number];
        column->distinct++;
        rc = keep_value(profiling->profile, column, body, err);
    }
    pthread_mutex_unlock(&profiling->lock);
    return rc;
}

static dq_status merge_workers(struct profiling *profiling, struct dq_error *err)
{
    struct profile *profile = profiling->profile;
    for (size_t w = 0; w < profiling->n_workers; w++) {
        profile->rows += profiling->workers[w].rows;
        DQ_TRY(shuffle_flush(&profiling->shuffle, w, 0, true, err));
    }
    for (size_t i = 0; i < profile->n_columns; i++) {
        struct profiled_column *column = &profile->columns[i];
        struct extent *extent = &profiling->workers[0].columns[i].extent;
        column->column = &profile->source->columns[i];
        for (size_t w = 0; w < profiling->n_workers; w++) {
            const struct column_tally *tally = &profiling->workers[w].columns[i];
            column->has_nan |= tally->has_nan;
            column->has_prose |= tally->has_prose;
            if (w > 0)
                DQ_TRY(extent_merge(extent, &tally->extent, &column->column->type, err));
        }
        column->nulls = extent->nulls;
        DQ_TRY(extent_to_json(extent, &column->column->type, &profile->arena, &column->min,
                              &column->max, err));
    }
    return DQ_OK;
}

static dq_status read_everything(struct profiling *profiling, struct dq_error *err)
{
    struct profile *profile = profiling->profile;
    size_t count = profile->n_columns = profile->source->n_columns;
    bool *wanted = ARENA_NEW(&profile->arena, bool, count);
    profile->columns = ARENA_NEW(&profile->arena, struct profiled_column, count);
    profiling->workers = ARENA_NEW(&profile->arena, struct profile_worker, profiling->n_workers);
    if (!wanted || !profile->columns || !profiling->workers)
        return dq_no_memory(err);
    memset(wanted, true, count);
    for (size_t w = 0; w < profiling->n_workers; w++) {
        if (!(profiling->workers[w].columns =
                  ARENA_NEW(&profile->arena, struct column_tally, count)))
            return dq_no_memory(err);
    }
    struct scan scan = {.wanted = wanted,
                        .workers = profiling->n_workers,
                        .progress = profiling->progress,
                        .visit = add_batch,
                        .context = profiling};
    DQ_TRY(shuffle_init(&profiling->shuffle, &profiling->spill, err));
    DQ_TRY(scan_source(profile->source, &scan, err));
    DQ_TRY(merge_workers(profiling, err));
    DQ_TRY(shuffle_seal(&profiling->shuffle, err));
    return shuffle_each_bucket(&profiling->shuffle, profiling->n_workers, count_bucket, profiling,
                               err);
}

dq_status profile_read(const struct source_request *request, size_t memory, struct profile *out,
                       struct dq_error *err)
{
    *out = (struct profile){.resources = {.threads = request->threads,
                                          .memory = memory,
                                          .progress = request->progress}};
    DQ_TRY(source_open(request, &out->source, err));
    struct profiling profiling = {.profile = out,
                                  .progress = request->progress,
                                  .n_workers = scan_workers(out->source, request->threads),
                                  .lock = PTHREAD_MUTEX_INITIALIZER};
    spill_init(&profiling.spill, memory ? memory : EXECUTE_DEFAULT_MEMORY, profiling.n_workers,
               request->progress);
    dq_status rc = read_everything(&profiling, err);
    for (size_t w = 0; profiling.workers && w < profiling.n_workers; w++) {
        for (size_t i = 0; profiling.workers[w].columns && i < out->n_columns; i++)
            extent_free(&profiling.workers[w].columns[i].extent);
        key_table_free(&profiling.workers[w].values);
    }
    shuffle_free(&profiling.shuffle);
    spill_close(&profiling.spill);
    return rc;
}

void profile_free(struct profile *profile)
{
    source_close(profile->source);
    arena_free(&profile->arena);
    *profile = (struct profile){0};
}

static json_t *column_to_json(const struct profiled_column *column)
{
    struct buffer type = {0};
    type_format(&type, &column->column->type);
    return json_pack("{so so sI sI sO? sO?}", "name", dq_json_from_text(column->column->name),
                     "type", dq_json_from_buffer(&type), "nulls", (json_int_t)column->nulls,
                     "distinct", (json_int_t)column->distinct, "min", column->min, "max",
                     column->max);
}

json_t *profile_to_json(const struct profile *profile)
{
    json_t *columns = json_array(), *notes = profile->source->notes;
    for (size_t i = 0; i < profile->n_columns; i++)
        dq_json_collect(&columns, column_to_json(&profile->columns[i]));
    return json_pack("{sI so so}", "rows", (json_int_t)profile->rows, "notes",
                     notes ? json_incref(notes) : json_array(), "columns", columns);
}

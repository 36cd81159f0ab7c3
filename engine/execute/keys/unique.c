/* Rows that share a key. Few do, so a sieve comes before any table: each key sets two bits of one
 * word, and only keys whose bits some key found already set are compared. */
#include "engine/execute/keys/key_records.h"

enum { BITS_PER_KEY = 4 }; /* about 6% of distinct keys get through; more bits leave the cache */

enum { SIFTED_AT_ONCE = 256 };

struct sieve_word {
    uint64_t once, twice;
};

struct sieve {
    struct sieve_word *words;
    size_t mask;
};

/* The hash's upper bits chose the bucket, and its lowest choose a slot in the table. */
static inline struct sieve_word *sieve_word(struct sieve sieve, uint64_t hash)
{
    return &sieve.words[hash >> 26 & sieve.mask];
}

static inline uint64_t sieve_bits(uint64_t hash)
{
    return UINT64_C(1) << (hash >> 20 & 63) | UINT64_C(1) << (hash >> 14 & 63);
}

static dq_status fill_sieve(struct key_worker *worker, struct bucket_reader *reader,
                            struct sieve *out, struct dq_error *err)
{
    size_t most = spill_allowance(reader->shuffle->spill) / 2 / sizeof(struct sieve_word);
    size_t wanted = DQ_MIN(reader->size / RECORD_HEAD * BITS_PER_KEY / 64, most), n_words = 1;
    while (n_words < wanted)
        n_words *= 2;
    worker->scratch.size = 0;
    struct sieve sieve = {buffer_extend(&worker->scratch, n_words * sizeof *sieve.words),
                          n_words - 1};
    if (!sieve.words)
        return dq_no_memory(err);
    memset(sieve.words, 0, n_words * sizeof *sieve.words);
    const struct bucket_reader range = *reader; /* which no word can overwrite */
    for (struct bytes slice; bucket_next_slice(reader, &slice);) {
        for (const char *at = slice.data, *end = at + slice.size; at < end;) {
            struct record record;
            at = record_read(at, &record);
            struct sieve_word *word = sieve_word(sieve, record.hash);
            uint64_t bits = sieve_bits(record.hash) & -(uint64_t)bucket_covers(&range, &record);
            word->twice |= bits & -(uint64_t)((word->once & bits) == bits);
            word->once |= bits;
        }
    }
    bucket_rewind(reader);
    *out = sieve;
    return DQ_OK;
}

/* Moves `*slice` past some records, and lists the offsets of those that the sieve lets through,
 * without a branch on which they are. */
static size_t sift(struct sieve sieve, struct bytes *slice, uint32_t *restrict passed)
{
    const char *at = slice->data, *end = at + slice->size;
    size_t count = 0;
    while (at < end && count < SIFTED_AT_ONCE) {
        struct record record;
        passed[count] = (uint32_t)(at - slice->data);
        at = record_read(at, &record);
        count += (~sieve_word(sieve, record.hash)->twice & sieve_bits(record.hash)) == 0;
    }
    *slice = (struct bytes){at, (size_t)(end - at)};
    return count;
}

/* Records come in the source's order, and a key's entry holds 1 + the row that last had it. */
static dq_status compare_key(struct key_worker *worker, struct bucket_reader *reader,
                             const char *stored, struct dq_error *err)
{
    const struct task *task = worker->task;
    struct key_table *table = &worker->table;
    struct record record = {.piece = reader->piece};
    record_read(stored, &record);
    if (!bucket_covers(reader, &record))
        return DQ_OK;
    struct key_entry *entry = key_table_add(table, record.hash, record.body);
    if (!entry)
        return dq_no_memory(err);
    int64_t row = record_row(task, &record), earlier = entry->value - 1;
    entry->value = row + 1;
    if (earlier < 0) {
        bucket_gives_up(reader, table->count, key_table_size(table));
        return DQ_OK;
    }
    marks_set(task->state, row);
    if (task->rule->spare != SPARE_FIRST)
        marks_set(&task->failing, earlier);
    if (task->rule->spare != SPARE_LAST)
        marks_set(&task->failing, row);
    return DQ_OK;
}

static dq_status mark_repeats(struct key_worker *worker, struct bucket_reader *reader,
                              struct dq_error *err)
{
    uint32_t passed[SIFTED_AT_ONCE] = {0};
    struct sieve sieve;
    DQ_TRY(fill_sieve(worker, reader, &sieve, err));
    for (struct bytes slice = {0};
         !reader->crowded && (slice.size > 0 || bucket_next_slice(reader, &slice));) {
        const char *start = slice.data;
        for (size_t i = 0, count = sift(sieve, &slice, passed); i < count && !reader->crowded; i++)
            DQ_TRY(compare_key(worker, reader, start + passed[i], err));
    }
    return DQ_OK;
}

/* In order, a key can recur only if it is its neighbour's, or at an end of its batch. */
static dq_status survey(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                        struct dq_error *err)
{
    struct key_columns key = rule_key(task->rule, chunk);
    size_t length = chunk->batch.rows;
    int8_t steps[BATCH_ROWS];
    uint8_t suspects[BATCH_ROWS];
    bool holds = false;
    if (task->piece_ways[chunk->piece] == WAY_ORDER && length > 0) {
        DQ_TRY(key_order_follow(&task->order, chunk, key, steps, &holds, err));
        if (!holds)
            return task_leave_way(task, chunk);
        for (size_t i = 1; i + 1 < length; i++)
            suspects[i] = (uint8_t)(steps[i] & steps[i + 1]) ^ 1;
        suspects[0] = suspects[length - 1] = 1;
        rows = masks_and(suspects, rows, length, suspects);
    }
    return keys_add(&task->records, chunk, chunk->piece, key, rows, err);
}

/* Repeats are marked and not counted, because a bucket may be read more than once. */
static dq_status resolve(struct task *task, struct dq_error *err)
{
    struct marks repeats;
    int64_t rows = source_rows(task->setting);
    DQ_TRY(marks_init(&repeats, rows, err));
    task->state = &repeats;
    dq_status rc = keys_resolve(task, mark_repeats, err);
    for (int64_t word = 0; word <= rows / 64; word++)
        task->extra_copies += __builtin_popcountll(repeats.words[word]);
    task->state = NULL;
    marks_free(&repeats);
    return rc;
}

const struct primitive_ops unique_ops = {
    .needs_all_rows = "a key cannot be distributed unless its verdicts are supplied",
    .start = keys_start_in_order,
    .survey = survey,
    .resolve = resolve,
    .judge = judge_by_marks,
};

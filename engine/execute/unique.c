/* Rows that share a key. Few do, so a sieve comes before any table: each key sets two bits of one
 * word, and only keys whose bits some key found already set are compared. */
#include <stdlib.h>

#include "engine/execute/key_records.h"

enum { BITS_PER_KEY = 4 }; /* about 6% of distinct keys get through; more bits leave the cache */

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
    for (struct record record; bucket_next(reader, &record);) {
        struct sieve_word *word = sieve_word(sieve, record.hash);
        uint64_t bits = sieve_bits(record.hash);
        word->twice |= bits & -(uint64_t)((word->once & bits) == bits);
        word->once |= bits;
    }
    bucket_rewind(reader);
    *out = sieve;
    return DQ_OK;
}

/* Records come in the source's order, and a key's entry holds 1 + the row that last had it. */
static dq_status mark_repeats(struct key_worker *worker, struct bucket_reader *reader,
                              struct dq_error *err)
{
    const struct task *task = worker->task;
    struct key_table *table = &worker->table;
    struct sieve sieve;
    DQ_TRY(fill_sieve(worker, reader, &sieve, err));
    for (struct record record; bucket_next(reader, &record);) {
        if (~sieve_word(sieve, record.hash)->twice & sieve_bits(record.hash))
            continue;
        struct key_entry *entry = key_table_add(table, record.hash, record.body);
        if (!entry)
            return dq_no_memory(err);
        int64_t row = record_row(task, &record), earlier = entry->value - 1;
        entry->value = row + 1;
        if (earlier < 0 && bucket_gives_up(reader, table->count, key_table_size(table)))
            return DQ_OK;
        if (earlier >= 0)
            marks_set(task->state, row);
        if (earlier >= 0 && task->rule->spare != SPARE_FIRST)
            marks_set(&task->failing, earlier);
        if (earlier >= 0 && task->rule->spare != SPARE_LAST)
            marks_set(&task->failing, row);
    }
    return DQ_OK;
}

static dq_status survey(struct task *task, const struct chunk *chunk, const uint8_t *rows,
                        struct dq_error *err)
{
    return keys_add(&task->records, chunk, chunk->piece, rule_key(task->rule, chunk), rows, err);
}

/* Repeats are marked and not counted, because a bucket may be read more than once. */
static dq_status resolve(struct task *task, struct dq_error *err)
{
    struct marks repeats;
    DQ_TRY(marks_init(&repeats, task->setting, err));
    task->state = &repeats;
    dq_status rc = keys_resolve(task, mark_repeats, err);
    int64_t rows = task->setting->piece_starts[task->setting->source->n_pieces];
    for (int64_t word = 0; word <= rows / 64; word++)
        task->extra_copies += __builtin_popcountll(repeats.words[word]);
    task->state = NULL;
    free(repeats.words);
    return rc;
}

const struct primitive_ops unique_ops = {
    .needs_all_rows = "a key cannot be distributed unless its verdicts are supplied",
    .start = keys_start,
    .survey = survey,
    .resolve = resolve,
    .judge = judge_by_marks,
};

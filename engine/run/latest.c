/* A record's body is the size of its key, the key, and its rank: bytes that sort as `by` does. */
#include "engine/run/latest.h"

#include <math.h>

#include "model/base/hash.h"

bool latest_can_order(const struct type *type)
{
    return type_storage(type) != STORAGE_LIST && type_storage(type) != STORAGE_STRUCT;
}

dq_status latest_open(struct latest *latest, size_t memory, struct progress *progress,
                      struct dq_error *err)
{
    spill_init(&latest->spill, memory, 1, progress);
    return shuffle_init(&latest->records, &latest->spill, err);
}

void latest_close(struct latest *latest)
{
    shuffle_free(&latest->records);
    spill_close(&latest->spill);
    key_table_free(&latest->keys);
    buffer_free(&latest->leaders);
}

static void append_unsigned(struct buffer *out, uint64_t value)
{
    for (int shift = 56; shift >= 0; shift -= 8)
        buffer_putc(out, (char)(value >> shift));
}

static void append_signed(struct buffer *out, int64_t value)
{
    append_unsigned(out, (uint64_t)value ^ UINT64_C(1) << 63);
}

static void append_real(struct buffer *out, double value)
{
    int64_t bits = 0;
    double size = isnan(value) ? NAN : fabs(value);
    memcpy(&bits, &size, sizeof bits);
    append_signed(out, value < 0 ? -bits : bits);
}

static void append_rank(struct buffer *out, const struct vector *by, size_t row)
{
    buffer_putc(out, vector_is_null(by, row));
    enum storage storage = vector_is_null(by, row) ? STORAGE_NONE : type_storage(by->type);
    if (storage == STORAGE_BOOLEAN) {
        buffer_putc(out, (char)by->booleans[row]);
    } else if (storage == STORAGE_INT) {
        append_signed(out, by->ints[row]);
    } else if (storage == STORAGE_WIDE) {
        append_signed(out, (int64_t)(by->wides[row] >> 64));
        append_unsigned(out, (uint64_t)by->wides[row]);
    } else if (storage == STORAGE_REAL) {
        append_real(out, by->reals[row]);
    } else if (storage == STORAGE_BYTES) {
        buffer_append(out, by->texts[row].data, by->texts[row].size);
    }
}

static dq_status add_row(struct latest *latest, const struct chunk *chunk, size_t row,
                         struct dq_error *err)
{
    struct lane *lane = latest->records.lanes;
    struct buffer *body = &lane->body;
    uint32_t key_size = 0;
    body->size = 0;
    buffer_append(body, &key_size, sizeof key_size);
    for (size_t i = 0; i < latest->n_key; i++)
        vector_encode(body, &chunk->batch.columns[latest->key[i]], row);
    key_size = (uint32_t)(body->size - sizeof key_size);
    append_rank(body, &chunk->batch.columns[latest->by], row);
    DQ_TRY(buffer_status(body, err));
    memcpy(body->data, &key_size, sizeof key_size);
    lane_add(lane, hash_bytes((struct bytes){body->data + sizeof key_size, key_size}),
             (uint32_t)(chunk->first_row + (int64_t)row), buffer_bytes(body));
    return DQ_OK;
}

dq_status latest_add(struct latest *latest, const struct chunk *chunk, const uint8_t *rows,
                     struct dq_error *err)
{
    if (chunk->first_row + (int64_t)chunk->batch.rows > RECORD_TAG_LIMIT)
        return dq_fail(err, "keep_latest takes at most %d rows in one piece", RECORD_TAG_LIMIT);
    for (size_t row = 0; row < chunk->batch.rows; row++) {
        if (rows[row])
            DQ_TRY(add_row(latest, chunk, row, err));
    }
    return shuffle_flush(&latest->records, 0, chunk->piece, chunk->batch.rows == 0, err);
}

/* The newest row of a key so far. Its rank follows it. */
struct leader {
    size_t piece;
    uint32_t row, rank_size;
};

static struct leader leader_of(const struct latest *latest, const struct key_entry *key)
{
    struct leader leader;
    memcpy(&leader, latest->leaders.data + key->value, sizeof leader);
    return leader;
}

static dq_status compete(struct latest *latest, const struct record *record, struct dq_error *err)
{
    struct bytes rank = record->body;
    uint32_t key_size = 0;
    bytes_take(&rank, &key_size, sizeof key_size);
    size_t known = latest->keys.count;
    struct key_entry *key =
        key_table_add(&latest->keys, record->hash, (struct bytes){rank.data, key_size});
    if (!key)
        return dq_no_memory(err);
    bytes_skip(&rank, key_size);
    struct bytes best = {0};
    if (latest->keys.count == known)
        best = (struct bytes){latest->leaders.data + key->value + sizeof(struct leader),
                              leader_of(latest, key).rank_size};
    if (bytes_compare(rank, best) < 0)
        return DQ_OK;
    if (rank.size > best.size) {
        key->value = (int64_t)latest->leaders.size;
        if (!buffer_extend(&latest->leaders, sizeof(struct leader) + rank.size))
            return dq_no_memory(err);
    }
    struct leader leader = {record->piece, record->tag, (uint32_t)rank.size};
    memcpy(latest->leaders.data + key->value, &leader, sizeof leader);
    bytes_take(&rank, latest->leaders.data + key->value + sizeof leader, rank.size);
    return DQ_OK;
}

struct election {
    struct latest *latest;
    winner_visitor *visit;
    void *context;
};

static dq_status elect(void *context, struct bucket_reader *reader, struct dq_error *err)
{
    const struct election *election = context;
    struct latest *latest = election->latest;
    struct key_table *keys = &latest->keys;
    key_table_clear(keys);
    latest->leaders.size = 0;
    for (struct record record; bucket_next(reader, &record);) {
        DQ_TRY(compete(latest, &record, err));
        if (bucket_gives_up(reader, keys->count, key_table_size(keys) + latest->leaders.size))
            return DQ_OK;
    }
    for (size_t i = 0; i < keys->count; i++) {
        struct leader leader = leader_of(latest, &keys->entries[i]);
        election->visit(election->context, leader.piece, leader.row);
    }
    return DQ_OK;
}

dq_status latest_visit_winners(struct latest *latest, winner_visitor *visit, void *context,
                               struct dq_error *err)
{
    DQ_TRY(shuffle_seal(&latest->records, err));
    return shuffle_each_bucket(&latest->records, 1, elect,
                               &(struct election){latest, visit, context}, err);
}

/* Records split into buckets by hash, in memory while a budget lasts and on disk after that.
 * Keys, groups, distinct values and quantiles all go through here.
 *
 * Each worker writes through its own lane. A bucket is read back in the order of the pieces,
 * and within a piece in the order of writing, so no result depends on threads or on the budget. */
#pragma once

#include <pthread.h>

#include "engine/io/parallel.h"
#include "model/base/arena.h"

enum { BUCKET_BITS = 8, BUCKETS = 1 << BUCKET_BITS, RECORD_TAG_LIMIT = INT32_MAX };

/* The memory and the scratch file that several shuffles share. */
struct spill {
    size_t memory; /* half holds records; the rest is for staging them and for reading them back */
    size_t workers;
    struct progress *progress;
    atomic_size_t held, n_lanes;
    pthread_mutex_t lock; /* for the file */
    int fd;
    int64_t file_size;
};

void spill_init(struct spill *spill, size_t memory, size_t workers, struct progress *progress);
void spill_close(struct spill *spill);

/* The bytes that one worker may use for its tables while it reads a bucket. */
size_t spill_allowance(const struct spill *spill);

/* Takes `size` bytes of the half that holds records, if it has them. */
bool spill_claim(struct spill *spill, size_t size);

struct record {
    uint64_t hash; /* its upper bits choose the bucket */
    uint32_t tag;  /* the writer's own number, up to RECORD_TAG_LIMIT: a row, a count or a group */
    struct bytes body;
    size_t piece; /* set when reading */
};

/* Stored, a record is its hash and tag; if the tag has HAS_BODY set, a size and the body follow. */
enum { RECORD_HEAD = sizeof(uint64_t) + sizeof(uint32_t) };
#define HAS_BODY (UINT32_C(1) << 31)

struct lane {
    struct buffer staged; /* records, in the order of writing */
    struct buffer blocks; /* of struct block *: records that are sorted by bucket */
    struct buffer body;   /* for the writer to build a record's body in */
    struct arena arena;   /* the blocks, and the slabs that hold their records */
    size_t held, room;    /* the bytes of all slabs, and those left in the last */
    char *free_space;
    bool has_bodies; /* among the staged records */
    char apart[64];  /* keeps two workers' lanes out of one cache line */
};

struct shuffle {
    struct spill *spill;
    struct lane *lanes; /* one for each worker */
    struct buffer blocks;
    size_t size; /* of all records; set by shuffle_seal */
};

DQ_CHECKED dq_status shuffle_init(struct shuffle *shuffle, struct spill *spill,
                                  struct dq_error *err);
void shuffle_free(struct shuffle *shuffle);

static inline void record_write_head(char *at, uint64_t hash, uint32_t tag)
{
    memcpy(at, &hash, sizeof hash);
    memcpy(at + sizeof hash, &tag, sizeof tag);
}

/* A failed allocation shows at the next shuffle_flush. */
static inline void lane_add(struct lane *lane, uint64_t hash, uint32_t tag, struct bytes body)
{
    uint32_t size = (uint32_t)body.size;
    char *at = buffer_extend(&lane->staged, RECORD_HEAD + (size ? sizeof size + body.size : 0));
    if (!at)
        return;
    record_write_head(at, hash, size ? tag | HAS_BODY : tag);
    if (size) {
        lane->has_bodies = true;
        memcpy(at + RECORD_HEAD, &size, sizeof size);
        memcpy(at + RECORD_HEAD + sizeof size, body.data, size);
    }
}

/* Room for `count` records without a body; NULL if memory runs out, which shows as above. */
static inline char *lane_add_heads(struct lane *lane, size_t count)
{
    return buffer_extend(&lane->staged, count * RECORD_HEAD);
}

/* Forgets the records of a piece that broke off, as far as they are not flushed. */
static inline void lane_discard(struct lane *lane)
{
    lane->staged.size = 0;
    lane->has_bodies = false;
}

/* The bytes that each lane's writer may gather between two flushes. */
size_t shuffle_lane_share(const struct shuffle *shuffle);

/* Call it after each batch, and with `ends_piece` after a piece's last. */
DQ_CHECKED dq_status shuffle_flush(struct shuffle *shuffle, size_t worker, size_t piece,
                                   bool ends_piece, struct dq_error *err);

/* Between two passes: forgets the records of the pieces whose `labels[piece]` is not `kept`. */
void shuffle_keep_pieces(struct shuffle *shuffle, const uint8_t *labels, uint8_t kept);

/* Makes what was flushed so far readable. */
DQ_CHECKED dq_status shuffle_seal(struct shuffle *shuffle, struct dq_error *err);

/* Reads the records of one bucket whose hashes are from `least` to `least + span`. */
struct bucket_reader {
    const struct shuffle *shuffle;
    size_t worker, bucket;
    uint64_t least, span;
    size_t size; /* the whole bucket's bytes */

    const char *at, *end;
    size_t piece, next_block;
    struct buffer cache, passing; /* spilled records: those kept for the next scan, and the rest */
    size_t cache_at;
    bool bodies_last; /* those of this slice, as long as the shuffle */
    bool crowded;
    dq_status status; /* why bucket_next returned false before the end */
    struct dq_error *err;
};

bool bucket_advance(struct bucket_reader *reader);
void bucket_rewind(struct bucket_reader *reader);

static inline void record_read_head(const char *at, struct record *out)
{
    memcpy(&out->hash, at, sizeof out->hash);
    memcpy(&out->tag, at + sizeof out->hash, sizeof out->tag);
}

/* Reads one stored record and returns where the next starts. */
static inline const char *record_read(const char *at, struct record *out)
{
    uint32_t size = 0;
    record_read_head(at, out);
    at += RECORD_HEAD;
    if (__builtin_expect(out->tag & HAS_BODY, 0)) {
        out->tag &= ~HAS_BODY;
        memcpy(&size, at, sizeof size);
        at += sizeof size;
        out->body = (struct bytes){at, size};
        return at + size;
    }
    out->body = (struct bytes){0};
    return at;
}

static inline bool bucket_covers(const struct bucket_reader *reader, const struct record *record)
{
    return record->hash - reader->least <= reader->span;
}

/* The record's body is valid until the next call. */
static inline bool bucket_next(struct bucket_reader *reader, struct record *out)
{
    do {
        if (reader->at == reader->end && !bucket_advance(reader))
            return false;
        reader->at = record_read(reader->at, out);
    } while (!bucket_covers(reader, out));
    out->piece = reader->piece;
    return true;
}

/* The next stored records, whatever their hashes, for a loop that keeps its place in a register. */
static inline bool bucket_next_slice(struct bucket_reader *reader, struct bytes *out)
{
    if (!bucket_advance(reader))
        return false;
    *out = (struct bytes){reader->at, (size_t)(reader->end - reader->at)};
    reader->at = reader->end;
    return true;
}

/* Whether `keys` distinct keys in `bytes` of tables are more than a worker may hold. If so, the
 * task should return DQ_OK at once: it is then called for each half of the range of hashes. */
bool bucket_gives_up(struct bucket_reader *reader, size_t keys, size_t bytes);

typedef dq_status bucket_task(void *context, struct bucket_reader *reader, struct dq_error *err);

/* Runs `task` on every bucket that has records, on at most `workers` threads. */
DQ_CHECKED dq_status shuffle_each_bucket(const struct shuffle *shuffle, size_t workers,
                                         bucket_task *task, void *context, struct dq_error *err);

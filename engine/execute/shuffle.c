#include "engine/execute/shuffle.h"

#include <stdlib.h>
#include <unistd.h>

#include "engine/io/files.h"
#include "engine/io/huge_pages.h"

enum {
    STAGING_LIMIT = 1 << 20, /* sorting this much by bucket stays in a core's cache */
    SLAB_LIMIT = 8 << 20,
    WORTH_THREADS = 1 << 18,  /* bytes of records; fewer are read faster than a thread starts */
    FEWEST_KEYS_TO_SPLIT = 64 /* however small the budget, splitting must come to an end */
};

static const char SCRATCH_NAME[] = "a temporary file";

struct block {
    size_t piece, sequence;
    char *data;     /* NULL if it is in the scratch file */
    int64_t offset; /* there */
    uint32_t starts[BUCKETS + 1];
};

void spill_init(struct spill *spill, size_t memory, size_t workers, struct progress *progress)
{
    *spill = (struct spill){.memory = memory,
                            .workers = workers,
                            .progress = progress,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .fd = -1};
}

void spill_close(struct spill *spill)
{
    if (spill->workers > 0 && spill->fd >= 0)
        close(spill->fd);
    spill->fd = -1;
}

size_t spill_allowance(const struct spill *spill)
{
    return spill->memory / 8 / spill->workers;
}

bool spill_claim(struct spill *spill, size_t size)
{
    if (atomic_fetch_add(&spill->held, size) + size <= spill->memory / 2)
        return true;
    atomic_fetch_sub(&spill->held, size);
    return false;
}

/* Writes the block's records to the scratch file. */
static dq_status spill_block(struct spill *spill, struct block *block, const char *records,
                             struct dq_error *err)
{
    size_t size = block->starts[BUCKETS];
    pthread_mutex_lock(&spill->lock);
    dq_status rc = spill->fd < 0 ? file_open_scratch(&spill->fd, err) : DQ_OK;
    if (rc == DQ_OK)
        rc = file_write_all(spill->fd, SCRATCH_NAME, records, size, err);
    block->offset = spill->file_size;
    spill->file_size += (int64_t)size;
    pthread_mutex_unlock(&spill->lock);
    return rc;
}

dq_status shuffle_init(struct shuffle *shuffle, struct spill *spill, struct dq_error *err)
{
    *shuffle = (struct shuffle){.spill = spill};
    shuffle->lanes = calloc(spill->workers, sizeof *shuffle->lanes);
    if (!shuffle->lanes)
        return dq_no_memory(err);
    atomic_fetch_add(&spill->n_lanes, spill->workers);
    return DQ_OK;
}

static struct block **list_blocks(const struct buffer *blocks, size_t *count)
{
    *count = blocks->size / sizeof(struct block *);
    return (struct block **)blocks->data;
}

void shuffle_keep_pieces(struct shuffle *shuffle, const uint8_t *labels, uint8_t kept)
{
    for (struct lane *lane = shuffle->lanes; lane < shuffle->lanes + shuffle->spill->workers;
         lane++) {
        size_t count = 0, left = 0;
        struct block **blocks = list_blocks(&lane->blocks, &count);
        for (size_t i = 0; i < count; i++) {
            if (labels[blocks[i]->piece] == kept)
                blocks[left++] = blocks[i];
        }
        lane->blocks.size = left * sizeof *blocks;
    }
}

void shuffle_free(struct shuffle *shuffle)
{
    if (!shuffle->lanes)
        return;
    for (size_t i = 0; i < shuffle->spill->workers; i++) {
        buffer_free(&shuffle->lanes[i].staged);
        buffer_free(&shuffle->lanes[i].body);
        buffer_free(&shuffle->lanes[i].blocks);
        arena_free(&shuffle->lanes[i].arena);
        atomic_fetch_sub(&shuffle->spill->held, shuffle->lanes[i].held);
    }
    buffer_free(&shuffle->blocks);
    atomic_fetch_sub(&shuffle->spill->n_lanes, shuffle->spill->workers);
    free(shuffle->lanes);
    *shuffle = (struct shuffle){0};
}

static size_t bucket_of(uint64_t hash)
{
    return hash >> (64 - BUCKET_BITS);
}

/* Inlined, so that where the records `are_bare` no step waits for the size of the one before. */
static inline __attribute__((always_inline)) void sort_records(struct bytes staged, bool are_bare,
                                                               struct block *block, char *sorted)
{
    const char *end = staged.data + staged.size;
    uint32_t sizes[BUCKETS] = {0};
    char *places[BUCKETS];
    struct record record;
    for (const char *at = staged.data, *next; at < end; at = next) {
        record_read_head(at, &record);
        next = are_bare ? at + RECORD_HEAD : record_read(at, &record);
        sizes[bucket_of(record.hash)] += (uint32_t)(next - at);
    }
    for (size_t i = 0; i < BUCKETS; i++) {
        places[i] = sorted + block->starts[i];
        block->starts[i + 1] = block->starts[i] + sizes[i];
    }
    for (const char *at = staged.data, *next; at < end; at = next) {
        record_read_head(at, &record);
        next = are_bare ? at + RECORD_HEAD : record_read(at, &record);
        char **place = &places[bucket_of(record.hash)];
        char *to = *place;
        *place += next - at;
        memcpy(to, at, (size_t)(next - at));
    }
}

/* A counting sort, which keeps the order within each bucket. */
static void sort_by_bucket(const struct lane *lane, struct block *block, char *sorted)
{
    if (lane->has_bodies)
        sort_records(buffer_bytes(&lane->staged), false, block, sorted);
    else
        sort_records(buffer_bytes(&lane->staged), true, block, sorted);
}

/* Room for `size` bytes in the lane's slabs, which grow with it; NULL past the budget. */
static dq_status take_room(struct spill *spill, struct lane *lane, size_t size, char **out,
                           struct dq_error *err)
{
    *out = NULL;
    if (size > lane->room) {
        size_t usual = DQ_MIN(DQ_MIN(lane->held / 2, spill_allowance(spill)), (size_t)SLAB_LIMIT);
        size_t slab =
            usual < DQ_MAX(size, (size_t)HUGE_PAGE) ? size : usual / HUGE_PAGE * HUGE_PAGE;
        slab = DQ_MAX(slab, size);
        if (!spill_claim(spill, slab))
            return DQ_OK;
        lane->held += slab;
        char *memory = slab % HUGE_PAGE ? malloc(slab) : aligned_alloc(HUGE_PAGE, slab);
        if (!memory || !arena_adopt(&lane->arena, memory, free))
            return dq_no_memory(err);
        prefer_huge_pages(memory, slab);
        lane->free_space = memory;
        lane->room = slab;
    }
    *out = lane->free_space;
    lane->free_space += size;
    lane->room -= size;
    return DQ_OK;
}

static dq_status add_block(struct spill *spill, struct lane *lane, size_t piece,
                           struct dq_error *err)
{
    size_t size = lane->staged.size;
    if (size > UINT32_MAX)
        return dq_fail(err, "the values of one batch of rows take more than 4 GB");
    struct block *block = ARENA_NEW(&lane->arena, struct block, 1);
    if (!block)
        return dq_no_memory(err);
    block->piece = piece;
    block->sequence = lane->blocks.size;
    DQ_TRY(take_room(spill, lane, size, &block->data, err));
    char *sorted = block->data ? block->data : malloc(size);
    if (!sorted)
        return dq_no_memory(err);
    sort_by_bucket(lane, block, sorted);
    lane_discard(lane);
    if (!block->data) {
        dq_status rc = spill_block(spill, block, sorted, err);
        free(sorted);
        DQ_TRY(rc);
    }
    buffer_append(&lane->blocks, &block, sizeof block);
    return buffer_status(&lane->blocks, err);
}

size_t shuffle_lane_share(const struct shuffle *shuffle)
{
    size_t share = shuffle->spill->memory / 16 / atomic_load(&shuffle->spill->n_lanes);
    return DQ_MIN(share, (size_t)STAGING_LIMIT);
}

dq_status shuffle_flush(struct shuffle *shuffle, size_t worker, size_t piece, bool ends_piece,
                        struct dq_error *err)
{
    struct lane *lane = &shuffle->lanes[worker];
    size_t share = shuffle_lane_share(shuffle);
    DQ_TRY(buffer_status(&lane->staged, err));
    DQ_TRY(buffer_status(&lane->body, err));
    if (lane->staged.size == 0 || (!ends_piece && lane->staged.size < share))
        return DQ_OK;
    DQ_TRY(add_block(shuffle->spill, lane, piece, err));
    if (lane->staged.capacity > 4 * share)
        buffer_free(&lane->staged);
    return DQ_OK;
}

static int compare_blocks(const void *left, const void *right)
{
    const struct block *a = *(struct block *const *)left, *b = *(struct block *const *)right;
    if (a->piece != b->piece)
        return a->piece < b->piece ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

dq_status shuffle_seal(struct shuffle *shuffle, struct dq_error *err)
{
    for (size_t i = 0; i < shuffle->spill->workers; i++) {
        struct lane *lane = &shuffle->lanes[i];
        buffer_append(&shuffle->blocks, lane->blocks.data, lane->blocks.size);
        DQ_TRY(buffer_status(&shuffle->blocks, err));
        buffer_free(&lane->blocks);
        buffer_free(&lane->staged);
    }
    size_t count = 0;
    struct block **blocks = list_blocks(&shuffle->blocks, &count);
    if (count > 1)
        qsort(blocks, count, sizeof *blocks, compare_blocks);
    shuffle->size = 0;
    for (size_t i = 0; i < count; i++)
        shuffle->size += blocks[i]->starts[BUCKETS];
    return DQ_OK;
}

static size_t slice_size(const struct block *block, size_t bucket)
{
    return block->starts[bucket + 1] - block->starts[bucket];
}

/* The cache holds the bucket's first spilled slices, as many as the allowance has room for. */
static dq_status load_slice(struct bucket_reader *reader, const struct block *block, size_t size)
{
    const struct spill *spill = reader->shuffle->spill;
    size_t start = reader->cache_at;
    reader->cache_at += size;
    if (reader->cache_at <= reader->cache.size) {
        reader->at = reader->cache.data + start;
        return DQ_OK;
    }
    reader->passing.size = 0;
    bool kept = reader->cache_at <= spill_allowance(spill);
    char *data = buffer_extend(kept ? &reader->cache : &reader->passing, size);
    if (!data)
        return dq_no_memory(reader->err);
    reader->at = data;
    return file_read_at(spill->fd, SCRATCH_NAME, block->offset + block->starts[reader->bucket],
                        data, size, reader->err);
}

/* Slices lie too far apart for the processor to foresee the next. */
static void prefetch_slice(const struct block *block, size_t bucket)
{
    enum { LINE = 64, FIRST_BYTES = 1024 };
    for (size_t i = 0; block->data && i < DQ_MIN(slice_size(block, bucket), FIRST_BYTES); i += LINE)
        __builtin_prefetch(block->data + block->starts[bucket] + i);
}

bool bucket_advance(struct bucket_reader *reader)
{
    size_t count = 0;
    struct block **blocks = list_blocks(&reader->shuffle->blocks, &count);
    while (reader->status == DQ_OK && reader->next_block < count) {
        const struct block *block = blocks[reader->next_block++];
        size_t size = slice_size(block, reader->bucket);
        if (size == 0)
            continue;
        reader->status = progress_check(reader->shuffle->spill->progress, reader->err);
        if (block->data)
            reader->at = block->data + block->starts[reader->bucket];
        else if (reader->status == DQ_OK)
            reader->status = load_slice(reader, block, size);
        if (reader->next_block < count)
            prefetch_slice(blocks[reader->next_block], reader->bucket);
        reader->piece = block->piece;
        reader->bodies_last = block->data != NULL;
        reader->end = reader->status == DQ_OK ? reader->at + size : reader->at;
        return reader->status == DQ_OK;
    }
    return false;
}

void bucket_rewind(struct bucket_reader *reader)
{
    reader->at = reader->end = NULL;
    reader->next_block = reader->cache_at = 0;
}

bool bucket_gives_up(struct bucket_reader *reader, size_t keys, size_t bytes)
{
    reader->crowded = keys >= FEWEST_KEYS_TO_SPLIT && reader->span > 0 &&
                      bytes > spill_allowance(reader->shuffle->spill);
    return reader->crowded;
}

struct bucket_reading {
    const struct shuffle *shuffle;
    bucket_task *task;
    void *context;
    struct bucket_reader *readers; /* one for each worker */
};

static dq_status read_range(const struct bucket_reading *reading, struct bucket_reader *reader,
                            uint64_t least, uint64_t span)
{
    reader->least = least;
    reader->span = span;
    reader->crowded = false;
    bucket_rewind(reader);
    DQ_TRY(reading->task(reading->context, reader, reader->err));
    if (reader->status != DQ_OK || !reader->crowded)
        return reader->status;
    DQ_TRY(read_range(reading, reader, least, span / 2));
    return read_range(reading, reader, least + span / 2 + 1, span / 2);
}

static dq_status read_bucket(void *context, size_t worker, size_t bucket, struct dq_error *err)
{
    const struct bucket_reading *reading = context;
    struct bucket_reader reader = {.shuffle = reading->shuffle,
                                   .worker = worker,
                                   .bucket = bucket,
                                   .cache = reading->readers[worker].cache,
                                   .passing = reading->readers[worker].passing,
                                   .err = err};
    size_t count = 0;
    struct block **blocks = list_blocks(&reading->shuffle->blocks, &count);
    for (size_t i = 0; i < count; i++)
        reader.size += slice_size(blocks[i], bucket);
    if (reader.size == 0)
        return DQ_OK;
    reader.cache.size = 0;
    dq_status rc = read_range(reading, &reader, (uint64_t)bucket << (64 - BUCKET_BITS),
                              UINT64_MAX >> BUCKET_BITS);
    reading->readers[worker] = reader; /* its buffers serve the worker's next bucket */
    return rc;
}

dq_status shuffle_each_bucket(const struct shuffle *shuffle, size_t workers, bucket_task *task,
                              void *context, struct dq_error *err)
{
    workers = shuffle->size < WORTH_THREADS ? 1 : workers;
    struct bucket_reading reading = {shuffle, task, context,
                                     calloc(workers, sizeof(struct bucket_reader))};
    if (!reading.readers)
        return dq_no_memory(err);
    dq_status rc = parallel_for(BUCKETS, workers, read_bucket, &reading, err);
    for (size_t i = 0; i < workers; i++) {
        buffer_free(&reading.readers[i].cache);
        buffer_free(&reading.readers[i].passing);
    }
    free(reading.readers);
    return rc;
}

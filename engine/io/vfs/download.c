/* A remote file is a region of one sparse scratch file, filled a part at a time. A part is fetched
 * by the first reader that needs it, or before that by a thread that works off what is expected. */
#include <stdio.h>
#include <stdlib.h>

#include "engine/io/vfs/remote.h"
#include "model/base/hash.h"
#include "model/base/number.h"

enum { FETCHER_LIMIT = 8, PART_LIMIT = 8 << 20 };

struct part {
    struct download *file;
    int64_t start, end;
    enum { PART_WANTED, PART_COMING, PART_HELD } state;
    struct part *next_expected;
};

struct download {
    struct downloads *all;
    exchange_maker *make;
    struct vfs_entry entry;
    struct spool *spool;
    int64_t region;
    struct buffer parts; /* of struct part *, in order, and none overlapping */
    bool is_held;        /* all of it, since the server sent that in place of a range */
    dq_status status;    /* of the first part that failed, after which no other is tried */
    const char *failure;
};

/* The lock guards it all, and every download and part. */
struct downloads {
    struct vfs *vfs;
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_part;
    struct arena arena;
    json_t *by_key; /* the addresses of the downloads */
    struct spool spool;
    struct part *expected, **expected_end;
    pthread_t fetchers[FETCHER_LIMIT];
    size_t n_fetchers;
    atomic_bool is_ending;
};

void downloads_free(struct downloads *all)
{
    if (!all)
        return;
    pthread_mutex_lock(&all->lock);
    all->is_ending = true;
    pthread_cond_broadcast(&all->has_work);
    pthread_mutex_unlock(&all->lock);
    for (size_t i = 0; i < all->n_fetchers; i++)
        pthread_join(all->fetchers[i], NULL);
    spool_close(&all->spool);
    arena_free(&all->arena);
    free(all);
}

static struct downloads *downloads_of(struct vfs *vfs)
{
    pthread_mutex_lock(&vfs->job->lock);
    if (!vfs->downloads && (vfs->downloads = malloc(sizeof *vfs->downloads)))
        *vfs->downloads = (struct downloads){.vfs = vfs,
                                             .lock = PTHREAD_MUTEX_INITIALIZER,
                                             .has_work = PTHREAD_COND_INITIALIZER,
                                             .has_part = PTHREAD_COND_INITIALIZER,
                                             .expected_end = &vfs->downloads->expected};
    struct downloads *all = vfs->downloads;
    pthread_mutex_unlock(&vfs->job->lock);
    return all;
}

/* --- Fetching one part */

struct fetch {
    struct exchange exchange;
    const struct part *part;
    int64_t at, resumed_at;    /* the next byte to come, now and when this try began */
    bool is_checked, is_whole; /* this try's answer */
    char range[64], match[300];
};

static dq_status fail_changed(struct dq_error *err)
{
    return dq_fail(err, "the file changed while it was being read");
}

static bool resume_fetch(struct exchange *exchange)
{
    struct fetch *fetch = exchange->call.context;
    struct download *file = fetch->part->file;
    bool has_advanced = fetch->at > fetch->resumed_at && !fetch->is_whole;
    fetch->resumed_at = fetch->at = has_advanced ? fetch->at : fetch->resumed_at;
    fetch->is_checked = fetch->is_whole = false;
    snprintf(fetch->range, sizeof fetch->range, "Range: bytes=%lld-%lld", (long long)fetch->at,
             (long long)fetch->part->end - 1);
    pthread_mutex_lock(&file->all->lock);
    const char *etag = file->entry.etag;
    pthread_mutex_unlock(&file->all->lock);
    snprintf(fetch->match, sizeof fetch->match, "If-Match: \"%s\"", etag ? etag : "");
    exchange->call.headers[0] = file->entry.lacks_ranges ? NULL : fetch->range;
    exchange->call.headers[1] = etag ? fetch->match : NULL;
    return has_advanced;
}

/* A server may ignore If-Match, and a file without an ETag takes the first that comes. */
static dq_status check_answer(struct fetch *fetch, struct dq_error *err)
{
    const struct http_answer *answer = &fetch->exchange.answer;
    struct download *file = fetch->part->file;
    bool is_range = answer->status == 206;
    int64_t size = is_range ? answer->range_total : answer->length;
    pthread_mutex_lock(&file->all->lock);
    if (!file->entry.etag)
        file->entry.etag = arena_strdup(&file->all->arena, answer->etag);
    const char *etag = file->entry.etag;
    pthread_mutex_unlock(&file->all->lock);
    if (!etag)
        return dq_no_memory(err);
    if (!*etag || strcmp(etag, answer->etag) != 0)
        return fail_changed(err);
    if (size >= 0 && size != file->entry.size)
        return dq_fail(err, "the file has %lld bytes, not %lld", (long long)size,
                       (long long)file->entry.size);
    if (is_range && answer->range_start != fetch->at)
        return dq_fail(err, "the server sent another range than was asked for");
    fetch->is_checked = true;
    fetch->is_whole = !is_range;
    fetch->at = is_range ? fetch->at : 0;
    return DQ_OK;
}

static int64_t end_of(const struct fetch *fetch)
{
    return fetch->is_whole ? fetch->part->file->entry.size : fetch->part->end;
}

static dq_status take_range(void *context, struct bytes block, struct dq_error *err)
{
    struct fetch *fetch = context;
    const struct download *file = fetch->part->file;
    if (!fetch->is_checked)
        DQ_TRY(check_answer(fetch, err));
    if ((int64_t)block.size > end_of(fetch) - fetch->at)
        return dq_fail(err, "the server sent more than was asked for");
    DQ_TRY(spool_write_at(file->spool, file->region + fetch->at, block, err));
    fetch->at += (int64_t)block.size;
    return DQ_OK;
}

static dq_status fetch_part(const struct part *part, bool *is_whole, struct dq_error *err)
{
    struct download *file = part->file;
    struct fetch fetch = {file->make(file->all->vfs, file->entry.path), part, .at = part->start,
                          .resumed_at = part->start};
    fetch.exchange.resume = resume_fetch;
    fetch.exchange.call.take = take_range;
    fetch.exchange.call.context = &fetch;
    fetch.exchange.call.is_abandoned = &file->all->is_ending;
    dq_status rc = exchange_run(&fetch.exchange, err);
    *is_whole = fetch.is_whole;
    long status = fetch.exchange.answer.status;
    if (status == 412)
        rc = fail_changed(err);
    else if (status == 416)
        rc = dq_fail(err, "the file has fewer than %lld bytes", (long long)file->entry.size);
    else if (rc == DQ_OK && fetch.at < end_of(&fetch))
        rc = dq_fail(err, "the server's answer ends at byte %lld", (long long)fetch.at);
    else
        return rc;
    remote_name_error(file->entry.path, err);
    return rc;
}

/* --- Who fetches it. The lock is held, except during the fetch. */

static void bring(struct part *part)
{
    struct download *file = part->file;
    struct downloads *all = file->all;
    struct dq_error cause;
    bool is_whole = false;
    part->state = PART_COMING;
    pthread_mutex_unlock(&all->lock);
    dq_status rc = fetch_part(part, &is_whole, &cause);
    pthread_mutex_lock(&all->lock);
    part->state = rc == DQ_OK ? PART_HELD : PART_WANTED;
    file->is_held |= rc == DQ_OK && is_whole;
    if (rc != DQ_OK && file->status == DQ_OK) {
        file->failure = arena_strdup(&all->arena, cause.message);
        file->status = rc;
    }
    pthread_cond_broadcast(&all->has_part);
}

static void *work_off_expected(void *argument)
{
    struct downloads *all = argument;
    pthread_mutex_lock(&all->lock);
    while (!all->is_ending) {
        struct part *part = all->expected;
        if (!part) {
            pthread_cond_wait(&all->has_work, &all->lock);
            continue;
        }
        if (!(all->expected = part->next_expected))
            all->expected_end = &all->expected;
        if (part->state == PART_WANTED && !part->file->is_held && part->file->status == DQ_OK)
            bring(part);
    }
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

/* Without a thread, its reader fetches it. */
static void queue(struct part *part)
{
    struct downloads *all = part->file->all;
    *all->expected_end = part;
    all->expected_end = &part->next_expected;
    if (all->n_fetchers < FETCHER_LIMIT &&
        pthread_create(&all->fetchers[all->n_fetchers], NULL, work_off_expected, all) == 0)
        all->n_fetchers++;
    pthread_cond_signal(&all->has_work);
}

/* The part that holds the byte `at`. If none does, a new one that reaches towards `end`; NULL if
 * memory runs out. */
static struct part *part_at(struct download *file, int64_t at, int64_t end, bool is_expected)
{
    struct part **parts = (struct part **)file->parts.data;
    size_t count = file->parts.size / sizeof(void *), low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (parts[middle]->end <= at)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < count && parts[low]->start <= at)
        return parts[low];
    struct part *part = ARENA_NEW(&file->all->arena, struct part, 1);
    end = DQ_MIN(DQ_MIN(end, at + PART_LIMIT), low < count ? parts[low]->start : end);
    if (!part || !buffer_extend(&file->parts, sizeof(void *)))
        return NULL;
    *part = file->entry.lacks_ranges ? (struct part){file, .end = file->entry.size}
                                     : (struct part){file, at, .end = end};
    parts = (struct part **)file->parts.data;
    memmove(parts + low + 1, parts + low, (count - low) * sizeof(void *));
    parts[low] = part;
    if (is_expected)
        queue(part);
    return part;
}

static void expect(const struct blob *blob, int64_t offset, int64_t size)
{
    struct download *file = (struct download *)blob->home;
    int64_t end = size > blob->size - offset ? blob->size : offset + size;
    pthread_mutex_lock(&file->all->lock);
    for (int64_t at = DQ_MAX(offset, 0); at < end && !file->is_held;) {
        const struct part *part = part_at(file, at, end, true);
        at = part ? part->end : end;
    }
    pthread_mutex_unlock(&file->all->lock);
}

static dq_status await(struct download *file, int64_t at, int64_t end, struct dq_error *err)
{
    while (at < end && !file->is_held) {
        struct part *part = part_at(file, at, end, false);
        if (!part)
            return dq_no_memory(err);
        if (part->state == PART_HELD) {
            at = part->end;
        } else if (file->status != DQ_OK) {
            dq_error_set(err, "%s", file->failure ? file->failure : "out of memory");
            return file->status;
        } else if (part->state == PART_WANTED) {
            bring(part);
        } else {
            pthread_cond_wait(&file->all->has_part, &file->all->lock);
        }
    }
    return DQ_OK;
}

static dq_status read_at(struct blob_reader *reader, int64_t offset, void *data, size_t size,
                         struct dq_error *err)
{
    struct download *file = (struct download *)reader->blob->home;
    DQ_TRY(blob_check_range(reader->blob, offset, size, err));
    pthread_mutex_lock(&file->all->lock);
    dq_status rc = await(file, offset, offset + (int64_t)size, err);
    pthread_mutex_unlock(&file->all->lock);
    return rc == DQ_OK ? spool_read_at(file->spool, file->region + offset, data, size, err) : rc;
}

/* --- The files. The lock is held. */

static void free_parts(void *file)
{
    buffer_free(&((struct download *)file)->parts);
}

/* One that is new has no spool yet. */
static struct download *find_download(struct downloads *all, exchange_maker *make,
                                      const struct vfs_entry *entry)
{
    struct arena *arena = &all->arena;
    const char *etag = entry->etag && !entry->is_fetched ? entry->etag : "";
    struct buffer key = {0};
    buffer_printf(&key, "%s\n%s", etag, entry->path);
    if (!all->by_key)
        all->by_key = arena_keep(arena, json_object());
    struct download *file = key.failed ? NULL : address_find(all->by_key, buffer_text(&key));
    if (!file && !key.failed && (file = ARENA_NEW(arena, struct download, 1))) {
        *file = (struct download){.all = all, .make = make, .entry = *entry};
        if (!arena_own_text(arena, &file->entry.path) ||
            !arena_own_text(arena, &file->entry.etag) || !arena_adopt(arena, file, free_parts) ||
            !address_put(all->by_key, buffer_text(&key), file))
            file = NULL;
    }
    buffer_free(&key);
    return file;
}

static dq_status open_locked(struct downloads *all, exchange_maker *make,
                             const struct vfs_entry *entry, struct blob *out, struct dq_error *err)
{
    struct download *file = find_download(all, make, entry);
    const char *name = file ? url_concealed(&all->arena, file->entry.path) : NULL;
    if (!name)
        return dq_no_memory(err);
    if (!file->spool) {
        DQ_TRY(spool_reserve(&all->spool, file->entry.size, &file->region, err));
        file->spool = &all->spool;
    }
    *out = (struct blob){
        .read_at = read_at, .expect = expect, .name = name, .size = file->entry.size, .home = file};
    return DQ_OK;
}

dq_status download_open(struct vfs *vfs, exchange_maker *make, const struct vfs_entry *file,
                        struct blob *out, struct dq_error *err)
{
    struct downloads *all = downloads_of(vfs);
    if (!all)
        return dq_no_memory(err);
    pthread_mutex_lock(&all->lock);
    dq_status rc = open_locked(all, make, file, out, err);
    pthread_mutex_unlock(&all->lock);
    return rc;
}

/* --- A file without an ETag. Its size is not known before, so it grows at the spool's end, and
 * the lock is held throughout. */

struct whole_fetch {
    struct exchange exchange;
    struct download *file;
};

static bool restart_whole(struct exchange *exchange)
{
    const struct download *file = ((struct whole_fetch *)exchange->call.context)->file;
    file->all->spool.size = file->region;
    return false;
}

static dq_status take_whole(void *context, struct bytes block, struct dq_error *err)
{
    struct whole_fetch *fetch = context;
    DQ_TRY(exchange_check_framing(&fetch->exchange, err));
    return spool_append(&fetch->file->all->spool, block, err);
}

/* blob_visit cuts its blocks by offset alone. */
static dq_status hash_block(void *digest, struct bytes block, struct dq_error *err)
{
    (void)err;
    *(uint64_t *)digest = hash_mix(*(uint64_t *)digest) ^ hash_bytes(block);
    return DQ_OK;
}

static dq_status fetch_whole(struct download *file, struct dq_error *err)
{
    struct downloads *all = file->all;
    struct whole_fetch fetch = {file->make(all->vfs, file->entry.path), file};
    fetch.exchange.resume = restart_whole;
    fetch.exchange.call.take = take_whole;
    fetch.exchange.call.context = &fetch;
    file->region = all->spool.size;
    DQ_TRY(exchange_run(&fetch.exchange, err));
    struct blob held = spool_blob(&all->spool, file->region, "a temporary file");
    uint64_t digest = 0;
    DQ_TRY(blob_visit(&held, 0, held.size, all->vfs->progress, hash_block, &digest, err));
    DQ_TRY(remote_describe(&all->arena, &file->entry, format_count((int64_t)digest).text, held.size,
                           fetch.exchange.answer.modified, err));
    file->is_held = true;
    file->spool = &all->spool;
    return DQ_OK;
}

dq_status download_whole(struct vfs *vfs, exchange_maker *make, struct arena *arena,
                         struct vfs_entry *file, struct dq_error *err)
{
    struct downloads *all = downloads_of(vfs);
    if (!all)
        return dq_no_memory(err);
    pthread_mutex_lock(&all->lock);
    struct download *found = find_download(all, make, file);
    dq_status rc = !found ? dq_no_memory(err) : found->spool ? DQ_OK : fetch_whole(found, err);
    pthread_mutex_unlock(&all->lock);
    DQ_TRY(rc);
    file->is_fetched = true;
    return remote_describe(arena, file, found->entry.etag, found->entry.size, found->entry.modified,
                           err);
}

/* From a table's log to its snapshot, and from that to a later one. */
#include <pthread.h>
#include <stdlib.h>

#include "engine/io/files.h"
#include "engine/sources/delta/paths.h"
#include "engine/sources/delta/snapshot.h"
#include "model/base/hash.h"
#include "model/base/members.h"

enum { COMMITS_AHEAD = 64 }; /* that are fetched before they are needed */

/* A job has two for a table: one follows it, and one serves for its past. */
struct kept_snapshot {
    pthread_mutex_t lock;
    struct snapshot snapshot;
    /* Of the last file of the log that went into it, which shows that it is still the same table.
     * 0 while there is no snapshot. */
    uint64_t anchor;
    char root[];
};

struct log_replay {
    struct vfs *vfs;
    struct progress *progress;
    struct kept_snapshot *kept;
    const char *root;
    int64_t wanted;
    struct arena arena;
    struct log_listing listing;
    json_t *sidecars; /* the paths that the checkpoint being read has named */
};

static uint64_t identify(const struct vfs_entry *entry)
{
    uint64_t hash = hash_bytes(bytes_of(entry->path)) ^ entry->inode;
    hash = hash_mix(hash_mix(hash) ^ (uint64_t)entry->size) ^ (uint64_t)entry->modified;
    return (hash_mix(hash) ^ (entry->etag ? hash_bytes(bytes_of(entry->etag)) : 0)) | 1;
}

static void forget(struct kept_snapshot *kept)
{
    snapshot_clear(&kept->snapshot);
    kept->anchor = 0;
}

static dq_status take_action(void *context, enum action_kind kind, json_t *action,
                             struct dq_error *err)
{
    struct log_replay *replay = context;
    const char *uri = member_text(action, "path");
    if (kind != ACTION_SIDECAR)
        return snapshot_apply(&replay->kept->snapshot, kind, action, err);
    if (!uri || !replay->sidecars)
        return dq_fail(err, uri ? "a sidecar cannot have one" : "it has no path");
    return dq_json_push(replay->sidecars, json_incref(json_object_get(action, "path")), err);
}

static dq_status read_file(struct log_replay *replay, const struct vfs_entry *entry,
                           bool is_checkpoint, struct dq_error *err)
{
    struct blob blob;
    if (entry->kind != ENTRY_FILE)
        return dq_fail(err, "%s: %s", entry->path,
                       entry->kind == ENTRY_ABSENT ? "it is missing" : "not a regular file");
    DQ_TRY(vfs_blob(replay->vfs, entry, &blob, err));
    return actions_read(
        &blob, &(struct action_reading){is_checkpoint, replay->progress, take_action, replay}, err);
}

/* Whatever else its path says, it is in the table's own folder for them. */
static dq_status read_sidecar(struct log_replay *replay, const char *uri, struct dq_error *err)
{
    struct buffer text = {0};
    struct vfs_entry entry;
    const char *relative = arena_printf(&replay->arena, LOG_FOLDER "/_sidecars/%s", path_name(uri));
    if (!relative)
        return dq_no_memory(err);
    delta_path_resolve(&text, replay->root, relative);
    const char *path = arena_take_text(&replay->arena, &text);
    DQ_TRY(path ? delta_path_check(replay->root, path, err) : dq_no_memory(err));
    DQ_TRY(vfs_look(replay->vfs, &replay->arena, path, &entry, err));
    return read_file(replay, &entry, true, err);
}

static dq_status read_checkpoint(struct log_replay *replay, const struct log_file *first,
                                 struct dq_error *err)
{
    json_t *sidecars = replay->sidecars = arena_keep(&replay->arena, json_array());
    if (!sidecars)
        return dq_no_memory(err);
    for (const struct log_file *part = first; part < first + first->parts; part++)
        DQ_TRY(read_file(replay, part->entry, true, err));
    replay->sidecars = NULL;
    for (size_t i = 0; i < json_array_size(sidecars); i++)
        DQ_TRY(read_sidecar(replay, dq_json_text(json_array_get(sidecars, i)), err));
    const struct snapshot *snapshot = &replay->kept->snapshot;
    if (!snapshot->protocol || !snapshot->metadata)
        return dq_fail(err, "%s: the checkpoint has no %s", first->entry->path,
                       snapshot->protocol ? "metaData" : "protocol");
    replay->kept->anchor = identify(first->entry);
    return DQ_OK;
}

static void expect_commit(struct log_replay *replay, const struct vfs_entry *entry)
{
    struct dq_error ignored;
    struct blob blob;
    if (path_is_url(entry->path) && vfs_blob(replay->vfs, entry, &blob, &ignored) == DQ_OK)
        blob_expect(&blob, 0, blob.size);
}

/* The listing has all those from `first` to `last`. */
static dq_status read_commits(struct log_replay *replay, int64_t first, int64_t last,
                              struct dq_error *err)
{
    const struct log_file *files = replay->listing.files;
    for (size_t i = 0, ahead = 0; i < replay->listing.count && files[i].version <= last; i++) {
        if (files[i].parts > 0 || files[i].version < first)
            continue;
        for (ahead = DQ_MAX(ahead, i); ahead < DQ_MIN(i + COMMITS_AHEAD, replay->listing.count);
             ahead++) {
            if (files[ahead].parts == 0 && files[ahead].version <= last)
                expect_commit(replay, files[ahead].entry);
        }
        DQ_TRY(read_file(replay, files[i].entry, false, err));
        replay->kept->anchor = identify(files[i].entry);
    }
    return snapshot_settle(&replay->kept->snapshot, last, err);
}

/* Even a part of a checkpoint shows that its version was committed. */
static int64_t newest_listed(const struct log_listing *listing)
{
    return listing->count ? listing->files[listing->count - 1].version : -1;
}

static int64_t target_of(const struct log_replay *replay)
{
    return replay->wanted == VERSION_NEWEST ? newest_listed(&replay->listing) : replay->wanted;
}

/* Reads the newest checkpoint that can be, and that the commits lead on from. `*next` is the
 * version after it, else 0. `damage` is left as it is, or says why one could not be read. */
static dq_status start_at_checkpoint(struct log_replay *replay, int64_t *next,
                                     struct dq_error *damage, struct dq_error *err)
{
    const struct log_listing *listing = &replay->listing;
    const struct log_file *at = listing->files + listing->count;
    int64_t target = target_of(replay);
    *next = 0;
    while (at > listing->files && at[-1].version > target)
        at--;
    while ((at = log_find_checkpoint(listing, at))) {
        int64_t after = at->version + 1;
        bool leads_on = log_find_gap(listing, after, target) > target;
        dq_status rc = leads_on ? read_checkpoint(replay, at, err) : DQ_OK;
        if (rc != DQ_INVALID) {
            *next = after;
            return rc;
        }
        if (!*damage->message)
            *damage = *err;
        forget(replay->kept);
    }
    return DQ_OK;
}

static dq_status refuse_gap(const struct log_replay *replay, int64_t gap, struct dq_error *err)
{
    const struct log_listing *listing = &replay->listing;
    const struct log_file *oldest = NULL, *at = listing->files + listing->count;
    while ((at = log_find_checkpoint(listing, at)))
        oldest = at;
    if (gap == 0 && oldest && oldest->version > target_of(replay))
        return dq_fail(err,
                       "%s: version %lld can no longer be read, since the log has been cleaned up; "
                       "the oldest that can is %lld",
                       replay->root, (long long)replay->wanted, (long long)oldest->version);
    return dq_fail(err, "%s: the log has a gap: the commit of version %lld is missing",
                   replay->root, (long long)gap);
}

/* As start_at_checkpoint, from a new listing. */
static dq_status start(struct log_replay *replay, int64_t *next, struct dq_error *damage,
                       struct dq_error *err)
{
    int64_t hint = 0;
    *next = 0;
    forget(replay->kept);
    DQ_TRY(log_hint(replay->vfs, &replay->arena, replay->root, &hint, err));
    if (hint > 0 && (replay->wanted == VERSION_NEWEST || hint <= replay->wanted)) {
        DQ_TRY(log_list(replay->vfs, &replay->arena, replay->root, hint, &replay->listing, err));
        DQ_TRY(start_at_checkpoint(replay, next, damage, err));
    }
    if (*next > 0)
        return DQ_OK;
    DQ_TRY(log_list(replay->vfs, &replay->arena, replay->root, 0, &replay->listing, err));
    return start_at_checkpoint(replay, next, damage, err);
}

static dq_status replay_anew(struct log_replay *replay, struct dq_error *err)
{
    struct dq_error damage = {0};
    int64_t next = 0, gap = -1;
    /* A listing may miss a commit that is made meanwhile, and yet show the next. Only a gap that
     * two of them have is real. */
    for (int64_t before = -2; gap != before;) {
        before = gap;
        DQ_TRY(progress_check(replay->progress, err));
        DQ_TRY(start(replay, &next, &damage, err));
        int64_t newest = newest_listed(&replay->listing), target = target_of(replay);
        if (newest < 0)
            return dq_fail(err, "%s: " LOG_FOLDER " holds no commit", replay->root);
        if (target > newest)
            return dq_fail(err, "%s: there is no version %lld; the newest is %lld", replay->root,
                           (long long)target, (long long)newest);
        if ((gap = log_find_gap(&replay->listing, next, target)) > target)
            return read_commits(replay, next, target, err);
    }
    return *damage.message ? dq_fail(err, "%s", damage.message) : refuse_gap(replay, gap, err);
}

/* To list a folder of this machine is to read all its names, and a backlog asks often. */
static dq_status probe(struct log_replay *replay, bool *is_current, struct dq_error *err)
{
    int64_t version = replay->kept->snapshot.version;
    struct vfs_entry entries[2];
    for (int i = 0; i < 2; i++) {
        const char *path = log_commit_path(&replay->arena, replay->root, version + i);
        DQ_TRY(path ? vfs_look(replay->vfs, &replay->arena, path, &entries[i], err)
                    : dq_no_memory(err));
    }
    *is_current = entries[0].kind == ENTRY_FILE && entries[1].kind == ENTRY_ABSENT &&
                  identify(&entries[0]) == replay->kept->anchor;
    return DQ_OK;
}

/* Whether the listing goes on from the kept snapshot to the target, and is the shortest way. */
static bool goes_on(const struct log_replay *replay)
{
    enum { WORTH_A_CHECKPOINT = 100 }; /* commits */
    const struct log_listing *listing = &replay->listing;
    int64_t known = replay->kept->snapshot.version, target = target_of(replay);
    bool is_anchored = false;
    for (size_t i = 0; i < listing->count && listing->files[i].version == known; i++)
        is_anchored |= identify(listing->files[i].entry) == replay->kept->anchor;
    return is_anchored && target - known <= WORTH_A_CHECKPOINT &&
           log_find_gap(listing, known + 1, target) > target;
}

static dq_status bring_up(struct log_replay *replay, struct dq_error *err)
{
    struct kept_snapshot *kept = replay->kept;
    int64_t known = kept->snapshot.version;
    bool is_past = replay->wanted != VERSION_NEWEST,
         is_current = is_past && known == replay->wanted;
    if (!kept->anchor || (is_past && known > replay->wanted))
        return replay_anew(replay, err);
    if (!is_past && !path_is_url(replay->root))
        DQ_TRY(probe(replay, &is_current, err));
    if (is_current)
        return DQ_OK;
    DQ_TRY(log_list(replay->vfs, &replay->arena, replay->root, known, &replay->listing, err));
    if (!goes_on(replay))
        return replay_anew(replay, err);
    int64_t target = target_of(replay);
    return target == known ? DQ_OK : read_commits(replay, known + 1, target, err);
}

static void release(void *value)
{
    struct kept_snapshot *kept = value;
    forget(kept);
    pthread_mutex_destroy(&kept->lock);
    free(kept);
}

static dq_status recall(struct log_replay *replay, struct dq_error *err)
{
    const char *key = arena_printf(&replay->arena, "delta %s %s",
                                   replay->wanted == VERSION_NEWEST ? "now" : "past", replay->root);
    if (key && (replay->kept = vfs_recall(replay->vfs, key)))
        return DQ_OK;
    size_t size = strlen(replay->root) + 1;
    struct kept_snapshot *kept = key ? malloc(sizeof *kept + size) : NULL;
    if (!kept)
        return dq_no_memory(err);
    *kept = (struct kept_snapshot){.lock = PTHREAD_MUTEX_INITIALIZER, .snapshot.root = kept->root};
    memcpy(kept->root, replay->root, size);
    replay->kept = kept;
    return vfs_remember(replay->vfs, key, kept, release, err);
}

dq_status snapshot_visit(struct vfs *vfs, struct progress *progress, const char *root,
                         int64_t version, snapshot_visitor *visit, void *context,
                         struct dq_error *err)
{
    struct log_replay replay = {.progress = progress, .root = root, .wanted = version};
    /* The log's bytes are not needed again, so they get a vfs of their own. */
    replay.vfs = vfs_new(&replay.arena, vfs, progress);
    dq_status rc = replay.vfs ? recall(&replay, err) : dq_no_memory(err);
    if (rc == DQ_OK) {
        pthread_mutex_lock(&replay.kept->lock);
        rc = bring_up(&replay, err);
        if (rc == DQ_OK)
            rc = visit(context, &replay.kept->snapshot, err);
        else
            forget(replay.kept);
        pthread_mutex_unlock(&replay.kept->lock);
    }
    arena_free(&replay.arena);
    return rc;
}

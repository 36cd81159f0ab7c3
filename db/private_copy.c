#include "db/private_copy.h"

#include <stdlib.h>

enum { PAGES_A_STEP = 1024, TURN_RETRY_MS = 10 };

/* A file without a name cannot be opened twice, so handles share the connection, and SQLite has
 * their threads take turns. */
struct private_copy {
    sqlite3 *db;
    struct stat original;
    atomic_int users;
};

struct history_cache {
    atomic_bool taken; /* by the handle that may touch `copy`; not a mutex, to wait cancellably */
    struct private_copy *copy;
};

void private_copy_join(struct history *history, struct private_copy *copy)
{
    copy->users++;
    history->copy = copy;
    history->db = copy->db;
    history->depth = 1; /* the copy never changes, so its readers need no transactions */
}

void private_copy_release(struct private_copy *copy)
{
    if (copy && --copy->users == 0) {
        sqlite3_close(copy->db);
        free(copy);
    }
}

void private_copy_forget(struct history_cache *cache)
{
    if (!cache || atomic_exchange(&cache->taken, true))
        return;
    private_copy_release(cache->copy);
    cache->copy = NULL;
    cache->taken = false;
}

struct history_cache *history_cache_new(void)
{
    return calloc(1, sizeof(struct history_cache));
}

void history_cache_free(struct history_cache *cache)
{
    private_copy_forget(cache);
    free(cache);
}

static dq_status copy_pages(struct history *from, struct history *to, struct dq_error *err)
{
    sqlite3_backup *backup = sqlite3_backup_init(to->db, "main", from->db, "main");
    if (!backup)
        return sql_outcome(to, sqlite3_errcode(to->db), err);
    int code = SQLITE_OK;
    while (code == SQLITE_OK)
        code =
            sql_is_cancelled(from) ? SQLITE_INTERRUPT : sqlite3_backup_step(backup, PAGES_A_STEP);
    sqlite3_backup_finish(backup);
    return sql_outcome(to, code, err);
}

/* Writers wait while the pages are copied, which would else start again at each write, but not for
 * the upgrade. */
static dq_status fill(struct history *from, struct history *to, struct dq_error *err)
{
    /* A copy whose upgrade fails is thrown away, so it needs no journal. */
    DQ_TRY(sql_script(to, "PRAGMA journal_mode = OFF", err));
    DQ_TRY(sql_begin_reading(from, err));
    dq_status status = sql_run(from, PLAIN_SQL("PRAGMA schema_version"), err); /* takes the lock */
    if (status == DQ_OK)
        status = copy_pages(from, to, err);
    return sql_finish(from, status, err);
}

static dq_status make_copy(struct history *history, const struct stat *file, copy_upgrader *upgrade,
                           struct private_copy **out, struct dq_error *err)
{
    struct private_copy *copy = calloc(1, sizeof *copy);
    if (!copy)
        return dq_no_memory(err);
    int flags =
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_EXRESCODE | SQLITE_OPEN_FULLMUTEX;
    int code = sqlite3_open_v2("", &copy->db, flags, NULL);
    copy->original = *file;
    copy->users = 1;
    struct history writer = {.db = copy->db, .path = history->path, .cancel = history->cancel};
    dq_status status = sql_outcome(&writer, code, err);
    if (status == DQ_OK)
        status = fill(history, &writer, err);
    if (status == DQ_OK)
        status = upgrade(&writer, err);
    sql_forget(&writer);
    if (status == DQ_OK)
        *out = copy;
    else
        private_copy_release(copy);
    if (status == DQ_IO)
        dq_error_prefix(err, "cannot upgrade a copy of an older history in $TMPDIR");
    return status;
}

static bool is_copy_of(const struct private_copy *copy, const struct stat *file)
{
    const struct stat *then = &copy->original;
    return file->st_dev == then->st_dev && file->st_ino == then->st_ino &&
           file->st_size == then->st_size && file->st_ctim.tv_sec == then->st_ctim.tv_sec &&
           file->st_ctim.tv_nsec == then->st_ctim.tv_nsec;
}

static dq_status move_to_copy(struct history *history, const struct stat *file,
                              struct private_copy **copy, copy_upgrader *upgrade,
                              struct dq_error *err)
{
    if (!*copy || !is_copy_of(*copy, file)) {
        private_copy_release(*copy);
        *copy = NULL;
        DQ_TRY(make_copy(history, file, upgrade, copy, err));
    }
    sql_forget(history);
    sqlite3_close(history->db);
    private_copy_join(history, *copy);
    return DQ_OK;
}

dq_status private_copy_use(struct history *history, const struct stat *file,
                           struct history_cache *cache, copy_upgrader *upgrade,
                           struct dq_error *err)
{
    struct history_cache own = {0};
    cache = cache ? cache : &own;
    while (atomic_exchange(&cache->taken, true)) {
        if (sql_is_cancelled(history))
            return dq_cancelled(err);
        sqlite3_sleep(TURN_RETRY_MS);
    }
    dq_status status = move_to_copy(history, file, &cache->copy, upgrade, err);
    cache->taken = false;
    private_copy_release(own.copy);
    return status;
}

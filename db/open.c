/* Opening a history: telling it from any other file, and waiting for other processes. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "db/migrations.h"
#include "db/private_copy.h"
#include "model/base/url.h"

enum {
    LOCK_TIMEOUT_MS = 10 * 60 * 1000,
    CREATOR_TIMEOUT_MS = 1000,  /* an empty file may be a history that is being created */
    STEPS_BETWEEN_LOOKS = 1000, /* of SQLite's, at whether an upgrade is cancelled */
    HEADER_SIZE = 100,
    HEADER_VERSION_AT = 60,
    HEADER_APPLICATION_AT = 68,
};

static int wait_for_lock(void *context, int attempts)
{
    const struct history *history = context;
    if (sql_is_cancelled(history) || attempts >= LOCK_TIMEOUT_MS / LOCK_RETRY_MS)
        return 0;
    sqlite3_sleep(DQ_MIN(attempts + 1, LOCK_RETRY_MS));
    return 1;
}

static dq_status check_path(const char *path, enum history_mode mode, struct stat *file,
                            struct dq_error *err)
{
    if (stat(path, file) == 0)
        return S_ISREG(file->st_mode) ? DQ_OK : dq_fail(err, "%s: a history must be a file", path);
    if (errno != ENOENT)
        return dq_fail_errno(err, "%s", path);
    if (mode != HISTORY_CREATE)
        return dq_fail(err, "%s: no such history; `dqview validate` creates one", path);
    return DQ_OK;
}

/* Even a reader asks for write access, which SQLite drops if it is refused: it may have to undo the
 * half-made write of a process that was killed. */
static dq_status open_file(struct history *history, const char *path, enum history_mode mode,
                           struct dq_error *err)
{
    /* With its folder in front, a name such as ":memory:" or "file:x" is only a name. */
    char *plain = sqlite3_mprintf("%s%s", path[0] == '/' ? "" : "./", path);
    history->path = strdup(path);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_EXRESCODE | SQLITE_OPEN_NOMUTEX |
                (mode == HISTORY_CREATE ? SQLITE_OPEN_CREATE : 0);
    int code =
        plain && history->path ? sqlite3_open_v2(plain, &history->db, flags, NULL) : SQLITE_NOMEM;
    sqlite3_free(plain);
    DQ_TRY(sql_outcome(history, code, err));
    free(history->path);
    history->path = strdup(sqlite3_db_filename(history->db, "main"));
    return history->path ? DQ_OK : dq_no_memory(err);
}

static dq_status check_identity(const struct history *history, int64_t application, int64_t version,
                                struct dq_error *err)
{
    if (application != HISTORY_APPLICATION_ID || version < 1)
        return dq_fail(err, "%s: not a dqview history", history->path);
    if (version > migrations_latest())
        return dq_fail(err, "%s: a newer dqview wrote this history (version %d; this one reads %d)",
                       history->path, (int)version, (int)migrations_latest());
    return DQ_OK;
}

static int32_t header_number(const uint8_t *at)
{
    return (int32_t)((uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3]);
}

/* Looks at the file before SQLite does, which would recover a foreign database's journal. It reads
 * through SQLite's descriptor, because closing another would drop this process's locks. */
static dq_status check_header(struct history *history, enum history_mode mode, struct dq_error *err)
{
    sqlite3_file *file = NULL;
    sqlite3_int64 size = 0;
    int code = sqlite3_file_control(history->db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    for (int waited = 0; code == SQLITE_OK; waited += sqlite3_sleep(LOCK_RETRY_MS)) {
        code = file->pMethods->xFileSize(file, &size);
        if (size > 0 || mode == HISTORY_CREATE || waited >= CREATOR_TIMEOUT_MS)
            break;
    }
    uint8_t header[HEADER_SIZE] = {0};
    if (code == SQLITE_OK && size > 0)
        code = file->pMethods->xRead(file, header, sizeof header, 0);
    if (code != SQLITE_IOERR_SHORT_READ)
        DQ_TRY(sql_outcome(history, code, err));
    /* SQLite reports a file of one byte as empty. */
    struct stat real;
    if (size == 0 && (stat(history->path, &real) != 0 || real.st_size != 1))
        return DQ_OK;
    return check_identity(history, header_number(header + HEADER_APPLICATION_AT),
                          header_number(header + HEADER_VERSION_AT), err);
}

/* Whatever a file defines (triggers, views, functions in its schema) is never run. */
static dq_status configure(struct history *history, struct dq_error *err)
{
    static const struct {
        int option, value;
    } settings[] = {
        {SQLITE_DBCONFIG_DEFENSIVE, 1},      {SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0},
        {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0}, {SQLITE_DBCONFIG_ENABLE_VIEW, 0},
        {SQLITE_DBCONFIG_ENABLE_FKEY, 1},
    };
    for (size_t i = 0; i < DQ_COUNT(settings); i++) {
        int code = sqlite3_db_config(history->db, settings[i].option, settings[i].value, NULL);
        DQ_TRY(sql_outcome(history, code, err));
    }
    return sql_script(history, "PRAGMA cell_size_check = ON; PRAGMA secure_delete = ON", err);
}

static dq_status forbid_writing(struct history *history, struct dq_error *err)
{
    return sql_script(history, "PRAGMA query_only = ON", err);
}

/* 0 for an empty file. */
static dq_status read_version(struct history *history, int64_t *version, struct dq_error *err)
{
    int64_t application = 0, changes = 0;
    DQ_TRY(sql_number(history, PLAIN_SQL("PRAGMA application_id"), &application, err));
    DQ_TRY(sql_number(history, PLAIN_SQL("PRAGMA user_version"), version, err));
    DQ_TRY(sql_number(history, PLAIN_SQL("PRAGMA schema_version"), &changes, err));
    if (application == 0 && *version == 0 && changes == 0)
        return DQ_OK;
    return check_identity(history, application, *version, err);
}

static dq_status migrate(struct history *history, struct dq_error *err)
{
    int64_t version = 0; /* another process may have come first */
    DQ_TRY(read_version(history, &version, err));
    history->created = version == 0;
    return version < migrations_latest() ? migrations_apply(history, version, err) : DQ_OK;
}

/* A creation is short, and if stopped would leave an empty file. */
static int interrupts(void *context)
{
    const struct history *history = context;
    return !history->created && sql_is_cancelled(history);
}

static dq_status upgrade(struct history *history, struct dq_error *err)
{
    DQ_TRY(sql_begin_writing(history, err));
    sqlite3_progress_handler(history->db, STEPS_BETWEEN_LOOKS, interrupts, history);
    dq_status status = migrate(history, err);
    sqlite3_progress_handler(history->db, 0, NULL, NULL);
    if (status == DQ_OK && interrupts(history))
        status = dq_cancelled(err);
    return sql_finish(history, status, err);
}

static dq_status upgrade_copy(struct history *copy, struct dq_error *err)
{
    DQ_TRY(configure(copy, err));
    DQ_TRY(upgrade(copy, err));
    return forbid_writing(copy, err);
}

static dq_status open_history(struct history *history, const char *path, enum history_mode mode,
                              struct history_cache *cache, struct dq_error *err)
{
    struct stat file = {0};
    DQ_TRY(check_path(path, mode, &file, err));
    DQ_TRY(open_file(history, path, mode, err));
    DQ_TRY(check_header(history, mode, err));
    sqlite3_busy_handler(history->db, wait_for_lock, history);
    DQ_TRY(configure(history, err));
    if (mode == HISTORY_READ)
        DQ_TRY(forbid_writing(history, err));

    int64_t version = 0;
    DQ_TRY(sql_begin_reading(history, err));
    DQ_TRY(sql_finish(history, read_version(history, &version, err), err));
    if (version == migrations_latest()) {
        private_copy_forget(cache);
        return DQ_OK;
    }
    if (version == 0 && mode != HISTORY_CREATE)
        return dq_fail(err, "%s: not a dqview history: the file is empty", history->path);
    return mode == HISTORY_READ ? private_copy_use(history, &file, cache, upgrade_copy, err)
                                : upgrade(history, err);
}

dq_status history_open_cached(const char *path, enum history_mode mode, const atomic_bool *cancel,
                              struct history_cache *cache, struct history **out,
                              struct dq_error *err)
{
    *out = NULL;
    if (path_is_url(path))
        return dq_fail(
            err,
            "%s: a history is a file of this machine; the option 'outbox' takes runs elsewhere",
            path);
    struct history *history = calloc(1, sizeof *history);
    if (!history)
        return dq_no_memory(err);
    history->cancel = cancel;
    dq_status status = open_history(history, path, mode, cache, err);
    if (status == DQ_OK)
        *out = history;
    else
        history_close(history);
    return status;
}

dq_status history_open_cancellable(const char *path, enum history_mode mode,
                                   const atomic_bool *cancel, struct history **out,
                                   struct dq_error *err)
{
    return history_open_cached(path, mode, cancel, NULL, out, err);
}

dq_status history_open(const char *path, enum history_mode mode, struct history **out,
                       struct dq_error *err)
{
    return history_open_cancellable(path, mode, NULL, out, err);
}

dq_status history_open_beside(const struct history *history, const atomic_bool *cancel,
                              struct history **out, struct dq_error *err)
{
    if (!history->copy)
        return history_open_cancellable(history->path, HISTORY_READ, cancel, out, err);
    char *path = strdup(history->path);
    if (!(*out = path ? calloc(1, sizeof **out) : NULL)) {
        free(path);
        return dq_no_memory(err);
    }
    **out = (struct history){.path = path, .cancel = cancel};
    private_copy_join(*out, history->copy);
    return DQ_OK;
}

void history_close(struct history *history)
{
    if (!history)
        return;
    sql_forget(history);
    if (history->copy)
        private_copy_release(history->copy);
    else
        sqlite3_close(history->db);
    arena_free(&history->arena);
    free(history->path);
    free(history);
}

const char *history_path(const struct history *history)
{
    return history->path;
}

bool history_was_created(const struct history *history)
{
    return history->created;
}

#include "engine/io/aside.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "engine/io/files.h"

enum { LINKS_LIMIT = 40 };

/* Such as /dev/stdout leads to. It stands for an open file, not for that file's name. */
static bool is_descriptor(const struct stat *link)
{
    struct stat own;
    return lstat("/proc/self", &own) == 0 && link->st_dev == own.st_dev;
}

/* Where the links at `path` lead, and what is there: `*about` is zeroed if nothing is. */
static dq_status follow_links(const char *path, char end[PATH_MAX], struct stat *about,
                              struct dq_error *err)
{
    /* The kernel goes first, since it refuses a loop, and a stranger's link in a shared folder. */
    if (stat(path, about) != 0 && errno != ENOENT)
        return dq_fail_errno(err, "cannot write %s", path);
    snprintf(end, PATH_MAX, "%s", path);
    for (int links = 0; links <= LINKS_LIMIT; links++) {
        if (lstat(end, about) != 0)
            *about = (struct stat){0};
        if (!S_ISLNK(about->st_mode) || is_descriptor(about))
            return DQ_OK;
        char next[PATH_MAX];
        ssize_t size = readlink(end, next, sizeof next);
        size_t kept = size > 0 && *next != '/' ? (size_t)(path_name(end) - end) : 0;
        if (size <= 0 || kept + (size_t)size >= PATH_MAX)
            break;
        memcpy(end + kept, next, (size_t)size);
        end[kept + (size_t)size] = '\0';
    }
    return dq_fail(err, "cannot write %s: its links cannot be followed", path);
}

/* Renaming onto it would destroy it. */
static bool is_stream(const struct stat *about)
{
    return about->st_mode && !S_ISREG(about->st_mode) && !S_ISDIR(about->st_mode);
}

/* The leading dot hides it from readers of the folder. A file that has the name already is never
 * used: it is another writer's, or one that others may have open. */
static dq_status create_aside(struct staged_file *file, struct audience audience,
                              struct dq_error *err)
{
    const char *path = file->path, *name = path_name(path);
    for (long number = gettid(); file->fd < 0; number++) {
        char *aside = NULL;
        if (asprintf(&aside, "%.*s.%s.%ld.tmp", (int)(name - path), path, name, number) < 0)
            return dq_no_memory(err);
        free(file->aside);
        file->aside = aside;
        if ((file->fd = audience_create_file(audience, aside)) < 0 && errno != EEXIST)
            return dq_fail_errno(err, "cannot write %s", path);
    }
    return DQ_OK;
}

dq_status staged_file_open(struct staged_file *file, const char *path, struct audience audience,
                           struct dq_error *err)
{
    char end[PATH_MAX];
    struct stat old;
    *file = (struct staged_file){.fd = -1};
    DQ_TRY(follow_links(path, end, &old, err));
    if (is_stream(&old))
        return dq_fail(err, "cannot write %s: not a regular file", path);
    if (!(file->path = strdup(end)))
        return dq_no_memory(err);
    DQ_TRY(path_make_folders(end, audience, err));
    if (old.st_mode)
        audience.kind = AUDIENCE_OWNER;
    return create_aside(file, audience, err);
}

dq_status staged_file_commit(struct staged_file *file, struct dq_error *err)
{
    access_inherit(file->fd, file->path);
    if (fsync(file->fd) != 0 || rename(file->aside, file->path) != 0)
        return dq_fail_errno(err, "cannot write %s", file->path);
    file->committed = true;
    return DQ_OK;
}

void staged_file_close(struct staged_file *file)
{
    if (file->path && file->fd >= 0) {
        close(file->fd);
        if (!file->committed)
            unlink(file->aside);
    }
    free(file->path);
    free(file->aside);
    *file = (struct staged_file){0};
}

static dq_status write_to_stream(const char *path, struct bytes contents, struct dq_error *err)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return dq_fail_errno(err, "cannot write %s", path);
    dq_status rc = file_write_all(fd, path, contents.data, contents.size, err);
    close(fd);
    return rc;
}

dq_status file_replace(const char *path, struct bytes contents, struct dq_error *err)
{
    char end[PATH_MAX];
    struct stat old;
    DQ_TRY(follow_links(path, end, &old, err));
    if (is_stream(&old))
        return write_to_stream(path, contents, err);
    struct staged_file file;
    dq_status rc = staged_file_open(&file, path, (struct audience){0}, err);
    if (rc == DQ_OK)
        rc = file_write_all(file.fd, path, contents.data, contents.size, err);
    if (rc == DQ_OK)
        rc = staged_file_commit(&file, err);
    staged_file_close(&file);
    return rc;
}

/* The lock holds off another dqview; against other writers, little time is left before the rename.
 */
static dq_status commit_unchanged(struct staged_file *file, struct bytes expected, bool *is_stale,
                                  struct dq_error *err)
{
    int held = open(file->path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (held < 0)
        return dq_fail_errno(err, "cannot write %s", file->path);
    struct buffer found = {0};
    struct stat status;
    fsync(file->fd);
    flock(held, LOCK_EX);
    *is_stale = stat(file->path, &status) != 0 || (size_t)status.st_size != expected.size;
    dq_status rc = *is_stale ? DQ_OK : file_read(file->path, expected.size, &found, err);
    *is_stale |= rc == DQ_OK && !bytes_equal(buffer_bytes(&found), expected);
    if (rc == DQ_OK && !*is_stale)
        rc = staged_file_commit(file, err);
    buffer_free(&found);
    close(held);
    return rc;
}

dq_status file_replace_unchanged(const char *path, struct bytes expected, struct bytes contents,
                                 bool *is_stale, struct dq_error *err)
{
    struct staged_file file;
    *is_stale = false;
    dq_status rc = staged_file_open(&file, path, (struct audience){0}, err);
    if (rc == DQ_OK)
        rc = file_write_all(file.fd, path, contents.data, contents.size, err);
    if (rc == DQ_OK)
        rc = commit_unchanged(&file, expected, is_stale, err);
    staged_file_close(&file);
    return rc;
}

static void remove_asides(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));) { // NOLINT(concurrency-mt-unsafe)
        if (fnmatch(".*.parquet.[0-9]*.tmp", entry->d_name, 0) == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
}

static dq_status claim_folder(const char *folder, int *claim, struct dq_error *err)
{
    if ((*claim = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return dq_fail_errno(err, "%s", folder);
    if (flock(*claim, LOCK_EX | LOCK_NB) == 0)
        remove_asides(folder);
    /* Where a folder cannot be locked, no one gets to remove anything either. */
    flock(*claim, LOCK_SH);
    return DQ_OK;
}

dq_status aside_claim_folder(const char *path, struct audience audience, int *claim,
                             struct dq_error *err)
{
    char end[PATH_MAX];
    *claim = -1;
    DQ_TRY(follow_links(path, end, &(struct stat){0}, err));
    DQ_TRY(path_make_folders(end, audience, err));
    struct arena arena = {0};
    const char *folder = path_folder(&arena, end);
    dq_status rc = folder ? claim_folder(folder, claim, err) : dq_no_memory(err);
    arena_free(&arena);
    return rc;
}

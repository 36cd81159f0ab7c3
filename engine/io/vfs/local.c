/* This machine's file system as a vfs. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/io/aside.h"
#include "engine/io/files.h"
#include "engine/io/vfs/backend.h"

static dq_status find(struct vfs *vfs, struct arena *arena, struct vfs_entry *entry,
                      struct dq_error *err)
{
    (void)vfs, (void)arena;
    struct stat about;
    bool is_there = lstat(entry->path, &about) == 0;
    entry->is_link = is_there && S_ISLNK(about.st_mode);
    if (!is_there || (entry->is_link && stat(entry->path, &about) != 0)) {
        if (errno == ENOENT || errno == ENOTDIR)
            entry->kind = ENTRY_ABSENT;
        return dq_fail_errno(err, "%s", entry->path);
    }
    entry->kind = S_ISREG(about.st_mode)   ? ENTRY_FILE
                  : S_ISDIR(about.st_mode) ? ENTRY_FOLDER
                                           : ENTRY_STREAM;
    entry->size = about.st_size;
    entry->modified = about.st_mtime;
    entry->device = about.st_dev;
    entry->inode = about.st_ino;
    return DQ_OK;
}

/* What cannot be looked at is listed as absent. Whoever needs it finds it again, and learns why. */
static dq_status list(struct vfs *vfs, struct arena *arena, const char *folder, const char *from,
                      struct buffer *entries, struct dq_error *err)
{
    DIR *names = opendir(folder);
    if (!names)
        return errno == ENOENT || errno == ENOTDIR ? DQ_OK
                                                   : dq_fail_errno(err, "cannot list %s", folder);
    for (const struct dirent *found; !entries->failed && (errno = 0, found = readdir(names));) {
        const char *name = found->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || (from && strcmp(name, from) < 0))
            continue;
        struct vfs_entry entry = {.path = arena_printf(arena, "%s%s", folder, name)};
        struct dq_error ignored;
        entries->failed = !entry.path;
        if (entry.path && find(vfs, arena, &entry, &ignored) != DQ_OK)
            entry.kind = ENTRY_ABSENT;
        buffer_append(entries, &entry, sizeof entry);
    }
    dq_status rc = errno != 0 && !entries->failed ? dq_fail_errno(err, "cannot list %s", folder)
                                                  : buffer_status(entries, err);
    closedir(names);
    return rc;
}

static dq_status holds(struct vfs *vfs, const char *folder, const char *name, bool *out,
                       struct dq_error *err)
{
    (void)vfs, (void)err;
    char path[PATH_MAX];
    *out = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX && access(path, F_OK) == 0;
    return DQ_OK;
}

static dq_status open_blob(struct vfs *vfs, const struct vfs_entry *file, struct blob *out,
                           struct dq_error *err)
{
    (void)vfs;
    return blob_of_file(file->path, out, err);
}

static dq_status read_whole(struct vfs *vfs, const char *path, size_t limit, struct buffer *out,
                            struct dq_error *err)
{
    (void)vfs;
    return file_read(path, limit, out, err);
}

static dq_status write_block(void *file, struct bytes block, struct dq_error *err)
{
    const struct staged_file *staged = file;
    return file_write_all(staged->fd, staged->path, block.data, block.size, err);
}

static dq_status write_whole(struct vfs *vfs, const char *path, const struct blob *contents,
                             struct audience audience, struct dq_error *err)
{
    struct staged_file file;
    dq_status rc = staged_file_open(&file, path, audience, err);
    if (rc == DQ_OK)
        rc = blob_visit(contents, 0, contents->size, vfs->progress, write_block, &file, err);
    if (rc == DQ_OK)
        rc = staged_file_commit(&file, err);
    staged_file_close(&file);
    return rc;
}

const struct vfs_ops local_vfs = {find, list, holds, open_blob, read_whole, write_whole};

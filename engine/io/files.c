#include "engine/io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/base/url.h"

static dq_status read_to_end(int fd, const char *path, size_t limit, struct buffer *out,
                             struct dq_error *err)
{
    enum { STEP = 64 * 1024 };
    for (size_t total = 0; total <= limit;) {
        if (!buffer_reserve(out, STEP))
            return dq_no_memory(err);
        ssize_t got = read(fd, out->data + out->size, STEP);
        if (got == 0)
            return DQ_OK;
        if (got < 0 && errno != EINTR)
            return dq_fail_errno(err, "%s", path);
        out->size += (size_t)DQ_MAX(got, 0);
        total += (size_t)DQ_MAX(got, 0);
    }
    return dq_fail(err, "%s: larger than the limit of %zu bytes", path, limit);
}

dq_status file_read(const char *path, size_t limit, struct buffer *out, struct dq_error *err)
{
    if (path_is_url(path))
        return dq_fail(err,
                       "%s: this must be a file of this machine; only data is read from an address",
                       path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return dq_fail_errno(err, "%s", path);
    dq_status rc = read_to_end(fd, path, limit, out, err);
    close(fd);
    return rc;
}

dq_status file_read_at(int fd, const char *path, int64_t offset, void *data, size_t size,
                       struct dq_error *err)
{
    for (size_t done = 0; done < size;) {
        int64_t at = offset + (int64_t)done;
        ssize_t got = pread(fd, (char *)data + done, size - done, at);
        if (got == 0)
            return dq_fail(err, "%s: byte %lld: the file is truncated", path, (long long)at);
        if (got < 0 && errno != EINTR)
            return dq_fail_errno(err, "%s: byte %lld", path, (long long)at);
        done += (size_t)DQ_MAX(got, 0);
    }
    return DQ_OK;
}

dq_status file_write_all(int fd, const char *path, const void *data, size_t size,
                         struct dq_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = write(fd, (const char *)data + done, size - done);
        if (put < 0 && errno != EINTR)
            return dq_fail_errno(err, "cannot write %s", path);
        done += (size_t)DQ_MAX(put, 0);
    }
    return DQ_OK;
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

dq_status file_write_private(struct arena *arena, const char *name, struct bytes contents,
                             const char **path, struct dq_error *err)
{
    char *folder = arena_printf(arena, "%s/dqview-XXXXXX", temporary_folder());
    if (folder && !mkdtemp(folder))
        return dq_fail_errno(err, "cannot create a temporary folder in %s", temporary_folder());
    if (!folder || !(*path = arena_printf(arena, "%s/%s", folder, name)))
        return dq_no_memory(err);
    int fd = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return dq_fail_errno(err, "cannot write %s", *path);
    dq_status rc = file_write_all(fd, *path, contents.data, contents.size, err);
    close(fd);
    return rc;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    remove(path);
    return 0;
}

void file_remove_private(const char *path)
{
    enum { OPEN_FOLDERS = 8 };
    char folder[PATH_MAX];
    if (path && snprintf(folder, sizeof folder, "%s", path) < PATH_MAX && path_go_up(folder))
        nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

dq_status file_open_scratch(int *fd, struct dq_error *err)
{
    const char *folder = temporary_folder();
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/dqview-XXXXXX", folder);
    *fd = mkostemp(name, O_CLOEXEC);
    if (*fd < 0)
        return dq_fail_errno(err, "cannot create a temporary file in %s", folder);
    unlink(name);
    return DQ_OK;
}

dq_status path_make_folders(const char *path, struct audience audience, struct dq_error *err)
{
    char folder[PATH_MAX];
    if (path_is_url(path))
        return dq_fail(err, "%s: only a path of this machine can be written to here", path);
    snprintf(folder, sizeof folder, "%s", path);
    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (audience_create_folder(audience, folder) != 0 && errno != EEXIST)
            return dq_fail_errno(err, "cannot create the folder %s", folder);
        *slash = '/';
    }
    return DQ_OK;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_go_up(char *path)
{
    char *slash = strrchr(path + url_scheme_size(path), '/');
    if (slash)
        *slash = '\0';
    return slash ? slash + 1 : NULL;
}

/* Moves `current` up for each .. that starts `path`, and returns the rest. A recorded path must
 * not lead through the current folder, which may be a job's and soon gone. It holds no links. */
static const char *climb(char *current, const char *path)
{
    while (path[0] == '.' && path[1] == '.' && (path[2] == '/' || path[2] == '\0')) {
        char *slash = strrchr(current, '/');
        slash[slash == current] = '\0';
        path += 2 + strspn(path + 2, "/");
    }
    return path;
}

dq_status path_absolute(struct arena *arena, const char *folder, const char *path, const char **out,
                        struct dq_error *err)
{
    char current[PATH_MAX];
    if (path[0] == '/' || path_is_url(path)) {
        *out = url_has_scheme(path, URL_WEB) ? url_escaped(arena, path) : arena_strdup(arena, path);
        return *out ? DQ_OK : dq_no_memory(err);
    }
    if (folder)
        DQ_TRY(path_absolute(arena, NULL, folder, &folder, err));
    else if (!(folder = getcwd(current, sizeof current)))
        return dq_fail_errno(err, "%s: cannot tell the current folder", path);
    while (path[0] == '.' && (path[1] == '/' || path[1] == '\0'))
        path += 1 + strspn(path + 1, "/");
    if (folder == current)
        path = climb(current, path);
    bool joins = *path && folder[strlen(folder) - 1] != '/';
    *out = arena_printf(arena, "%s%s%s", folder, joins ? "/" : "", path);
    return *out ? DQ_OK : dq_no_memory(err);
}

const char *path_folder(struct arena *arena, const char *path)
{
    size_t size = (size_t)(path_name(path) - path);
    return size == 0 ? "." : arena_copy(arena, path, size > 1 ? size - 1 : 1);
}

const char *path_stem(struct arena *arena, const char *path)
{
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    return arena_copy(arena, name, dot && dot > name ? (size_t)(dot - name) : strlen(name));
}

bool path_is_gone(const char *path)
{
    return !path_is_url(path) && access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

bool path_is_stream(const char *path)
{
    struct stat about;
    /* Even while it leads to a file, since it will lead elsewhere next time. */
    return strcmp(path, "/dev/stdin") == 0 ||
           (stat(path, &about) == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode));
}

dq_status path_refuse_stream(const char *path, struct dq_error *err)
{
    return path && path_is_stream(path) ? dq_fail(err, "%s: not a regular file", path) : DQ_OK;
}

bool paths_name_one_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

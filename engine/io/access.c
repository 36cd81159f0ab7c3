#include "engine/io/access.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { ACL_ENTRIES_LIMIT = 512, GROUP_SHIFT = 3 };

static const char acl_name[] = "system.posix_acl_access";

struct acl {
    struct posix_acl_xattr_header header;
    struct posix_acl_xattr_entry entries[ACL_ENTRIES_LIMIT];
};

static bool means_no_acl(int error)
{
    return error == ENODATA || error == ENOTSUP;
}

/* Its size: 0 if there is none, and negative if it cannot be told. */
static ssize_t read_acl(const char *path, struct acl *out)
{
    ssize_t size = getxattr(path, acl_name, out, sizeof *out);
    return size < 0 && means_no_acl(errno) ? 0 : size;
}

/* A new file gets one from its folder, and the group's bits would bring that to life. */
static bool drop_acl(int fd)
{
    return fremovexattr(fd, acl_name) == 0 || means_no_acl(errno);
}

/* The widest audience all of whom have `right`. An ACL can only narrow it: those whom it lets in
 * by name are left out. */
static struct audience audience_with(const char *path, const struct stat *about, unsigned right)
{
    struct acl acl;
    ssize_t size = read_acl(path, &acl);
    bool group = size >= 0 && about->st_mode >> GROUP_SHIFT & right, all = about->st_mode & right;
    size_t count = size > 0 ? ((size_t)size - sizeof acl.header) / sizeof *acl.entries : 0;
    for (size_t i = 0; i < count; i++) {
        unsigned tag = le16toh(acl.entries[i].e_tag);
        if (tag == ACL_USER_OBJ || le16toh(acl.entries[i].e_perm) & right)
            continue;
        all = false;
        group &= tag == ACL_GROUP || tag == ACL_OTHER;
    }
    return (struct audience){!group ? AUDIENCE_OWNER
                             : all  ? AUDIENCE_ALL
                                    : AUDIENCE_GROUP,
                             about->st_gid};
}

static struct audience in_both(struct audience a, struct audience b)
{
    if (a.kind == AUDIENCE_GROUP && b.kind == AUDIENCE_GROUP && a.group != b.group)
        return (struct audience){.kind = AUDIENCE_OWNER};
    return a.kind > b.kind ? a : b;
}

dq_status audience_narrow(struct audience *audience, const char *path, struct dq_error *err)
{
    char real[PATH_MAX];
    if (!realpath(path, real))
        return dq_fail_errno(err, "%s", path);
    for (unsigned right = ACL_READ; *real && audience->kind != AUDIENCE_OWNER;
         right = ACL_EXECUTE) {
        struct stat about;
        if (stat(real, &about) != 0)
            return dq_fail_errno(err, "%s", real);
        *audience = in_both(*audience, audience_with(real, &about, right));
        *strrchr(real, '/') = '\0';
    }
    return DQ_OK;
}

/* umask() tells it only by changing it, for every thread. */
static mode_t read_umask(void)
{
    static const char key[] = "Umask:";
    mode_t mask = S_IRWXG | S_IRWXO;
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return mask;
    for (char line[128]; fgets(line, sizeof line, status);) {
        if (strncmp(line, key, strlen(key)) == 0)
            mask = (mode_t)strtoul(line + strlen(key), NULL, 8);
    }
    fclose(status);
    return mask;
}

/* `fd` is open to its owner alone. A group that it cannot be given gets nothing. */
static void admit_group(struct audience audience, int fd, mode_t rights)
{
    struct stat about;
    if (audience.kind == AUDIENCE_GROUP && fchown(fd, (uid_t)-1, audience.group) == 0 &&
        drop_acl(fd) && fstat(fd, &about) == 0)
        fchmod(fd, (about.st_mode & ALLPERMS) | (rights & S_IRWXG & ~read_umask()));
}

int audience_create_file(struct audience audience, const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                  audience.kind == AUDIENCE_ALL ? DEFFILEMODE : S_IRUSR | S_IWUSR);
    if (fd >= 0)
        admit_group(audience, fd, S_IRGRP);
    return fd;
}

int audience_create_folder(struct audience audience, const char *path)
{
    if (mkdir(path, audience.kind == AUDIENCE_ALL ? ACCESSPERMS : S_IRWXU) != 0)
        return -1;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0) {
        admit_group(audience, fd, S_IRWXG);
        close(fd);
    }
    return 0;
}

static bool is_within(struct audience audience, const char *path, const struct stat *about)
{
    struct acl acl;
    if (audience.kind == AUDIENCE_ALL || !(about->st_mode & (S_IRWXG | S_IRWXO)))
        return true;
    return audience.kind == AUDIENCE_GROUP && about->st_gid == audience.group &&
           !(about->st_mode & S_IRWXO) && read_acl(path, &acl) == 0;
}

dq_status audience_impose(struct audience audience, const char *path, struct dq_error *err)
{
    struct stat about;
    if (lstat(path, &about) != 0)
        return dq_fail_errno(err, "%s", path);
    if (!S_ISREG(about.st_mode))
        return dq_fail(err, "%s: not a regular file", path);
    if (is_within(audience, path, &about))
        return DQ_OK;
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    dq_status rc = DQ_OK;
    if (fd >= 0 && fchmod(fd, about.st_mode & S_IRWXU) == 0)
        admit_group(audience, fd, about.st_mode & S_IRGRP);
    else
        rc = dq_fail_errno(err, "cannot make %s as private as its source", path);
    if (fd >= 0)
        close(fd);
    return rc;
}

void access_inherit(int fd, const char *path)
{
    struct stat old;
    struct acl acl;
    if (stat(path, &old) != 0 || !S_ISREG(old.st_mode))
        return;
    ssize_t size = read_acl(path, &acl);
    bool has_group =
        fchown(fd, old.st_uid, old.st_gid) == 0 || fchown(fd, (uid_t)-1, old.st_gid) == 0;
    /* An ACL brings the mode with it. */
    if (has_group && size > 0 && fsetxattr(fd, acl_name, &acl, (size_t)size, 0) == 0)
        return;
    mode_t rest = size == 0 && drop_acl(fd) ? old.st_mode & (S_IRWXG | S_IRWXO) : 0;
    if (!has_group) {
        /* Anyone may have changed sides, so each side gets what both had. */
        mode_t common = rest >> GROUP_SHIFT & rest;
        rest = common << GROUP_SHIFT | common;
    }
    fchmod(fd, (old.st_mode & S_IRWXU) | rest);
}

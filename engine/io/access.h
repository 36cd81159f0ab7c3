/* Who may read a file that holds a user's rows. Where a mode, a group or an ACL cannot be carried
 * over, fewer may read, never more. */
#pragma once

#include <sys/stat.h>

#include "model/base/status.h"

/* Who may read, besides the owner. Zeroed, it limits nothing. */
struct audience {
    enum { AUDIENCE_ALL, AUDIENCE_GROUP, AUDIENCE_OWNER } kind;
    gid_t group;
};

/* Takes out of `*audience` whoever cannot read the file `path`, or pass a folder above it. */
DQ_CHECKED dq_status audience_narrow(struct audience *audience, const char *path,
                                     struct dq_error *err);

/* As open with O_CREAT and O_EXCL, for writing, and as mkdir. What they make is at no moment open
 * to more than `audience` and the umask allow. */
int audience_create_file(struct audience audience, const char *path);
int audience_create_folder(struct audience audience, const char *path);

/* Closes a regular file to all but `audience`. It follows no link. */
DQ_CHECKED dq_status audience_impose(struct audience audience, const char *path,
                                     struct dq_error *err);

/* Gives `fd`, which only its owner may read so far, the owner, group, ACL and mode of the file
 * `path`, if there is one. */
void access_inherit(int fd, const char *path);

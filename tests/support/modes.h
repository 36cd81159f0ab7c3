/* Who may read the files of the scratch folder. */
#pragma once

#include <sys/types.h>

#include "tests/support/support.h"

/* Sets the umask 022 and opens the scratch folder to all. Skips the test if $TMPDIR is private. */
void modes_start(void);

/* Those of the files that a shell makes of `names`, as "600 755". */
const char *modes_of(const char *names);

/* A group that files can be given, and that new ones do not get. Skips the test if there is none.
 */
gid_t modes_other_group(void);

/* Gives the file or folder an ACL: "access" or "default". The user 4242, its group and all others
 * get these rights. Skips the test where there are no ACLs. */
void modes_set_acl(const char *name, const char *kind, int user, int group, int others);
struct bytes modes_acl_of(const char *name); /* empty if it has none */

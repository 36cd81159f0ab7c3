#include "tests/support/modes.h"

#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "engine/io/access.h"

enum { STRANGER = 4242 };

void modes_start(void)
{
    struct dq_error err;
    struct audience audience = {0};
    umask(022);
    assert_int_equal(chmod(test_path(""), 0755), 0);
    assert_ok(audience_narrow(&audience, test_path(".."), &err));
    if (audience.kind != AUDIENCE_ALL)
        skip();
}

const char *modes_of(const char *names)
{
    return test_shell("printf %%s \"$(stat -L -c %%a %s | xargs)\"", names).out;
}

gid_t modes_other_group(void)
{
    gid_t groups[256] = {STRANGER};
    int count = geteuid() == 0 ? 1 : getgroups(DQ_COUNT(groups), groups);
    for (int i = 0; i < count; i++) {
        if (groups[i] != getegid())
            return groups[i];
    }
    skip();
    return getegid();
}

static struct posix_acl_xattr_entry entry(int tag, int rights)
{
    return (struct posix_acl_xattr_entry){htole16(tag), htole16(rights), htole32(STRANGER)};
}

void modes_set_acl(const char *name, const char *kind, int user, int group, int others)
{
    const struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[5];
    } acl = {{htole32(POSIX_ACL_XATTR_VERSION)},
             {entry(ACL_USER_OBJ, 7), entry(ACL_USER, user), entry(ACL_GROUP_OBJ, group),
              entry(ACL_MASK, user | group), entry(ACL_OTHER, others)}};
    const char *attribute = test_printf("system.posix_acl_%s", kind);
    if (setxattr(test_path(name), attribute, &acl, sizeof acl, 0) != 0)
        skip();
}

struct bytes modes_acl_of(const char *name)
{
    char acl[256];
    ssize_t size = getxattr(test_path(name), "system.posix_acl_access", acl, sizeof acl);
    size = DQ_MAX(size, 0);
    return (struct bytes){arena_copy(test_arena(), acl, (size_t)size), (size_t)size};
}

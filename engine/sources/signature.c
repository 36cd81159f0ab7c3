#include "engine/sources/signature.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "engine/io/files.h"
#include "engine/io/sqlite_link.h"
#include "engine/sources/kind.h"

enum signature file_signature(struct vfs *vfs, const char *path)
{
    static const enum signature all[] = {SIGNED_OTHERWISE, SIGNED_SQLITE, SIGNED_DUCKDB};
    struct stat about;
    struct dq_error ignored; /* without memory for the answer, it is only found again */
    char key[96];
    if (path_is_standard_input(path) || stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return SIGNED_OTHERWISE;
    snprintf(key, sizeof key, "signature %" PRIx64 " %" PRIx64 " %" PRIx64, (uint64_t)about.st_dev,
             file_version(&about),
             (uint64_t)about.st_ctim.tv_sec << 30 | (uint64_t)about.st_ctim.tv_nsec);
    const enum signature *known = vfs ? vfs_recall(vfs, key) : NULL;
    if (known)
        return *known;
    known = &all[sqlite_kind_of(path) != NOT_SQLITE ? SIGNED_SQLITE
                 : file_has_duckdb_magic(path)      ? SIGNED_DUCKDB
                                                    : SIGNED_OTHERWISE];
    if (vfs)
        (void)!vfs_remember_constant(vfs, key, known, &ignored);
    return *known;
}

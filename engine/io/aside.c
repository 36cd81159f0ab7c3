#include "engine/io/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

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

dq_status aside_claim_folder(const char *path, int *claim, struct dq_error *err)
{
    *claim = -1;
    DQ_TRY(path_make_folders(path, err));
    struct arena arena = {0};
    const char *folder = path_folder(&arena, path);
    dq_status rc = folder ? claim_folder(folder, claim, err) : dq_no_memory(err);
    arena_free(&arena);
    return rc;
}

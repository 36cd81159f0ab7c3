#include "engine/io/sqlite_link.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { READ_VERSION_AT = 19, WAL_VERSION = 2, START_SIZE = 20 };

static bool read_real(const char *real_path, char start[START_SIZE])
{
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    sqlite3_file *file = vfs ? calloc(1, (size_t)vfs->szOsFile) : NULL;
    char *name = (char *)sqlite3_create_filename(real_path, "", "", 0, NULL);
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_MAIN_DB;
    bool read = file && name && vfs->xOpen(vfs, name, file, flags, NULL) == SQLITE_OK &&
                file->pMethods->xRead(file, start, START_SIZE, 0) == SQLITE_OK;
    if (file && file->pMethods)
        file->pMethods->xClose(file);
    sqlite3_free_filename(name);
    free(file);
    return read;
}

static bool read_start(const char *path, char start[START_SIZE])
{
    struct stat about;
    char *real = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? realpath(path, NULL) : NULL;
    bool was_read = real && read_real(real, start);
    free(real);
    return was_read;
}

enum sqlite_kind sqlite_kind_of(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char start[START_SIZE];
    if (!read_start(path, start) || memcmp(start, magic, sizeof magic) != 0)
        return NOT_SQLITE;
    return start[READ_VERSION_AT] == WAL_VERSION ? SQLITE_WITH_LOG : SQLITE_WITH_JOURNAL;
}

/* It follows a checksum, and a version of 8 bytes follows it, whose last no text can have. */
bool file_has_duckdb_magic(const char *path)
{
    char start[START_SIZE];
    return read_start(path, start) && memcmp(start + 8, "DUCK", 4) == 0 &&
           memcmp(start + 16, "\0\0\0", 4) == 0;
}

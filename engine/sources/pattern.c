#include "engine/sources/pattern.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>

#include "engine/io/files.h"
#include "model/base/encodings.h"

static const char marker[] = "{partition}";
enum { MARKER_SIZE = sizeof marker - 1 };

bool pattern_has_partition(const char *pattern)
{
    return strstr(pattern, marker) != NULL;
}

dq_status pattern_check_name(const char *kind, const char *name, struct dq_error *err)
{
    if (!*name || *name == '.' || *name == '_' || strchr(name, '/'))
        return dq_fail(err, "the %s '%s' cannot be empty, start with . or _, or hold a /", kind,
                       name);
    if (utf8_valid_prefix(bytes_of(name)) != strlen(name))
        return dq_fail(err, "the %s '%s' is not UTF-8", kind, name);
    return DQ_OK;
}

/* Puts a backslash before each of the pattern's own characters that is among `escaped`. */
static const char *substitute(struct arena *arena, const char *pattern, const char *value,
                              const char *escaped)
{
    struct buffer path = {0};
    while (*pattern) {
        bool is_marker = strncmp(pattern, marker, MARKER_SIZE) == 0;
        buffer_puts(&path, is_marker ? value : strchr(escaped, *pattern) ? "\\" : "");
        buffer_append(&path, pattern, !is_marker);
        pattern += is_marker ? MARKER_SIZE : 1;
    }
    return arena_take_text(arena, &path);
}

const char *pattern_expand(struct arena *arena, const char *pattern, const char *partition)
{
    return substitute(arena, pattern, partition ? partition : "", "");
}

static const char *as_wildcard(struct arena *arena, const char *pattern)
{
    return substitute(arena, pattern, "*", "*?[\\");
}

/* `*out` is NULL if no partition gives this path, as when two markers matched different text. */
static dq_status partition_of(struct arena *arena, const char *pattern, const char *path,
                              const char **out, struct dq_error *err)
{
    size_t start = (size_t)(strstr(pattern, marker) - pattern), markers = 1;
    for (const char *at = pattern + start; (at = strstr(at + 1, marker));)
        markers++;
    size_t fixed = strlen(pattern) - markers * MARKER_SIZE;
    *out = NULL;
    if (strlen(path) <= fixed || path[start] == '.' || path[start] == '_')
        return DQ_OK;
    const char *partition = arena_copy(arena, path + start, (strlen(path) - fixed) / markers);
    const char *again = partition ? pattern_expand(arena, pattern, partition) : NULL;
    if (!again)
        return dq_no_memory(err);
    if (strcmp(again, path) != 0)
        return DQ_OK;
    *out = partition;
    return pattern_check_name("partition", partition, err);
}

static int is_fatal(const char *folder, int error)
{
    (void)folder;
    return error != ENOENT && error != ENOTDIR;
}

dq_status pattern_list(struct arena *arena, const char *pattern, const char ***partitions,
                       size_t *count, struct dq_error *err)
{
    const char *wildcard = as_wildcard(arena, pattern);
    glob_t found = {0};
    // NOLINTNEXTLINE(concurrency-mt-unsafe): that is for GLOB_TILDE
    int code = wildcard ? glob(wildcard, GLOB_NOSORT, is_fatal, &found) : GLOB_NOSPACE;
    dq_status rc = code == GLOB_ABORTED ? dq_fail_errno(err, "cannot list %s", pattern) : DQ_OK;
    *count = 0;
    if (code == GLOB_NOSPACE || !(*partitions = ARENA_NEW(arena, const char *, found.gl_pathc)))
        rc = dq_no_memory(err);
    for (size_t i = 0; rc == DQ_OK && i < found.gl_pathc; i++) {
        rc = partition_of(arena, pattern, found.gl_pathv[i], &(*partitions)[*count], err);
        *count += (*partitions)[*count] != NULL;
    }
    globfree(&found);
    if (rc == DQ_OK)
        qsort(*partitions, *count, sizeof **partitions, text_order_naturally);
    return rc;
}

/* Follows links and dots in as much of the path as exists. NULL if memory runs out. */
static const char *resolve(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    for (size_t size = strlen(path); size > 0; size--) {
        if (path[size] && path[size] != '/')
            continue;
        const char *start = arena_copy(arena, path, size);
        if (!start)
            return NULL;
        if (realpath(start, real))
            return arena_printf(arena, "%s%s", real, path + size);
    }
    return path;
}

dq_status patterns_overlap(const char *a, const char *b, bool *out, struct dq_error *err)
{
    struct arena arena = {0};
    const char *real[] = {resolve(&arena, a), resolve(&arena, b)};
    bool made = real[0] && real[1];
    *out = paths_name_one_file(a, b);
    for (size_t i = 0; made && i < 2; i++) {
        const char *wildcard = as_wildcard(&arena, real[i]);
        made = wildcard != NULL;
        *out |= made && fnmatch(wildcard, real[1 - i], FNM_PATHNAME | FNM_LEADING_DIR) == 0;
    }
    arena_free(&arena);
    return made ? DQ_OK : dq_no_memory(err);
}

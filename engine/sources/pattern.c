#include "engine/sources/pattern.h"

#include <ctype.h>

#include "engine/io/files.h"
#include "model/base/encodings.h"

bool pattern_has_partition(const char *pattern)
{
    return strstr(pattern, PATTERN_MARKER) != NULL;
}

dq_status pattern_check_name(const char *kind, const char *name, enum pattern_reach reach,
                             struct dq_error *err)
{
    for (const char *part = name; part; part = strchr(part, '/') ? strchr(part, '/') + 1 : NULL) {
        if (strchr("._/", *part) || (part > name && reach == WITHIN_FOLDER))
            return dq_fail(err,
                           reach == WITHIN_FOLDER
                               ? "the %s '%s' cannot be empty, start with . or _, or hold a /"
                               : "no part of the %s '%s' can be empty or start with . or _",
                           kind, name);
    }
    if (utf8_valid_prefix(bytes_of(name)) != strlen(name))
        return dq_fail(err, "the %s '%s' is not UTF-8", kind, name);
    return DQ_OK;
}

const char *pattern_expand(struct arena *arena, const char *pattern, const char *partition)
{
    struct buffer path = {0};
    for (const char *at; (at = strstr(pattern, PATTERN_MARKER));
         pattern = at + strlen(PATTERN_MARKER)) {
        buffer_append(&path, pattern, (size_t)(at - pattern));
        buffer_puts(&path, partition ? partition : "");
    }
    buffer_puts(&path, pattern);
    return arena_take_text(arena, &path);
}

dq_status pattern_fill(struct arena *arena, struct request *request, struct dq_error *err)
{
    struct location *source = &request->source;
    const char **paths = ARENA_NEW(arena, const char *, source->n_paths);
    if (!request->partition)
        return dq_fail(err, "%s: there is no partition to put in it", source->paths[0]);
    DQ_TRY(pattern_check_name("partition", request->partition, ACROSS_FOLDERS, err));
    for (size_t i = 0; i < source->n_paths; i++) {
        if (!paths || !(paths[i] = pattern_expand(arena, source->paths[i], request->partition)))
            return dq_no_memory(err);
    }
    if (source->n_paths == 1)
        DQ_TRY(path_absolute(arena, NULL, source->paths[0], &request->pattern, err));
    source->paths = paths;
    source->is_named_now = false;
    request_bind_partition(request);
    return DQ_OK;
}

const char *pattern_around(struct arena *arena, const char *path, const char *partition)
{
    struct buffer pattern = {0};
    size_t size = strlen(partition);
    for (const char *at = path; *at;) {
        bool stands = size > 0 && strncmp(at, partition, size) == 0 &&
                      !isalnum((uint8_t)at[size]) && (at == path || !isalnum((uint8_t)at[-1]));
        buffer_append(&pattern, stands ? PATTERN_MARKER : at, stands ? strlen(PATTERN_MARKER) : 1);
        at += stands ? size : 1;
    }
    return arena_take_text(arena, &pattern);
}

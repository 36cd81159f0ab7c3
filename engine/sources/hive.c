#include "engine/sources/hive.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/io/files.h"
#include "model/base/encodings.h"

static bool is_utf8(const char *text)
{
    return utf8_valid_prefix(bytes_of(text)) == strlen(text);
}

static dq_status add_folder(json_t *values, char *folder, const struct hint_index *required_in,
                            struct dq_error *err)
{
    char *value = strchr(folder, '=');
    if (!value || value == folder)
        return DQ_OK;
    *value++ = '\0';
    percent_decode(folder);
    percent_decode(value);
    if (required_in && !hint_find(required_in, folder))
        return DQ_OK;
    if (!is_utf8(folder) || !is_utf8(value))
        return dq_fail(err, "a folder's name is not UTF-8");
    bool null = strcmp(value, HIVE_NULL) == 0;
    int failed = json_object_set_new(values, folder, null ? json_null() : json_string(value));
    return failed ? dq_no_memory(err) : DQ_OK;
}

dq_status hive_values(struct arena *arena, const struct listed_file *file,
                      const struct hint_index *hints, json_t **out, struct dq_error *err)
{
    *out = NULL;
    const char *absolute = NULL;
    if (path_is_standard_input(file->entry.path))
        return DQ_OK;
    DQ_TRY(path_absolute(arena, NULL, file->entry.path, &absolute, err));
    if (url_has_scheme(absolute, URL_WEB))
        *strchrnul(absolute, '?') = '\0';
    if (!strchr(absolute, '='))
        return DQ_OK;
    if (!(*out = arena_keep(arena, json_object())))
        return dq_no_memory(err);
    char *folder = (char *)absolute; /* a copy of our own, which is cut up here */
    const char *inside = folder + strlen(folder) - (file->inside ? strlen(file->inside) : 0);
    dq_status rc = DQ_OK;
    for (char *slash; rc == DQ_OK && (slash = strchr(folder, '/')); folder = slash + 1) {
        *slash = '\0';
        rc = add_folder(*out, folder, folder < inside ? hints : NULL, err);
    }
    if (rc == DQ_INVALID)
        dq_error_prefix(err, "%s", file->entry.path);
    return rc;
}

static bool is_sensitive_key(struct bytes written, const struct hint_index *hints)
{
    char key[NAME_MAX + 1];
    snprintf(key, sizeof key, "%.*s", (int)written.size, written.data);
    percent_decode(key);
    return hint_is_sensitive(hints, key);
}

void hive_conceal(char *text, const struct hint_index *hints)
{
    for (char *folder = text; *folder; folder += *folder == '/') {
        size_t key = strcspn(folder, "=/"), size = strcspn(folder, "/");
        if (key + 1 < size && is_sensitive_key((struct bytes){folder, key}, hints)) {
            folder[key + 1] = '*';
            memmove(folder + key + 2, folder + size, strlen(folder + size) + 1);
            size = key + 2;
        }
        folder += size;
    }
}

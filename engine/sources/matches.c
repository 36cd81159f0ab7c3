#include "engine/sources/matches.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "engine/sources/listing.h"
#include "engine/sources/markers.h"

struct search {
    struct arena *arena;
    enum pattern_reach reach;
    const char *pattern;
    size_t start;         /* of its first marker, and so of the label in every path */
    const char *head;     /* the pattern to the end of the name that holds that marker */
    bool head_is_all;     /* at most slashes follow */
    bool takes_any_name;  /* and that name is the marker alone */
    struct buffer labels; /* of const char * */
    const char *checked;  /* the last match that is a file */
};

/* `*out` is NULL if no label makes `path` of the head, as when two markers differ in it. */
static dq_status label_in(struct search *search, const char *path, const char **out,
                          struct dq_error *err)
{
    size_t markers = 1;
    for (const char *at = search->head + search->start; (at = strstr(at + 1, PATTERN_MARKER));)
        markers++;
    size_t fixed = strlen(search->head) - markers * strlen(PATTERN_MARKER);
    *out = NULL;
    if (strlen(path) <= fixed)
        return DQ_OK;
    const char *label =
        arena_copy(search->arena, path + search->start, (strlen(path) - fixed) / markers);
    const char *again = label ? pattern_expand(search->arena, search->head, label) : NULL;
    if (!again)
        return dq_no_memory(err);
    *out = strcmp(again, path) == 0 && label[strlen(label) - 1] != '/' ? label : NULL;
    return DQ_OK;
}

/* A link that leads nowhere is a match, so that validating it says so. */
static dq_status add_if_there(struct search *search, const char *label, struct dq_error *err)
{
    struct stat about;
    const char *path = pattern_expand(search->arena, search->pattern, label);
    if (!path)
        return dq_no_memory(err);
    if (lstat(path, &about) != 0)
        return errno == ENOENT || errno == ENOTDIR ? DQ_OK : dq_fail_errno(err, "%s", path);
    /* Later a file is named alone, and would be read though its table had removed it. */
    if (S_ISREG(about.st_mode)) {
        DQ_TRY(markers_check_file(path, search->checked, false, err));
        search->checked = path;
    }
    DQ_TRY(pattern_check_name("partition", label, search->reach, err));
    buffer_append(&search->labels, &label, sizeof label);
    return buffer_status(&search->labels, err);
}

struct entry {
    const char *path;
    bool is_folder;
};

/* Appends the entries whose paths could hold a label. `folder` ends with a slash. */
static dq_status read_folder(struct search *search, const char *folder, struct buffer *entries,
                             struct dq_error *err)
{
    struct dirent **names = NULL;
    int count = scandir(folder, &names, NULL, NULL);
    if (count < 0)
        return errno == ENOENT || errno == ENOTDIR ? DQ_OK
                                                   : dq_fail_errno(err, "cannot list %s", folder);
    size_t first = DQ_MAX(strlen(folder), search->start);
    for (int i = 0; i < count; i++) {
        struct stat about;
        unsigned char type = names[i]->d_type;
        const char *path = arena_printf(search->arena, "%s%s", folder, names[i]->d_name);
        free(names[i]);
        entries->failed |= !path;
        if (!path || strncmp(path, search->pattern, search->start) != 0 ||
            strchr("._", path[first]))
            continue;
        bool is_folder =
            type == DT_DIR || (type != DT_REG && stat(path, &about) == 0 && S_ISDIR(about.st_mode));
        buffer_append(entries, &(struct entry){path, is_folder}, sizeof(struct entry));
    }
    free(names);
    return buffer_status(entries, err);
}

static dq_status search_folder(struct search *search, const char *folder, const char *label,
                               int depth, struct dq_error *err);

static dq_status search_entry(struct search *search, struct entry entry, int depth,
                              struct dq_error *err)
{
    const char *label = NULL;
    DQ_TRY(label_in(search, entry.path, &label, err));
    /* A match that is a folder, such as Spark's NAME.parquet, is one partition with all in it. */
    bool descends = entry.is_folder && search->reach == ACROSS_FOLDERS &&
                    (!label || !search->head_is_all || search->takes_any_name);
    bool depends_on_content = descends && search->takes_any_name;
    if (label && !depends_on_content)
        DQ_TRY(add_if_there(search, label, err));
    if (!descends)
        return DQ_OK;
    if (depth == FOLDER_DEPTH_LIMIT)
        return dq_fail(err, "%s: folders are nested more than %d deep", entry.path,
                       FOLDER_DEPTH_LIMIT);
    const char *folder = arena_printf(search->arena, "%s/", entry.path);
    return folder ? search_folder(search, folder, depends_on_content ? label : NULL, depth + 1, err)
                  : dq_no_memory(err);
}

/* With a `label`, the folder is that partition, unless it holds folders and nothing else. */
static dq_status search_folder(struct search *search, const char *folder, const char *label,
                               int depth, struct dq_error *err)
{
    struct buffer list = {0};
    dq_status rc = read_folder(search, folder, &list, err);
    const struct entry *entries = (const struct entry *)list.data;
    size_t count = list.size / sizeof *entries, folders = 0;
    for (size_t i = 0; i < count; i++)
        folders += entries[i].is_folder;
    bool is_partition = label && (count == 0 || folders < count);
    if (rc == DQ_OK && is_partition)
        rc = add_if_there(search, label, err);
    for (size_t i = 0; rc == DQ_OK && !is_partition && i < count; i++)
        rc = search_entry(search, entries[i], depth, err);
    buffer_free(&list);
    return rc;
}

static dq_status search_pattern(struct search *search, const char *pattern, struct dq_error *err)
{
    const char *marker = strstr(pattern, PATTERN_MARKER);
    if (!marker)
        return DQ_OK;
    search->pattern = pattern;
    search->start = (size_t)(marker - pattern);
    const char *name = (const char *)memrchr(pattern, '/', search->start) + 1;
    const char *end = strchrnul(marker, '/');
    search->head = arena_copy(search->arena, pattern, (size_t)(end - pattern));
    search->head_is_all = !end[strspn(end, "/")];
    search->takes_any_name = search->head_is_all && (size_t)(end - name) == strlen(PATTERN_MARKER);
    const char *folder = arena_copy(search->arena, pattern, (size_t)(name - pattern));
    return search->head && folder ? search_folder(search, folder, NULL, 0, err) : dq_no_memory(err);
}

dq_status matches_list(struct arena *arena, const char *const *patterns, size_t n_patterns,
                       enum pattern_reach reach, const char ***partitions, size_t *count,
                       struct dq_error *err)
{
    struct search search = {.arena = arena, .reach = reach};
    dq_status rc = DQ_OK;
    for (size_t i = 0; rc == DQ_OK && i < n_patterns; i++)
        rc = search_pattern(&search, patterns[i], err);
    const char **found = (const char **)search.labels.data;
    size_t total = search.labels.size / sizeof *found;
    *count = 0;
    if (rc == DQ_OK && !(*partitions = ARENA_NEW(arena, const char *, total)))
        rc = dq_no_memory(err);
    if (rc == DQ_OK && found) {
        qsort(found, total, sizeof *found, text_order_naturally);
        for (size_t i = 0; i < total; i++) {
            if (i == 0 || strcmp(found[i], found[i - 1]) != 0)
                (*partitions)[(*count)++] = found[i];
        }
    }
    buffer_free(&search.labels);
    return rc;
}

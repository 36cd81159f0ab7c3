#include "engine/sources/matches.h"

#include <stdlib.h>

#include "engine/sources/listing.h"
#include "engine/sources/markers.h"

struct search {
    struct vfs *vfs;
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

/* A link that leads nowhere is a match, so that validating it says so. `head` is the entry in which
 * the label was found. */
static dq_status add_if_there(struct search *search, const char *label,
                              const struct vfs_entry *head, struct dq_error *err)
{
    struct vfs_entry match = *head;
    const char *path = pattern_expand(search->arena, search->pattern, label);
    if (!path)
        return dq_no_memory(err);
    bool is_head =
        search->head_is_all && (head->kind == ENTRY_FOLDER || text_equal(path, head->path));
    if (!is_head || (head->kind == ENTRY_ABSENT && !head->is_link))
        DQ_TRY(vfs_look(search->vfs, search->arena, path, &match, err));
    if (match.kind == ENTRY_ABSENT && !match.is_link)
        return DQ_OK;
    /* Later a file is named alone, and would be read though its table had removed it. */
    if (match.kind == ENTRY_FILE && !match.is_link) {
        DQ_TRY(markers_check_file(search->vfs, path, search->checked, false, err));
        search->checked = path;
    }
    DQ_TRY(pattern_check_name("partition", label, search->reach, err));
    buffer_append(&search->labels, &label, sizeof label);
    return buffer_status(&search->labels, err);
}

/* Whether the path of an entry of a folder whose path has `folder_size` could hold a label. */
static bool is_candidate(const struct search *search, const char *path, size_t folder_size)
{
    return strncmp(path, search->pattern, search->start) == 0 &&
           !strchr("._", path[DQ_MAX(folder_size, search->start)]);
}

static dq_status search_folder(struct search *search, const struct vfs_entry *folder,
                               const char *label, int depth, struct dq_error *err);

static dq_status search_entry(struct search *search, const struct vfs_entry *entry, int depth,
                              struct dq_error *err)
{
    const char *label = NULL;
    DQ_TRY(label_in(search, entry->path, &label, err));
    /* A match that is a folder, such as Spark's NAME.parquet, is one partition with all in it. */
    bool descends = entry->kind == ENTRY_FOLDER && search->reach == ACROSS_FOLDERS &&
                    (!label || !search->head_is_all || search->takes_any_name);
    bool depends_on_content = descends && search->takes_any_name;
    if (label && !depends_on_content)
        DQ_TRY(add_if_there(search, label, entry, err));
    if (!descends)
        return DQ_OK;
    if (depth == FOLDER_DEPTH_LIMIT)
        return dq_fail(err, "%s: folders are nested more than %d deep", entry->path,
                       FOLDER_DEPTH_LIMIT);
    return search_folder(search, entry, depends_on_content ? label : NULL, depth + 1, err);
}

/* With a `label`, the folder is that partition, unless it holds folders and nothing else. */
static dq_status search_folder(struct search *search, const struct vfs_entry *folder,
                               const char *label, int depth, struct dq_error *err)
{
    struct entry_list entries;
    size_t size = strlen(folder->path) + (depth > 0), count = 0, folders = 0;
    DQ_TRY(vfs_list(search->vfs, search->arena, folder->path, NULL, &entries, err));
    const struct vfs_entry *end = entries.items + entries.count;
    for (const struct vfs_entry *entry = entries.items; entry < end; entry++) {
        bool counts = is_candidate(search, entry->path, size);
        count += counts;
        folders += counts && entry->kind == ENTRY_FOLDER;
    }
    if (label && (count == 0 || folders < count))
        return add_if_there(search, label, folder, err);
    for (const struct vfs_entry *entry = entries.items; entry < end; entry++) {
        if (is_candidate(search, entry->path, size))
            DQ_TRY(search_entry(search, entry, depth, err));
    }
    return DQ_OK;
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
    if (path_is_url(pattern) && name == pattern + url_scheme_size(pattern))
        return dq_fail(err, "%s: " PATTERN_MARKER " cannot name a bucket or a host", pattern);
    struct vfs_entry folder = {.path = arena_copy(search->arena, pattern, (size_t)(name - pattern)),
                               .kind = ENTRY_FOLDER};
    return search->head && folder.path ? search_folder(search, &folder, NULL, 0, err)
                                       : dq_no_memory(err);
}

dq_status matches_list(struct vfs *vfs, struct arena *arena, const char *const *patterns,
                       size_t n_patterns, enum pattern_reach reach, const char ***partitions,
                       size_t *count, struct dq_error *err)
{
    struct search search = {.vfs = vfs, .arena = arena, .reach = reach};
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

#include "engine/sources/manifest.h"

#include <fnmatch.h>

#include "engine/formats/reader.h"
#include "engine/io/files.h"

static const char *url_of(const json_t *entry)
{
    return dq_json_text(dq_json_member(entry, "url"));
}

/* So that data with such a name is not parsed whole. */
static bool starts_as_manifest(struct vfs *vfs, const struct vfs_entry *file)
{
    struct dq_error ignored;
    struct blob blob = {0};
    if (vfs_blob(vfs, file, &blob, &ignored) != DQ_OK || blob.size > RECORD_SIZE_LIMIT)
        return false;
    struct window window = {.reader.blob = &blob, .step = 64};
    window_seek(&window, 0, blob.size);
    bool starts =
        window_slide(&window, 0, 1, &ignored) == DQ_OK && strstr(window.text.data, "\"entries\"");
    window_close(&window);
    return starts;
}

dq_status manifest_read(struct vfs *vfs, struct arena *arena, const struct vfs_entry *file,
                        struct manifest *out, struct dq_error *err)
{
    const char *path = file->path;
    *out = (struct manifest){.path = path};
    bool is_named = fnmatch("*manifest", path, 0) == 0 || fnmatch("*manifest.json", path, 0) == 0;
    if (!is_named || file->kind != ENTRY_FILE || !starts_as_manifest(vfs, file))
        return DQ_OK;
    struct buffer text = {0};
    json_t *document = NULL;
    dq_status rc = vfs_read(vfs, path, RECORD_SIZE_LIMIT, &text, err);
    if (rc == DQ_OK)
        rc = dq_json_parse(buffer_bytes(&text), &document, err);
    buffer_free(&text);
    if (rc != DQ_OK)
        return rc == DQ_INVALID ? DQ_OK : rc;
    if (!arena_keep(arena, document))
        return dq_no_memory(err);
    const json_t *entries = dq_json_member(document, "entries");
    bool lists_files = json_is_array(entries);
    for (size_t i = 0; i < json_array_size(entries); i++)
        lists_files &= url_of(json_array_get(entries, i)) != NULL;
    out->entries = lists_files ? entries : NULL;
    return DQ_OK;
}

/* Without its extensions, since the file may have been unpacked. */
static struct bytes stem_of(const char *path)
{
    return (struct bytes){path, (size_t)(strchrnul(path_name(path), '.') - path)};
}

/* The file whose path below the manifest's folder is the longest end of `url`. */
static size_t find_listed(const json_t *numbers, const char *url)
{
    size_t number = name_find(numbers, stem_of(url));
    while (number == NAME_UNKNOWN && (url = strchr(url, '/')))
        number = name_find(numbers, stem_of(++url));
    return number;
}

/* UNLOAD names its parts PREFIX0000_part_00, and the manifest PREFIXmanifest. */
static bool is_named_as_part(const struct manifest *manifest, const char *path)
{
    const char *prefix = path_name(manifest->path), *name = path_name(path);
    size_t size = (size_t)(strstr(prefix, "manifest") - prefix);
    return strncmp(name, prefix, size) == 0 &&
           fnmatch("[0-9][0-9][0-9][0-9]_part_*", name + size, 0) == 0;
}

dq_status manifest_check(struct arena *arena, const struct manifest *manifest,
                         struct listed_file *files, size_t count, struct dq_error *err)
{
    size_t folder_size = (size_t)(path_name(manifest->path) - manifest->path);
    json_t *numbers = arena_keep(arena, json_object());
    if (!numbers)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++)
        DQ_TRY(name_put(numbers, stem_of(files[i].entry.path + folder_size), i, err));
    for (size_t i = 0; i < json_array_size(manifest->entries); i++) {
        const char *url = url_of(json_array_get(manifest->entries, i));
        size_t number = find_listed(numbers, url);
        if (number == NAME_UNKNOWN)
            return dq_fail(
                err, "%s: the manifest lists %s, which the folder lacks; is the copy complete?",
                manifest->path, url);
        files[number].is_in_manifest = true;
    }
    for (size_t i = 0; i < count; i++) {
        if (!files[i].is_in_manifest && is_named_as_part(manifest, files[i].entry.path))
            return dq_fail(err, "%s: the file is not in %s; remove it if an earlier UNLOAD left it",
                           files[i].entry.path, manifest->path);
    }
    return DQ_OK;
}

#include "engine/sources/file_set.h"

#include <stdlib.h>

#include "engine/formats/cells/cells.h"
#include "engine/formats/reader.h"
#include "engine/io/files.h"
#include "engine/sources/file_columns.h"
#include "engine/sources/file_versions.h"
#include "engine/sources/hive.h"
#include "engine/sources/kind.h"
#include "engine/sources/markers.h"
#include "engine/sources/signature.h"
#include "engine/sources/sqlite.h"
#include "engine/sources/unpack.h"
#include "model/base/hash.h"

/* How many pieces of remote files, and how many such files' ends, are fetched ahead. */
enum { PIECES_AHEAD = 8, FILES_AHEAD = 32 };

/* Holds one file open at a time. */
struct file_set_cursor {
    struct cursor base;
    const struct file_set *set;
    const bool *wanted;
    const struct member_file *part;
    struct cursor *inner;
    bool *inner_wanted;
    size_t *inner_columns; /* for each column, its number in the part, or NAME_UNKNOWN */
    uint64_t parts_opened;
    size_t expected_until; /* a piece */
    struct arena part_arena, batch_arena;
};

/* A file's own reader names it by its real path. */
static dq_status conceal(const struct file_set *set, dq_status rc, struct dq_error *err)
{
    if (rc != DQ_OK && set->hints.names)
        hive_conceal(err->message, &set->hints);
    return rc;
}

static dq_status open_cursor(const struct source *base, const bool *wanted, struct cursor **out,
                             struct dq_error *err)
{
    struct file_set_cursor *cursor = malloc(sizeof *cursor);
    if (!cursor)
        return dq_no_memory(err);
    *cursor = (struct file_set_cursor){
        .base = {base}, .set = (const struct file_set *)base, .wanted = wanted};
    *out = &cursor->base;
    return DQ_OK;
}

static void leave_part(struct file_set_cursor *cursor)
{
    if (cursor->inner)
        cursor->part->source->ops->close_cursor(cursor->inner);
    cursor->inner = NULL;
    arena_reset(&cursor->part_arena);
}

static void close_cursor(struct cursor *base)
{
    struct file_set_cursor *cursor = (struct file_set_cursor *)base;
    leave_part(cursor);
    arena_free(&cursor->part_arena);
    arena_free(&cursor->batch_arena);
    free(cursor);
}

static dq_status enter_part(struct file_set_cursor *cursor, const struct member_file *part,
                            struct dq_error *err)
{
    const struct file_set *set = cursor->set;
    const struct source *source = part->source;
    leave_part(cursor);
    cursor->part = part;
    cursor->parts_opened++;
    cursor->inner_wanted = ARENA_NEW(&cursor->part_arena, bool, source->n_columns);
    cursor->inner_columns = ARENA_RAW(&cursor->part_arena, size_t, set->base.n_columns);
    if (!cursor->inner_wanted || !cursor->inner_columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < set->base.n_columns; i++)
        cursor->inner_columns[i] = NAME_UNKNOWN;
    for (size_t i = 0; i < source->n_columns; i++) {
        size_t column = name_find(set->names, bytes_of(source->columns[i].name));
        cursor->inner_columns[column] = i;
        cursor->inner_wanted[i] = cursor->wanted[column];
    }
    return source->ops->open_cursor(source, cursor->inner_wanted, &cursor->inner, err);
}

static const struct member_file *part_of(const struct file_set *set, size_t piece)
{
    const struct member_file *part = set->parts;
    for (size_t count = set->n_parts; count > 1; count -= count / 2) {
        if (part[count / 2].first_piece <= piece)
            part += count / 2;
    }
    return part;
}

static void expect_piece(struct file_set_cursor *cursor, size_t piece)
{
    const struct member_file *part = part_of(cursor->set, piece);
    const struct source *source = part->source;
    bool *wanted = ARENA_RAW(&cursor->batch_arena, bool, source->n_columns);
    for (size_t i = 0; wanted && i < source->n_columns; i++)
        wanted[i] =
            cursor->wanted[name_find(cursor->set->names, bytes_of(source->columns[i].name))];
    if (wanted && source->ops->expect)
        source->ops->expect(source, wanted, piece - part->first_piece);
}

static dq_status seek(struct cursor *base, size_t piece, struct dq_error *err)
{
    struct file_set_cursor *cursor = (struct file_set_cursor *)base;
    const struct member_file *part = part_of(cursor->set, piece);
    size_t end = cursor->set->is_remote ? DQ_MIN(piece + PIECES_AHEAD, base->source->n_pieces) : 0;
    for (size_t i = DQ_MAX(piece, cursor->expected_until); i < end; i++)
        expect_piece(cursor, i);
    cursor->expected_until = end;
    dq_status rc = part == cursor->part && cursor->inner ? DQ_OK : enter_part(cursor, part, err);
    if (rc == DQ_OK)
        rc = part->source->ops->seek(cursor->inner, piece - part->first_piece, err);
    return conceal(cursor->set, rc, err);
}

/* A column that the file lacks: its folder's value in every row, else nulls. */
static dq_status fill_column(struct arena *arena, const json_t *value, size_t rows,
                             struct vector *out, struct dq_error *err)
{
    static const struct type null = {.id = TYPE_NULL};
    if (!dq_json_is_text(value))
        return vector_nulls(arena, &null, rows, out, err);
    struct cells cells;
    DQ_TRY(cells_new(arena, rows, &cells, err));
    DQ_TRY(cells_copy(arena, cells, 0, CELL_BARE, dq_json_bytes(value), err));
    for (size_t i = 1; i < rows; i++) {
        cells.kinds[i] = CELL_BARE;
        cells.texts[i] = cells.texts[0];
    }
    *out = cells_vector(cells, rows);
    return DQ_OK;
}

/* Each file numbers its dictionaries on its own. */
static dq_status renumber_dictionaries(struct file_set_cursor *cursor, struct vector *vector,
                                       struct dq_error *err)
{
    vector->dictionary_id = hash_mix(vector->dictionary_id ^ hash_mix(cursor->parts_opened));
    size_t count = vector->type->n_fields;
    if (count == 0)
        return DQ_OK;
    struct vector *children = ARENA_RAW(&cursor->batch_arena, struct vector, count);
    if (!children)
        return dq_no_memory(err);
    vector->children = memcpy(children, vector->children, count * sizeof *children);
    for (size_t i = 0; i < count; i++)
        DQ_TRY(renumber_dictionaries(cursor, &children[i], err));
    return DQ_OK;
}

static dq_status next(struct cursor *base, struct batch *batch, struct dq_error *err)
{
    struct file_set_cursor *cursor = (struct file_set_cursor *)base;
    const struct source *source = base->source;
    DQ_TRY(conceal(cursor->set, cursor->part->source->ops->next(cursor->inner, batch, err), err));
    if (batch->rows == 0)
        return DQ_OK;
    arena_reset(&cursor->batch_arena);
    struct vector *columns = ARENA_NEW(&cursor->batch_arena, struct vector, source->n_columns);
    if (!columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < source->n_columns; i++) {
        size_t inner = cursor->inner_columns[i];
        if (cursor->wanted[i] && inner != NAME_UNKNOWN) {
            columns[i] = batch->columns[inner];
            DQ_TRY(renumber_dictionaries(cursor, &columns[i], err));
        } else if (cursor->wanted[i]) {
            json_t *value = json_object_get(cursor->part->folder_values, source->columns[i].name);
            DQ_TRY(fill_column(&cursor->batch_arena, value, batch->rows, &columns[i], err));
        }
    }
    batch->columns = columns;
    batch->n_columns = source->n_columns;
    batch->file =
        path_is_standard_input(cursor->part->path) ? "standard input" : cursor->part->path;
    return DQ_OK;
}

static void close_source(struct source *base)
{
    struct file_set *set = (struct file_set *)base;
    for (size_t i = 0; i < set->n_parts; i++)
        source_close(set->parts[i].source);
    spool_close(&set->spool);
}

/* A task without rows writes no bytes. So does a writer that failed, unless something says not. */
static bool is_rowless_part(const struct file_set *set, const struct listed_file *file,
                            const struct blob *blob)
{
    return blob->size == 0 && format_may_be_empty(blob->name) &&
           (file->is_in_manifest || markers_show_finished_part(set->vfs, file->entry.path));
}

/* Leaves `part` without a source if it has nothing to read. */
static dq_status open_file(struct file_set *set, const struct listed_file *file,
                           const struct source_request *request, struct member_file *part,
                           struct dq_error *err)
{
    const char *path = file->entry.path;
    part->has_fixed_columns = true;
    if (set->table.open)
        return set->table.open(set->table.context, (size_t)(file - set->table.files), &part->blob,
                               &part->source, err);
    if (file_signature(set->vfs, path) == SIGNED_SQLITE)
        return sqlite_open(path, request, &set->spool, &part->source, err);
    DQ_TRY(unpack_file(set->vfs, &set->base.arena, &file->entry, request->location.encoding,
                       &set->spool, request->progress, &part->blob, err));
    if (is_rowless_part(set, file, &part->blob))
        return DQ_OK;
    return format_open(&part->blob, request, &part->source, &part->has_fixed_columns, err);
}

/* A file is opened by its two ends. One after the other, they would cost two round trips each. */
static void expect_ends(struct file_set *set, const struct listed_file *file)
{
    enum { HEAD = 512, TAIL = 16 << 10 };
    struct dq_error ignored;
    struct blob blob;
    if (!path_is_url(file->entry.path) ||
        vfs_blob(set->vfs, &file->entry, &blob, &ignored) != DQ_OK)
        return;
    set->is_remote = true;
    blob_expect(&blob, 0, blob.size <= HEAD + TAIL ? blob.size : HEAD);
    blob_expect(&blob, blob.size - TAIL, TAIL);
}

static dq_status open_part(struct file_set *set, const struct source_request *request,
                           const struct listed_file *file, struct dq_error *err)
{
    struct source *source = &set->base;
    struct member_file *part = &set->parts[set->n_parts];
    const char *concealed = url_concealed(&source->arena, file->entry.path);
    char *shown = concealed ? arena_strdup(&source->arena, concealed) : NULL;
    *part = (struct member_file){.path = shown, .first_piece = source->n_pieces};
    if (!shown)
        return dq_no_memory(err);
    hive_conceal(shown, &set->hints);
    DQ_TRY(progress_check(request->progress, err));
    DQ_TRY(open_file(set, file, request, part, err));
    if (!part->source)
        return DQ_OK;
    set->n_parts++;
    source->n_pieces += part->source->n_pieces;
    if (part->source->rows < 0 || source->rows < 0 ||
        __builtin_add_overflow(source->rows, part->source->rows, &source->rows))
        source->rows = -1;
    DQ_TRY(source_copy_notes(source, part->source, err));
    return set->table.open
               ? DQ_OK
               : hive_values(&source->arena, file, &set->hints, &part->folder_values, err);
}

/* One file that is named alone is read, whatever its folder is. */
static dq_status note_markers(struct file_set *set, const struct file_list *list,
                              struct dq_error *err)
{
    struct dq_error cause;
    const struct listed_file *file = list->files;
    if (list->count > 1 || file->inside || path_is_standard_input(file->entry.path) ||
        markers_check_once(set->vfs, file->entry.path, &cause) != DQ_INVALID)
        return DQ_OK;
    hive_conceal(cause.message, &set->hints);
    return source_add_note(&set->base, err, "this one file says nothing of the whole: %s",
                           cause.message);
}

static dq_status use_spare_threads(struct file_set *set, const struct source_request *request,
                                   struct dq_error *err)
{
    size_t share = parallel_workers(request->threads) / DQ_MAX(set->base.n_pieces, 1);
    for (size_t i = 0; share > 1 && !request->structure_only && i < set->n_parts; i++) {
        struct source *source = set->parts[i].source;
        if (source->ops->read_ahead)
            DQ_TRY(source->ops->read_ahead(source, &set->hints, share - 1, err));
    }
    return DQ_OK;
}

static dq_status open_parts(struct file_set *set, const struct source_request *request,
                            const struct listed_file *files, size_t count, struct dq_error *err)
{
    if (!(set->parts = ARENA_NEW(&set->base.arena, struct member_file, count)))
        return dq_no_memory(err);
    for (size_t i = 0, ahead = 0; i < count; i++) {
        for (; ahead < DQ_MIN(i + FILES_AHEAD, count); ahead++)
            expect_ends(set, &files[ahead]);
        DQ_TRY(open_part(set, request, &files[i], err));
    }
    return DQ_OK;
}

static dq_status open_listed(struct file_set *set, const struct source_request *request,
                             struct dq_error *err)
{
    struct file_list list;
    DQ_TRY(list_files(set->vfs, &set->base.arena, &request->location, &list, err));
    if (request->fingerprint && location_is_remote(&request->location))
        DQ_TRY(file_list_fingerprint(&list, request, request->fingerprint, err));
    DQ_TRY(open_parts(set, request, list.files, list.count, err));
    DQ_TRY(note_markers(set, &list, err));
    return file_set_match_columns(set, err);
}

static dq_status open_table(struct file_set *set, const struct source_request *request,
                            table_lister *list, struct dq_error *err)
{
    struct source *source = &set->base;
    set->table =
        (struct file_table){.vfs = set->vfs, .arena = &source->arena, .hints = &set->hints};
    DQ_TRY(list(request, &set->table, err));
    source->columns = set->table.columns;
    source->n_columns = set->table.n_columns;
    for (size_t i = 0; i < source->n_columns; i++)
        DQ_TRY(name_put(set->names, bytes_of(source->columns[i].name), i, err));
    return open_parts(set, request, set->table.files, set->table.n_files, err);
}

static dq_status fill_set(struct file_set *set, const struct source_request *request,
                          table_lister *list, struct dq_error *err)
{
    struct arena *arena = &set->base.arena;
    DQ_TRY(hint_index_build(arena, request, &set->hints, err));
    set->vfs = source_vfs(arena, request);
    set->names = arena_keep(arena, json_object());
    if (!set->vfs || !set->names)
        return dq_no_memory(err);
    DQ_TRY(list ? open_table(set, request, list, err) : open_listed(set, request, err));
    return use_spare_threads(set, request, err);
}

dq_status file_set_open_table(const struct source_request *request, table_lister *list,
                              struct source **out, struct dq_error *err)
{
    static const struct source_ops ops = {.open_cursor = open_cursor,
                                          .seek = seek,
                                          .next = next,
                                          .close_cursor = close_cursor,
                                          .close = close_source};
    struct file_set *set = malloc(sizeof *set);
    if (!set)
        return dq_no_memory(err);
    *set = (struct file_set){.base.ops = &ops};
    dq_status rc = conceal(set, fill_set(set, request, list, err), err);
    return source_finish(&set->base, rc, out);
}

dq_status file_set_open(const struct source_request *request, struct source **out,
                        struct dq_error *err)
{
    return file_set_open_table(request, NULL, out, err);
}

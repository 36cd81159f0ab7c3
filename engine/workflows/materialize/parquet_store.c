/* One file for each partition. */
#include <unistd.h>

#include "engine/formats/parquet/writer.h"
#include "engine/io/aside.h"
#include "engine/run/receipt.h"
#include "engine/sources/matches.h"
#include "engine/workflows/materialize/store.h"

struct parquet_store {
    struct store base;
    struct parquet_writer *writer;
    int claim;
};

static dq_status open_store(struct store *base, const struct validation *validation,
                            struct dq_error *err)
{
    (void)validation;
    struct parquet_store *store = (struct parquet_store *)base;
    store->claim = -1;
    if (!path_is_url(base->target.path))
        DQ_TRY(aside_claim_folder(base->target.path, (struct audience){0}, &store->claim, err));
    return parquet_writer_open(base->target.vfs, base->target.path, (struct audience){0},
                               base->columns, base->n_columns, &store->writer, err);
}

static dq_status preview(struct store *base, struct kept_rows kept, struct dq_error *err)
{
    struct parquet_writer *writer = ((struct parquet_store *)base)->writer;
    return parquet_writer_preview(writer, kept.columns, kept.rows, kept.count, err);
}

static dq_status add(const struct store *base, void *part, struct kept_rows kept, size_t *held,
                     struct dq_error *err)
{
    const struct parquet_writer *writer = ((const struct parquet_store *)base)->writer;
    DQ_TRY(parquet_part_add(part, writer, kept.columns, kept.rows, kept.count, err));
    *held = ((struct parquet_part *)part)->size;
    return DQ_OK;
}

static dq_status take(struct store *base, void *part, struct turn turn, struct dq_error *err)
{
    return parquet_writer_take(((struct parquet_store *)base)->writer, part, turn, err);
}

static void free_part(void *part)
{
    parquet_part_free(part);
}

static dq_status commit(struct store *base, struct dq_error *err)
{
    struct parquet_store *store = (struct parquet_store *)base;
    struct vfs_entry file;
    DQ_TRY(parquet_writer_commit(store->writer, err));
    /* The new name must be on disk before the history says so. */
    if (store->claim >= 0 && fsync(store->claim) != 0)
        return dq_fail_errno(err, "%s", base->target.path);
    DQ_TRY(vfs_find(base->target.vfs, &base->arena, base->target.path, &file, err));
    if (!dq_json_put_text(base->receipt, "etag", file.etag))
        return dq_no_memory(err);
    return dq_json_put(base->receipt, "size", json_integer(file.size), err);
}

static void close_store(struct store *base)
{
    struct parquet_store *store = (struct parquet_store *)base;
    parquet_writer_close(store->writer);
    if (store->claim >= 0)
        close(store->claim);
}

static dq_status holds(const struct store_target *target, const json_t *receipt, bool *out,
                       struct dq_error *err)
{
    return receipt_fits_file(target->vfs, receipt, target->path, out, err);
}

static dq_status locate(struct arena *arena, const struct store_target *target,
                        struct location *out, struct dq_error *err)
{
    const char **paths = NULL;
    if (target->partition || !target->asset->is_partitioned) {
        if (!(paths = ARENA_NEW(arena, const char *, 1)))
            return dq_no_memory(err);
        paths[0] = target->partition;
        struct vfs_entry file;
        DQ_TRY(vfs_look(target->vfs, arena, target->path, &file, err));
        out->n_paths = file.kind != ENTRY_ABSENT;
    } else {
        DQ_TRY(matches_list(target->vfs, arena, &target->asset->store, 1, WITHIN_FOLDER, &paths,
                            &out->n_paths, err));
    }
    for (size_t i = 0; i < out->n_paths; i++) {
        if (!(paths[i] = pattern_expand(arena, target->asset->store, paths[i])))
            return dq_no_memory(err);
    }
    out->paths = paths;
    return DQ_OK;
}

const struct store_ops parquet_store = {
    .size = sizeof(struct parquet_store),
    .part_size = sizeof(struct parquet_part),
    .open = open_store,
    .preview = preview,
    .add = add,
    .take = take,
    .free_part = free_part,
    .commit = commit,
    .close = close_store,
    .holds = holds,
    .locate = locate,
};

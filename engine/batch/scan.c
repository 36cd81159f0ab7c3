#include "engine/batch/scan.h"

#include <stdlib.h>

struct scanning {
    const struct source *source;
    const struct scan *scan;
    struct cursor **cursors; /* one for each worker */
};

size_t scan_workers(const struct source *source, size_t threads)
{
    size_t workers = parallel_workers(threads);
    return DQ_MAX(DQ_MIN(workers, source->n_pieces), 1);
}

static dq_status scan_piece(void *context, size_t worker, size_t piece, struct dq_error *err)
{
    const struct scanning *scanning = context;
    const struct scan *scan = scanning->scan;
    const struct source_ops *ops = scanning->source->ops;
    struct cursor **cursor = &scanning->cursors[worker];
    if (!*cursor)
        DQ_TRY(ops->open_cursor(scanning->source, scan->wanted, cursor, err));
    DQ_TRY(ops->seek(*cursor, piece, err));
    do {
        struct batch batch = {0};
        DQ_TRY(progress_check(scan->progress, err));
        DQ_TRY(ops->next(*cursor, &batch, err));
        if (batch.rows == 0)
            break;
        DQ_TRY(scan->visit(scan->context, worker, piece, &batch, err));
    } while (!scan->only_first_batch);
    return DQ_OK;
}

dq_status scan_source(const struct source *source, const struct scan *scan, struct dq_error *err)
{
    struct scanning scanning = {source, scan, calloc(scan->workers, sizeof(struct cursor *))};
    if (!scanning.cursors)
        return dq_no_memory(err);
    size_t pieces = scan->only_first_batch ? DQ_MIN(source->n_pieces, 1) : source->n_pieces;
    dq_status rc = parallel_for(pieces, scan->workers, scan_piece, &scanning, err);
    for (size_t i = 0; i < scan->workers; i++) {
        if (scanning.cursors[i])
            source->ops->close_cursor(scanning.cursors[i]);
    }
    free(scanning.cursors);
    return rc;
}

#include "engine/run/receipt.h"

#include <unistd.h>

#include "model/base/members.h"
#include "model/run/inputs.h"

dq_status receipt_fits_file(struct vfs *vfs, const json_t *receipt, const char *path, bool *out,
                            struct dq_error *err)
{
    struct arena arena = {0};
    struct vfs_entry file;
    dq_status rc = vfs_look(vfs, &arena, path, &file, err);
    *out = rc == DQ_OK && file.kind == ENTRY_FILE &&
           file.size == json_integer_value(dq_json_member(receipt, "size")) &&
           text_equal(file.etag, member_text(receipt, "etag"));
    arena_free(&arena);
    return path_is_url(path) ? rc : DQ_OK;
}

dq_status run_is_stored(struct history *history, struct vfs *vfs, const struct run *run, bool *out,
                        struct dq_error *err)
{
    int64_t id = 0;
    struct run *stored = NULL;
    *out = run->status == RUN_ERROR && !run->source.hash;
    if (!*out)
        DQ_TRY(history_newest_stored_run(history, run->asset, run->partition, &id, err));
    if (id == 0)
        return DQ_OK;
    DQ_TRY(history_load_run(history, id, HISTORY_HEADER, &stored, err));
    const json_t *receipt = dq_json_member(stored->extra, "stored");
    const char *path = member_text(receipt, "path");
    dq_status rc = DQ_OK;
    *out = text_equal(run_data_hash(stored), run_data_hash(run)) && path;
    if (*out && path_is_url(path))
        rc = receipt_fits_file(vfs, receipt, path, out, err);
    else if (*out)
        *out = access(path, F_OK) == 0;
    run_free(stored);
    return rc;
}

#include "engine/run/receipt.h"

#include "model/base/members.h"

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

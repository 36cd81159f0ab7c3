#include <unistd.h>

#include "db/reporting.h"
#include "engine/io/files.h"
#include "engine/workflows/report/export.h"

enum { SPILL_SIZE = 1 << 20 };

static bool is_among(const char *path, struct label_list paths)
{
    for (size_t i = 0; i < paths.count; i++) {
        if (paths.items[i] && paths_name_one_file(path, paths.items[i]))
            return true;
    }
    return false;
}

/* A run that read a folder read the files in it. `path` is absolute. */
static dq_status refuse_input(struct history *history, struct arena *arena, const char *path,
                              struct dq_error *err)
{
    struct label_list schemas, data;
    if (paths_name_one_file(path, history_path(history)))
        return dq_fail(err, "The export would overwrite the history, %s", path);
    DQ_TRY(history_inputs(history, arena, &schemas, &data, err));
    if (is_among(path, schemas))
        return dq_fail(err, "The export would overwrite the schema, %s", path);
    char *within = arena_strdup(arena, path);
    if (!within)
        return dq_no_memory(err);
    for (char *slash = within + strlen(within); slash && slash > within;
         slash = strrchr(within, '/')) {
        *slash = '\0';
        if (is_among(within, data))
            return dq_fail(err, "The export would overwrite the data, %s", path);
    }
    return DQ_OK;
}

dq_status export_file_open(struct export_file *file, struct history *history, struct arena *arena,
                           const char *path, struct dq_error *err)
{
    DQ_TRY(path_absolute(arena, NULL, path, &file->path, err));
    if (access(file->path, F_OK) == 0)
        DQ_TRY(refuse_input(history, arena, file->path, err));
    return staged_file_open(&file->staged, file->path, (struct audience){0}, err);
}

static dq_status flush(struct export_file *file, struct dq_error *err)
{
    DQ_TRY(buffer_status(&file->text, err));
    DQ_TRY(file_write_all(file->staged.fd, file->path, file->text.data, file->text.size, err));
    file->written = export_file_size(file);
    file->text.size = 0;
    return DQ_OK;
}

dq_status export_file_spill(struct export_file *file, struct dq_error *err)
{
    return file->text.size > SPILL_SIZE ? flush(file, err) : buffer_status(&file->text, err);
}

dq_status export_file_cut(struct export_file *file, int64_t size, struct dq_error *err)
{
    DQ_TRY(flush(file, err));
    if (ftruncate(file->staged.fd, size) != 0 || lseek(file->staged.fd, size, SEEK_SET) < 0)
        return dq_fail_errno(err, "cannot write %s", file->path);
    file->written = size;
    return DQ_OK;
}

dq_status export_file_commit(struct export_file *file, struct dq_error *err)
{
    DQ_TRY(flush(file, err));
    return staged_file_commit(&file->staged, err);
}

void export_file_close(struct export_file *file)
{
    if (file->staged.path)
        staged_file_close(&file->staged);
    buffer_free(&file->text);
}

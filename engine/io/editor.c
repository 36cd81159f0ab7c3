#include "engine/io/editor.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/io/files.h"
#include "engine/io/shell.h"

/* The shell gets the file as $1 and the line as $2. Most editors take +LINE. */
static const struct {
    const char *name, *arguments;
} editors[] = {
    {"code", "--wait --goto \"$1:$2\""},
    {"codium", "--wait --goto \"$1:$2\""},
    {"cursor", "--wait --goto \"$1:$2\""},
    {"subl", "--wait \"$1:$2\""},
    {"zed", "--wait \"$1:$2\""},
    {"hx", "\"$1:$2\""},
    {"helix", "\"$1:$2\""},
    {"kate", "--block --line \"$2\" \"$1\""},
    {"ed", "\"$1\""},
    {"sed", "\"$1\""},
};

/* As for git, the variable is a piece of shell, and may hold arguments. */
static const char *editor_command(struct arena *arena, const char **editor)
{
    static const char *const variables[] = {"EDITOR", "VISUAL"};
    const char *arguments = "\"+$2\" \"$1\"";
    *editor = "vi";
    for (size_t i = 0; i < DQ_COUNT(variables); i++) {
        const char *value = getenv(variables[i]); // NOLINT(concurrency-mt-unsafe)
        *editor = value && *value ? value : *editor;
    }
    const char *program = arena_copy(arena, *editor, strcspn(*editor, " \t"));
    for (size_t i = 0; program && i < DQ_COUNT(editors); i++) {
        if (strcmp(path_name(program), editors[i].name) == 0)
            arguments = editors[i].arguments;
    }
    return program ? arena_printf(arena, "%s %s", *editor, arguments) : NULL;
}

static dq_status edit(struct arena *arena, const struct editing *editing, const char *path,
                      struct buffer *out, struct dq_error *err)
{
    const char *editor = NULL;
    const char *command = editor_command(arena, &editor);
    const char *line = arena_printf(arena, "%zu", editing->line);
    if (!command || !line)
        return dq_no_memory(err);
    dq_status rc = shell_run_attached(command, path, line, err);
    if (rc != DQ_OK)
        dq_error_prefix(err, "the editor (%s)", editor);
    DQ_TRY(rc);
    DQ_TRY(path_refuse_stream(path, err));
    return file_read(path, editing->limit, out, err);
}

dq_status editor_run(const struct editing *editing, struct buffer *out, struct dq_error *err)
{
    struct arena arena = {0};
    const char *path = NULL;
    dq_status rc = file_write_private(&arena, editing->name, editing->text, &path, err);
    if (rc == DQ_OK)
        rc = edit(&arena, editing, path, out, err);
    file_remove_private(path); /* with the editor's backups and swap files */
    arena_free(&arena);
    return rc;
}

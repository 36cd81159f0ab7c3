#include "model/export/export.h"
#include "model/run/options.h"

/* The size of the first character of `text` if it can be shown as it is, else 0. */
static size_t printable_size(struct bytes text)
{
    struct buffer shown = {0};
    size_t size = export_character(&shown, text, "");
    bool is_same = bytes_equal(buffer_bytes(&shown), (struct bytes){text.data, size});
    buffer_free(&shown);
    return is_same ? size : 0;
}

static bool is_printable(struct bytes text)
{
    for (size_t size; text.size > 0 && (size = printable_size(text)) > 0;)
        bytes_skip(&text, size);
    return text.size == 0;
}

/* A tab or a line break would not survive the page, so printf makes it. */
void export_shell_word(struct buffer *out, struct bytes word)
{
    bool is_plain = is_printable(word);
    buffer_puts(out, is_plain ? "'" : "\"$(printf %b '");
    while (word.size > 0) {
        size_t size = printable_size(word);
        if (*word.data == '\'')
            buffer_puts(out, "'\\''");
        else if (size == 0 || (!is_plain && *word.data == '\\'))
            buffer_printf(out, "\\0%03o", (uint8_t)*word.data);
        else
            buffer_append(out, word.data, size);
        bytes_skip(&word, DQ_MAX(size, 1));
    }
    buffer_puts(out, is_plain ? "'" : "')\"");
}

static bool is_flag(const char *word)
{
    return strncmp(word, "--", 2) == 0 && !word[strspn(word, "abcdefghijklmnopqrstuvwxyz-")];
}

void export_command(struct buffer *out, const struct run *run)
{
    if (!run->schema_path || json_array_size(run->source.paths) == 0)
        return;
    struct arena arena = {0};
    struct request request;
    struct dq_error ignored;
    json_t *words = arena_keep(&arena, dq_json_copy(run->source.paths));
    dq_status rc = request_of_run(&arena, run, &request, &ignored);
    if (rc == DQ_OK)
        rc = options_write_words(&request, OPTIONS_SCHEMA | OPTIONS_NAMES | OPTIONS_DECISIVE, words,
                                 &ignored);
    out->failed |= rc == DQ_NO_MEMORY;
    for (size_t i = 0; rc == DQ_OK && i < json_array_size(words); i++) {
        const char *word = dq_json_text(json_array_get(words, i));
        buffer_puts(out, i == 0 ? "dqview validate " : " ");
        if (is_flag(word))
            buffer_puts(out, word);
        else
            export_shell_word(out, bytes_of(word));
    }
    buffer_puts(out, rc == DQ_OK ? " --no-record" : "");
    arena_free(&arena);
}

/* pandas' column labels and pandera's patterns over them, as a file of data spells its names. */
#include "engine/dialects/pandera.h"

/* As Python prints a tuple of texts, which is how pyarrow names a column of several levels. */
static bool write_levels(struct buffer *out, const json_t *levels)
{
    struct buffer name = {0};
    bool sound = json_array_size(levels) > 0;
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const json_t *level = json_array_get(levels, i);
        sound &= dq_json_is_text(level) || dq_json_is_numeric(level);
        name.size = 0;
        dq_json_write_plain(&name, level);
        const char *text = buffer_text(&name);
        char quote = strchr(text, '\'') && !strchr(text, '"') ? '"' : '\'';
        buffer_printf(out, "%s%c", i ? ", " : "(", quote);
        for (; *text; text++)
            buffer_printf(out, "%s%c", *text == quote || *text == '\\' ? "\\" : "", *text);
        buffer_putc(out, quote);
    }
    buffer_puts(out, json_array_size(levels) == 1 ? ",)" : ")");
    out->failed |= name.failed;
    buffer_free(&name);
    return sound;
}

dq_status pandera_label(struct arena *arena, const json_t *label, const char **out,
                        struct dq_error *err)
{
    struct buffer text = {0};
    if (dq_json_is_text(label) || dq_json_is_numeric(label)) {
        dq_json_write_plain(&text, label);
    } else if (!write_levels(&text, label)) {
        buffer_free(&text);
        return dq_fail(err, "a label is text or a number, or a list of those");
    }
    *out = arena_take_text(arena, &text);
    return *out ? DQ_OK : dq_no_memory(err);
}

/* A level lies between quotes, so those are what its anchors look for. */
static void write_level_pattern(struct buffer *out, const char *pattern)
{
    bool in_class = false;
    for (const char *at = pattern; *at; at++) {
        if (!in_class && (*at == '^' || *at == '$')) {
            buffer_puts(out, *at == '^' ? "(?<=['\"])" : "(?=['\"],|['\"]\\)$)");
            continue;
        }
        in_class = *at == '[' || (in_class && *at != ']');
        buffer_putc(out, *at);
        if (*at == '\\' && at[1])
            buffer_putc(out, *++at);
    }
}

json_t *pandera_levels_pattern(const json_t *levels)
{
    struct buffer pattern = {0}, level = {0};
    for (size_t i = 0; i < json_array_size(levels); i++) {
        level.size = 0;
        dq_json_write_plain(&level, json_array_get(levels, i));
        buffer_printf(&pattern, "%s['\"](?:", i ? ", " : "^\\(");
        write_level_pattern(&pattern, buffer_text(&level));
        buffer_puts(&pattern, ").*['\"]");
    }
    buffer_puts(&pattern, ",?\\)$");
    pattern.failed |= level.failed;
    buffer_free(&level);
    return dq_json_from_buffer(&pattern);
}

json_t *pandera_polars_pattern(const char *name, const json_t *columns)
{
    struct buffer pattern = {0};
    const char *other = NULL;
    json_t *given = NULL;
    buffer_putc(&pattern, '^');
    json_object_foreach ((json_t *)columns, other, given) {
        if (json_is_true(dq_json_member(given, "regex")) || strcmp(other, name) == 0)
            continue;
        buffer_puts(&pattern, "(?!");
        for (const char *at = other; *at; at++)
            buffer_printf(&pattern, "%s%c", strchr("\\^$.|?*+()[]{}", *at) ? "\\" : "", *at);
        buffer_puts(&pattern, "$)");
    }
    buffer_printf(&pattern, "(?:%s)$", name);
    return dq_json_from_buffer(&pattern);
}

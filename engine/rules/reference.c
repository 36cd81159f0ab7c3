#include "engine/rules/reference.h"

#include "engine/rules/entry.h"
#include "model/base/literal.h"

/* Takes over `defaults`. */
static bool fill(json_t *object, json_t *defaults)
{
    const char *key = NULL;
    json_t *value = NULL;
    bool filled = object && defaults;
    json_object_foreach (defaults, key, value)
        filled =
            filled && (dq_json_member(object, key) || json_object_set(object, key, value) == 0);
    json_decref(defaults);
    return filled;
}

json_t *reference_entry(const json_t *entry)
{
    json_t *whole = json_deep_copy(entry), *declaration = NULL;
    const char *name = NULL;
    bool made =
        fill(whole, json_pack("{ss ss ss ss s{}}", "category", "column", "subcategory", "any_value",
                              "scope", entry_scopes[entry_scope(entry)], "doc", "", "params"));
    json_object_foreach (json_object_get(whole, "params"), name, declaration)
        made = made &&
               fill(declaration, json_pack("{ss sb sn}", "doc", "", "required", false, "default"));
    if (!made)
        json_decref(whole);
    return made ? whole : NULL;
}

static bool add_group(json_t *list, const json_t *entries, int category, int subcategory)
{
    enum { ANY_VALUE = 2 };
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach ((json_t *)entries, name, entry) {
        if (member_choice(entry, "category", entry_categories, 0) == category &&
            member_choice(entry, "subcategory", entry_subcategories, ANY_VALUE) == subcategory &&
            json_array_append_new(list, reference_entry(entry)) != 0)
            return false;
    }
    return true;
}

json_t *reference_list(const json_t *entries)
{
    json_t *list = json_array();
    for (int category = 0; list && entry_categories[category]; category++) {
        for (int subcategory = 0; entry_subcategories[subcategory]; subcategory++) {
            if (!add_group(list, entries, category, subcategory)) {
                json_decref(list);
                return NULL;
            }
        }
    }
    return list;
}

void reference_describe_param(struct buffer *out, const json_t *declaration)
{
    static const char *const limits[][2] = {
        {"default", "default"}, {"min", "at least"}, {"max", "at most"}, {"choices", "one of"}};
    buffer_puts(out, member_text(declaration, "type"));
    buffer_puts(out, member_flag(declaration, "required", false) ? ", required" : "");
    for (size_t i = 0; i < DQ_COUNT(limits); i++) {
        if (dq_json_member(declaration, limits[i][0])) {
            buffer_printf(out, ", %s ", limits[i][1]);
            literal_format(out, dq_json_member(declaration, limits[i][0]));
        }
    }
}

json_t *reference_example_check(const json_t *entry)
{
    json_t *check = json_pack("{sO}", "rule", json_object_get(entry, "name"));
    json_t *params = dq_json_member(json_object_get(entry, "example"), "params");
    if (check && params && json_object_update(check, params) != 0) {
        json_decref(check);
        return NULL;
    }
    return check;
}

/* Text inside a table's cell, or as a code span there if `is_code`. */
static void write_cell(struct buffer *out, struct buffer *text, bool is_code)
{
    bool has_ticks = is_code && strchr(buffer_text(text), '`');
    buffer_puts(out, has_ticks ? "`` " : is_code ? "`" : "");
    for (const char *c = buffer_text(text); *c; c++) {
        if (*c == '|' || (*c == '<' && !is_code))
            buffer_putc(out, '\\');
        buffer_putc(out, (uint8_t)*c < ' ' ? ' ' : *c);
    }
    buffer_puts(out, has_ticks ? " ``" : is_code ? "`" : "");
    out->failed |= text->failed;
    buffer_free(text);
}

static void write_value(struct buffer *out, const json_t *value)
{
    struct buffer text = {0};
    dq_json_write(&text, value, DQ_JSON_COMPACT);
    write_cell(out, &text, true);
}

static void write_params(struct buffer *out, const json_t *entry)
{
    const char *name = NULL;
    json_t *declaration = NULL;
    if (json_object_size(json_object_get(entry, "params")) > 0)
        buffer_puts(out, "\n| Parameter | Takes | Meaning |\n|---|---|---|\n");
    json_object_foreach (json_object_get(entry, "params"), name, declaration) {
        struct buffer text = {0};
        buffer_printf(out, "| `%s` | ", name);
        reference_describe_param(&text, declaration);
        write_cell(out, &text, false);
        buffer_puts(out, " | ");
        buffer_puts(&text, member_text(declaration, "doc"));
        write_cell(out, &text, false);
        buffer_puts(out, " |\n");
    }
}

static void write_example(struct buffer *out, const json_t *entry)
{
    const json_t *example = dq_json_member(entry, "example");
    if (!example)
        return;
    json_t *check = reference_example_check(entry);
    out->failed |= !check;
    buffer_puts(out, "\n| Example | Passes | Fails |\n|---|---|---|\n| ");
    write_value(out, check);
    buffer_puts(out, " | ");
    write_value(out, json_object_get(example, "passes"));
    buffer_puts(out, " | ");
    write_value(out, json_object_get(example, "fails"));
    buffer_puts(out, " |\n");
    json_decref(check);
    if (!dq_json_member(example, "earlier"))
        return;
    buffer_puts(out, "\nHere the partition before holds ");
    write_value(out, dq_json_member(example, "earlier"));
    buffer_puts(out, ".\n");
}

static void write_entry(struct buffer *out, const json_t *entry)
{
    static const char *const places[] = {"a column", "the frame", "a column or the frame"};
    const json_t *types = dq_json_member(entry, "types");
    struct buffer text = {0};
    buffer_printf(out, "\n### %s\n\n", member_text(entry, "name"));
    buffer_printf(&text, "%s On %s", member_text(entry, "doc"), places[entry_scope(entry)]);
    for (size_t i = 0; i < json_array_size(types); i++)
        buffer_printf(&text, "%s%s", i ? ", " : ": ", dq_json_text(json_array_get(types, i)));
    if (member_text(entry, "library"))
        buffer_printf(&text, ". From %s", member_text(entry, "library"));
    write_cell(out, &text, false);
    buffer_puts(out, ".\n");
    write_params(out, entry);
    write_example(out, entry);
}

bool reference_starts_group(const json_t *list, size_t position)
{
    const json_t *entry = json_array_get(list, position),
                 *last = json_array_get(list, position - 1);
    return !json_equal(json_object_get(entry, "category"), json_object_get(last, "category")) ||
           !json_equal(json_object_get(entry, "subcategory"), json_object_get(last, "subcategory"));
}

void reference_markdown(struct buffer *out, const json_t *list)
{
    buffer_puts(
        out, "# Rules\n\n"
             "Every rule that a [schema](schema.md) can name. An example lists the values of a "
             "column `x`, or whole\nrows. [Rule packs](rule-packs.md) add more. This page is the "
             "output of `dqview rules --format markdown`.\n");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        if (reference_starts_group(list, i))
            buffer_printf(out, "\n## %s: %s\n", member_text(entry, "category"),
                          member_text(entry, "subcategory"));
        write_entry(out, entry);
    }
}

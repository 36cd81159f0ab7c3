/* The primary keys behind one count of a comparison. */
#include <stdlib.h>

#include "tui/views/views.h"

struct keys {
    struct compared_runs runs;
    const struct fate_count *fate;
    const char **sorted; /* as people count: 9 before 10 */
    struct column *columns;
};

const struct fate_count *find_fate(const struct comparison *comparison,
                                   const struct subject *subject)
{
    for (size_t i = 0; i < comparison->n_rules; i++) {
        const struct rule_change *rule = &comparison->rules[i];
        if (rule->has_fates && text_equal(rule->id, subject->rule))
            return &rule->fates[subject->fate];
    }
    return NULL;
}

const char *key_column_name(const struct run *run, size_t position)
{
    return label_text(dq_json_text(json_array_get(json_array_get(run->key, position), 0)));
}

json_t *key_values(const char *key)
{
    struct buffer text = {0};
    struct dq_error ignored;
    json_t *values = NULL;
    buffer_printf(&text, "[%s]", key);
    bool read = dq_json_parse(buffer_bytes(&text), &values, &ignored) == DQ_OK;
    buffer_free(&text);
    return read ? values : NULL;
}

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    struct keys *keys = page->data;
    const struct subject *subject = &page->subject;
    DQ_TRY(history_compare(history, subject->run_before, subject->run, &keys->runs, err));
    keys->fate = find_fate(&keys->runs.comparison, subject);
    if (!keys->fate)
        return dq_fail(err, "The history no longer has these keys.");
    size_t count = keys->fate->keys.count, width = json_array_size(keys->runs.after->key);
    keys->sorted = ARENA_NEW(&page->arena, const char *, count);
    keys->columns = ARENA_NEW(&page->arena, struct column, width);
    if (!keys->sorted || !keys->columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++)
        keys->sorted[i] = keys->fate->keys.keys[i];
    qsort(keys->sorted, count, sizeof *keys->sorted, text_order_naturally);
    for (size_t i = 0; i < width; i++)
        keys->columns[i].heading = key_column_name(keys->runs.after, i);
    return DQ_OK;
}

static void release(void *data)
{
    compared_runs_free(&((struct keys *)data)->runs);
}

static void describe(const void *context, size_t index, struct row *row)
{
    const struct keys *keys = context;
    json_t *values = key_values(keys->sorted[index]);
    if (!values)
        styled_add(row_spanning_cell(row), STYLE_PLAIN, keys->sorted[index]);
    for (size_t i = 0; i < DQ_MIN(json_array_size(values), json_array_size(keys->runs.after->key));
         i++) {
        const json_t *value = json_array_get(values, i);
        write_value(row_ordered_cell(row, dq_json_to_double(value)), STYLE_PLAIN, value);
    }
    json_decref(values);
}

static struct table_source rows(const struct view *view)
{
    const struct keys *keys = view_data(view);
    return (struct table_source){.columns = keys->columns,
                                 .n_columns = json_array_size(keys->runs.after->key),
                                 .n_rows = keys->fate->keys.count,
                                 .context = keys,
                                 .describe = describe};
}

static void banner(const struct view *view, struct area room, struct styled *out)
{
    static const char *const fates[] = {
        [FATE_FIXED] = "that failed before, now fixed",
        [FATE_STILL] = "that failed before, still failing",
        [FATE_OTHER] = "that failed before, now failing another rule",
        [FATE_GONE] = "that failed before, now gone from the data",
        [FATE_NEW] = "newly failing",
    };
    (void)room;
    const struct fate_count *fate = ((const struct keys *)view_data(view))->fate;
    const struct subject *subject = view_subject(view);
    styled_printf(out, STYLE_BOLD, "%s: %s%s", subject->rule, fate->open_ended ? "at least " : "",
                  text_counted(fate->count, "key").text);
    styled_printf(out, STYLE_PLAIN, " %s", fates[subject->fate]);
}

static const struct binding keys[] = {
    {{'e'}, act_start, "export the keys as CSV", "export"},
    {.run = NULL},
};

const struct view_ops keys_view = {
    .name = "Keys",
    .crumb = "keys",
    .legend = "The value of a sensitive column is shown as its hash.",
    .keys = keys,
    .size = sizeof(struct keys),
    .load = load,
    .release = release,
    .is_fixed = true,
    .banner = banner,
    .rows = rows,
};

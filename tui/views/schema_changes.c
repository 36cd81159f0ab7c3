/* The difference between two versions of a schema, in words. */
#include "engine/dialects/dialects.h"
#include "tui/views/views.h"

dq_status load_schema(struct history *history, int64_t number, struct schema **out,
                      struct dq_error *err)
{
    struct arena arena = {0};
    json_t *document = NULL;
    dq_status rc = history_schema(history, &arena, number, &document, err);
    if (rc == DQ_OK)
        rc = schema_from_json(document, "native", NULL, out, err);
    arena_free(&arena);
    return rc;
}

static const struct {
    enum sign sign;
    unsigned style;
} looks[] = {
    [STRICTNESS_SAME] = {SIGN_SAME, STYLE_DIM},
    [STRICTNESS_STRICTER] = {SIGN_CHANGED, STYLE_PLAIN},
    [STRICTNESS_LOOSER] = {SIGN_WARNED, STYLE_BOLD},
    [STRICTNESS_UNKNOWN] = {SIGN_WARNED, STYLE_PLAIN},
};

enum sign schema_change_sign(const struct schema_change *change)
{
    return looks[change->strictness].sign;
}

void write_schema_change(struct styled *out, const struct schema_change *change)
{
    struct buffer words = {0};
    schema_change_describe(&words, change, text_sign(SIGN_ARROW));
    styled_take(out, looks[change->strictness].style, &words);
}

dq_status add_schema_changes(struct facts *facts, struct history *history, int64_t before,
                             int64_t after, struct dq_error *err)
{
    struct schema *earlier = NULL, *later = NULL;
    struct schema_diff diff = {0};
    dq_status rc = load_schema(history, before, &earlier, err);
    if (rc == DQ_OK)
        rc = load_schema(history, after, &later, err);
    if (rc == DQ_OK)
        rc = schema_diff(earlier, later, &diff, err);
    for (size_t i = 0; rc == DQ_OK && i < diff.n_changes; i++)
        write_schema_change(facts_add_signed(facts, schema_change_sign(&diff.changes[i])),
                            &diff.changes[i]);
    if (rc == DQ_OK && diff.n_changes == 0)
        styled_add(facts_add_signed(facts, SIGN_SAME), STYLE_DIM, "They mean the same.");
    schema_diff_free(&diff);
    schema_free(earlier);
    schema_free(later);
    return rc;
}

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    const struct subject *subject = &page->subject;
    DQ_TRY(history_schema_versions(history, &page->arena, subject->asset, page->data, err));
    return add_schema_changes(&page->facts, history, subject->schema_before, subject->schema, err);
}

static void write_version(struct styled *out, const struct schema_version_list *versions,
                          int64_t schema)
{
    for (size_t i = 0; i < versions->count; i++) {
        if (versions->items[i].schema == schema) {
            styled_printf(out, STYLE_PLAIN, "version %s",
                          text_count(versions->items[i].version).text);
            return;
        }
    }
    styled_add(out, STYLE_PLAIN, "another asset's");
}

static void status(const struct view *view, struct styled *out)
{
    write_version(out, view_data(view), view_subject(view)->schema_before);
    styled_printf(out, STYLE_DIM, " %s ", text_sign(SIGN_ARROW));
    write_version(out, view_data(view), view_subject(view)->schema);
}

const struct view_ops schema_changes_view = {
    .name = "Schema changes",
    .crumb = "schema changes",
    .legend = "A ! marks a change that lets, or may let, data pass that failed before.",
    .size = sizeof(struct schema_version_list),
    .load = load,
    .is_fixed = true,
    .status = status,
};

void show_schema_changes(struct browser *browser, const char *asset, int64_t before, int64_t after)
{
    if (!before) {
        browser_say(browser, STYLE_BOLD, "This is the first version: nothing comes before it.");
        return;
    }
    browser_push(browser, &(struct subject){.view = &schema_changes_view,
                                            .asset = asset,
                                            .schema = after,
                                            .schema_before = before});
}

void show_schema_metadata(struct browser *browser, const struct schema_version *version)
{
    browser_push(browser, &(struct subject){.view = &metadata_view,
                                            .asset = version->asset,
                                            .run = version->last_run});
}

const struct schema_version *version_before(const struct schema_version_list *versions,
                                            const struct schema_version *version)
{
    const struct schema_version *next = version + 1;
    bool exists = next < versions->items + versions->count;
    return exists && strcmp(next->asset, version->asset) == 0 ? next : NULL;
}

/* The keys of the screen that help was opened from, from the same tables that bind them. */
#include "tui/views/views.h"

static void add_heading(struct facts *facts, const char *heading)
{
    if (row_size(&facts->pairs) > 0)
        facts_add(facts, NULL);
    row_text(&facts->pairs, STYLE_BOLD, heading);
    row_cell(&facts->pairs);
}

/* Leaves out the keys that the screen has bound to something else. */
static void add_bindings(struct facts *facts, const struct view_ops *view,
                         const struct binding *bindings)
{
    for (const struct binding *binding = bindings; binding && binding->run; binding++) {
        struct buffer names = {0};
        for (size_t i = 0; i < DQ_COUNT(binding->keys) && binding->keys[i]; i++) {
            if (keymap_find(view, binding->keys[i]) == binding)
                buffer_printf(&names, "  %s", key_label(binding->keys[i]).text);
        }
        if (names.size > 0)
            facts_text(facts, buffer_text(&names), binding->help);
        facts->pairs.cells.failed |= names.failed;
        buffer_free(&names);
    }
}

static void add_signs(struct facts *facts)
{
    static const char *const meanings[] = {
        [MARK_PASSED] = "passed",
        [MARK_WAIVED] = "its incidents are waived",
        [MARK_WARNED] = "passed with warnings",
        [MARK_ANOMALY] = "anomalous: no rule fails, but the data is unusual",
        [MARK_PARTIAL] = "not run, or not with every rule",
        [MARK_THIN] = "thin: far fewer rows than usual",
        [MARK_MISSING] = "missing: a gap between partitions",
        [MARK_LATE] = "late: a partition is overdue",
        [MARK_ROWS_LOST] = "failing rows are gone or null, not repaired",
        [MARK_RULE_CHANGED] = "a rule or the schema was changed",
        [MARK_ERROR] = "could not run",
        [MARK_FAILED] = "failed",
    };
    for (size_t mark = DQ_COUNT(meanings); mark-- > 0;) {
        styled_add(row_cell(&facts->pairs), STYLE_PLAIN, "  ");
        styled_sign(&facts->pairs.text, mark_sign(mark));
        row_text(&facts->pairs, STYLE_PLAIN, meanings[mark]);
    }
}

static dq_status load(struct page *page, struct history *history, struct dq_error *err)
{
    (void)history;
    const struct view_ops *about = page->subject.about;
    struct facts *facts = &page->facts;
    add_heading(facts, about->name);
    add_bindings(facts, about, about->keys);
    if (about->legend)
        styled_add(facts_add(facts, NULL), STYLE_DIM, about->legend);
    for (const struct key_group *group = common_keys; group->name; group++) {
        add_heading(facts, group->name);
        add_bindings(facts, about, group->keys);
    }
    add_heading(facts, "Signs");
    add_signs(facts);
    return row_failed(&facts->pairs) ? dq_no_memory(err) : DQ_OK;
}

static const struct binding keys[] = {KEY_SEARCH, {.run = NULL}};

const struct view_ops help_view = {
    .name = "Help",
    .crumb = "help",
    .keys = keys,
    .load = load,
    .is_fixed = true,
    .is_offline = true,
};

/* What else is recorded of a run: its particulars, its report, and its schema's metadata. */
#include "model/watch/anomaly.h"
#include "tui/views/views.h"

static void add_members(struct facts *facts, const char *label, json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        styled_printf(facts_add(facts, label), STYLE_PLAIN, "%s: ", key);
        write_json(&facts->pairs.text, STYLE_PLAIN, value);
        label = NULL;
    }
}

static void add_items(struct facts *facts, const char *label, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        write_json(facts_add(facts, i ? NULL : label), STYLE_PLAIN, json_array_get(array, i));
}

static void add_lookups(struct facts *facts, const json_t *lookups)
{
    for (size_t i = 0; i < json_array_size(lookups); i++) {
        const json_t *lookup = json_array_get(lookups, i);
        struct buffer text = {0};
        const json_t *partitions = dq_json_member(lookup, "partitions");
        if (!partitions)
            dq_json_write_plain(&text, dq_json_member(lookup, "path"));
        else if (json_array_size(partitions) == 0)
            buffer_puts(&text, "no earlier partition");
        for (size_t j = 0; j < json_array_size(partitions); j++) {
            buffer_puts(&text, j ? ", " : "");
            dq_json_write_plain(&text, dq_json_member(json_array_get(partitions, j), "partition"));
        }
        buffer_puts(&text, ", for ");
        dq_json_write_plain(&text, dq_json_member(lookup, "rule"));
        styled_take(facts_add(facts, i ? NULL : "Looked up"), STYLE_PLAIN, &text);
    }
}

static dq_status load_details(struct page *page, struct history *history, struct dq_error *err)
{
    DQ_TRY(page_load_run(page, history, HISTORY_RESULTS, err));
    const struct run *run = page->run;
    struct facts *facts = &page->facts;
    struct buffer result = {0};
    run_describe(&result, run);
    styled_take(facts_add(facts, "Result"), STYLE_PLAIN, &result);
    struct styled *started = facts_add(facts, "Started");
    write_time(started, STYLE_PLAIN, run->time);
    styled_printf(started, STYLE_PLAIN, " UTC, took %s", text_duration(run->duration_ms).text);
    add_items(facts, "Source", run->source.paths);
    facts_text(facts, "Source", run->source.paths ? NULL : "none: a frame or standard input");
    if (run->source.size != COUNT_UNKNOWN)
        facts_text(facts, "Size", text_size(run->source.size).text);
    facts_text(facts, "Hash", run->source.hash);
    add_members(facts, "Read with", run->source.options);
    add_members(facts, "Kept in", dq_json_member(run->extra, "kept_in"));
    facts_text(facts, "Schema", run->schema_path);
    add_members(facts, "Options", run->options);
    add_members(facts, "Labels", run->labels);
    for (size_t i = 0; i < json_array_size(run->anomalies); i++)
        facts_text(facts, i == 0 ? "Anomalies" : "",
                   anomaly_description(json_array_get(run->anomalies, i)));
    add_items(facts, "Notes", run->notes);
    add_lookups(facts, dq_json_member(run->extra, "lookups"));
    json_t *rest = arena_keep(&page->arena, dq_json_copy(run->extra));
    if (run->extra && !rest)
        return dq_no_memory(err);
    json_object_del(rest, "kept_in");
    json_object_del(rest, "lookups");
    add_members(facts, "Also", rest);
    facts_text(facts, "dqview", run->version);
    return DQ_OK;
}

static dq_status load_report(struct page *page, struct history *history, struct dq_error *err)
{
    DQ_TRY(page_load_run(page, history, HISTORY_RESULTS, err));
    const struct run *run = page->run;
    const char *report = run->error ? run->error : run->report;
    facts_lines(&page->facts, bytes_of(report && *report ? report : "No rule failed."));
    return DQ_OK;
}

static dq_status load_metadata(struct page *page, struct history *history, struct dq_error *err)
{
    DQ_TRY(page_load_run(page, history, HISTORY_RESULTS, err));
    struct buffer text = {0};
    if (page->run->metadata)
        dq_json_write(&text, page->run->metadata, DQ_JSON_PRETTY);
    else
        buffer_puts(&text, "This run recorded no metadata.");
    facts_lines(&page->facts, buffer_bytes(&text));
    dq_status rc = buffer_status(&text, err);
    buffer_free(&text);
    return rc;
}

static dq_status load_notes(struct page *page, struct history *history, struct dq_error *err)
{
    (void)history;
    facts_lines(&page->facts, bytes_of(page->subject.text));
    return row_failed(&page->facts.pairs) ? dq_no_memory(err) : DQ_OK;
}

static void copy_all(struct browser *browser)
{
    struct table *table = &browser->view->table;
    struct buffer text = {0};
    for (size_t i = 0; i < table->source.n_rows; i++) {
        const struct row *row = table_row(table, i);
        struct bytes label = row_span(row, 0).text, line = row_span(row, 1).text;
        buffer_printf(&text, "%.*s%s%.*s\n", (int)label.size, label.data, label.size ? ": " : "",
                      (int)line.size, line.data);
    }
    copy_to_clipboard(browser, &text, "text");
}

static const struct binding keys[] = {
    {{'Y'}, copy_all, "copy all of it, if the terminal allows it", "copy all"},
    KEY_EXPORT,
    KEY_SEARCH,
    {.run = NULL},
};

const struct view_ops details_view = {
    .name = "Details",
    .crumb = "details",
    .keys = keys,
    .load = load_details,
    .status = write_run_status,
};

const struct view_ops report_view = {
    .name = "Report",
    .crumb = "report",
    .keys = keys,
    .load = load_report,
    .is_fixed = true,
    .status = write_run_status,
};

const struct view_ops notes_view = {
    .name = "Notes",
    .crumb = "notes",
    .load = load_notes,
    .is_fixed = true,
    .is_offline = true,
};

const struct view_ops metadata_view = {
    .name = "Metadata",
    .crumb = "metadata",
    .keys = keys,
    .load = load_metadata,
    .is_fixed = true,
};

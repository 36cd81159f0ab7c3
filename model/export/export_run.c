/* One run as a document for the data's producer. */
#include "model/base/calendar.h"
#include "model/export/export.h"
#include "model/watch/anomaly.h"

enum { KEYS_NAMED = 10 };

static void write_item(struct document *document, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    document_say(document, PART_ITEM, "%s: ", label);
    document_name(document, text);
}

/* The same, and frees `text`. */
static void take_item(struct document *document, const char *label, struct buffer *text)
{
    write_item(document, label, buffer_text(text));
    document->out->failed |= text->failed;
    buffer_free(text);
}

static void write_summary(struct document *document, const struct run *run)
{
    document_say(document, PART_TITLE, "Validation of ");
    document_name(document, run->asset);
    if (run->partition) {
        document_words(document, ", partition ");
        document_name(document, run->partition);
    }
    document_open(document, PART_LIST);
    document_say(document, PART_ITEM, "Result: ");
    document_open(document, PART_STRONG);
    if (run->error)
        document_words(document, "%s", run_status_name(run->status));
    else
        run_describe(document->out, run);
    document_say(document, PART_ITEM, "Checked: ");
    format_datetime(document->out, run->time, UNIT_SECOND, true);
    if (run->id)
        document_words(document, ", as run %lld", (long long)run->id);
    write_item(document, "Error", run->error);
    for (size_t i = 0; i < json_array_size(run->source.paths); i++)
        write_item(document, "Source", dq_json_text(json_array_get(run->source.paths, i)));
    write_item(document, "Content hash", run->source.hash);
    for (size_t i = 0; i < json_array_size(run->notes); i++)
        write_item(document, "Note", dq_json_text(json_array_get(run->notes, i)));
    for (size_t i = 0; i < json_array_size(run->anomalies); i++)
        write_item(document, "Anomaly", anomaly_description(json_array_get(run->anomalies, i)));
}

static void write_cause(struct document *document, const struct rule_result *rule)
{
    if (json_array_size(rule->cause) == 0)
        return;
    struct buffer text = {0};
    cause_describe(&text, rule->cause);
    take_item(document, "The failing rows share", &text);
    document_words(document, " (about %.0f%% of them, and %.0f%% of all rows)",
                   100 * rule->cause_share_of_failures, 100 * rule->cause_share_of_rows);
    cause_describe(&text, rule->second_cause);
    take_item(document, "Others share", &text);
}

static void write_values(struct document *document, const json_t *values)
{
    if (json_array_size(values) > 0)
        document_say(document, PART_ITEM, "Commonest values: ");
    for (size_t i = 0; i < json_array_size(values); i++) {
        const json_t *entry = json_array_get(values, i);
        struct buffer text = {0};
        export_cell_text(&text, json_object_get(entry, "value"));
        document_words(document, "%s", i ? ", " : "");
        document_take_name(document, &text);
        document_words(document, " (%.0f%%)",
                       100 * dq_json_to_double(dq_json_member(entry, "share")));
    }
}

static void write_keys(struct document *document, const struct run *run, const struct key_set *keys)
{
    if (keys->count == 0)
        return;
    document_say(document, PART_ITEM, "Failing keys (");
    for (size_t i = 0; i < json_array_size(run->key); i++) {
        document_words(document, "%s", i ? ", " : "");
        document_name(document, dq_json_text(json_array_get(json_array_get(run->key, i), 0)));
    }
    for (size_t i = 0; i < DQ_MIN(keys->count, (size_t)KEYS_NAMED); i++) {
        document_words(document, "%s", i ? ", " : "): ");
        document_name(document, keys->keys[i]);
    }
    if (keys->count > KEYS_NAMED)
        document_words(document, " and %s%s more", keys->capped ? "over " : "",
                       format_count((int64_t)keys->count - KEYS_NAMED).text);
}

static void write_rule(struct document *document, const struct run *run,
                       const struct rule_result *rule)
{
    document_open(document, PART_SECTION);
    document_name(document, rule->id);
    document_words(document, " %s", rule_status_name(rule->status));
    document_open(document, PART_LIST);
    write_item(document, "Expected", rule->expects);
    struct buffer found = {0};
    rule_describe(&found, rule);
    take_item(document, "Found", &found);
    write_cause(document, rule);
    if (rule->evidence) {
        write_values(document, rule->evidence->values);
        write_keys(document, run, &rule->evidence->keys);
    }
}

static void write_command(struct document *document, const struct run *run)
{
    struct buffer command = {0};
    export_command(&command, run);
    if (command.size == 0 && !command.failed) {
        buffer_free(&command);
        return;
    }
    document_say(document, PART_SECTION, "To check a fix");
    document_open(document, PART_PARAGRAPH);
    document_take_name(document, &command);
}

static void write_reach(struct document *document, const struct run *run,
                        struct incident_list incidents)
{
    size_t written = 0;
    for (size_t i = 0; i < incidents.count; i++) {
        const struct incident *incident = &incidents.items[i];
        const struct rule_result *rule = incident->rule ? run_find_rule(run, incident->rule) : NULL;
        if (!rule || rule->status != RULE_FAILED)
            continue;
        if (written++ == 0) {
            document_say(document, PART_SECTION, "Where these rules fail now");
            document_open(document, PART_LIST);
        }
        struct buffer span = {0};
        incident_describe(&span, incident);
        document_open(document, PART_ITEM);
        document_name(document, rule->id);
        document_words(document, ": ");
        document_take_name(document, &span);
    }
}

void export_run(struct buffer *out, const struct markup *markup, const struct run *run,
                struct incident_list incidents)
{
    static const enum rule_status order[] = {RULE_FAILED, RULE_WARNED, RULE_SKIPPED};
    struct document document = document_begin(out, markup, run->asset);
    write_summary(&document, run);
    size_t passed = 0;
    for (size_t i = 0; i < run->n_rules; i++)
        passed += run->rules[i].status == RULE_PASSED;
    if (run->n_rules > 0)
        document_say(&document, PART_ITEM, "Rules passed: %zu of %zu", passed, run->n_rules);
    for (size_t kind = 0; kind < DQ_COUNT(order); kind++) {
        for (size_t i = 0; i < run->n_rules; i++) {
            if (run->rules[i].status == order[kind] && !run->rules[i].inapplicable)
                write_rule(&document, run, &run->rules[i]);
        }
    }
    if (run->status != RUN_PASSED)
        write_command(&document, run);
    write_reach(&document, run, incidents);
    document_end(&document);
}

void export_markdown(struct buffer *out, const struct run *run)
{
    export_run(out, &markdown_markup, run, (struct incident_list){0});
}

/* Whatever comes from a user is written as a code span, where Markdown sees no markup. */
#include "model/base/calendar.h"
#include "model/export/export.h"
#include "model/watch/anomaly.h"

enum { KEYS_NAMED = 10 };

static size_t longest_backtick_run(const char *text)
{
    size_t longest = 0;
    for (; (text = strchr(text, '`')); text += strspn(text, "`"))
        longest = DQ_MAX(longest, strspn(text, "`"));
    return longest;
}

static void write_backticks(struct buffer *out, size_t count)
{
    while (count-- > 0)
        buffer_putc(out, '`');
}

static void write_code(struct buffer *out, const char *text)
{
    text = text && *text ? text : " ";
    size_t fence = longest_backtick_run(text) + 1;
    write_backticks(out, fence);
    buffer_puts(out, fence > 1 ? " " : "");
    for (struct bytes rest = bytes_of(text); rest.size > 0;)
        bytes_skip(&rest, export_character(out, rest, ""));
    buffer_puts(out, fence > 1 ? " " : "");
    write_backticks(out, fence);
}

/* Frees `text`. */
static void write_buffer_as_code(struct buffer *out, struct buffer *text)
{
    out->failed |= text->failed;
    write_code(out, buffer_text(text));
    buffer_free(text);
}

static void write_item(struct buffer *out, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    buffer_printf(out, "- %s: ", label);
    write_code(out, text);
    buffer_putc(out, '\n');
}

static void write_summary(struct buffer *out, const struct run *run)
{
    buffer_puts(out, "# Validation of ");
    write_code(out, run->asset);
    if (run->partition) {
        buffer_puts(out, ", partition ");
        write_code(out, run->partition);
    }
    buffer_puts(out, "\n\n- Result: **");
    if (run->error)
        buffer_puts(out, run_status_name(run->status));
    else
        run_describe(out, run);
    buffer_puts(out, "**\n- Checked: ");
    format_datetime(out, run->time, UNIT_SECOND, true);
    if (run->id)
        buffer_printf(out, ", as run %lld", (long long)run->id);
    buffer_putc(out, '\n');
    write_item(out, "Error", run->error);
    for (size_t i = 0; i < json_array_size(run->source.paths); i++)
        write_item(out, "Source", dq_json_text(json_array_get(run->source.paths, i)));
    write_item(out, "Content hash", run->source.hash);
    for (size_t i = 0; i < json_array_size(run->notes); i++)
        write_item(out, "Note", dq_json_text(json_array_get(run->notes, i)));
    for (size_t i = 0; i < json_array_size(run->anomalies); i++)
        write_item(out, "Anomaly", anomaly_description(json_array_get(run->anomalies, i)));
}

static void write_cause(struct buffer *out, const struct rule_result *rule)
{
    if (json_array_size(rule->cause) == 0)
        return;
    struct buffer text = {0};
    cause_describe(&text, rule->cause);
    buffer_puts(out, "- The failing rows share: ");
    write_buffer_as_code(out, &text);
    buffer_printf(out, " (about %.0f%% of them, and %.0f%% of all rows)\n",
                  100 * rule->cause_share_of_failures, 100 * rule->cause_share_of_rows);
    cause_describe(&text, rule->second_cause);
    write_item(out, "Others share", buffer_text(&text));
    out->failed |= text.failed;
    buffer_free(&text);
}

static void write_values(struct buffer *out, const json_t *values)
{
    for (size_t i = 0; i < json_array_size(values); i++) {
        const json_t *entry = json_array_get(values, i);
        struct buffer text = {0};
        export_cell_text(&text, json_object_get(entry, "value"));
        buffer_puts(out, i ? ", " : "- Commonest values: ");
        write_buffer_as_code(out, &text);
        buffer_printf(out, " (%.0f%%)", 100 * dq_json_to_double(dq_json_member(entry, "share")));
    }
    buffer_puts(out, json_array_size(values) > 0 ? "\n" : "");
}

static void write_keys(struct buffer *out, const struct run *run, const struct key_set *keys)
{
    if (keys->count == 0)
        return;
    buffer_puts(out, "- Failing keys (");
    for (size_t i = 0; i < json_array_size(run->key); i++) {
        buffer_puts(out, i ? ", " : "");
        write_code(out, dq_json_text(json_array_get(json_array_get(run->key, i), 0)));
    }
    for (size_t i = 0; i < DQ_MIN(keys->count, (size_t)KEYS_NAMED); i++) {
        buffer_puts(out, i ? ", " : "): ");
        write_code(out, keys->keys[i]);
    }
    if (keys->count > KEYS_NAMED)
        buffer_printf(out, " and %s%s more", keys->capped ? "over " : "",
                      format_count((int64_t)keys->count - KEYS_NAMED).text);
    buffer_putc(out, '\n');
}

static void write_rule(struct buffer *out, const struct run *run, const struct rule_result *rule)
{
    buffer_puts(out, "\n## ");
    write_code(out, rule->id);
    buffer_printf(out, " %s\n\n", rule_status_name(rule->status));
    write_item(out, "Expected", rule->expects);
    struct buffer found = {0};
    rule_describe(&found, rule);
    write_item(out, "Found", buffer_text(&found));
    out->failed |= found.failed;
    buffer_free(&found);
    write_cause(out, rule);
    if (rule->evidence) {
        write_values(out, rule->evidence->values);
        write_keys(out, run, &rule->evidence->keys);
    }
}

static void write_command(struct buffer *out, const struct run *run)
{
    struct buffer command = {0};
    export_command(&command, run);
    if (command.size == 0 && !command.failed)
        return;
    buffer_puts(out, "\n## To check a fix\n\n");
    write_buffer_as_code(out, &command);
    buffer_putc(out, '\n');
}

void export_markdown(struct buffer *out, const struct run *run)
{
    static const enum rule_status order[] = {RULE_FAILED, RULE_WARNED, RULE_SKIPPED};
    write_summary(out, run);
    size_t passed = 0;
    for (size_t i = 0; i < run->n_rules; i++)
        passed += run->rules[i].status == RULE_PASSED;
    if (run->n_rules > 0)
        buffer_printf(out, "- Rules passed: %zu of %zu\n", passed, run->n_rules);
    for (size_t kind = 0; kind < DQ_COUNT(order); kind++) {
        for (size_t i = 0; i < run->n_rules; i++) {
            if (run->rules[i].status == order[kind] && !run->rules[i].inapplicable)
                write_rule(out, run, &run->rules[i]);
        }
    }
    if (run->status != RUN_PASSED)
        write_command(out, run);
}

void export_markdown_incidents(struct buffer *out, const struct run *run,
                               const struct incident *incidents, size_t count)
{
    const char *heading = "\n## Where these rules fail now\n\n";
    for (size_t i = 0; i < count; i++) {
        const struct rule_result *rule =
            incidents[i].rule ? run_find_rule(run, incidents[i].rule) : NULL;
        if (!rule || rule->status != RULE_FAILED)
            continue;
        struct buffer span = {0};
        incident_describe(&span, &incidents[i]);
        buffer_printf(out, "%s- ", heading);
        write_code(out, rule->id);
        buffer_puts(out, ": ");
        write_buffer_as_code(out, &span);
        buffer_putc(out, '\n');
        heading = "";
    }
}

#include "model/base/calendar.h"
#include "model/export/export.h"

static void write_escaped(struct buffer *out, const char *text)
{
    export_escaped(out, bytes_of(text ? text : ""), "&<>\"'\n");
}

static void write_attribute(struct buffer *out, const char *name, const char *value)
{
    buffer_printf(out, " %s=\"", name);
    write_escaped(out, value);
    buffer_putc(out, '"');
}

static void open_case(struct buffer *out, const struct run *run, const char *name)
{
    buffer_puts(out, "    <testcase");
    write_attribute(out, "classname", run->asset);
    write_attribute(out, "name", name);
}

static void describe_outcome(struct buffer *out, const struct rule_result *rule)
{
    buffer_puts(out, rule->status == RULE_WARNED ? "warning: " : "");
    size_t start = out->size;
    rule_describe(out, rule);
    if (rule->expects && rule->status != RULE_SKIPPED)
        buffer_printf(out, "%sexpects %s", out->size > start ? "; " : "", rule->expects);
    buffer_puts(out, json_array_size(rule->cause) > 0 ? "; fails when " : "");
    cause_describe(out, rule->cause);
}

static void write_case(struct buffer *out, const struct run *run, const struct rule_result *rule)
{
    open_case(out, run, rule->id);
    if (rule->status == RULE_PASSED) {
        buffer_puts(out, "/>\n");
        return;
    }
    struct buffer outcome = {0};
    describe_outcome(&outcome, rule);
    if (rule->status == RULE_WARNED) {
        buffer_puts(out, "><system-out>");
        write_escaped(out, buffer_text(&outcome));
        buffer_puts(out, "</system-out></testcase>\n");
    } else {
        buffer_puts(out, rule->status == RULE_FAILED ? "><failure" : "><skipped");
        write_attribute(out, "message", buffer_text(&outcome));
        buffer_puts(out, "/></testcase>\n");
    }
    out->failed |= outcome.failed;
    buffer_free(&outcome);
}

void export_junit_suite(struct buffer *out, const struct run *run)
{
    size_t counts[RULE_SKIPPED + 1] = {0};
    for (size_t i = 0; i < run->n_rules; i++)
        counts[run->rules[i].status]++;
    bool is_error = !run_finished(run->status) || run->status == RUN_INCOMPLETE;
    buffer_puts(out, "  <testsuite name=\"");
    write_escaped(out, run->asset);
    buffer_puts(out, run->partition ? " " : "");
    write_escaped(out, run->partition);
    buffer_printf(out, "\" tests=\"%zu\" failures=\"%zu\" errors=\"%d\" skipped=\"%zu\" time=\"",
                  run->n_rules + is_error, counts[RULE_FAILED], is_error, counts[RULE_SKIPPED]);
    format_decimal(out, DQ_MAX(run->duration_ms, 0), 3);
    buffer_puts(out, "\" timestamp=\"");
    format_datetime(out, run->time, UNIT_SECOND, false);
    buffer_puts(out, "\">\n");
    if (is_error) {
        open_case(out, run, "run");
        buffer_puts(out, "><error");
        write_attribute(out, "message", run->error);
        buffer_puts(out, "/></testcase>\n");
    }
    for (size_t i = 0; i < run->n_rules; i++)
        write_case(out, run, &run->rules[i]);
    buffer_puts(out, "  </testsuite>\n");
}

void export_junit_begin(struct buffer *out)
{
    buffer_puts(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
}

void export_junit_end(struct buffer *out)
{
    buffer_puts(out, "</testsuites>\n");
}

void export_junit(struct buffer *out, const struct run *run)
{
    export_junit_begin(out);
    export_junit_suite(out, run);
    export_junit_end(out);
}

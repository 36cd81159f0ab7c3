/* A run and its parts in a few words. */
#include "model/run/rule_match.h"

static void describe_rows(struct buffer *out, int64_t failed, int64_t total)
{
    int64_t last = total == COUNT_UNKNOWN ? failed : total;
    if (failed > 0 && total != COUNT_UNKNOWN)
        buffer_printf(out, "%s of ", format_count(failed).text);
    buffer_printf(out, "%s row%s", format_count(last).text, last == 1 ? "" : "s");
}

void run_describe(struct buffer *out, const struct run *run)
{
    buffer_puts(out, run_status_name(run->status));
    buffer_puts(out, run->partial && !run->error ? " (partial)" : "");
    if (run->error && !run_finished(run->status)) {
        buffer_printf(out, ": %s", run->error);
    } else if (run->rows != COUNT_UNKNOWN) {
        buffer_puts(out, ", ");
        describe_rows(out, run->failed_rows, run->rows);
    }
}

void rule_describe(struct buffer *out, const struct rule_result *rule)
{
    size_t start = out->size;
    if (rule->failed > 0)
        describe_rows(out, rule->failed, rule->tested);
    if (rule->failed > 0 && rule->tested > 0) {
        double percent = 100.0 * (double)rule->failed / (double)rule->tested;
        if (percent < 0.05)
            buffer_puts(out, " (under 0.1%)");
        else
            buffer_printf(out, " (%.1f%%)", percent);
    }
    if (rule->observed && !json_is_null(rule->observed) && !rule_looks_back(rule)) {
        buffer_puts(out, out->size > start ? "; observed " : "observed ");
        dq_json_write_plain(out, rule->observed);
    }
    if (rule->reason)
        buffer_printf(out, "%s%s", out->size > start ? "; " : "", rule->reason);
}

static void describe_value(struct buffer *out, const json_t *value)
{
    const char *quote = dq_json_is_text(value) ? "'" : "";
    buffer_puts(out, quote);
    dq_json_write_plain(out, value);
    buffer_puts(out, quote);
}

void cause_describe(struct buffer *out, const json_t *cause)
{
    for (size_t i = 0; i < json_array_size(cause); i++) {
        const json_t *term = json_array_get(cause, i);
        const json_t *value = json_object_get(term, "value");
        buffer_puts(out, i ? " and " : "");
        dq_json_write_plain(out, json_object_get(term, "column"));
        if (json_is_null(value)) {
            buffer_puts(out, " is null");
        } else if (value) {
            buffer_puts(out, " = ");
            describe_value(out, value);
        } else {
            buffer_puts(out, " from ");
            dq_json_write_plain(out, json_object_get(term, "min"));
            buffer_puts(out, " to ");
            dq_json_write_plain(out, json_object_get(term, "max"));
        }
    }
}

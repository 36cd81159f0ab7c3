#include "tui/commands/print_run.h"

#include "engine/run/outcome.h"
#include "model/export/export.h"
#include "model/watch/anomaly.h"
#include "tui/commands/print.h"

enum { MOST_NAMED = 5, MOST_ANOMALIES = 10 };

enum exit_code run_exit_code(const struct run *run)
{
    if (run->status == RUN_ERROR || run->status == RUN_INCOMPLETE)
        return EXIT_COULD_NOT_RUN;
    return run_succeeded(run->status) ? EXIT_PASSED : EXIT_FAILED;
}

void print_run_headline(const struct run *run)
{
    struct buffer line = {0};
    buffer_printf(&line, "%s%s%s: ", run->asset, run->partition ? " " : "",
                  run->partition ? run->partition : "");
    run_describe(&line, run);
    if (run->id)
        buffer_printf(&line, " (run %lld)", (long long)run->id);
    else if (dq_json_member(run->extra, "outbox"))
        buffer_puts(&line, " (in the outbox)");
    print_line(run_tone(run->status), "%s", printable(&line));
    buffer_free(&line);
    size_t count = json_array_size(run->anomalies);
    for (size_t i = 0; i < DQ_MIN(count, (size_t)MOST_ANOMALIES); i++)
        print_line(TONE_WARN, "  anomaly: %s",
                   anomaly_description(json_array_get(run->anomalies, i)));
    if (count > MOST_ANOMALIES)
        print_line(TONE_WARN, "  and %zu more, which --format json lists", count - MOST_ANOMALIES);
}

/* The library's report names a missing column, but not where it lacks or what is there instead. */
static void note_missing_columns(const struct run *run)
{
    for (size_t i = 0, named = 0; i < run->n_rules && named < MOST_NAMED; i++) {
        const struct rule_result *rule = &run->rules[i];
        if (rule->reason && dq_json_is_word(dq_json_member(rule->definition, "rule"), "missing")) {
            print_note("note: %s: %s", rule->id, rule->reason);
            named++;
        }
    }
}

void print_run_notes(const struct run *run)
{
    for (size_t i = 0; i < json_array_size(run->notes); i++)
        print_note("note: %s", dq_json_text(json_array_get(run->notes, i)));
    note_missing_columns(run);
    if (run->status == RUN_INCOMPLETE) {
        print_failure(outcome_describe_failure(
                          &(struct run_outcome){run->asset, run->partition, .failure = run->error})
                          .message);
        return;
    }
    size_t skipped = 0;
    for (size_t i = 0; i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        if (rule_is_unjudged(rule) && ++skipped <= MOST_NAMED)
            print_note("note: %s was skipped: %s", rule->id, rule->reason ? rule->reason : "");
    }
    if (skipped > MOST_NAMED)
        print_note("note: %zu more rules were skipped", skipped - MOST_NAMED);
}

static dq_status print_finding(const struct rule_result *rule, struct dq_error *err)
{
    struct buffer line = {0};
    if (rule->status == RULE_WARNED) {
        rule_describe(&line, rule);
        print_line(TONE_WARN, "warning: %s: %s", rule->id, printable(&line));
        line.size = 0;
    }
    if (rule->status == RULE_FAILED && rule->failed > 0 && rule->reason)
        print_line(TONE_STRONG, "%s: %s", rule->id, rule->reason);
    if (json_array_size(rule->cause) > 0) {
        cause_describe(&line, rule->cause);
        buffer_puts(&line, rule->second_cause ? ", or when " : "");
        cause_describe(&line, rule->second_cause);
        print_line(TONE_STRONG, "%s fails when %s", rule->id, printable(&line));
    }
    dq_status rc = buffer_status(&line, err);
    buffer_free(&line);
    return rc;
}

void print_left_out(const json_t *count, const char *why)
{
    int64_t rows = json_integer_value(count);
    if (rows > 0)
        print_line(TONE_DIM, "  left out %s row%s %s", format_count(rows).text,
                   rows == 1 ? "" : "s", why);
}

dq_status print_run_verdict(const struct run *run, struct dq_error *err)
{
    if (run->report && *run->report) {
        print_lines(run->report);
        print_blank_line();
    }
    for (size_t i = 0; i < run->n_rules; i++)
        DQ_TRY(print_finding(&run->rules[i], err));
    print_run_headline(run);
    const json_t *filtered = dq_json_member(run->extra, "filtered");
    print_left_out(dq_json_member(filtered, "where"), "by where");
    print_left_out(dq_json_member(filtered, "keep_latest"), "by keep_latest");
    return DQ_OK;
}

dq_status print_run(const struct invocation *call, const struct run *run, struct dq_error *err)
{
    if (format_is(call, "text"))
        return print_run_verdict(run, err);
    if (format_is(call, "json"))
        return print_json(run_to_json(run, RUN_WHOLE), err);
    struct buffer text = {0};
    if (format_is(call, "junit"))
        export_junit(&text, run);
    else
        export_markdown(&text, run);
    return print_buffer(&text, err);
}

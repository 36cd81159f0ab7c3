/* Small things that several screens show alike. */
#include <math.h>

#include "model/base/calendar.h"
#include "model/base/hash.h"
#include "model/export/export.h"
#include "tui/views/views.h"

enum sign mark_sign(enum mark mark)
{
    static const enum sign signs[] = {
        [MARK_PASSED] = SIGN_PASSED,  [MARK_WAIVED] = SIGN_WAIVED,
        [MARK_WARNED] = SIGN_WARNED,  [MARK_PARTIAL] = SIGN_SKIPPED,
        [MARK_THIN] = SIGN_THIN,      [MARK_MISSING] = SIGN_MISSING,
        [MARK_ROWS_LOST] = SIGN_LOST, [MARK_RULE_CHANGED] = SIGN_CHANGED,
        [MARK_ERROR] = SIGN_ERROR,    [MARK_FAILED] = SIGN_FAILED,
        [MARK_LATE] = SIGN_LATE,      [MARK_ANOMALY] = SIGN_ANOMALY,
    };
    return signs[mark];
}

uint64_t text_identity(const char *text, uint64_t seed)
{
    return text ? hash_mix(seed) ^ hash_bytes(bytes_of(text)) : seed;
}

uint64_t incident_identity(const struct incident *incident)
{
    const char *first =
        incident->n_members && !incident_is_absence(incident) ? NULL : incident->first;
    return text_identity(incident->asset,
                         text_identity(first, incident->series + (uint64_t)incident->waiver.id));
}

struct subject incident_subject(const struct incident *incident)
{
    return (struct subject){.view = incident->run ? &run_view : NULL,
                            .asset = incident->asset,
                            .has_partition = true,
                            .partition = incident->last,
                            .run = incident->run,
                            .rule = incident->rule,
                            .incident = incident};
}

struct subject subject_of_attempt(const struct attempt *attempt)
{
    bool compares = attempt->before && !attempt->error;
    return (struct subject){.view = compares         ? &comparison_view
                                    : attempt->after ? &run_view
                                                     : NULL,
                            .asset = attempt->asset,
                            .has_partition = true,
                            .partition = attempt->partition,
                            .run = attempt->after,
                            .run_before = compares ? attempt->before : 0};
}

void write_cause(struct styled *out, unsigned style, const json_t *cause)
{
    struct buffer words = {0};
    cause_describe(&words, cause);
    styled_take(out, style, &words);
}

void write_incident(struct styled *out, const struct incident *incident, bool ongoing)
{
    const struct waiver *waiver = &incident->waiver;
    struct buffer words = {0};
    if (incident->n_members > 1) {
        buffer_printf(&words, "%s %s, ", text_count((int64_t)incident->n_members).text,
                      incident->kind == INCIDENT_ANOMALY ? "times" : "incidents");
        incident_describe(&words, incident);
    } else if (ongoing && incident->kind == INCIDENT_RULE && incident->partitions > 1) {
        buffer_printf(&words, "since %s, %s, ", label_text(incident->first),
                      text_counted(incident->partitions, "partition").text);
        incident_describe_finding(&words, incident);
    } else {
        incident_describe(&words, incident);
    }
    styled_take(out, waiver->id ? STYLE_DIM : STYLE_PLAIN, &words);
    if (waiver->id) {
        styled_newline(out);
        styled_printf(out, STYLE_DIM, "waived by %s: %s", waiver->who ? waiver->who : "someone",
                      waiver->reason);
    } else if (json_array_size(incident->cause) > 0) {
        styled_newline(out);
        styled_add(out, STYLE_PLAIN, "when ");
        write_cause(out, STYLE_ACCENT | STYLE_BOLD, incident->cause);
    }
}

void write_time(struct styled *out, unsigned style, int64_t seconds)
{
    struct buffer text = {0};
    export_minute(&text, seconds);
    styled_take(out, style, &text);
}

void write_json(struct styled *out, unsigned style, const json_t *value)
{
    struct buffer text = {0};
    if (value)
        dq_json_write_plain(&text, value);
    styled_take(out, style, &text);
}

void write_observed(struct styled *out, unsigned style, const json_t *value)
{
    enum { DIGITS = 6, LONGEST_EXACT = 12 };
    struct buffer exact = {0};
    double number = dq_json_to_double(value), size = fabs(number);
    dq_json_write_plain(&exact, value);
    if (exact.size <= LONGEST_EXACT || !isfinite(number) ||
        (json_is_integer(value) && size < 1e14)) {
        styled_take(out, style, &exact);
        return;
    }
    buffer_free(&exact);
    if (size >= 1e5 && size < 1e12)
        styled_printf(out, style, "%.1f", number);
    else
        styled_printf(out, style, "%#.*g", DIGITS, number);
}

void write_type(struct styled *out, unsigned style, const char *type)
{
    struct buffer text = {0};
    bool quoted = false;
    for (const char *at = type ? type : ""; *at; at++) {
        size_t keyword = quoted ? 0 : strspn(at, "abcdefghijklmnopqrstuvwxyz_");
        if (keyword > 0 && at[keyword] == '=')
            at += keyword;
        else
            buffer_putc(&text, *at);
        quoted ^= *at == '\'';
    }
    styled_take(out, style, &text);
}

void write_run_status(const struct view *view, struct styled *out)
{
    const struct run *run = view->page->run;
    enum sign sign = run_sign(run->status);
    styled_sign(out, sign);
    styled_printf(out, sign_style(sign), " %s%s", run_status_name(run->status),
                  run->partial && !run->error ? " (partial)" : "");
    styled_printf(out, STYLE_DIM, ", %s", text_ago(run->time, browser_now(view->browser)).text);
}

void write_value(struct styled *out, unsigned style, const json_t *value)
{
    struct buffer text = {0};
    export_cell_text(&text, value);
    bool absent = !value || json_is_null(value) || dq_json_member(value, "masked") ||
                  dq_json_member(value, "unknown");
    bool quoted =
        !absent && (text.size == 0 || text.data[0] == ' ' || text.data[0] == '"' ||
                    text.data[text.size - 1] == ' ' || bytes_are(buffer_bytes(&text), "null"));
    unsigned faint = style == STYLE_PLAIN ? STYLE_DIM : style;
    styled_add(out, faint, quoted ? "\"" : "");
    styled_take(out, absent ? faint : style, &text);
    styled_add(out, faint, quoted ? "\"" : "");
}

void write_value_within(struct styled *out, unsigned style, const json_t *value, size_t width)
{
    struct styled whole = {0};
    write_value(&whole, style, value);
    size_t size = text_prefix(span_of(&whole).text, width).size;
    styled_span(out, span_slice(span_of(&whole), 0, size));
    styled_add(out, STYLE_DIM, size < whole.text.size ? text_sign(SIGN_ELLIPSIS) : "");
    out->text.failed |= styled_failed(&whole);
    styled_free(&whole);
}

void write_rows_trend(struct styled *out, struct partition_list partitions)
{
    int64_t most = 1;
    for (size_t i = 0; i < partitions.count; i++)
        most = DQ_MAX(most, partitions.items[i].rows);
    for (size_t i = 0; i < partitions.count; i++) {
        const struct partition_state *partition = &partitions.items[i];
        if (partition->runs == 0 || partition->rows == COUNT_UNKNOWN)
            styled_add(out, STYLE_PLAIN, " ");
        else
            styled_add(out, partition->thin ? STYLE_WARN : STYLE_ACCENT,
                       text_spark((double)partition->rows / (double)most));
    }
}

const struct verdict *telling_verdict(const struct partition_state *partition, const char *rule)
{
    for (size_t i = 0; i < partition->n_verdicts; i++) {
        if (partition->verdicts[i].superseded && strcmp(partition->verdicts[i].rule, rule) == 0)
            return &partition->verdicts[i];
    }
    return partition_verdict(partition, rule);
}

/* What the rule observed, else the share of rows that failed it; NaN if it did not run. */
static double measure_of(const struct verdict *verdict)
{
    if (!verdict || verdict->status == RULE_SKIPPED)
        return NAN;
    if (isfinite(dq_json_to_double(verdict->observed)))
        return dq_json_to_double(verdict->observed);
    if (verdict->failed >= 0 && verdict->tested > 0)
        return (double)verdict->failed / (double)verdict->tested;
    return verdict->status != RULE_PASSED;
}

void write_rule_trend(struct styled *out, struct partition_list partitions, const char *rule)
{
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < partitions.count; i++) {
        const struct verdict *verdict = telling_verdict(&partitions.items[i], rule);
        least = fmin(least,
                     verdict && !dq_json_is_numeric(verdict->observed) ? 0 : measure_of(verdict));
        most = fmax(most, measure_of(verdict));
    }
    const struct verdict *earlier = NULL;
    for (size_t i = 0; i < partitions.count; i++) {
        const struct verdict *verdict = telling_verdict(&partitions.items[i], rule);
        double measure = measure_of(verdict);
        if (isnan(measure))
            styled_add(out, STYLE_DIM, verdict ? "?" : " ");
        else if (verdict->superseded || (earlier && earlier->definition != verdict->definition))
            styled_sign(out, SIGN_CHANGED);
        else if (verdict->status == RULE_PASSED && measure == 0 && least == 0)
            styled_sign(out, SIGN_LINE);
        else
            styled_add(out, sign_style(rule_sign(verdict->status)) & STYLE_COLOR,
                       text_spark(most > least ? (measure - least) / (most - least) : 0.5));
        earlier = isnan(measure) ? earlier : verdict;
    }
}

dq_status page_load_run(struct page *page, struct history *history, enum history_depth depth,
                        struct dq_error *err)
{
    DQ_TRY(history_load_run(history, page->subject.run, depth, &page->run, err));
    page->subject.asset = page->run->asset;
    page->subject.has_partition = true;
    page->subject.partition = page->run->partition;
    page->subject.incident = NULL;
    return DQ_OK;
}

#include "engine/workflows/report/gather.h"
#include "tui/commands/print.h"
#include "tui/commands/with_history.h"

static const struct option_spec options[] = {
    {.name = "from",
     .argument = "PARTITION",
     .help = "start at this day or partition; default: the earliest"},
    {.name = "to", .argument = "PARTITION", .help = "end with this one; default: the latest"},
    {0},
};

static enum tone tone_of(enum mark mark)
{
    return mark == MARK_PASSED                   ? TONE_GOOD
           : mark_badge(mark).shade == SHADE_BAD ? TONE_BAD
                                                 : TONE_WARN;
}

static void print_described(enum tone tone, const struct report *report,
                            void (*describe)(struct buffer *out, const struct report *report))
{
    struct buffer text = {0};
    describe(&text, report);
    if (*printable(&text))
        print_line(tone, "%s", printable(&text));
    buffer_free(&text);
}

static dq_status print_health(const struct report *report, struct dq_error *err)
{
    struct listing listing = {.headings = (const char *const[]){"ASSET", "STATUS", ">OPEN",
                                                                ">ANOMALIES", ">WAIVED", ">CLOSED",
                                                                ">PASSED", "NOT PASSED", NULL}};
    for (size_t i = 0; i < report->n_assets; i++) {
        const struct report_asset *asset = &report->assets[i];
        struct buffer trouble = {0};
        listing_cell(&listing, TONE_STRONG, "%s", asset->name);
        listing_cell(&listing, tone_of(asset->mark), "%s", report_asset_badge(asset).words);
        for (enum report_group group = 0; group < GROUP_COUNT; group++)
            listing_count(&listing, asset->counts.incidents[group]);
        listing_count(&listing, asset->counts.marks[MARK_PASSED]);
        report_describe_trouble(&trouble, &asset->counts);
        listing_cell(&listing, TONE_PLAIN, "%s", printable(&trouble));
        buffer_free(&trouble);
    }
    return listing_print(&listing, err);
}

static dq_status print_summary(const struct report *report, struct dq_error *err)
{
    print_described(tone_of(report->mark), report, report_describe_verdict);
    print_described(TONE_PLAIN, report, report_describe_caveats);
    if (report->n_assets == 0)
        return DQ_OK;
    print_blank_line();
    DQ_TRY(print_health(report, err));
    if (report->n_assets < report->all_assets)
        print_line(TONE_DIM, "These are the worst %zu of %zu assets.", report->n_assets,
                   report->all_assets);
    print_note("--format html or markdown adds the incidents, heat maps, trends and rows");
    return DQ_OK;
}

static dq_status write_report(struct history_call *context, struct dq_error *err)
{
    const struct invocation *call = context->call;
    struct report_request request = {.asset = call->n_arguments > 0 ? call->arguments[0] : NULL,
                                     .from = option_text(call, "from"),
                                     .to = option_text(call, "to")};
    struct report report;
    DQ_TRY(
        report_gather(context->history, &context->arena, &request, call->progress, &report, err));
    if (format_is(call, "text"))
        return print_summary(&report, err);
    if (format_is(call, "json"))
        return print_json(report_to_json(&report), err);
    struct buffer text = {0};
    export_report(&text, format_is(call, "html") ? &html_markup : &markdown_markup, &report);
    return print_buffer(&text, err);
}

static dq_status run_report(const struct invocation *call, enum exit_code *code,
                            struct dq_error *err)
{
    return with_history(call, HISTORY_READ, write_report, code, err);
}

const struct command report_command = {
    .name = "report",
    .usage = "[ASSET]",
    .summary = "Write a period's health and incidents as one page.",
    .details = "To mail or print it, use --format html.",
    .max_arguments = 1,
    .options = options,
    .formats = "html|markdown",
    .run = run_report,
};

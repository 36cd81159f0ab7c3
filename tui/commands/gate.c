#include "engine/workflows/gate.h"
#include "tui/commands/print.h"
#include "tui/commands/with_history.h"
#include "tui/widgets/text.h"

static const struct option_spec options[] = {
    {.name = "from",
     .argument = "PARTITION",
     .help = "start at this partition; default: the earliest"},
    {.name = "to", .argument = "PARTITION", .help = "end at this partition; default: the latest"},
    {.name = "every",
     .argument = "PERIOD",
     .help = "expect a partition every 1h, 1d, 1mo...; default: the schedule"},
    {.name = "anomalies", .help = "exit 1 for an open anomaly too"},
    {0},
};

static dq_status print_verdict(const char *asset, const struct gate_verdict *verdict,
                               struct dq_error *err)
{
    for (size_t i = 0; i < verdict->n_readings; i++) {
        struct buffer text = {0};
        gate_reading_describe(&text, &verdict->readings[i]);
        dq_status rc = buffer_status(&text, err);
        print_line(TONE_PLAIN, "%s: %s", asset, buffer_text(&text));
        buffer_free(&text);
        DQ_TRY(rc);
    }
    if (verdict->is_open) {
        struct phrase partitions = text_counted((int64_t)verdict->partitions, "partition");
        if (verdict->waived > 0)
            print_line(TONE_GOOD, "%s: open (%s; %s waived)", asset, partitions.text,
                       text_counted(verdict->waived, "problem").text);
        else
            print_line(TONE_GOOD, "%s: open (%s)", asset, partitions.text);
        return DQ_OK;
    }
    struct listing listing = {.headings =
                                  (const char *const[]){"PARTITION", "PROBLEM", "DETAIL", NULL}};
    for (size_t i = 0; i < verdict->n_blockers; i++) {
        const struct gate_blocker *blocker = &verdict->blockers[i];
        listing_cell(&listing, TONE_PLAIN, "%s", blocker->partition ? blocker->partition : "-");
        listing_cell(&listing, TONE_BAD, "%s", blocker->rule ? blocker->rule : blocker->kind);
        listing_cell(&listing, TONE_PLAIN, "%s", blocker->description);
    }
    DQ_TRY(listing_print(&listing, err));
    print_line(TONE_BAD, "%s: closed (%s)", asset, text_counted(verdict->problems, "problem").text);
    return DQ_OK;
}

static dq_status check_gate(struct history_call *context, struct dq_error *err)
{
    const struct invocation *call = context->call;
    struct gate_request request = {
        .range = {call->arguments[0], option_text(call, "from"), option_text(call, "to")},
        .every = option_text(call, "every"),
        .anomalies_block = option_given(call, "anomalies")};
    struct gate_verdict verdict;
    DQ_TRY(gate_check(context->history, &context->arena, &request, call->progress, &verdict, err));
    context->code = verdict.is_open ? EXIT_PASSED : EXIT_FAILED;
    if (format_is(call, "json"))
        return print_json(gate_verdict_to_json(&verdict), err);
    return print_verdict(request.range.asset, &verdict, err);
}

static dq_status run_gate(const struct invocation *call, enum exit_code *code, struct dq_error *err)
{
    return with_history(call, HISTORY_READ, check_gate, code, err);
}

const struct command gate_command = {
    .name = "gate",
    .usage = "ASSET",
    .summary = "Tell whether downstream work may start on a range.",
    .details = "Exit 1 if it may not.",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .run = run_gate,
};

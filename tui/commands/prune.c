#include "db/prune.h"
#include "model/triage/label.h"
#include "tui/commands/print.h"
#include "tui/commands/with_history.h"
#include "tui/widgets/text.h"

static const struct option_spec options[] = {
    {.name = "keep", .argument = "N", .help = "spare each partition's newest N runs"},
    {.name = "before",
     .argument = "DATE",
     .help = "take only runs made before this date or time (UTC)"},
    {.name = "evidence", .help = "keep the runs, and drop only their sample rows and keys"},
    {.name = "partitions", .help = "forget the oldest partitions whole; needs --before"},
    {.name = "rebuild", .help = "work out the current verdicts and incidents again"},
    {0},
};

static dq_status read_request(const struct invocation *call, struct prune_request *out,
                              struct dq_error *err)
{
    const char *before = option_text(call, "before");
    *out = (struct prune_request){.before = INT64_MAX,
                                  .evidence = option_given(call, "evidence"),
                                  .rebuild = option_given(call, "rebuild")};
    if (before && !label_time(before, &out->before))
        return dq_fail(err, "--before takes a date such as 2026-12-01, not '%s'", before);
    if (!before && !out->evidence)
        out->keep = INT64_MAX;
    DQ_TRY(option_count(call, "keep", &out->keep, err));
    bool forgets = option_given(call, "partitions");
    if (forgets && (!before || out->evidence || option_given(call, "keep")))
        return dq_fail(err, "--partitions goes with --before, and not with --keep or --evidence");
    if (!forgets && !out->evidence)
        out->keep = DQ_MAX(out->keep, 1);
    return DQ_OK;
}

static dq_status prune(struct history_call *context, struct dq_error *err)
{
    struct prune_request request;
    struct prune_outcome done;
    DQ_TRY(read_request(context->call, &request, err));
    DQ_TRY(history_prune(context->history, &request, &done, err));
    if (request.keep == INT64_MAX && !request.rebuild)
        print_note("Without --keep, --before or --evidence, prune only frees unused space.");
    if (format_is(context->call, "json"))
        return print_json(
            json_pack("{sI sI sI s{sI sI}}", "runs_dropped",
                      (json_int_t)(request.evidence ? 0 : done.runs), "evidence_dropped",
                      (json_int_t)(request.evidence ? done.runs : 0), "runs_left",
                      (json_int_t)done.runs_left, "bytes", "before", (json_int_t)done.bytes_before,
                      "after", (json_int_t)done.bytes_after),
            err);
    print_line(TONE_PLAIN, "Dropped %s%s. The history holds %s in %s (was %s).",
               request.evidence ? "the evidence of " : "", text_counted(done.runs, "run").text,
               text_counted(done.runs_left, "run").text, text_size(done.bytes_after).text,
               text_size(done.bytes_before).text);
    return DQ_OK;
}

static dq_status run_prune(const struct invocation *call, enum exit_code *code,
                           struct dq_error *err)
{
    return with_history(call, HISTORY_WRITE, prune, code, err);
}

const struct command prune_command = {
    .name = "prune",
    .usage = "",
    .summary = "Drop old runs or their evidence, and free the space.",
    .options = options,
    .run = run_prune,
};

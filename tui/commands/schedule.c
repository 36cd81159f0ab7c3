#include "engine/workflows/schedule.h"
#include "db/late.h"
#include "tui/commands/print.h"
#include "tui/commands/with_history.h"

static const struct option_spec options[] = {
    {.name = "every", .argument = "PERIOD", .help = "expect a partition every 1h, 1d, 1mo..."},
    {.name = "days",
     .argument = "DAYS",
     .help = "expect them only on these days, such as mon-fri or mon,thu"},
    {.name = "zone",
     .argument = "ZONE",
     .help = "read the labels on this zone's clock; default: UTC"},
    {.name = "within",
     .argument = "PERIOD",
     .help = "allow this long after a period's end; default: one more period"},
    {.name = "except", .argument = "DATE", .help = "expect none on this day", .repeats = true},
    {.name = "until", .argument = "PARTITION", .help = "expect none after this one"},
    {.name = "drop", .help = "forget the declared schedule, and infer one again"},
    {0},
};

/* The options that were given, as a schedule's keys. */
static dq_status read_changes(const struct invocation *call, json_t **out, struct dq_error *err)
{
    if (!(*out = arena_keep(call->arena, json_object())))
        return dq_no_memory(err);
    for (const struct option_spec *option = options; option->argument; option++) {
        const char *name = option->name;
        if (option_given(call, name))
            DQ_TRY(dq_json_put(*out, name,
                               option->repeats ? json_deep_copy(option_list(call, name))
                                               : dq_json_from_text(option_text(call, name)),
                               err));
    }
    return DQ_OK;
}

static void print_outlook(const struct schedule_report *report, int64_t now)
{
    struct buffer time = {0};
    if (!report->timing.schedule.is_live) {
        print_line(TONE_DIM, "It has not been arriving live, so it is never late. --every "
                             "declares that partitions are due.");
        return;
    }
    if (report->deadline == INT64_MAX) {
        print_line(TONE_DIM, "Nothing more is due.");
        return;
    }
    format_datetime(&time, report->deadline, UNIT_SECOND, true);
    print_line(report->deadline <= now ? TONE_BAD : TONE_PLAIN, "%s %s due by %s.",
               report->next                  ? report->next
               : report->timing.last.has_run ? "The next run"
                                             : "The first run",
               report->deadline <= now ? "was" : "is", printable(&time));
    buffer_free(&time);
}

static dq_status show(struct history_call *context, struct dq_error *err)
{
    struct schedule_report report;
    const struct schedule *schedule = &report.timing.schedule;
    DQ_TRY(schedule_report(context->history, &context->arena, context->call->arguments[0], &report,
                           err));
    if (format_is(context->call, "json"))
        return print_json(schedule_report_to_json(&report), err);
    if (schedule->step == 0) {
        print_line(TONE_PLAIN, "%s: no schedule is declared, and its runs show none.",
                   report.asset);
        return DQ_OK;
    }
    struct buffer text = {0};
    schedule_describe(&text, schedule);
    print_line(TONE_STRONG, "%s: %s (%s)", report.asset, printable(&text),
               schedule->is_declared ? "declared" : "inferred");
    buffer_free(&text);
    print_outlook(&report, history_now(context->history));
    return DQ_OK;
}

static dq_status change(struct history_call *context, struct dq_error *err)
{
    json_t *changes = NULL;
    DQ_TRY(read_changes(context->call, &changes, err));
    DQ_TRY(schedule_change(context->history, &context->arena, context->call->arguments[0], changes,
                           err));
    return show(context, err);
}

static dq_status drop(struct history_call *context, struct dq_error *err)
{
    struct declaration none = {.asset = context->call->arguments[0]};
    bool dropped = false;
    DQ_TRY(history_declare(context->history, none, &dropped, err));
    if (!dropped) /* a name that is mistyped is refused */
        DQ_TRY(history_timing(context->history, &context->arena, none.asset,
                              &(struct asset_timing){0}, err));
    if (format_is(context->call, "json"))
        return print_json(
            json_pack("{so sb}", "asset", dq_json_from_text(none.asset), "dropped", dropped), err);
    print_line(TONE_PLAIN, "%s: %s.", none.asset,
               dropped ? "dropped its declared schedule" : "no schedule was declared");
    return DQ_OK;
}

static dq_status run_schedule(const struct invocation *call, enum exit_code *code,
                              struct dq_error *err)
{
    json_t *changes = NULL;
    DQ_TRY(read_changes(call, &changes, err));
    bool drops = option_given(call, "drop");
    if (json_object_size(changes) == 0)
        return with_history(call, drops ? HISTORY_WRITE : HISTORY_READ, drops ? drop : show, code,
                            err);
    if (drops)
        return dq_fail(err, "--drop forgets the whole schedule, so it goes alone");
    if (!option_given(call, "every"))
        return with_history(call, HISTORY_WRITE, change, code, err);
    /* What is refused creates no history. */
    DQ_TRY(schedule_read(call->arena, changes, &(struct schedule){0}, err));
    return with_history(call, HISTORY_CREATE, change, code, err);
}

const struct command schedule_command = {
    .name = "schedule",
    .usage = "ASSET",
    .summary = "Declare or show when an asset's partitions are due.",
    .details = "--every starts a new schedule. Without it, options amend the one in force.",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .run = run_schedule,
};

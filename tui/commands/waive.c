#include "db/waivers.h"
#include "tui/commands/print.h"
#include "tui/commands/print_run.h"
#include "tui/commands/with_history.h"
#include "tui/widgets/text.h"

static const struct option_spec options[] = {
    {.name = "from",
     .argument = "PARTITION",
     .help = "start at this partition; default: the earliest"},
    {.name = "to", .argument = "PARTITION", .help = "end at this partition; default: the latest"},
    {.name = "reason", .argument = "TEXT", .help = "say why", .required = true},
    {.name = "rule",
     .argument = "RULE",
     .help = "take only this rule, or missing, late, thin, error, rule_changed or rows_lost"},
    {.name = "incident", .argument = "ID", .help = "take only the incident that has this id"},
    {.name = "by", .argument = "NAME", .help = "record who accepts it; default: your user name"},
    {.name = "revoke", .argument = "WAIVER", .help = "take back the waiver that has this number"},
    {0},
};

static dq_status record_waiver(struct history_call *context, struct dq_error *err)
{
    const struct invocation *call = context->call;
    struct incident_list accepted;
    struct waiver waiver = {.asset = call->arguments[0],
                            .first = option_text(call, "from"),
                            .last = option_text(call, "to"),
                            .rule = option_text(call, "rule"),
                            .incident = option_text(call, "incident"),
                            .reason = option_text(call, "reason"),
                            .who = option_text(call, "by")};
    if (waiver.incident && (waiver.first || waiver.last || waiver.rule))
        return dq_fail(
            err, "--incident names what to waive, so it goes without --from, --to and --rule");
    DQ_TRY(history_waive(context->history, &context->arena, &waiver, &accepted, err));
    if (waiver.id == 0)
        print_note("Nothing was waived: %s has no open incident%s%s in that range.", waiver.asset,
                   waiver.rule ? " of " : "", waiver.rule ? waiver.rule : "");
    if (format_is(call, "json"))
        return print_json(json_pack("{so so}", "waiver",
                                    waiver.id ? waiver_to_json(&waiver) : json_null(), "incidents",
                                    incidents_to_json(&accepted)),
                          err);
    DQ_TRY(print_incidents(&accepted, err));
    if (waiver.id != 0)
        print_line(TONE_PLAIN, "Waived %s, as waiver %lld.",
                   text_counted((int64_t)accepted.count, "incident").text, (long long)waiver.id);
    return DQ_OK;
}

static dq_status revoke_waiver(struct history_call *context, struct dq_error *err)
{
    const struct invocation *call = context->call;
    if (option_given(call, "from") || option_given(call, "to") || option_given(call, "rule") ||
        option_given(call, "incident"))
        return dq_fail(err, "--revoke takes back a whole waiver, so it goes without --from, --to, "
                            "--rule and --incident");
    struct incident_list reopened;
    struct waiver revocation = {.asset = call->arguments[0],
                                .reason = option_text(call, "reason"),
                                .who = option_text(call, "by")};
    DQ_TRY(option_count(call, "revoke", &revocation.id, err));
    DQ_TRY(history_revoke(context->history, &context->arena, &revocation, &reopened, err));
    if (format_is(call, "json"))
        return print_json(json_pack("{sI so}", "revoked", (json_int_t)revocation.id, "incidents",
                                    incidents_to_json(&reopened)),
                          err);
    DQ_TRY(print_incidents(&reopened, err));
    print_line(TONE_PLAIN, "Revoked waiver %lld, which reopens %s.", (long long)revocation.id,
               text_counted((int64_t)reopened.count, "incident").text);
    return DQ_OK;
}

static dq_status run_waive(const struct invocation *call, enum exit_code *code,
                           struct dq_error *err)
{
    bool revokes = option_given(call, "revoke");
    return with_history(call, HISTORY_WRITE, revokes ? revoke_waiver : record_waiver, code, err);
}

const struct command waive_command = {
    .name = "waive",
    .usage = "ASSET",
    .summary = "Accept open incidents, with a reason.",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .run = run_waive,
};

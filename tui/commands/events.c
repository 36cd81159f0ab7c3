#include "db/events.h"
#include "model/base/calendar.h"
#include "tui/commands/print.h"
#include "tui/commands/with_history.h"

static const struct option_spec options[] = {
    {.name = "after", .argument = "N", .help = "list only those after event N"},
    {.name = "limit", .argument = "N", .help = "list only the first N"},
    {0},
};

static void add_event(struct listing *listing, const struct event *event)
{
    static const enum tone tones[] = {
        [EVENT_OPENED] = TONE_BAD, [EVENT_CLOSED] = TONE_GOOD, [EVENT_WAIVED] = TONE_PLAIN};
    struct buffer time = {0}, subject = {0}, description = {0};
    format_datetime(&time, event->time, UNIT_SECOND, true);
    event_describe_subject(&subject, event);
    event_describe(&description, event);
    listing_cell(listing, TONE_PLAIN, "%lld", (long long)event->number);
    listing_cell(listing, TONE_DIM, "%s", printable(&time));
    listing_cell(listing, event->is_news ? tones[event->type] : TONE_DIM, "%s",
                 event_type_name(event->type));
    listing_cell(listing, TONE_DIM, "%s", incident_id_text(event->incident.id).text);
    listing_cell(listing, TONE_PLAIN, "%s", event->incident.asset);
    listing_cell(listing, TONE_PLAIN, "%s", printable(&subject));
    listing_cell(listing, TONE_PLAIN, "%s", printable(&description));
    buffer_free(&time);
    buffer_free(&subject);
    buffer_free(&description);
}

static dq_status list_events(struct history_call *context, struct dq_error *err)
{
    const struct invocation *call = context->call;
    struct event_list events;
    struct event_filter filter = {.asset = call->n_arguments > 0 ? call->arguments[0] : NULL,
                                  .limit = INT64_MAX};
    DQ_TRY(option_count(call, "after", &filter.after, err));
    DQ_TRY(option_count(call, "limit", &filter.limit, err));
    DQ_TRY(history_events(context->history, &context->arena, &filter, &events, err));
    if (format_is(call, "json"))
        return print_json(events_to_json(&events), err);
    if (events.count == 0) {
        print_note("No events.");
        return DQ_OK;
    }
    struct listing listing = {.headings =
                                  (const char *const[]){">EVENT", "TIME", "TYPE", "INCIDENT",
                                                        "ASSET", "WHAT", "PARTITIONS", NULL}};
    for (size_t i = 0; i < events.count; i++)
        add_event(&listing, &events.items[i]);
    return listing_print(&listing, err);
}

static dq_status run_events(const struct invocation *call, enum exit_code *code,
                            struct dq_error *err)
{
    return with_history(call, HISTORY_READ, list_events, code, err);
}

const struct command events_command = {
    .name = "events",
    .usage = "[ASSET]",
    .summary = "List when incidents opened, closed or were waived.",
    .max_arguments = 1,
    .options = options,
    .run = run_events,
};

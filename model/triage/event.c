#include "model/triage/event.h"

const char *event_type_name(enum event_type type)
{
    static const char *const names[] = {
        [EVENT_OPENED] = "opened", [EVENT_CLOSED] = "closed", [EVENT_WAIVED] = "waived"};
    return names[type];
}

void event_describe_subject(struct buffer *out, const struct event *event)
{
    const struct incident *incident = &event->incident;
    buffer_puts(out, incident_title(incident));
    if (incident->rule && incident->kind != INCIDENT_RULE)
        buffer_printf(out, " (%s)", incident_kind_name(incident->kind));
}

void event_describe(struct buffer *out, const struct event *event)
{
    const struct waiver *waiver = &event->incident.waiver;
    size_t start = out->size;
    incident_describe_span(out, &event->incident);
    if (event->other)
        buffer_printf(out, "%s%s %s", out->size > start ? "; " : "",
                      event->type == EVENT_CLOSED ? "joined" : "split from",
                      incident_id_text(event->other).text);
    if (event->type == EVENT_WAIVED && waiver->reason)
        buffer_printf(out, "%sby %s: %s", out->size > start ? "; " : "",
                      waiver->who ? waiver->who : "someone", waiver->reason);
}

json_t *event_to_json(const struct event *event)
{
    const struct incident *incident = &event->incident;
    bool has_closed = event->type == EVENT_CLOSED;
    struct buffer description = {0};
    event_describe(&description, event);
    return json_pack(
        "{so ss so so so so ss so so so sI so so so so so}", "event",
        event->number ? json_integer(event->number) : json_null(), "type",
        event_type_name(event->type), "incident", incident_id_to_json(incident->id), "asset",
        dq_json_from_text(incident->asset), "time", time_to_json(event->time), "opened",
        time_to_json(incident->opened), "kind", incident_kind_name(incident->kind), "rule",
        dq_json_from_text(incident->rule), "first", dq_json_from_text(incident->first), "last",
        dq_json_from_text(incident->last), "partitions", (json_int_t)incident->partitions,
        "description", dq_json_from_buffer(&description), "origin",
        incident_id_to_json(incident->origin), "split_from",
        incident_id_to_json(has_closed ? 0 : event->other), "joined",
        incident_id_to_json(has_closed ? event->other : 0), "waiver",
        event->type == EVENT_WAIVED ? waiver_to_json(&incident->waiver) : json_null());
}

json_t *events_to_json(const struct event_list *events)
{
    json_t *all = json_array();
    for (size_t i = 0; i < events->count; i++)
        dq_json_collect(&all, event_to_json(&events->items[i]));
    return all;
}

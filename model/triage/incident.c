#include "model/triage/incident.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/base/hash.h"

#define ID_MASK ((UINT64_C(1) << 4 * INCIDENT_ID_DIGITS) - 1)

static const struct {
    const char *name;
    enum mark mark;
    uint64_t tag; /* of its series */
} kinds[] = {
    [INCIDENT_RULE] = {"rule", MARK_FAILED, 0},
    [INCIDENT_ERROR] = {"error", MARK_ERROR, 1},
    [INCIDENT_RULE_CHANGED] = {"rule_changed", MARK_RULE_CHANGED, 2},
    [INCIDENT_ROWS_LOST] = {"rows_lost", MARK_ROWS_LOST, 5},
    [INCIDENT_THIN] = {"thin", MARK_THIN, 3},
    [INCIDENT_MISSING] = {"missing", MARK_MISSING, 4},
    [INCIDENT_LATE] = {"late", MARK_LATE, 6},
    [INCIDENT_ANOMALY] = {"anomaly", MARK_ANOMALY, 7},
};

uint64_t incident_series(enum incident_kind kind, uint64_t subject)
{
    return hash_mix(hash_mix(subject) + kinds[kind].tag);
}

uint64_t incident_new_id(const struct incident *incident, uint64_t salt)
{
    uint64_t hash = hash_mix(hash_bytes(bytes_of(incident->asset)) + incident->series);
    hash = hash_mix(hash + hash_bytes(bytes_of(incident->first ? incident->first : "")));
    return hash_mix(hash + salt) % ID_MASK + 1;
}

struct incident_id_text incident_id_text(uint64_t id)
{
    struct incident_id_text out;
    snprintf(out.text, sizeof out.text, "%0*" PRIx64, INCIDENT_ID_DIGITS, id & ID_MASK);
    return out;
}

json_t *incident_id_to_json(uint64_t id)
{
    return id ? json_string(incident_id_text(id).text) : json_null();
}

const char *incident_kind_name(enum incident_kind kind)
{
    return kinds[kind].name;
}

enum mark incident_mark(enum incident_kind kind)
{
    return kinds[kind].mark;
}

enum mark incident_current_mark(const struct incident *incident)
{
    return incident->waiver.id ? MARK_WAIVED : incident_mark(incident->kind);
}

const char *incident_title(const struct incident *incident)
{
    return incident->rule ? incident->rule : incident_kind_name(incident->kind);
}

struct waiver waiver_of_incident(const struct incident *incident)
{
    return (struct waiver){.asset = incident->asset,
                           .first = incident->first,
                           .last = incident->last,
                           .rule = incident_title(incident),
                           .series = incident->series};
}

void incident_describe_span(struct buffer *out, const struct incident *incident)
{
    if (!incident->first)
        return;
    buffer_puts(out, incident->first);
    if (incident->partitions > 1 && incident->last)
        buffer_printf(out, " to %s, %s partitions", incident->last,
                      format_count(incident->partitions).text);
}

static void describe_change(struct buffer *out, const struct incident *incident)
{
    const char *was = incident->expects, *now = incident->detail;
    buffer_puts(out, now ? "redefined while failing" : "removed while failing");
    if (was && now && *now && strcmp(was, now) != 0)
        buffer_printf(out, " (was %s, now %s)", was, now);
}

static void describe_thinness(struct buffer *out, const struct incident *incident)
{
    buffer_puts(out, incident->partitions > 1 ? "the last has " : "");
    format_counted(out, incident->rows, "row", "rows");
    if (incident->is_shared)
        buffer_puts(out, incident->rows > 0 ? " as its share of a backfill" : " from a backfill");
    if (!incident->is_shared || incident->rows > 0)
        buffer_printf(out, ", usually about %s", format_count(incident->usual_rows).text);
}

void incident_describe_finding(struct buffer *out, const struct incident *incident)
{
    const char *scope = incident->is_shared ? ", counting a whole backfill" : "";
    if (incident->kind == INCIDENT_RULE && incident->failed != COUNT_UNKNOWN) {
        format_counted(out, incident->failed, "row", "rows");
        buffer_puts(out, scope);
    } else if (incident->kind == INCIDENT_RULE) {
        buffer_puts(out, "fails");
    } else if (incident->kind == INCIDENT_RULE_CHANGED) {
        describe_change(out, incident);
    } else if (incident->kind == INCIDENT_ROWS_LOST) {
        format_counted(out, incident->failed, "row", "rows");
        if (incident->detail)
            buffer_printf(out, " that failed went unrepaired, and %s", incident->detail);
        else
            buffer_printf(out, " that failed %s gone or null, not repaired",
                          incident->failed == 1 ? "is" : "are");
        buffer_puts(out, scope);
    } else if (incident->kind == INCIDENT_THIN) {
        describe_thinness(out, incident);
    } else if (incident->detail) {
        buffer_puts(out, incident->detail);
    }
}

void incident_describe(struct buffer *out, const struct incident *incident)
{
    bool counted = incident->kind == INCIDENT_RULE && incident->failed != COUNT_UNKNOWN;
    bool span_says_all =
        incident->kind == INCIDENT_MISSING || (incident->kind == INCIDENT_RULE && !counted);
    if (incident->first) {
        incident_describe_span(out, incident);
        if (span_says_all)
            return;
        bool one_thin = incident->kind == INCIDENT_THIN && incident->partitions == 1;
        buffer_puts(out, counted ? ", " : one_thin ? " has " : ": ");
    }
    incident_describe_finding(out, incident);
}

json_t *waiver_to_json(const struct waiver *waiver)
{
    return json_pack("{sI so so so so so so so}", "id", (json_int_t)waiver->id, "asset",
                     dq_json_from_text(waiver->asset), "from", dq_json_from_text(waiver->first),
                     "to", dq_json_from_text(waiver->last), "rule", dq_json_from_text(waiver->rule),
                     "reason", dq_json_from_text(waiver->reason), "by",
                     dq_json_from_text(waiver->who), "time", time_to_json(waiver->time));
}

json_t *incident_to_json(const struct incident *incident)
{
    struct buffer description = {0};
    incident_describe(&description, incident);
    json_t *json = json_pack(
        "{so so so ss so so so sI so so so so so}", "id", incident_id_to_json(incident->id),
        "opened", incident->id ? time_to_json(incident->opened) : json_null(), "asset",
        dq_json_from_text(incident->asset), "kind", incident_kind_name(incident->kind), "rule",
        dq_json_from_text(incident->rule), "first", dq_json_from_text(incident->first), "last",
        dq_json_from_text(incident->last), "partitions", (json_int_t)incident->partitions, "failed",
        count_to_json(incident->failed), "cause",
        incident->cause ? json_incref(incident->cause) : json_array(), "run",
        incident->run ? json_integer(incident->run) : json_null(), "description",
        dq_json_from_buffer(&description), "waiver",
        incident->waiver.id ? waiver_to_json(&incident->waiver) : json_null());
    if (!json_is_object(incident->anomaly) || dq_json_add_missing(json, incident->anomaly))
        return json;
    json_decref(json);
    return NULL;
}

json_t *incidents_to_json(const struct incident_list *incidents)
{
    json_t *all = json_array();
    for (size_t i = 0; i < incidents->count; i++)
        dq_json_collect(&all, incident_to_json(&incidents->items[i]));
    return all;
}

/* After a write, only the rows of `incidents` that it moved are held against their identities. */
#include <stdlib.h>

#include "db/bookkeeping.h"
#include "db/events.h"
#include "db/late.h"
#include "model/triage/identity.h"

/* In `history->moved`, the bytes of the head follow each key. */
struct incident_key {
    uint64_t series;
    int64_t waiver;
    struct bytes head;
};

void identities_note(struct history *history, uint64_t series, struct bytes head, int64_t waiver)
{
    struct incident_key key = {.series = series, .waiver = waiver, .head.size = head.size};
    buffer_append(&history->moved, &key, sizeof key);
    buffer_append(&history->moved, head.data, head.size);
}

dq_status identities_note_all(struct history *history, struct sql sql, struct dq_error *err)
{
    struct arena arena = {0};
    struct query query = query_start(history, &arena, sql, err);
    while (query_next(&query)) {
        uint64_t series = query_hash(&query);
        struct bytes head = query_blob(&query);
        identities_note(history, series, head, query_int(&query));
    }
    arena_free(&arena);
    return query_end(&query);
}

struct settling {
    struct history *history;
    const struct asset_row *asset;
    int64_t time;
    bool looks_for_late; /* even if none was late before */
    struct dq_error *err;
    struct arena *arena;
    struct buffer keys;          /* struct incident_key */
    struct buffer before, after; /* struct identity */
};

static int compare_keys(const void *a, const void *b)
{
    const struct incident_key *first = a, *second = b;
    if (first->series != second->series)
        return first->series < second->series ? -1 : 1;
    if (first->waiver != second->waiver)
        return first->waiver < second->waiver ? -1 : 1;
    return bytes_compare(first->head, second->head);
}

/* `sql` gives the columns of `identities`. */
static dq_status read_identities(struct settling *settling, struct sql sql, struct buffer *out)
{
    struct query query = query_start(settling->history, settling->arena, sql, settling->err);
    while (query_next(&query)) {
        struct identity identity = {.incident.asset = query_name(&query)};
        identity.incident.series = query_hash(&query);
        identity.head = query_blob(&query);
        identity.incident.waiver.id = query_int(&query);
        identity_read(&query, &identity.incident);
        identity.widest.first = query_text(&query);
        identity.widest.last = query_text(&query);
        identity.widest.partitions = query_int(&query);
        buffer_append(out, &identity, sizeof identity);
    }
    DQ_TRY(query_end(&query));
    return buffer_status(out, settling->err);
}

void identity_read(struct query *query, struct incident *out)
{
    out->id = query_hash(query);
    out->origin = query_hash(query);
    out->opened = query_time(query);
    out->kind = query_enum(query, INCIDENT_ANOMALY);
    out->rule = query_text(query);
    out->first = query_text(query);
    out->last = query_text(query);
    out->partitions = query_int(query);
}

#define AT_KEY " WHERE (i.asset, i.series, i.head, i.waiver) = (?1, ?2, ?3, +?4)"

static dq_status read_both_sides(struct settling *settling, const struct incident_key *key)
{
    struct sql sql =
        SQL("SELECT i.asset, i.series, head, i.waiver, 0, 0, coalesce(?5,"
            " (SELECT time FROM runs WHERE id = first.run), (SELECT time FROM partitions AS p"
            " JOIN states ON id = state WHERE p.asset = ?1 AND p.place = first_place)),"
            " i.kind, last.rule, first.first_label, last.last_label, i.partitions, NULL, NULL, "
            "0" INCIDENTS_WITH_ENDS AT_KEY,
            sql_text(settling->asset->name), sql_hash(key->series), sql_blob(key->head),
            sql_int(key->waiver),
            settling->time == WITHOUT_EVENTS ? sql_text(NULL) : sql_int(settling->time));
    DQ_TRY(read_identities(settling, sql, &settling->after));
    sql.text = "DELETE FROM identities AS i" AT_KEY " RETURNING *";
    sql.n_values = 4;
    return read_identities(settling, sql, &settling->before);
}

/* Takes the identities of the moved rows out of their table. */
static dq_status read_moved(struct settling *settling)
{
    struct bytes rest = buffer_bytes(&settling->history->moved);
    DQ_TRY(buffer_status(&settling->history->moved, settling->err));
    for (struct incident_key key; bytes_take(&rest, &key, sizeof key);) {
        key.head.data = rest.data;
        bytes_skip(&rest, key.head.size);
        buffer_append(&settling->keys, &key, sizeof key);
    }
    DQ_TRY(buffer_status(&settling->keys, settling->err));
    struct incident_key *keys = (struct incident_key *)settling->keys.data;
    size_t count = settling->keys.size / sizeof *keys;
    if (count > 1)
        qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_keys(&keys[i - 1], &keys[i]) != 0)
            DQ_TRY(read_both_sides(settling, &keys[i]));
    }
    return DQ_OK;
}

#define STORED_LATE " FROM identities WHERE asset = ? AND series = ?"
#define LATE_SQL(settling, text)                                                                   \
    SQL(text, sql_text((settling)->asset->name), sql_hash(incident_series(INCIDENT_LATE, 0)))

/* Lateness has no row in `incidents`, so the id that it comes with serves as its head. */
static dq_status add_late(struct settling *settling, struct incident_list late)
{
    for (size_t i = 0; i < late.count; i++) {
        struct identity identity = {.incident = late.items[i],
                                    .head = {(const char *)&late.items[i].id, sizeof(uint64_t)}};
        buffer_append(&settling->after, &identity, sizeof identity);
    }
    return buffer_status(&settling->after, settling->err);
}

/* Any write may end the lateness that was seen, or make a gap of it. */
static dq_status read_late(struct settling *settling)
{
    struct incident_list late;
    struct label_range whole = {.asset = settling->asset->name};
    size_t size = settling->before.size;
    DQ_TRY(read_identities(settling, LATE_SQL(settling, "DELETE" STORED_LATE " RETURNING *"),
                           &settling->before));
    if (settling->before.size == size && !settling->looks_for_late)
        return DQ_OK;
    DQ_TRY(late_in_range(settling->history, settling->arena, &whole, &late, settling->err));
    return add_late(settling, late);
}

#define IDENTITY_VALUES(incident)                                                                  \
    sql_hash((incident)->id), sql_hash((incident)->origin), sql_int((incident)->opened),           \
        sql_int((incident)->kind), sql_text((incident)->rule), sql_text((incident)->first),        \
        sql_text((incident)->last), sql_int((incident)->partitions)

static dq_status save_identity(struct settling *settling, const struct identity *identity)
{
    const struct incident *incident = &identity->incident;
    return sql_run(
        settling->history,
        SQL("REPLACE INTO identities VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            sql_text(incident->asset), sql_hash(incident->series), sql_blob(identity->head),
            sql_int(incident->waiver.id), IDENTITY_VALUES(incident),
            sql_text(identity->widest.first), sql_text(identity->widest.last),
            sql_int(identity->widest.partitions)),
        settling->err);
}

static dq_status save_event(struct settling *settling, struct event event)
{
    return sql_run(settling->history,
                   SQL("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                       sql_int(settling->time), sql_int(event.type), sql_int(event.is_news),
                       sql_hash(event.other), sql_text(event.incident.asset),
                       IDENTITY_VALUES(&event.incident), sql_int(event.incident.waiver.id)),
                   settling->err);
}

static dq_status save_events(struct settling *settling, struct identity_list before,
                             struct identity_list after)
{
    for (size_t i = 0; i < before.count; i++) {
        int64_t goes_on = 0;
        if (before.items[i].same)
            continue;
        DQ_TRY(sql_number(settling->history,
                          SQL("SELECT 1 FROM identities WHERE origin = ? AND waiver = 0",
                              sql_hash(before.items[i].incident.origin)),
                          &goes_on, settling->err));
        DQ_TRY(save_event(settling, identity_departure(&before.items[i], !goes_on)));
    }
    for (size_t i = 0; i < after.count; i++) {
        struct event event;
        if (identity_arrival(&after.items[i], &event))
            DQ_TRY(save_event(settling, event));
    }
    return DQ_OK;
}

static struct identity_list list_of(const struct buffer *buffer)
{
    return (struct identity_list){(struct identity *)buffer->data,
                                  buffer->size / sizeof(struct identity)};
}

/* The last event's number salts new ids: a recurrence gets another, and yet every upgraded copy of
 * an older history gets the same. */
static dq_status settle(struct settling *settling)
{
    int64_t last = 0;
    DQ_TRY(read_moved(settling));
    if (settling->time != WITHOUT_EVENTS)
        DQ_TRY(read_late(settling));
    struct identity_list before = list_of(&settling->before), after = list_of(&settling->after);
    if (before.count + after.count == 0)
        return DQ_OK;
    DQ_TRY(sql_number(settling->history, PLAIN_SQL("SELECT max(id) FROM events"), &last,
                      settling->err));
    DQ_TRY(identities_match(settling->arena, before, after, settling->asset->timed, (uint64_t)last,
                            settling->err));
    for (size_t i = 0; i < after.count; i++)
        DQ_TRY(save_identity(settling, &after.items[i]));
    return settling->time == WITHOUT_EVENTS ? DQ_OK : save_events(settling, before, after);
}

static void settling_free(struct settling *settling)
{
    buffer_free(&settling->keys);
    buffer_free(&settling->before);
    buffer_free(&settling->after);
}

static dq_status settle_asset(struct history *history, const struct asset_row *asset, int64_t time,
                              bool looks_for_late, struct dq_error *err)
{
    struct arena arena = {0};
    struct settling settling = {.history = history,
                                .asset = asset,
                                .time = time,
                                .looks_for_late = looks_for_late,
                                .err = err,
                                .arena = &arena};
    dq_status status = settle(&settling);
    buffer_free(&history->moved);
    settling_free(&settling);
    arena_free(&arena);
    return status;
}

dq_status identities_settle(struct history *history, const struct asset_row *asset, int64_t time,
                            struct dq_error *err)
{
    return settle_asset(history, asset, time, false, err);
}

dq_status identities_open_late(struct history *history, const struct asset_row *asset,
                               struct dq_error *err)
{
    return settle_asset(history, asset, history_now(history), true, err);
}

dq_status history_look_for_late(struct history *history, struct dq_error *err)
{
    struct arena arena = {0};
    DQ_TRY(sql_begin_writing(history, err));
    struct query query =
        query_start(history, &arena, PLAIN_SQL("SELECT name, timed FROM assets"), err);
    while (query_next(&query)) {
        struct asset_row asset = {.name = query_name(&query)};
        asset.timed = query_int(&query);
        if (query.status == DQ_OK)
            query.status = identities_open_late(history, &asset, err);
    }
    arena_free(&arena);
    return sql_finish(history, query_end(&query), err);
}

static dq_status recognise_late(struct settling *settling, struct incident_list late)
{
    DQ_TRY(
        read_identities(settling, LATE_SQL(settling, "SELECT *" STORED_LATE), &settling->before));
    DQ_TRY(add_late(settling, late));
    struct identity_list after = list_of(&settling->after);
    DQ_TRY(identities_match(settling->arena, list_of(&settling->before), after, true, 0,
                            settling->err));
    for (size_t i = 0; after.items && i < after.count; i++)
        late.items[i] = after.items[i].incident;
    return DQ_OK;
}

dq_status identities_recognise_late(struct history *history, struct arena *arena,
                                    struct incident_list late, struct dq_error *err)
{
    if (late.count == 0)
        return DQ_OK;
    struct settling settling = {.history = history,
                                .asset = &(struct asset_row){.name = late.items[0].asset},
                                .err = err,
                                .arena = arena};
    dq_status status = recognise_late(&settling, late);
    settling_free(&settling);
    return status;
}

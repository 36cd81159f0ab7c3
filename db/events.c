#include "db/events.h"

#include "db/bookkeeping.h"

dq_status history_events(struct history *history, struct arena *arena,
                         const struct event_filter *filter, struct event_list *out,
                         struct dq_error *err)
{
    struct asset_row asset;
    *out = (struct event_list){0};
    if (filter->asset)
        DQ_TRY(asset_find(history, filter->asset, &asset, err));
    struct query query = query_start(
        history, arena,
        SQL("SELECT e.id, e.time, type, is_news, other, e.asset, incident, origin, opened, kind,"
            " e.rule, e.first_label, e.last_label, partitions, " WAIVER_COLUMNS
            " FROM events AS e LEFT JOIN waivers ON waivers.id = waiver"
            " WHERE e.id > ?1 AND e.asset = coalesce(?2, e.asset)"
            " AND (NOT ?4 OR type = ?5 AND other = 0 AND (is_news OR waiver != 0))"
            " ORDER BY e.id LIMIT ?3",
            sql_int(filter->after), sql_text(filter->asset), sql_int(filter->limit),
            sql_int(filter->only_endings), sql_int(EVENT_CLOSED)),
        err);
    while (query_next(&query)) {
        struct event event = {.number = query_int(&query)};
        event.time = query_time(&query);
        event.type = query_enum(&query, EVENT_WAIVED);
        event.is_news = query_int(&query);
        event.other = query_hash(&query);
        event.incident.asset = event.incident.waiver.asset = query_name(&query);
        identity_read(&query, &event.incident);
        waiver_read(&query, &event.incident.waiver);
        query_add(&query, &event, sizeof event);
    }
    out->items = query_take(&query, sizeof *out->items, &out->count);
    return query_end(&query);
}

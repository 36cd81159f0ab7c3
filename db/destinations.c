/* A destination has had every event up to its `through`. After a call that failed in part,
 * `deliveries` holds the assets that it has had more of. */
#include "db/destinations.h"

#include <stdlib.h>

#include "db/secret.h"
#include "db/sql.h"

/* One salt serves them all, so that a call works out one digest. */
static dq_status admit(struct history *history, struct arena *arena, const char *address,
                       uint64_t *digest, struct dq_error *err)
{
    struct query query =
        query_start(history, arena,
                    SQL("SELECT coalesce((SELECT salt FROM destinations), randomblob(?))",
                        sql_int(SECRET_SALT_SIZE)),
                    err);
    struct bytes salt = query_next(&query) ? query_blob(&query) : (struct bytes){0};
    DQ_TRY(query_end(&query));
    if (salt.size != SECRET_SALT_SIZE)
        return sql_damaged(history, "it holds an impossible value", err);
    DQ_TRY(secret_disguise(address, salt.data, digest, err));
    return sql_run(history,
                   SQL("INSERT OR IGNORE INTO destinations"
                       " SELECT ?, ?, true, coalesce(max(id), 0) FROM events",
                       sql_hash(*digest), sql_blob(salt)),
                   err);
}

dq_status history_destination(struct history *history, const char *address, uint64_t *digest,
                              struct dq_error *err)
{
    struct arena arena = {0};
    DQ_TRY(sql_begin_writing(history, err));
    dq_status status = admit(history, &arena, address, digest, err);
    arena_free(&arena);
    return sql_finish(history, status, err);
}

static int compare_assets(const void *a, const void *b)
{
    return strcmp(((const struct event *)a)->incident.asset,
                  ((const struct event *)b)->incident.asset);
}

/* Takes the asset's events after the number `had` from `all`, which is sorted by asset. */
static struct event_list take_events(struct event_list *all, const char *asset, int64_t had)
{
    struct event_list own = {.items = all->items};
    for (; all->count > 0 && strcmp(all->items->incident.asset, asset) <= 0; all->count--) {
        const struct event *event = all->items++;
        if (event->number > had && strcmp(event->incident.asset, asset) == 0)
            own.items[own.count++] = *event;
    }
    return own;
}

/* The row gives an asset, the last event of it that was delivered, whether it is yet to be
 * introduced, and whether it is still there: one that never ran goes with its schedule. */
static dq_status add_asset(struct query *assets, struct event_list *all)
{
    struct incident_filter filter = {.asset = query_name(assets), .with_anomalies = true};
    struct event_list events = take_events(all, filter.asset, query_int(assets));
    bool is_first = query_int(assets), is_known = query_int(assets);
    struct incident_list open = {0};
    struct news news;
    if (assets->status != DQ_OK || (events.count == 0 && !is_first))
        return assets->status;
    if (is_known)
        DQ_TRY(history_incidents(assets->history, assets->arena, &filter, &open, assets->err));
    DQ_TRY(news_gather(assets->arena, filter.asset, events, open, is_first, &news, assets->err));
    if (news.count > 0)
        query_add(assets, &news, sizeof news);
    return assets->status;
}

static dq_status read_news(struct history *history, struct arena *arena, uint64_t destination,
                           struct news_list *out, struct dq_error *err)
{
    struct event_filter filter = {.limit = INT64_MAX};
    struct event_list events;
    struct sql sql =
        SQL("SELECT through FROM destinations WHERE digest = ?", sql_hash(destination));
    DQ_TRY(sql_number(history, sql, &filter.after, err));
    DQ_TRY(history_events(history, arena, &filter, &events, err));
    out->through = events.count > 0 ? events.items[events.count - 1].number : filter.after;
    qsort(events.items, events.count, sizeof *events.items, compare_assets);
    sql = SQL(
        "SELECT name, d.through, is_new AND d.through IS NULL, name IN (SELECT name FROM assets)"
        " FROM (SELECT name FROM assets UNION SELECT asset FROM events WHERE id > ?2)"
        " JOIN destinations ON digest = ?1"
        " LEFT JOIN deliveries AS d ON destination = ?1 AND asset = name ORDER BY name",
        sql_hash(destination), sql_int(filter.after));
    struct query assets = query_start(history, arena, sql, err);
    while (query_next(&assets))
        assets.status = add_asset(&assets, &events);
    out->items = query_take(&assets, sizeof *out->items, &out->count);
    return query_end(&assets);
}

dq_status history_news(struct history *history, struct arena *arena, uint64_t destination,
                       struct news_list *out, struct dq_error *err)
{
    *out = (struct news_list){0};
    DQ_TRY(sql_begin_reading(history, err));
    return sql_finish(history, read_news(history, arena, destination, out, err), err);
}

static dq_status note_delivery(struct history *history, uint64_t destination, const char *asset,
                               int64_t through, struct dq_error *err)
{
    struct sql sql = SQL("REPLACE INTO deliveries VALUES (?1, ?3, ?2)", sql_hash(destination),
                         sql_int(through), sql_text(asset));
    if (asset)
        return sql_run(history, sql, err);
    sql.n_values = 2;
    sql.text = "DELETE FROM deliveries WHERE destination = ?1 AND through <= ?2";
    DQ_TRY(sql_run(history, sql, err));
    sql.text = "UPDATE destinations SET is_new = false, through = max(through, ?2)"
               " WHERE digest = ?1 AND (is_new OR through < ?2)";
    return sql_run(history, sql, err);
}

dq_status history_note_delivery(struct history *history, uint64_t destination, const char *asset,
                                int64_t through, struct dq_error *err)
{
    DQ_TRY(sql_begin_writing(history, err));
    return sql_finish(history, note_delivery(history, destination, asset, through, err), err);
}

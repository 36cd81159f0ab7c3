/* A waiver names the findings that it accepted, so that a later failure is not among them. */
#include <pwd.h>
#include <time.h>
#include <unistd.h>

#include "db/bookkeeping.h"
#include "db/waivers.h"

/* `rule` may also name a kind. A range A..B is accepted whole or not at all. */
static dq_status accept_findings(struct history *history, const struct waiver *waiver,
                                 struct place_range places, struct dq_error *err)
{
    int named = -1;
    for (int kind = INCIDENT_ERROR; waiver->rule && kind <= INCIDENT_ANOMALY; kind++)
        named = strcmp(waiver->rule, incident_kind_name(kind)) == 0 ? kind : named;
    struct time_span to = {.end = INT64_MAX};
    label_span(waiver->last, &to);
    return sql_run(history,
                   SQL("INSERT INTO waived_findings SELECT asset, first_label, ?1, series,"
                       " fingerprint FROM findings JOIN partitions USING (asset, place)"
                       " WHERE asset = ?2 AND place BETWEEN ?3 AND ?4 AND (reach > ?8) IS NOT TRUE"
                       " AND waiver = 0 AND kind != ?5 AND"
                       " coalesce(series = ?9, ?6 IS NULL OR rule = ?6 OR kind = ?7)",
                       sql_int(waiver->id), sql_text(waiver->asset), sql_blob(places.low),
                       sql_blob(places.high), sql_int(INCIDENT_MISSING), sql_text(waiver->rule),
                       sql_int(named), sql_int(to.end),
                       waiver->series ? sql_hash(waiver->series) : sql_text(NULL)),
                   err);
}

/* Findings that an earlier waiver has accepted get it too. */
static dq_status accept_change(struct history *history, const struct waiver *waiver,
                               struct place_range places, struct dq_error *err)
{
    return sql_run(history,
                   SQL("INSERT INTO waived_findings SELECT asset, first_label, ?, series, ?"
                       " FROM findings WHERE asset = ? AND series = ? AND place BETWEEN ? AND ?",
                       sql_int(waiver->id), sql_hash(FINGERPRINT_OF_ADOPTION),
                       sql_text(waiver->asset), sql_hash(waiver->series), sql_blob(places.low),
                       sql_blob(places.high)),
                   err);
}

static bool takes_in(const struct waiver *waiver, enum incident_kind kind)
{
    return !waiver->rule || strcmp(waiver->rule, incident_kind_name(kind)) == 0;
}

static dq_status accept_gap(struct history *history, const struct waiver *waiver, struct gap gap,
                            struct dq_error *err)
{
    if (gap.waiver != 0)
        return DQ_OK;
    return sql_run(history,
                   SQL("INSERT INTO waived_gaps VALUES (?, ?, ?, ?, ?)", sql_text(waiver->asset),
                       sql_int(waiver->id), sql_int(gap.first), sql_int(gap.last),
                       sql_int(gap.step)),
                   err);
}

/* What was accepted as late stays so when a later partition makes a gap of it. */
static dq_status accept_gaps(struct history *history, struct arena *arena,
                             const struct asset_row *asset, const struct waiver *waiver,
                             struct dq_error *err)
{
    struct incident_list gaps = {0};
    struct late_parts late = {0};
    struct label_range range = {asset->name, waiver->first, waiver->last};
    if (takes_in(waiver, INCIDENT_MISSING))
        DQ_TRY(gaps_list(history, arena, asset, &range, &gaps, err));
    if (takes_in(waiver, INCIDENT_LATE))
        DQ_TRY(late_parts(history, arena, &range, &late, err));
    for (size_t i = 0; i < gaps.count; i++)
        DQ_TRY(accept_gap(history, waiver, gap_of(&gaps.items[i]), err));
    for (size_t i = 0; i < late.gaps.count; i++)
        DQ_TRY(accept_gap(history, waiver, late.gaps.items[i], err));
    return DQ_OK;
}

static dq_status sign_waiver(struct arena *arena, struct waiver *waiver, struct dq_error *err)
{
    char room[4096];
    struct passwd entry, *user = NULL;
    if (!waiver->reason || waiver->reason[strspn(waiver->reason, " \t\r\n")] == '\0')
        return dq_fail(err, "a waiver needs a reason");
    if (waiver->time == 0)
        waiver->time = time(NULL);
    if (waiver->who)
        return DQ_OK;
    getpwuid_r(geteuid(), &entry, room, sizeof room, &user);
    waiver->who =
        user ? arena_strdup(arena, user->pw_name) : arena_printf(arena, "user %u", geteuid());
    return waiver->who ? DQ_OK : dq_no_memory(err);
}

/* Narrows the waiver to the open incident that it names. */
static dq_status aim_waiver(struct history *history, struct arena *arena, struct waiver *waiver,
                            struct dq_error *err)
{
    struct incident_list open;
    struct incident_filter filter = {.asset = waiver->asset, .with_anomalies = true};
    DQ_TRY(history_incidents(history, arena, &filter, &open, err));
    for (size_t i = 0; i < open.count; i++) {
        const struct incident *incident = &open.items[i];
        if (strcmp(incident_id_text(incident->id).text, waiver->incident) != 0)
            continue;
        waiver->first = incident->first;
        waiver->last = incident->last;
        waiver->rule = incident_title(incident);
        waiver->series = incident->series;
        return DQ_OK;
    }
    return dq_fail(err, "%s: %s has no open incident '%s'; `dqview status` lists them",
                   history->path, waiver->asset, waiver->incident);
}

static dq_status waive(struct history *history, struct arena *arena, struct waiver *waiver,
                       struct incident_list *accepted, struct dq_error *err)
{
    struct asset_row asset;
    struct place_range places;
    DQ_TRY(asset_find(history, waiver->asset, &asset, err));
    if (takes_in(waiver, INCIDENT_LATE))
        DQ_TRY(identities_open_late(history, &asset, err));
    if (waiver->incident)
        DQ_TRY(aim_waiver(history, arena, waiver, err));
    struct label_range range = {.first = waiver->first, .last = waiver->last};
    DQ_TRY(asset_range(history, arena, &asset, &range, &places, err));
    if (waiver->series && !waiver->last) /* the unnamed partition, and no open end */
        DQ_TRY(asset_place(arena, &asset, NULL, &places.high, err));
    DQ_TRY(sql_number(history, PLAIN_SQL("SELECT coalesce(max(id), 0) + 1 FROM waivers"),
                      &waiver->id, err));
    int64_t changes = sqlite3_total_changes64(history->db);
    DQ_TRY(accept_findings(history, waiver, places, err));
    if (waiver->adopts)
        DQ_TRY(accept_change(history, waiver, places, err));
    DQ_TRY(accept_gaps(history, arena, &asset, waiver, err));
    if (sqlite3_total_changes64(history->db) == changes) {
        waiver->id = 0;
        return DQ_OK;
    }
    DQ_TRY(sql_run(history,
                   SQL("INSERT INTO waivers VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL)",
                       sql_int(waiver->id), sql_text(waiver->asset), sql_text(waiver->first),
                       sql_text(waiver->last), sql_text(waiver->rule), sql_text(waiver->reason),
                       sql_text(waiver->who), sql_int(waiver->time)),
                   err));
    DQ_TRY(rescan_range(history, &asset, places, err));
    DQ_TRY(identities_settle(history, &asset, waiver->time, err));
    return incidents_of_waiver(history, arena, waiver, accepted, err);
}

dq_status history_waive(struct history *history, struct arena *arena, struct waiver *waiver,
                        struct incident_list *accepted, struct dq_error *err)
{
    *accepted = (struct incident_list){0};
    waiver->id = 0;
    DQ_TRY(sign_waiver(arena, waiver, err));
    DQ_TRY(sql_begin_writing(history, err));
    dq_status status = sql_finish(history, waive(history, arena, waiver, accepted, err), err);
    if (status != DQ_OK)
        waiver->id = 0;
    return status;
}

static dq_status revoke_waiver(struct history *history, struct arena *arena,
                               const struct waiver *revocation, struct incident_list *reopened,
                               struct dq_error *err)
{
    struct asset_row asset;
    DQ_TRY(asset_find(history, revocation->asset, &asset, err));
    DQ_TRY(incidents_of_waiver(history, arena, revocation, reopened, err));
    for (size_t i = 0; i < reopened->count; i++)
        reopened->items[i].waiver = (struct waiver){0};
    struct sql sql =
        SQL("UPDATE waivers SET revoked_reason = ?3, revoked_by = ?4, revoked_time = ?5"
            " WHERE asset = ?1 AND id = ?2 AND revoked_time IS NULL",
            sql_text(asset.name), sql_int(revocation->id), sql_text(revocation->reason),
            sql_text(revocation->who), sql_int(revocation->time));
    DQ_TRY(sql_run(history, sql, err));
    if (sqlite3_changes64(history->db) == 0)
        return dq_fail(err,
                       "%s: %s has no waiver %lld in force; `dqview status --waived` lists them",
                       history->path, asset.name, (long long)revocation->id);
    sql.n_values = 2;
    sql.text = "DELETE FROM waived_findings WHERE asset = ?1 AND waiver = ?2";
    DQ_TRY(sql_run(history, sql, err));
    sql.text = "DELETE FROM waived_gaps WHERE asset = ?1 AND waiver = ?2";
    DQ_TRY(sql_run(history, sql, err));
    DQ_TRY(rescan_asset(history, &asset, err));
    return identities_settle(history, &asset, revocation->time, err);
}

dq_status history_revoke(struct history *history, struct arena *arena, struct waiver *revocation,
                         struct incident_list *reopened, struct dq_error *err)
{
    *reopened = (struct incident_list){0};
    DQ_TRY(sign_waiver(arena, revocation, err));
    DQ_TRY(sql_begin_writing(history, err));
    return sql_finish(history, revoke_waiver(history, arena, revocation, reopened, err), err);
}

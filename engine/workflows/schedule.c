#include "engine/workflows/schedule.h"

static dq_status amend(struct history *history, struct arena *arena, const char *asset,
                       json_t **changes, struct dq_error *err)
{
    struct asset_timing timing;
    DQ_TRY(history_timing(history, arena, asset, &timing, err));
    if (timing.schedule.step == 0)
        return dq_fail(err, "%s has no schedule to amend; give the option 'every'", asset);
    json_t *whole = arena_keep(arena, schedule_to_json(&timing.schedule));
    json_t *dates = json_incref(dq_json_member(whole, "except"));
    json_t *added = dq_json_member(*changes, "except");
    if (!arena_keep(arena, dates) || (added && json_array_extend(dates, added) != 0) ||
        json_object_update(whole, *changes) != 0 || json_object_set(whole, "except", dates) != 0)
        return dq_no_memory(err);
    *changes = whole;
    return DQ_OK;
}

dq_status schedule_change(struct history *history, struct arena *arena, const char *asset,
                          json_t *changes, struct dq_error *err)
{
    if (!dq_json_member(changes, "every"))
        DQ_TRY(amend(history, arena, asset, &changes, err));
    return history_declare(history, (struct declaration){.asset = asset, .schedule = changes},
                           &(bool){false}, err);
}

dq_status schedule_report(struct history *history, struct arena *arena, const char *asset,
                          struct schedule_report *out, struct dq_error *err)
{
    *out = (struct schedule_report){.asset = asset};
    DQ_TRY(history_timing(history, arena, asset, &out->timing, err));
    struct overdue first = overdue_at(&out->timing.schedule, out->timing.last, BEFORE_ANY_DEADLINE);
    out->deadline = first.next_deadline;
    if (!out->timing.last.label || out->deadline == INT64_MAX)
        return DQ_OK;
    out->next = label_spell(arena, out->timing.last.label, first.next);
    return out->next ? DQ_OK : dq_no_memory(err);
}

json_t *schedule_report_to_json(const struct schedule_report *report)
{
    const struct schedule *schedule = &report->timing.schedule;
    json_t *json = json_pack("{so}", "asset", dq_json_from_text(report->asset));
    json_t *state = json_pack(
        "{sb sb so so so}", "declared", schedule->is_declared, "live", schedule->is_live, "last",
        dq_json_from_text(report->timing.last.label), "next", dq_json_from_text(report->next),
        "deadline", report->deadline == INT64_MAX ? json_null() : time_to_json(report->deadline));
    bool failed = json_object_update_new(json, schedule_to_json(schedule)) != 0;
    failed |= json_object_update_new(json, state) != 0;
    if (failed)
        json_decref(json);
    return failed ? NULL : json;
}

#include "engine/workflows/status.h"

dq_status status_check(struct history *history, struct arena *arena,
                       const struct status_request *request, struct status_report *out,
                       struct dq_error *err)
{
    struct incident_filter filter = {
        .asset = request->asset, .with_waived = request->with_waived, .with_anomalies = true};
    struct incident_list all;
    DQ_TRY(history_incidents(history, arena, &filter, &all, err));
    *out = (struct status_report){.incidents.items = all.items,
                                  .anomalies.items = ARENA_RAW(arena, struct incident, all.count)};
    if (!out->anomalies.items)
        return dq_no_memory(err);
    for (size_t i = 0; i < all.count; i++) {
        bool is_anomaly = all.items[i].kind == INCIDENT_ANOMALY;
        struct incident_list *list = is_anomaly ? &out->anomalies : &out->incidents;
        *(is_anomaly ? &out->open_anomalies : &out->open_incidents) += all.items[i].waiver.id == 0;
        list->items[list->count++] = all.items[i];
    }
    out->success =
        out->open_incidents == 0 && (out->open_anomalies == 0 || !request->anomalies_fail);
    return DQ_OK;
}

json_t *status_report_to_json(const struct status_report *report)
{
    return json_pack("{so so sb}", "incidents", incidents_to_json(&report->incidents), "anomalies",
                     incidents_to_json(&report->anomalies), "success", report->success);
}

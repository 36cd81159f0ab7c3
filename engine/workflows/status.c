#include "engine/workflows/status.h"

dq_status status_check(struct history *history, struct arena *arena, const char *asset,
                       bool with_waived, struct status_report *out, struct dq_error *err)
{
    struct incident_filter filter = {.asset = asset, .with_waived = with_waived};
    *out = (struct status_report){0};
    DQ_TRY(history_incidents(history, arena, &filter, &out->incidents, err));
    for (size_t i = 0; i < out->incidents.count; i++)
        out->open += out->incidents.items[i].waiver.id == 0;
    return DQ_OK;
}

json_t *status_report_to_json(const struct status_report *report)
{
    return json_pack("{so}", "incidents", incidents_to_json(&report->incidents));
}

#include "model/watch/anomaly.h"

const char *anomaly_id(struct arena *arena, const json_t *anomaly)
{
    const char *column = dq_json_text(dq_json_member(anomaly, "column"));
    const char *measure = dq_json_text(dq_json_member(anomaly, "measure"));
    return arena_printf(arena, "%s%s%s", column ? column : "", column ? "|" : "",
                        measure ? measure : "");
}

bool anomaly_is_of_size(const json_t *anomaly)
{
    return dq_json_is_word(dq_json_member(anomaly, "measure"), "rows");
}

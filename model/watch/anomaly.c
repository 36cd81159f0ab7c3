#include "model/watch/anomaly.h"

json_t *anomaly_new(const char *column, const char *measure, json_t *value, json_t *usual,
                    const char *words)
{
    struct buffer description = {0};
    buffer_printf(&description, "%s%s%s", column ? column : "", column ? ": " : "", words);
    return json_pack("{so ss so so so}", "column", dq_json_from_text(column), "measure", measure,
                     "value", value, "usual", usual, "description",
                     dq_json_from_buffer(&description));
}

const char *anomaly_id(struct arena *arena, const json_t *anomaly)
{
    const char *column = dq_json_text(dq_json_member(anomaly, "column"));
    const char *measure = dq_json_text(dq_json_member(anomaly, "measure"));
    return arena_printf(arena, "%s%s%s", column ? column : "", column ? "|" : "",
                        measure ? measure : "");
}

const char *anomaly_subject(const json_t *anomaly)
{
    const char *column = dq_json_text(dq_json_member(anomaly, "column"));
    const char *measure = dq_json_text(dq_json_member(anomaly, "measure"));
    return column ? column : measure ? measure : "";
}

const char *anomaly_description(const json_t *anomaly)
{
    const char *description = dq_json_text(dq_json_member(anomaly, "description"));
    return description ? description : "";
}

bool anomaly_is_of_size(const json_t *anomaly)
{
    return dq_json_is_word(dq_json_member(anomaly, "measure"), "rows");
}

bool anomaly_is_thin(const json_t *anomaly)
{
    return dq_json_is_word(dq_json_member(anomaly, "measure"), "thin");
}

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

bool anomaly_is_told_otherwise(const json_t *anomaly, const char *label)
{
    return dq_json_member(anomaly, "rule") ||
           (label && dq_json_is_word(dq_json_member(anomaly, "measure"), "thin"));
}

static bool is_step(const json_t *anomaly)
{
    return json_is_true(dq_json_member(anomaly, "lasting"));
}

static bool has_step(const json_t *anomalies, const char *subject)
{
    for (size_t i = 0; i < json_array_size(anomalies); i++) {
        const json_t *anomaly = json_array_get(anomalies, i);
        if (is_step(anomaly) && strcmp(anomaly_subject(anomaly), subject) == 0)
            return true;
    }
    return false;
}

dq_status anomalies_carry(struct arena *arena, const json_t *earlier, json_t *now, json_t **out,
                          struct dq_error *err)
{
    *out = now;
    for (size_t i = 0; i < json_array_size(earlier); i++) {
        json_t *anomaly = json_array_get(earlier, i);
        if (!is_step(anomaly) || has_step(now, anomaly_subject(anomaly)))
            continue;
        if (*out == now)
            *out = arena_keep(arena, now ? dq_json_copy(now) : json_array());
        DQ_TRY(dq_json_push(*out, json_incref(anomaly), err));
    }
    return DQ_OK;
}

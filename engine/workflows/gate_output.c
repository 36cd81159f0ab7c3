/* The gate's verdict in words and as JSON. */
#include "engine/workflows/gate.h"

void gate_reading_describe(struct buffer *out, const struct gate_reading *reading)
{
    buffer_puts(out, "read ");
    if (reading->rows == COUNT_UNKNOWN)
        buffer_puts(out, "the rows");
    else
        format_counted(out, reading->rows, "row", "rows");
    buffer_printf(out, " of %s%s%s again, and compared their hash with that of ",
                  reading->table ? reading->table : "", reading->table ? " in " : "",
                  reading->source);
    format_counted(out, reading->runs, "run", "runs");
}

/* Takes over `json`, and returns it; NULL if memory runs out. */
static json_t *add_readings(json_t *json, const struct gate_verdict *verdict)
{
    json_t *readings = verdict->n_readings ? json_array() : NULL;
    for (size_t i = 0; i < verdict->n_readings; i++) {
        const struct gate_reading *reading = &verdict->readings[i];
        struct buffer text = {0};
        gate_reading_describe(&text, reading);
        dq_json_collect(&readings,
                        json_pack("{so so sI so so}", "source", dq_json_from_text(reading->source),
                                  "table", dq_json_from_text(reading->table), "runs",
                                  (json_int_t)reading->runs, "rows", count_to_json(reading->rows),
                                  "description", dq_json_from_buffer(&text)));
    }
    if (verdict->n_readings == 0 || json_object_set_new(json, "databases", readings) == 0)
        return json;
    json_decref(json);
    return NULL;
}

json_t *gate_verdict_to_json(const struct gate_verdict *verdict)
{
    const struct label_range *range = &verdict->range;
    json_t *blockers = json_array();
    for (size_t i = 0; i < verdict->n_blockers; i++) {
        const struct gate_blocker *blocker = &verdict->blockers[i];
        json_t *item = json_pack(
            "{so ss so so sI}", "partition", dq_json_from_text(blocker->partition), "kind",
            blocker->kind, "rule", dq_json_from_text(blocker->rule), "description",
            dq_json_from_text(blocker->description), "partitions", (json_int_t)blocker->partitions);
        dq_json_collect(&blockers, item);
    }
    json_t *json =
        json_pack("{so so so sb sI sI so}", "asset", dq_json_from_text(range->asset), "from",
                  dq_json_from_text(range->first), "to", dq_json_from_text(range->last), "open",
                  verdict->is_open, "partitions", (json_int_t)verdict->partitions, "waived",
                  (json_int_t)verdict->waived, "blockers", blockers);
    return add_readings(json, verdict);
}

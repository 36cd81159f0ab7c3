#include "engine/workflows/gate.h"

#include "engine/workflows/gate_checks.h"

dq_status gate_add_blocker(struct gate *gate, struct gate_blocker blocker)
{
    gate->problems += blocker.partitions;
    buffer_append(&gate->blockers, &blocker, sizeof blocker);
    return blocker.description ? buffer_status(&gate->blockers, gate->err)
                               : dq_no_memory(gate->err);
}

dq_status gate_block(struct gate *gate, const char *partition, const char *kind,
                     const char *description)
{
    return gate_add_blocker(gate, (struct gate_blocker){partition, kind, NULL, description, 1});
}

static dq_status check_incidents(struct gate *gate, const struct incident_list *incidents)
{
    for (size_t i = 0; i < incidents->count; i++) {
        const struct incident *incident = &incidents->items[i];
        if (incident->kind == INCIDENT_ANOMALY && !gate->request->anomalies_block)
            continue;
        if (incident->waiver.id != 0) {
            gate->waived += incident->partitions;
            continue;
        }
        struct buffer text = {0};
        if (incident->kind == INCIDENT_LATE && incident->partitions > 1)
            buffer_printf(&text, "%s partitions through %s, ",
                          format_count(incident->partitions).text, incident->last);
        if (incident->kind != INCIDENT_MISSING)
            incident_describe_finding(&text, incident);
        else if (incident->partitions > 1)
            buffer_printf(&text, "%s partitions never validated, through %s",
                          format_count(incident->partitions).text, incident->last);
        else
            buffer_puts(&text, "never validated");
        DQ_TRY(gate_add_blocker(
            gate, (struct gate_blocker){incident->first, incident_kind_name(incident->kind),
                                        incident->rule, arena_take_text(gate->arena, &text),
                                        incident->partitions}));
    }
    return DQ_OK;
}

static dq_status check(struct gate *gate, struct gate_verdict *out)
{
    DQ_TRY(history_survey(gate->history, gate->arena, &gate->request->range, &gate->survey,
                          gate->err));
    DQ_TRY(gate_check_holes(gate));
    DQ_TRY(check_incidents(gate, &gate->survey.gaps));
    DQ_TRY(check_incidents(gate, &gate->survey.incidents));
    DQ_TRY(gate_check_inputs(gate));
    *out = (struct gate_verdict){
        .range = gate->request->range,
        .is_open = gate->blockers.size == 0,
        .blockers = (void *)arena_copy(gate->arena, gate->blockers.data, gate->blockers.size),
        .n_blockers = gate->blockers.size / sizeof *out->blockers,
        .readings = (void *)arena_copy(gate->arena, gate->readings.data, gate->readings.size),
        .n_readings = gate->readings.size / sizeof *out->readings,
        .partitions = gate->survey.partitions.count,
        .problems = gate->problems,
        .waived = gate->waived,
    };
    return out->blockers && out->readings ? DQ_OK : dq_no_memory(gate->err);
}

dq_status gate_check(struct history *history, struct arena *arena,
                     const struct gate_request *request, struct progress *progress,
                     struct gate_verdict *out, struct dq_error *err)
{
    struct gate gate = {history, arena, request, progress, .err = err};
    dq_status status = check(&gate, out);
    buffer_free(&gate.blockers);
    buffer_free(&gate.readings);
    return status;
}

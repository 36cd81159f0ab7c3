/* Whether each partition in the gate's range is still as it was validated or waived. */
#include "engine/run/receipt.h"
#include "engine/run/replay.h"
#include "engine/sources/databases/database.h"
#include "engine/workflows/gate_checks.h"
#include "model/run/inputs.h"
#include "model/triage/gaps.h"

/* What has become of a run's inputs. */
struct inspection {
    struct run *run;
    struct input_list inputs;
    bool is_stored; /* or its asset has no store */
};

static dq_status block_input(struct gate *gate, const char *partition, const struct input *input)
{
    if (input->earlier)
        return gate_block(
            gate, partition, "changed",
            arena_printf(gate->arena,
                         "the earlier partition %s has come or changed since it was validated",
                         input->earlier));
    const char *path = dq_json_text(json_array_get(input->record.paths, 0));
    const char *others =
        json_array_size(input->record.paths) > 1 ? ", or another of its files," : "";
    const char *what = input->state == SOURCE_UNREACHABLE ? "cannot be read"
                       : input->record.hash               ? "has changed since it was validated"
                       : input->was_read                  ? "was recorded without a hash"
                                                          : "is there now, and was never validated";
    return gate_block(gate, partition, input->state == SOURCE_CHANGED ? "changed" : "unreachable",
                      input->why
                          ? arena_printf(gate->arena, "its source cannot be read: %s", input->why)
                          : arena_printf(gate->arena, "%s%s%s %s",
                                         input->is_lookup ? "the lookup table " : "",
                                         path ? path : "its source", others, what));
}

static dq_status note_reading(struct gate *gate, struct run *run, const struct input *input)
{
    struct location location;
    if (input->earlier || (input->state != SOURCE_UNCHANGED && input->state != SOURCE_CHANGED))
        return DQ_OK;
    DQ_TRY(location_of_record(&run->arena, &input->record, &location, gate->err));
    if (!location_is_database(&location))
        return DQ_OK;
    bool is_counted =
        input->state == SOURCE_UNCHANGED && !input->is_lookup && !run_filter_hash(run);
    struct gate_reading added = {location.paths[0], location.table, 1,
                                 is_counted ? run->rows : COUNT_UNKNOWN};
    struct gate_reading *known = (struct gate_reading *)gate->readings.data;
    for (size_t i = 0; i < gate->readings.size / sizeof added; i++) {
        if (strcmp(known[i].source, added.source) != 0 || !text_equal(known[i].table, added.table))
            continue;
        known[i].runs++;
        bool is_unknown = known[i].rows == COUNT_UNKNOWN || added.rows == COUNT_UNKNOWN;
        known[i].rows = is_unknown ? COUNT_UNKNOWN : known[i].rows + added.rows;
        return DQ_OK;
    }
    if (!arena_own_text(gate->arena, &added.source) || !arena_own_text(gate->arena, &added.table))
        return dq_no_memory(gate->err);
    buffer_append(&gate->readings, &added, sizeof added);
    return buffer_status(&gate->readings, gate->err);
}

static dq_status inspect_run(struct gate *gate, struct inspection *out)
{
    DQ_TRY(
        run_inputs(&gate->cache, gate->history, out->run, gate->progress, &out->inputs, gate->err));
    for (size_t i = 0; i < out->inputs.count; i++)
        DQ_TRY(note_reading(gate, out->run, &out->inputs.items[i]));
    out->is_stored = true;
    return gate->survey.has_store
               ? run_is_stored(gate->history, gate->cache.vfs, out->run, &out->is_stored, gate->err)
               : DQ_OK;
}

static dq_status check_run(struct gate *gate, const struct partition_state *partition,
                           const struct inspection *seen)
{
    for (size_t i = 0; i < seen->inputs.count; i++) {
        if (input_is_stale(&seen->inputs.items[i]))
            DQ_TRY(block_input(gate, partition->label, &seen->inputs.items[i]));
    }
    /* A failure says enough by itself. */
    if (seen->is_stored || mark_is_failing(partition->mark))
        return DQ_OK;
    return gate_block(gate, partition->label, "not_stored",
                      "its store does not hold this data; run `dqview materialize`");
}

static dq_status check_partition(struct gate *gate, const struct partition_state *partition)
{
    if (partition->overtaken)
        return DQ_OK;
    if (partition->status == RUN_SKIPPED)
        return gate_block(gate, partition->label, "skipped", "its newest run was skipped");
    if (partition->partial)
        DQ_TRY(gate_block(gate, partition->label, "partial", "its newest run left rules out"));
    const struct inspection *backfills = (const struct inspection *)gate->backfills.data;
    for (size_t i = gate->backfills.size / sizeof *backfills; i-- > 0;) {
        if (backfills[i].run->id == partition->run)
            return check_run(gate, partition, &backfills[i]);
    }
    struct inspection seen = {0};
    DQ_TRY(history_load_run(gate->history, partition->run, HISTORY_HEADER, &seen.run, gate->err));
    dq_status status = inspect_run(gate, &seen);
    if (status == DQ_OK)
        status = check_run(gate, partition, &seen);
    if (seen.run->backfill.count > 0)
        buffer_append(&gate->backfills, &seen, sizeof seen);
    if (seen.run->backfill.count == 0 || gate->backfills.failed)
        run_free(seen.run);
    return status == DQ_OK ? buffer_status(&gate->backfills, gate->err) : status;
}

static dq_status check_still_absent(struct gate *gate, const char *label, const char *path)
{
    struct source_request request = {.location = {.paths = &path, .n_paths = 1},
                                     .progress = gate->progress,
                                     .vfs = gate->cache.vfs};
    enum presence presence = PRESENCE_GONE;
    DQ_TRY(source_look(&request, &presence, gate->err));
    if (presence == PRESENCE_UNKNOWN && path_is_url(path))
        return gate_block(gate, label, "unreachable",
                          arena_printf(gate->arena, "it may have come: %s", gate->err->message));
    return presence == PRESENCE_THERE
               ? gate_block(
                     gate, label, "changed",
                     arena_printf(gate->arena, "%s is there now, and was never validated", path))
               : DQ_OK;
}

/* A waiver accepted that nothing came. `other` tells where the partition's data would be. */
static dq_status check_waived_gap(struct gate *gate, const struct incident *gap,
                                  const struct run *other)
{
    const char *own = dq_json_text(json_array_get(other->source.paths, 0));
    size_t count = 0;
    const char **labels = gap_labels(gate->arena, &gate->survey.schedule, gap, 0,
                                     gap->waiver.id ? GAP_LISTED_LIMIT : 0, &count);
    if (!labels)
        return dq_no_memory(gate->err);
    for (size_t i = 0; i < count; i++) {
        const char *label = labels[i], *path = replay_suggest_source(gate->arena, other, label);
        if (!path)
            return dq_no_memory(gate->err);
        if (*path && !text_equal(path, own))
            DQ_TRY(check_still_absent(gate, label, path));
    }
    return DQ_OK;
}

static dq_status check_waived_gaps(struct gate *gate)
{
    const struct incident_list *gaps = &gate->survey.gaps;
    struct run *other = NULL;
    int64_t id = 0;
    if (gaps->count > 0)
        DQ_TRY(
            history_newest_sourced_run(gate->history, gate->request->range.asset, &id, gate->err));
    if (id == 0)
        return DQ_OK;
    dq_status status = history_load_run(gate->history, id, HISTORY_HEADER, &other, gate->err);
    for (size_t i = 0; status == DQ_OK && i < gaps->count; i++)
        status = check_waived_gap(gate, &gaps->items[i], other);
    run_free(other);
    return status;
}

dq_status gate_check_inputs(struct gate *gate)
{
    gate->cache.vfs = vfs_new(&gate->cache.arena, NULL, gate->progress);
    dq_status status = gate->cache.vfs ? check_waived_gaps(gate) : dq_no_memory(gate->err);
    for (size_t i = 0; status == DQ_OK && i < gate->survey.partitions.count; i++)
        status = check_partition(gate, &gate->survey.partitions.items[i]);
    const struct inspection *backfills = (const struct inspection *)gate->backfills.data;
    for (size_t i = 0; i < gate->backfills.size / sizeof *backfills; i++)
        run_free(backfills[i].run);
    buffer_free(&gate->backfills);
    arena_free(&gate->cache.arena);
    return status;
}

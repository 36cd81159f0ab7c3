#include "engine/workflows/import/arrival.h"

#include <stdlib.h>

#include "engine/workflows/import/readers.h"
#include "model/run/origin.h"

/* Seconds by which the clocks of two machines that are both looked after may differ. */
enum { CLOCK_DRIFT = 5 * 60 };

static const char *spell_time(struct run *run, int64_t time)
{
    return dq_json_text(arena_keep(&run->arena, time_to_json(time)));
}

/* The numbers of the writer's history would name other runs here. So would the name of a frame's
 * data, which is its run's number. */
static dq_status forget_run_numbers(struct run *run, struct dq_error *err)
{
    const json_t *lookups = dq_json_member(run->extra, "lookups");
    for (size_t i = 0; i < json_array_size(lookups); i++) {
        const json_t *seen = dq_json_member(json_array_get(lookups, i), "partitions");
        for (size_t j = 0; j < json_array_size(seen); j++) {
            json_t *partition = json_array_get(seen, j);
            if (!dq_json_member(partition, "run"))
                continue;
            const char *data = member_text(partition, "data");
            if (data &&
                strtoll(data, NULL, 16) == json_integer_value(json_object_get(partition, "run")))
                DQ_TRY(dq_json_put(partition, "data", json_false(), err));
            DQ_TRY(dq_json_put(partition, "run", json_null(), err));
        }
    }
    return DQ_OK;
}

/* The file's time is the best guess at the true one. A pass from far ahead is not worth a guess,
 * which could put it after a failure: history_record dates it before every other run. */
static dq_status set_clock_back(struct run *run, int64_t written, struct dq_error *err)
{
    struct run now = {0};
    run_start_clock(&now);
    bool passed = run_succeeded(run->status);
    if (run->time <= now.time + CLOCK_SKEW || (passed && run->time > now.time + CLOCK_DRIFT))
        return DQ_OK;
    const char *claimed = spell_time(run, run->time);
    run->time = DQ_MAX(DQ_MIN(written, now.time), 0);
    /* Within that second, a failure has the last word. */
    run->micros = passed ? 0 : run->time == now.time ? now.micros : MICROS_PER_SECOND - 1;
    return claimed ? run_add_note(run, err,
                                  "its time, %s, is in the future, so it is dated to when its file "
                                  "was written",
                                  claimed)
                   : dq_no_memory(err);
}

dq_status arrival_read(struct bytes contents, const struct found_file *file,
                       const struct import_request *request, struct parcel *parcel,
                       struct dq_error *err)
{
    struct run *run = parcel->run;
    struct run_file_id id;
    DQ_TRY(run_file_read(contents, parcel, &id, err));
    if ((request->asset && !text_equal(request->asset, run->asset)) ||
        (request->partition && !text_equal(request->partition, run->partition)))
        return dq_fail(err, "a run file names its own asset and partition, so it takes neither the "
                            "option 'asset' nor the option 'partition'");
    DQ_TRY(forget_run_numbers(run, err));
    DQ_TRY(set_clock_back(run, file->written, err));
    return imported_set_origin(run, id.text, FROM_OUTBOX, file->path, err);
}

dq_status arrival_remark(struct history *history, const struct found_file *file, struct run *run,
                         const char **out, struct dq_error *err)
{
    int64_t newest = 0;
    *out = NULL;
    if (run->time > file->written + CLOCK_DRIFT) {
        const char *start = spell_time(run, run->time), *written = spell_time(run, file->written);
        *out = start && written
                   ? arena_printf(&run->arena,
                                  "run %lld began at %s, but its file is of %s: if its machine's "
                                  "clock is ahead, it hides the runs between",
                                  (long long)run->id, start, written)
                   : NULL;
        return *out ? DQ_OK : dq_no_memory(err);
    }
    DQ_TRY(history_newest_run(history, run->asset, run->partition, 0, &newest, err));
    if (run_succeeded(run->status) || newest == run->id)
        return DQ_OK;
    *out = arena_printf(&run->arena,
                        "run %lld came late: run %lld began after it, and is the "
                        "partition's newest",
                        (long long)run->id, (long long)newest);
    return *out ? DQ_OK : dq_no_memory(err);
}

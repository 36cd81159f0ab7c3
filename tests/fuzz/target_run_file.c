/* An input is a run file, or the JSON in one, which no fuzzer could get past the checksum. A run
 * that is accepted must be recorded, and everything must be readable afterwards. */
#include "db/queries.h"
#include "db/sql.h"
#include "engine/run/outbox/run_file.h"
#include "tests/fuzz/targets.h"

static void read_back(struct history *history, int64_t first, int64_t second, const char *asset)
{
    struct arena arena = {0};
    struct dq_error err;
    struct compared_runs compared;
    struct asset_list assets;
    struct incident_list incidents;
    struct range_survey survey;
    fuzz_require(history_compare(history, first, second, &compared, &err) == DQ_OK, err.message);
    fuzz_render(compared.after);
    json_decref(comparison_to_json(&compared.comparison));
    compared_runs_free(&compared);
    fuzz_require(history_assets(history, &arena, RECENT_LIMIT, &assets, &err) == DQ_OK,
                 err.message);
    fuzz_require(
        history_incidents(history, &arena, &(struct incident_filter){0}, &incidents, &err) == DQ_OK,
        err.message);
    fuzz_require(history_survey(history, &arena, &(struct label_range){.asset = asset}, &survey,
                                &err) == DQ_OK,
                 err.message);
    arena_free(&arena);
}

/* It comes again with every rule passing, and that run is held against it. */
static void record_twice(struct parcel parcel)
{
    static struct history *history;
    struct dq_error err;
    struct run *run = parcel.run;
    if (!history)
        fuzz_require(history_open(fuzz_path("runs.db"), HISTORY_CREATE, &history, &err) == DQ_OK,
                     err.message);
    fuzz_require(sql_begin_writing(history, &err) == DQ_OK, err.message);
    fuzz_require(history_record(history, run, parcel.replace, &err) == DQ_OK, err.message);
    int64_t first = run->id;
    read_back(history, first, first, run->asset);
    for (size_t i = 0; i < run->n_rules; i++)
        run->rules[i].status = RULE_PASSED;
    fuzz_require(history_record(history, run, false, &err) == DQ_OK, err.message);
    read_back(history, first, run->id, run->asset);
    fuzz_require(sql_finish(history, DQ_INVALID, &err) == DQ_INVALID, "the runs are undone");
}

bool fuzz_run_file(struct fuzz_input input)
{
    struct dq_error err = {0};
    struct parcel parcel = {.run = run_new()};
    struct run_file_id id;
    fuzz_require(parcel.run, "there is memory");
    bool accepted =
        fuzz_accepted(is_run_file(input.bytes) ? run_file_read(input.bytes, &parcel, &id, &err)
                                               : parcel_parse(input.bytes, &parcel, &err),
                      &err);
    if (accepted) {
        fuzz_render(parcel.run);
        record_twice(parcel);
    }
    run_free(parcel.run);
    return accepted;
}

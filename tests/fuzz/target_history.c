/* An input is "TABLE COLUMN VALUE": the value takes that column's place throughout a small
 * history. The compressed columns get the value compressed, so that it reaches our parsers. */
#include <stdio.h>
#include <zstd.h>

#include "db/destinations.h"
#include "db/sql.h"
#include "model/export/export.h"
#include "tests/fuzz/targets.h"

static const char *const partitions[] = {"2026-12-01", "2026-12-01", "2026-12-02", "2026-12-05"};

static uint64_t destination;

static struct history *make_history(void)
{
    struct history *history = NULL;
    struct dq_error err;
    fuzz_require(history_open(fuzz_path("history.db"), HISTORY_CREATE, &history, &err) == DQ_OK,
                 err.message);
    fuzz_require(history_destination(history, "fuzz", &destination, &err) == DQ_OK, err.message);
    for (size_t i = 0; i < DQ_COUNT(partitions); i++) {
        struct run *run = fuzz_validate(FUZZ_TABLE, fuzz_table_schema()->document);
        fuzz_require(run, "the table can be validated");
        run->partition = partitions[i];
        run->time = (int64_t)i;
        fuzz_require(history_record(history, run, false, &err) == DQ_OK, err.message);
        run_free(run);
    }
    return history;
}

static bool damage(struct history *history, struct bytes input)
{
    char start[80], table[32], column[32], sql[128];
    int used = 0;
    snprintf(start, sizeof start, "%.*s", (int)input.size, input.data);
    if (sscanf(start, "%31[a-z_] %31[a-z_] %n", table, column, &used) != 2)
        return false;
    bytes_skip(&input, (size_t)used);
    snprintf(sql, sizeof sql, "UPDATE OR IGNORE \"%s\" SET \"%s\" = ?", table, column);
    sqlite3_stmt *update = NULL;
    if (sqlite3_prepare_v2(history->db, sql, -1, &update, NULL) != SQLITE_OK)
        return false;

    struct buffer packed = {0};
    if (strcmp(column, "sample") == 0 || strcmp(column, "keys") == 0) {
        size_t room = ZSTD_compressBound(input.size);
        size_t size = ZSTD_compress(buffer_extend(&packed, room), room, input.data, input.size, 1);
        sqlite3_bind_blob(update, 1, packed.data, (int)size, SQLITE_STATIC);
    } else if (strstr(column, "place")) {
        sqlite3_bind_blob(update, 1, input.data, (int)input.size, SQLITE_STATIC);
    } else {
        sqlite3_bind_text(update, 1, input.data, (int)input.size, SQLITE_STATIC);
    }
    bool done = sqlite3_step(update) == SQLITE_DONE;
    sqlite3_finalize(update);
    buffer_free(&packed);
    return done;
}

static bool read_runs(struct history *history, bool thorough)
{
    struct dq_error err = {0};
    struct compared_runs compared;
    if (!fuzz_accepted(history_compare(history, 1, 2, &compared, &err), &err))
        return false;
    fuzz_render(compared.after);
    json_decref(comparison_to_json(&compared.comparison));
    compared.after->partition = "2026-12-03";
    if (thorough)
        fuzz_accepted(history_record(history, compared.after, false, &err), &err);
    compared_runs_free(&compared);
    return true;
}

static bool read_summaries(struct history *history)
{
    struct arena arena = {0};
    struct dq_error err = {0};
    struct asset_list assets;
    struct partition_list listed;
    struct incident_list incidents;
    struct range_survey survey;
    struct news_list news;
    struct buffer messages = {0};
    struct label_range all = {.asset = "fuzz"};
    struct incident_filter filter = {.with_waived = true};
    bool ok = fuzz_accepted(history_assets(history, &arena, RECENT_LIMIT, &assets, &err), &err);
    ok &= fuzz_accepted(history_partitions(history, &arena, "fuzz", 0, &listed, &err), &err);
    ok &= fuzz_accepted(history_incidents(history, &arena, &filter, &incidents, &err), &err);
    ok &= fuzz_accepted(history_survey(history, &arena, &all, &survey, &err), &err);
    ok &= fuzz_accepted(history_news(history, &arena, destination, &news, &err), &err);
    for (size_t i = 0; i < news.count; i++)
        export_message(&messages, &news.items[i], "history.db");
    buffer_free(&messages);
    arena_free(&arena);
    return ok;
}

bool fuzz_history(struct fuzz_input input)
{
    static struct history *history;
    if (!history)
        history = make_history();
    struct dq_error err;
    fuzz_require(sql_begin_writing(history, &err) == DQ_OK, err.message);
    bool accepted = damage(history, input.bytes);
    if (accepted) {
        accepted = read_summaries(history);
        accepted &= read_runs(history, input.thorough);
    }
    fuzz_require(sql_finish(history, DQ_INVALID, &err) == DQ_INVALID, "the damage is undone");
    return accepted;
}

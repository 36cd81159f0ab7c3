/* What a Great Expectations result is about: its asset, partition, time and data. Releases 0.10,
 * 0.18 and 1.x keep each of them in another place. */
#include <ctype.h>
#include <unistd.h>

#include "engine/io/files.h"
#include "engine/workflows/import/readers.h"
#include "model/base/calendar.h"
#include "model/base/members.h"
#include "model/base/url.h"
#include "model/triage/label.h"

static const json_t *in_meta(const json_t *result, const char *key, const char *inner)
{
    const json_t *value = dq_json_member(dq_json_member(result, "meta"), key);
    return inner ? dq_json_member(value, inner) : value;
}

static const char *first_text(const json_t *a, const json_t *b)
{
    return dq_json_text(dq_json_is_text(a) ? a : b);
}

bool gx_is_result(const json_t *document)
{
    return json_object_get(document, "results") || json_object_get(document, "statistics");
}

/* 2026-12-01T04:05:00+00:00 or 20261201T040500.000000Z. */
static bool read_time(const char *text, int64_t *time)
{
    struct moment moment;
    char whole_seconds[sizeof "20261201T040500"] = {0};
    if (!text)
        return false;
    if (!parse_moment(bytes_of(text), &moment))
        return label_time(memcpy(whole_seconds, text, strnlen(text, sizeof whole_seconds - 1)),
                          time);
    *time = moment.seconds - moment.offset;
    return true;
}

dq_status gx_result_time(const json_t *result, int64_t *time, struct dq_error *err)
{
    if (read_time(dq_json_text(in_meta(result, "run_id", "run_time")), time) ||
        read_time(dq_json_text(in_meta(result, "validation_time", NULL)), time) ||
        read_time(dq_json_text(in_meta(result, "batch_markers", "ge_load_time")), time) ||
        read_time(dq_json_text(in_meta(result, "run_id", NULL)), time))
        return DQ_OK;
    return dq_fail(err, "meta: there is no time of the run");
}

/* The longest end of `text` that reads as a time, such as 20261201T03 of logs_20261201T03. */
static const char *time_at_end(const char *text)
{
    int64_t ignored = 0;
    for (const char *at = text; at && *at; at++) {
        if (isdigit((uint8_t)*at) && (at == text || !isdigit((uint8_t)at[-1])) &&
            label_time(at, &ignored))
            return at;
    }
    return NULL;
}

/* 2026-12-01T03 from {"year", "month", "day", "hour"}; empty without a year. */
static void write_batch_time(struct buffer *out, const json_t *identifiers)
{
    static const char *const parts[][2] = {
        {"year", ""}, {"month", "-"}, {"day", "-"}, {"hour", "T"}};
    for (size_t i = 0; i < DQ_COUNT(parts) && dq_json_member(identifiers, parts[i][0]); i++) {
        const json_t *part = dq_json_member(identifiers, parts[i][0]);
        buffer_puts(out, parts[i][1]);
        if (imported_count(part) != COUNT_UNKNOWN)
            buffer_printf(out, "%02lld", (long long)imported_count(part));
        else
            dq_json_write_plain(out, part);
    }
}

static const char *run_name(const json_t *result)
{
    return first_text(in_meta(result, "run_id", "run_name"), in_meta(result, "run_id", NULL));
}

/* The data names a partition better than the run does, whose name may be only when it ran. */
static dq_status choose_partition(const json_t *result, const char *data, struct run *run,
                                  struct dq_error *err)
{
    struct buffer parts = {0};
    write_batch_time(&parts, dq_json_member(in_meta(result, "active_batch_definition", NULL),
                                            "batch_identifiers"));
    if (parts.size == 0)
        write_batch_time(&parts, in_meta(result, "batch_parameters", NULL));
    const char *batch_time = arena_take_text(&run->arena, &parts);
    const char *file = data ? strrchr(data, '/') : NULL;
    file = file ? file + 1 : data ? data : "";
    const char *stem = arena_copy(&run->arena, file, strcspn(file, "."));
    const char *folder = path_folder(&run->arena, data ? data : "");
    if (!batch_time || !stem || !folder)
        return dq_no_memory(err);
    const char *candidates[] = {
        dq_json_text(in_meta(result, "batch_parameters", "partition")),
        time_at_end(stem),
        batch_time,
        time_at_end(folder),
        time_at_end(run_name(result)),
        !data                           ? run_name(result)
        : strcmp(stem, run->asset) != 0 ? stem
                                        : NULL,
    };
    for (size_t i = 0; i < DQ_COUNT(candidates) && !run->partition; i++)
        run->partition = candidates[i] && *candidates[i] ? candidates[i] : NULL;
    return DQ_OK;
}

/* A relative path counts from the project's root, which is some folder above the result's file. */
static dq_status locate_data(struct run *run, const char *data, const char *result_path,
                             struct dq_error *err)
{
    const char *found = NULL;
    for (const char *folder = path_is_url(result_path) || path_is_url(data) ? "/" : result_path;
         !found && strcmp(folder, "/") != 0;) {
        if (!(folder = path_folder(&run->arena, folder)))
            return dq_no_memory(err);
        DQ_TRY(path_absolute(&run->arena, folder, data, &found, err));
        found = access(found, F_OK) == 0 ? found : NULL;
    }
    if (!found)
        DQ_TRY(path_absolute(&run->arena, NULL, data, &found, err));
    run->source.paths = arena_keep(&run->arena, json_pack("[o]", dq_json_from_text(found)));
    return run->source.paths ? DQ_OK : dq_no_memory(err);
}

static dq_status read_source(const json_t *batch, const char *data, const char *result_path,
                             struct run *run, struct dq_error *err)
{
    const json_t *options = dq_json_member(batch, "reader_options");
    if (!data)
        return DQ_OK;
    if (strstr(data, "://") && !url_has_scheme(data, URL_S3 URL_WEB))
        return run_add_note(run, err, "the data was %s, which dqview cannot read", data);
    json_t *given = run->source.options = arena_keep(&run->arena, json_object());
    if (!given ||
        !dq_json_put_text(
            given, "delimiter",
            first_text(dq_json_member(options, "sep"), dq_json_member(options, "delimiter"))) ||
        !dq_json_put_text(given, "encoding", member_text(options, "encoding")))
        return dq_no_memory(err);
    return locate_data(run, data, result_path, err);
}

dq_status gx_read_origin(const json_t *result, const char *path, struct run *run,
                         struct dq_error *err)
{
    const char *suite = first_text(dq_json_member(result, "suite_name"),
                                   in_meta(result, "expectation_suite_name", NULL));
    const json_t *batch =
        in_meta(result, in_meta(result, "batch_spec", NULL) ? "batch_spec" : "batch_kwargs", NULL);
    if (!suite || !*suite)
        return dq_fail(err, "there is no suite's name");
    if (!run->asset)
        run->asset = first_text(in_meta(result, "active_batch_definition", "data_asset_name"),
                                dq_json_member(batch, "data_asset_name"));
    if (!run->asset && !(run->asset = path_stem(&run->arena, suite)))
        return dq_no_memory(err);
    if (!dq_json_put_text(run->labels, "suite", suite) ||
        !dq_json_put_text(run->labels, "run_name", run_name(result)))
        return dq_no_memory(err);
    DQ_TRY(gx_result_time(result, &run->time, err));
    const char *data = first_text(dq_json_member(batch, "path"), dq_json_member(batch, "s3"));
    if (data && !(data = url_concealed(&run->arena, data)))
        return dq_no_memory(err);
    DQ_TRY(choose_partition(result, data, run, err));
    return read_source(batch, data, path, run, err);
}

#include "db/bookkeeping.h"

#include "model/base/compress.h"

enum { GONE_POSITION = -1 };

/* A partition's last failing runs, up to the id ?4: a bound on what a new run has to look for. */
#define WATCHED_RUNS                                                                               \
    "SELECT id FROM runs WHERE has_keys AND asset = ?1 AND label IS ?2 AND primary_key = ?3"       \
    " AND id <= ?4 ORDER BY id DESC LIMIT 16"

static dq_status compress_text(const struct buffer *text, struct buffer *out, struct dq_error *err)
{
    DQ_TRY(buffer_status(text, err));
    return text_compress(buffer_bytes(text), out, err);
}

static dq_status expand_blob(const struct history *history, struct bytes blob, struct buffer *out,
                             struct dq_error *err)
{
    dq_status status = text_expand(blob, out, err);
    return status == DQ_INVALID ? sql_damaged(history, "its evidence cannot be unpacked", err)
                                : status;
}

static dq_status compress_keys(const struct key_set *keys, struct buffer *out, struct dq_error *err)
{
    struct buffer text = {0};
    key_set_pack(&text, keys);
    dq_status status = compress_text(&text, out, err);
    buffer_free(&text);
    return status;
}

static dq_status write_one(struct history *history, int64_t run, int64_t position,
                           const struct rule_evidence *evidence, struct dq_error *err)
{
    struct buffer text = {0}, sample = {0}, keys = {0}, lost = {0};
    if (evidence->rows)
        dq_json_write(&text, evidence->rows, DQ_JSON_COMPACT);
    dq_status status = compress_text(&text, &sample, err);
    if (status == DQ_OK)
        status = compress_keys(&evidence->keys, &keys, err);
    if (status == DQ_OK)
        status = compress_keys(&evidence->lost, &lost, err);
    if (status == DQ_OK)
        status = sql_run(history,
                         SQL("INSERT INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?)", sql_int(run),
                             sql_int(position), sql_int(evidence->keys.capped),
                             sql_json(evidence->values), sql_blob(buffer_bytes(&sample)),
                             sql_blob(buffer_bytes(&keys)), sql_blob(buffer_bytes(&lost))),
                         err);
    buffer_free(&text);
    buffer_free(&sample);
    buffer_free(&keys);
    buffer_free(&lost);
    return status;
}

dq_status stored_evidence_write(struct history *history, const struct run *run,
                                struct dq_error *err)
{
    for (size_t i = 0; i < run->n_rules; i++) {
        if (run->rules[i].evidence)
            DQ_TRY(write_one(history, run->id, (int64_t)i, run->rules[i].evidence, err));
    }
    if (run->gone.count == 0 && !run->gone.capped)
        return DQ_OK;
    return write_one(history, run->id, GONE_POSITION, &(struct rule_evidence){.keys = run->gone},
                     err);
}

/* Expands the row's next column into `text`; false if it is NULL or the query has failed. */
static bool read_blob(struct query *query, struct buffer *text)
{
    struct bytes blob = query_blob(query);
    if (blob.data && query->status == DQ_OK)
        query->status = expand_blob(query->history, blob, text, query->err);
    return blob.data && query->status == DQ_OK;
}

static void read_sample(struct query *query, json_t **out)
{
    struct buffer text = {0};
    if (read_blob(query, &text))
        query->status =
            sql_parse_json(query->history, query->arena, buffer_bytes(&text), out, query->err);
    buffer_free(&text);
}

static void read_keys(struct query *query, struct key_set *out)
{
    struct buffer text = {0};
    if (read_blob(query, &text)) {
        query->status = key_set_unpack(query->arena, buffer_bytes(&text), out, query->err);
        if (query->status == DQ_INVALID)
            query->status = sql_damaged(query->history, "its keys cannot be unpacked", query->err);
    }
    buffer_free(&text);
}

dq_status stored_evidence_read(struct history *history, struct run *run, enum history_depth depth,
                               struct dq_error *err)
{
    bool with_keys = depth != HISTORY_ROWS, with_rows = depth != HISTORY_KEYS;
    struct rule_evidence *all = ARENA_NEW(&run->arena, struct rule_evidence, run->n_rules);
    if (!all)
        return dq_no_memory(err);
    struct query query = query_start(
        history, &run->arena,
        SQL("SELECT position, capped, commonest, iif(?3, sample, NULL), iif(?2, keys, NULL),"
            " iif(?2, lost, NULL) FROM evidence WHERE run = ?1",
            sql_int(run->id), sql_int(with_keys), sql_int(with_rows)),
        err);
    while (query_next(&query)) {
        int64_t position = query_within(&query, GONE_POSITION, (int64_t)run->n_rules - 1);
        struct rule_evidence evidence = {.keys.capped = query_int(&query) && with_keys};
        evidence.values = query_json(&query);
        read_sample(&query, &evidence.rows);
        read_keys(&query, &evidence.keys);
        read_keys(&query, &evidence.lost);
        if (position == GONE_POSITION) {
            run->gone = evidence.keys;
        } else if (query.status == DQ_OK) {
            all[position] = evidence;
            run->rules[position].evidence = &all[position];
        }
    }
    return query_end(&query);
}

dq_status stored_keys_read(struct history *history, struct arena *arena, int64_t run,
                           int64_t position, struct key_set *out, struct dq_error *err)
{
    struct query query = query_start(history, arena,
                                     SQL("SELECT keys FROM evidence WHERE run = ? AND position = ?",
                                         sql_int(run), sql_int(position)),
                                     err);
    if (query_next(&query))
        read_keys(&query, out);
    return query_end(&query);
}

dq_status stored_keys_replace(struct history *history, int64_t run, int64_t position,
                              const struct key_set *keys, struct dq_error *err)
{
    struct buffer blob = {0};
    dq_status status = compress_keys(keys, &blob, err);
    if (status == DQ_OK)
        status = sql_run(
            history,
            SQL("UPDATE evidence SET keys = ?, capped = capped OR ? WHERE run = ? AND position = ?",
                sql_blob(buffer_bytes(&blob)), sql_int(keys->capped), sql_int(run),
                sql_int(position)),
            err);
    buffer_free(&blob);
    return status;
}

dq_status stored_evidence_first_watched(struct history *history, const struct run *run, int64_t *id,
                                        struct dq_error *err)
{
    *id = 0;
    if (run->watched_through == 0)
        return DQ_OK;
    return sql_number(history,
                      SQL("SELECT min(id) FROM (" WATCHED_RUNS ")", sql_text(run->asset),
                          sql_text(run->partition), sql_json(run->key),
                          sql_int(run->watched_through)),
                      id, err);
}

dq_status history_failed_keys(struct history *history, const char *asset, const char *partition,
                              const json_t *key, struct arena *arena, struct key_set *out,
                              int64_t *through, struct dq_error *err)
{
    *out = (struct key_set){0};
    *through = 0;
    /* A rule that goes on failing on the same rows leaves the same blob again and again. */
    struct query query =
        query_start(history, arena,
                    SQL("SELECT max(run), keys, lost FROM evidence WHERE position >= 0"
                        " AND run IN (" WATCHED_RUNS ") GROUP BY keys, lost",
                        sql_text(asset), sql_text(partition), sql_json(key), sql_int(INT64_MAX)),
                    err);
    while (query_next(&query)) {
        int64_t run = query_int(&query);
        *through = DQ_MAX(*through, run);
        for (int column = 0; column < 2; column++) {
            struct key_set keys = {0};
            read_keys(&query, &keys);
            query_add(&query, keys.keys, keys.count * sizeof *keys.keys);
        }
    }
    out->keys = query_take(&query, sizeof *out->keys, &out->count);
    key_set_normalize(out);
    return query_end(&query);
}

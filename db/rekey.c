/* Version 1 held the unkeyed hashes of sensitive keys. A digest is now that hash under the secret,
 * so the old ones can be converted without the data. With no secret they are dropped. */
#include "db/bookkeeping.h"
#include "db/migrations.h"
#include "db/secret.h"

struct rekeying {
    struct history *history;
    struct arena arena; /* lasts for one run */
    const struct secret *secret;
    int64_t run;
    json_t *key;
};

static dq_status rekey_one(struct rekeying *work, const char **key, struct dq_error *err)
{
    struct buffer text = {0};
    const char *rest = *key;
    bool is_whole = true;
    for (size_t part = 0; is_whole && part < json_array_size(work->key); part++) {
        struct bytes value = key_take_value(&rest);
        uint64_t plain = 0;
        buffer_puts(&text, part ? "," : "");
        if (!key_part_is_hashed(work->key, part))
            buffer_append(&text, value.data, value.size);
        else if ((is_whole = key_parse_digest(value, &plain)))
            key_put_digest(&text, secret_digest(work->secret, plain));
    }
    *key = arena_take_text(&work->arena, &text);
    if (!is_whole || *rest)
        return dq_fail(err, "a key is damaged");
    return *key ? DQ_OK : dq_no_memory(err);
}

/* Keys that are damaged are dropped too, or they would bar the whole history from the upgrade. */
static dq_status rekey_set(struct rekeying *work, int64_t position, struct dq_error *err)
{
    struct key_set keys = {0};
    dq_status rc = work->secret ? stored_keys_read(work->history, &work->arena, work->run, position,
                                                   &keys, err)
                                : DQ_OK;
    for (size_t i = 0; rc == DQ_OK && i < keys.count; i++)
        rc = rekey_one(work, &keys.keys[i], err);
    if (rc == DQ_INVALID)
        keys = (struct key_set){.capped = true};
    else
        DQ_TRY(rc);
    key_set_normalize(&keys);
    return stored_keys_replace(work->history, work->run, position, &keys, err);
}

static dq_status list_numbers(struct history *history, struct arena *arena, struct sql sql,
                              const int64_t **out, size_t *count, struct dq_error *err)
{
    struct query query = query_start(history, arena, sql, err);
    while (query_next(&query))
        query_add(&query, &(int64_t){query_int(&query)}, sizeof(int64_t));
    *out = query_take(&query, sizeof **out, count);
    return query_end(&query);
}

static dq_status rekey_run(struct rekeying *work, struct dq_error *err)
{
    struct history *history = work->history;
    struct query query =
        query_start(history, &work->arena,
                    SQL("SELECT primary_key FROM runs WHERE id = ?", sql_int(work->run)), err);
    work->key = query_next(&query) ? query_json(&query) : NULL;
    DQ_TRY(query_end(&query));
    const int64_t *positions = NULL;
    size_t count = 0;
    DQ_TRY(list_numbers(
        history, &work->arena,
        SQL("SELECT position FROM evidence WHERE run = ? AND keys NOT NULL", sql_int(work->run)),
        &positions, &count, err));
    for (size_t i = 0; i < count; i++)
        DQ_TRY(rekey_set(work, positions[i], err));
    DQ_TRY(key_name_secret(work->key, work->secret ? work->secret->id : NULL, err));
    return sql_run(history,
                   SQL("UPDATE runs SET primary_key = ?, has_keys = has_keys AND ? WHERE id = ?",
                       sql_json(work->key), sql_int(work->secret != NULL), sql_int(work->run)),
                   err);
}

/* secure_delete zeroes what is freed, but a page that was once rebalanced can hold stale copies of
 * cells in its unused middle. Emptying the table frees, and so zeroes, every page. */
static dq_status rewrite_evidence(struct history *history, struct dq_error *err)
{
    return sql_script(history,
                      "CREATE TABLE evidence_aside AS SELECT * FROM evidence;"
                      "DELETE FROM evidence;"
                      "INSERT INTO evidence SELECT * FROM evidence_aside;"
                      "DROP TABLE evidence_aside",
                      err);
}

static dq_status rekey_runs(struct history *history, const int64_t *runs, size_t count,
                            struct dq_error *err)
{
    struct secret secret;
    struct rekeying work = {.history = history,
                            .secret = secret_load(&secret, err) == DQ_OK ? &secret : NULL};
    dq_status rc = DQ_OK;
    for (size_t i = 0; rc == DQ_OK && i < count; i++) {
        arena_reset(&work.arena);
        work.run = runs[i];
        rc = rekey_run(&work, err);
    }
    arena_free(&work.arena);
    return rc == DQ_OK ? rewrite_evidence(history, err) : rc;
}

dq_status evidence_rekey(struct history *history, struct dq_error *err)
{
    struct arena arena = {0};
    const int64_t *runs = NULL;
    size_t count = 0;
    /* Within a name, these quotes would be escaped. */
    dq_status rc = list_numbers(
        history, &arena,
        PLAIN_SQL("SELECT id FROM runs WHERE instr(primary_key, '\",\"" KEY_CLASS_HASHED "')"),
        &runs, &count, err);
    if (rc == DQ_OK && count > 0)
        rc = rekey_runs(history, runs, count, err);
    arena_free(&arena);
    return rc;
}

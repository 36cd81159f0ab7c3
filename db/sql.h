/* How db/ talks to SQLite: cached statements, typed values, and one place for errors. */
#pragma once

#include <sqlite3.h>

#include "db/history.h"

enum { LOCK_RETRY_MS = 10 }; /* the longest pause of one who waits for another process */

struct history {
    sqlite3 *db;
    char *path;
    struct private_copy *copy; /* which owns `db`, if the file is of an older version */
    bool created;
    const atomic_bool *cancel;
    int depth;                    /* of nested transactions */
    struct buffer statements;     /* prepared so far */
    struct buffer moved;          /* the incidents that identities_settle has yet to look at */
    int64_t clock, next_deadline; /* db/late.h; 0 if not set */
    const struct known_schedule *schedules;
    struct arena arena; /* for those */
    struct {
        int64_t stretch_began_ms, began_ms, ended_ms;
    } batch;
    /* What a transaction has read or written and need not read again. It ends with that. */
    struct {
        struct arena arena;
        struct known_past *past;   /* db/baseline.c */
        struct known_rules *rules; /* db/rules.c */
    } known;
    json_t *parsed; /* by their texts: query_shared_json */
    size_t parsed_size;
};

struct sql_value {
    enum { VALUE_NULL, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT, VALUE_BLOB, VALUE_JSON } kind;
    union {
        int64_t integer;
        double real;
        struct bytes bytes;
        const json_t *json;
    };
};

/* A NULL pointer, COUNT_UNKNOWN and the id 0 are NULL. Texts and blobs are borrowed. */
struct sql_value sql_int(int64_t value);
struct sql_value sql_hash(uint64_t value);
struct sql_value sql_count(int64_t count);
struct sql_value sql_id(int64_t id);
struct sql_value sql_real(double value);
struct sql_value sql_text(const char *text);
struct sql_value sql_blob(struct bytes blob);
struct sql_value sql_json(const json_t *json);

/* One statement and its parameters. `text` is a literal: statements are cached by its address.
 * SQLite plans one anew for each value of a parameter that might suit a partial index, unless that
 * is written +?. */
struct sql {
    const char *text;
    const struct sql_value *values;
    size_t n_values;
};

#define SQL(text, ...)                                                                             \
    ((struct sql){text, (const struct sql_value[]){__VA_ARGS__},                                   \
                  sizeof((const struct sql_value[]){__VA_ARGS__}) / sizeof(struct sql_value)})
#define PLAIN_SQL(literal) ((struct sql){.text = (literal)})

/* A statement being read. Its first failure sticks, so a loop needs one check: query_end. */
struct query {
    struct history *history;
    sqlite3_stmt *statement;
    struct arena *arena; /* for what is read; may be NULL if that is only numbers */
    struct dq_error *err;
    dq_status status;
    int column;
    struct buffer items;
};

struct query query_start(struct history *history, struct arena *arena, struct sql sql,
                         struct dq_error *err);
bool query_next(struct query *query);
DQ_CHECKED dq_status query_end(struct query *query);

/* Each reads the row's next column. A history is not trusted: a wrong value fails the query. */
int64_t query_int(struct query *query); /* NULL is 0 */
uint64_t query_hash(struct query *query);
int64_t query_count(struct query *query);
int64_t query_within(struct query *query, int64_t lowest, int64_t highest);
int query_enum(struct query *query, int last);
int64_t query_time(struct query *query);
int32_t query_micros(struct query *query);
double query_real(struct query *query);
const char *query_text(struct query *query);
const char *query_name(struct query *query); /* a text that cannot be NULL */
struct bytes query_blob(struct query *query);
json_t *query_json(struct query *query);
json_t *
query_shared_json(struct query *query); /* one that many rows have: parsed once, read-only */

/* A list of what was read: add each item, then take them all, in the arena, before query_end. */
void query_add(struct query *query, const void *item, size_t size);
void *query_take(struct query *query, size_t size, size_t *count);

DQ_CHECKED dq_status sql_run(struct history *history, struct sql sql, struct dq_error *err);

/* The first column of the first row; 0 if there is none. */
DQ_CHECKED dq_status sql_number(struct history *history, struct sql sql, int64_t *out,
                                struct dq_error *err);

/* Several statements, without parameters. */
DQ_CHECKED dq_status sql_script(struct history *history, const char *script, struct dq_error *err);

/* Transactions nest: only the outermost counts. sql_finish commits if `status` is DQ_OK, else rolls
 * back, and returns the outcome. */
DQ_CHECKED dq_status sql_begin_reading(struct history *history, struct dq_error *err);
DQ_CHECKED dq_status sql_begin_writing(struct history *history, struct dq_error *err);
DQ_CHECKED dq_status sql_finish(struct history *history, dq_status status, struct dq_error *err);

bool sql_is_cancelled(const struct history *history);

/* Words a result code of SQLite's as an error about the history. */
DQ_CHECKED dq_status sql_outcome(struct history *history, int code, struct dq_error *err);
DQ_CHECKED dq_status sql_damaged(const struct history *history, const char *what,
                                 struct dq_error *err);

/* Parses JSON that the history held into `arena`. */
DQ_CHECKED dq_status sql_parse_json(const struct history *history, struct arena *arena,
                                    struct bytes text, json_t **out, struct dq_error *err);

/* Frees the statements and the JSON that the handle has kept for another use. */
void sql_forget(struct history *history);

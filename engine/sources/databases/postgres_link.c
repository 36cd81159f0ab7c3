#include "engine/sources/databases/postgres_link.h"

#include <poll.h>

#include "engine/sources/databases/database.h"

enum { POLLS_PER_SECOND = 20, SILENT_SECONDS = 1800, LOCK_SECONDS = 60 };

/* libpq's messages have several lines. */
static dq_status fail_link(const struct postgres_link *link, const char *what, struct dq_error *err)
{
    struct buffer line = {0};
    struct bytes why = bytes_trim(bytes_of(link->pq.PQerrorMessage(link->connection)));
    for (size_t i = 0; i < why.size; i++) {
        if (why.data[i] != '\t')
            buffer_append(&line, why.data[i] == '\n' ? "; " : &why.data[i],
                          1 + (why.data[i] == '\n'));
    }
    const char *text = buffer_text(&line);
    dq_error_set(err, "%s: %s%s", what, text,
                 strstr(text, "no password supplied")
                     ? "; no password is ever recorded, so give it in $PGPASSWORD, ~/.pgpass or a "
                       "service file"
                     : "");
    buffer_free(&line);
    return DQ_IO;
}

static dq_status fail_lost(const struct postgres_link *link, struct dq_error *err)
{
    return fail_link(link, "the connection was lost", err);
}

static dq_status fail_result(const struct postgres_link *link, struct dq_error *err)
{
    /* The first two characters of a SQLSTATE are its class. */
    static const char *const of_server[] = {"08", "28", "40", "53", "55", "57", "58", "72", "XX"};
    const char *state = link->pq.PQresultErrorField(link->result, PG_DIAG_SQLSTATE);
    const char *message = link->pq.PQresultErrorField(link->result, PG_DIAG_MESSAGE_PRIMARY);
    if (!state || !message)
        return fail_lost(link, err);
    if (strncmp(state, "22", 2) == 0 && !database_may_quote(link->request))
        return dq_fail(err, "a value does not suit the query (SQLSTATE %s)", state);
    dq_error_set(err, "%s", message);
    for (size_t i = 0; i < DQ_COUNT(of_server); i++) {
        if (strncmp(state, of_server[i], 2) == 0)
            return DQ_IO;
    }
    return DQ_INVALID;
}

static dq_status await(const struct postgres_link *link, short events, int64_t seconds,
                       struct dq_error *err)
{
    struct pollfd socket = {.fd = link->pq.PQsocket(link->connection), .events = events};
    if (socket.fd < 0)
        return fail_lost(link, err);
    for (int64_t polls = 0; polls / POLLS_PER_SECOND < seconds; polls++) {
        DQ_TRY(progress_check(link->request->progress, err));
        if (poll(&socket, 1, 1000 / POLLS_PER_SECOND) > 0)
            return DQ_OK;
    }
    dq_error_set(err, "the server did not answer within %lld s", (long long)seconds);
    return DQ_IO;
}

/* Sends what is left to send, and waits for more to have come. */
static dq_status exchange(const struct postgres_link *link, struct dq_error *err)
{
    int unsent = link->pq.PQflush(link->connection);
    DQ_TRY(unsent < 0 ? fail_lost(link, err)
                      : await(link, unsent ? POLLIN | POLLOUT : POLLIN,
                              database_timeout(SILENT_SECONDS), err));
    return link->pq.PQconsumeInput(link->connection) ? DQ_OK : fail_lost(link, err);
}

/* Takes the results of what `was_sent`, up to the start of a COPY, and keeps the last. */
static dq_status take_results(struct postgres_link *link, bool was_sent, struct dq_error *err)
{
    const struct libpq *pq = &link->pq;
    if (!was_sent)
        return fail_lost(link, err);
    for (;;) {
        while (pq->PQisBusy(link->connection))
            DQ_TRY(exchange(link, err));
        PGresult *result = pq->PQgetResult(link->connection);
        if (!result)
            return DQ_OK;
        pq->PQclear(link->result);
        link->result = result;
        ExecStatusType status = pq->PQresultStatus(result);
        if (status == PGRES_COPY_OUT)
            return DQ_OK;
        if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
            return fail_result(link, err);
    }
}

static dq_status keep_rows(struct postgres_link *link, const json_t **out, struct dq_error *err)
{
    json_t *rows = arena_keep(&link->arena, json_array());
    for (int i = 0; i < link->pq.PQntuples(link->result); i++) {
        json_t *row = json_array();
        for (int column = 0; column < link->pq.PQnfields(link->result); column++)
            dq_json_collect(&row, dq_json_from_text(link->pq.PQgetvalue(link->result, i, column)));
        DQ_TRY(dq_json_push(rows, row, err));
    }
    *out = rows;
    return rows ? DQ_OK : dq_no_memory(err);
}

dq_status postgres_link_run(struct postgres_link *link, const char *sql, const char *const *values,
                            const json_t **out, struct dq_error *err)
{
    int count = 0;
    while (values && values[count])
        count++;
    if (!sql)
        return dq_no_memory(err);
    int sent =
        link->pq.PQsendQueryParams(link->connection, sql, count, NULL, values, NULL, NULL, 0);
    DQ_TRY(take_results(link, sent, err));
    return out ? keep_rows(link, out, err) : DQ_OK;
}

dq_status postgres_link_describe(struct postgres_link *link, const char *sql, struct dq_error *err)
{
    if (!sql)
        return dq_no_memory(err);
    DQ_TRY(take_results(link, link->pq.PQsendPrepare(link->connection, "", sql, 0, NULL), err));
    return take_results(link, link->pq.PQsendDescribePrepared(link->connection, ""), err);
}

dq_status postgres_link_copy(struct postgres_link *link, const char *sql, block_visitor *visit,
                             void *context, int64_t *rows, struct dq_error *err)
{
    const struct libpq *pq = &link->pq;
    char *data = NULL;
    DQ_TRY(postgres_link_run(link, sql, NULL, NULL, err));
    for (int size; (size = pq->PQgetCopyData(link->connection, &data, true)) != -1;) {
        dq_status rc = size > 0    ? visit(context, (struct bytes){data, (size_t)size}, err)
                       : size == 0 ? exchange(link, err)
                                   : fail_lost(link, err);
        pq->PQfreemem(data);
        DQ_TRY(rc);
    }
    DQ_TRY(take_results(link, true, err));
    return parse_int64(bytes_of(pq->PQcmdTuples(link->result)), rows) ? DQ_OK
                                                                      : fail_lost(link, err);
}

static void ignore_notice(void *context, const char *notice)
{
    (void)context, (void)notice;
}

/* A host that takes no connection is given up by its tcp_user_timeout, and the next is tried. */
static dq_status connect_to(struct postgres_link *link, const struct postgres_address *address,
                            struct dq_error *err)
{
    const struct libpq *pq = &link->pq;
    if (!(link->connection = pq->PQconnectStartParams(address->keys, address->values, false)))
        return dq_no_memory(err);
    pq->PQsetNoticeProcessor(link->connection, ignore_notice, NULL);
    PostgresPollingStatusType state = PGRES_POLLING_WRITING;
    while (state != PGRES_POLLING_OK) {
        if (state == PGRES_POLLING_FAILED || pq->PQstatus(link->connection) == CONNECTION_BAD)
            return fail_link(link, "cannot connect", err);
        DQ_TRY(await(link, state == PGRES_POLLING_READING ? POLLIN : POLLOUT,
                     address->connect_seconds * (int64_t)address->n_hosts, err));
        state = pq->PQconnectPoll(link->connection);
    }
    return pq->PQsetnonblocking(link->connection, true) == 0 ? DQ_OK : fail_lost(link, err);
}

/* The settings have strings read as query_text.c reads them, a table come in the same order twice,
 * floats summed in the same order, and the server drop a query whose client has gone. */
dq_status postgres_link_open(struct postgres_link *link, struct dq_error *err)
{
    const struct source_request *request = link->request;
    struct postgres_address address;
    DQ_TRY(postgres_address_read(&link->arena, &link->pq, request, &address, err));
    DQ_TRY(connect_to(link, &address, err));
    DQ_TRY(postgres_link_run(link, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", NULL, NULL,
                             err));
    int64_t wait = DQ_MIN(request->timeout ? request->timeout : LOCK_SECONDS, INT32_MAX / 1000);
    const char *sql = arena_printf(
        &link->arena,
        "SELECT pg_catalog.set_config(name, wanted, true) FROM pg_catalog.pg_settings JOIN (VALUES"
        " ('standard_conforming_strings', 'on'), ('synchronize_seqscans', 'off'),"
        " ('max_parallel_workers_per_gather', '0'), ('lock_timeout', '%llds'),"
        " ('client_connection_check_interval',"
        " CASE WHEN pg_catalog.version() LIKE '%%linux%%' THEN '1s' ELSE '0' END)"
        ") AS chosen (name, wanted) USING (name)",
        (long long)wait);
    return postgres_link_run(link, sql, NULL, NULL, err);
}

void postgres_link_close(struct postgres_link *link)
{
    if (link->connection) {
        link->pq.PQclear(link->result);
        link->pq.PQfinish(link->connection);
    }
    arena_free(&link->arena);
}

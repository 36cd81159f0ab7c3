/* libpq parses only the address as it is shown and recorded, so that is where it connects, and its
 * messages have no secret to quote. What was concealed is added afterwards. */
#include "engine/sources/databases/postgres_address.h"

#include <stdlib.h>

#include "engine/sources/databases/database.h"
#include "model/base/encodings.h"
#include "model/base/url.h"

enum { CONNECT_SECONDS = 30 };

static const PQconninfoOption *find_option(const PQconninfoOption *options, const char *key)
{
    while (options->keyword && strcmp(options->keyword, key) != 0)
        options++;
    return options->keyword ? options : NULL;
}

static const char *value_of(const PQconninfoOption *options, const char *key)
{
    const PQconninfoOption *option = find_option(options, key);
    return option && option->val ? option->val : "";
}

/* The place of `key`, which is added if it is new. */
static const char **place_of(struct postgres_address *address, const char *key)
{
    size_t at = 0;
    while (at < address->count && strcmp(address->keys[at], key) != 0)
        at++;
    address->keys[at] = key;
    address->count += at == address->count;
    return &address->values[at];
}

struct address_reading {
    struct arena *arena;
    const struct libpq *pq;
    const struct location *location;
    const char *shown;
    PQconninfoOption *options; /* of `shown` */
    struct postgres_address *out;
    struct dq_error *err;
};

/* Only an address that was just named may have libpq open a file, as with pipes. To leave out a
 * certificate silently would weaken the connection, so its variable must stand in. */
static dq_status add_option(struct address_reading *reading, const PQconninfoOption *option,
                            const char *value)
{
    static const char *const files[] = {"passfile", "sslcert",   "sslkey",        "sslrootcert",
                                        "sslcrl",   "sslcrldir", "sslkeylogfile", "servicefile"};
    for (size_t i = 0; !reading->location->is_named_now && i < DQ_COUNT(files); i++) {
        if (strcmp(option->keyword, files[i]) != 0 || strcmp(value, "system") == 0)
            continue;
        if (i == 0 || (option->envvar && getenv(option->envvar)))
            return DQ_OK;
        return dq_fail(reading->err,
                       "only an address that is typed may name a file, so name its %s in $%s",
                       option->keyword, option->envvar ? option->envvar : "PGSERVICEFILE");
    }
    const char *key = arena_strdup(reading->arena, option->keyword);
    value = arena_strdup(reading->arena, value);
    if (!key || !value)
        return dq_no_memory(reading->err);
    *place_of(reading->out, key) = value;
    return DQ_OK;
}

static dq_status add_escaped(struct address_reading *reading, const char *key, char *value)
{
    const PQconninfoOption *option = find_option(reading->options, key);
    if (!option || !value)
        return dq_fail(reading->err, "libpq does not know one of its parameters; in a password, "
                                     "write & as %%26 and ? as %%3F");
    percent_decode(value);
    return option->val ? DQ_OK : add_option(reading, option, value);
}

/* `rest` is a copy of the whole address, from where it first differs from the shown one. */
static dq_status add_concealed(struct address_reading *reading, char *rest, const char *shown_rest)
{
    size_t size = strcspn(shown_rest, "?");
    if (*rest == ':' && *shown_rest == '@') {
        char *end = rest;
        while (*end && (strncmp(end, shown_rest, size) != 0 || (end[size] && end[size] != '?')))
            end++;
        char *password = arena_copy(reading->arena, rest + 1, (size_t)(end - rest) - 1);
        DQ_TRY(password ? add_escaped(reading, "password", password) : dq_no_memory(reading->err));
        rest = end + strcspn(end, "?");
    }
    for (char *pair; (pair = strsep(&rest, "&"));) {
        char *value = pair + (*pair == '?'), *key = strsep(&value, "=");
        DQ_TRY(*key ? add_escaped(reading, key, value) : DQ_OK);
    }
    return DQ_OK;
}

static dq_status add_options(struct address_reading *reading)
{
    const char *whole = reading->location->paths[0], *shown = reading->shown;
    size_t room = 1, same = 0;
    for (const PQconninfoOption *option = reading->options; option->keyword; option++)
        room++;
    reading->out->keys = ARENA_NEW(reading->arena, const char *, room);
    reading->out->values = ARENA_NEW(reading->arena, const char *, room);
    while (shown[same] && shown[same] != '?' && shown[same] == whole[same])
        same++;
    char *rest = arena_strdup(reading->arena, whole + same);
    if (!reading->out->keys || !reading->out->values || !rest)
        return dq_no_memory(reading->err);
    for (const PQconninfoOption *option = reading->options; option->keyword; option++)
        DQ_TRY(option->val ? add_option(reading, option, option->val) : DQ_OK);
    return add_concealed(reading, rest, shown + same);
}

/* Takes the first of a list with commas. The last serves for all that follow. */
static struct bytes take_item(const char **list)
{
    struct bytes item = {*list, strcspn(*list, ",")};
    *list += item.data[item.size] ? item.size + 1 : 0;
    return item;
}

static size_t count_items(const char *list)
{
    size_t count = 1;
    for (; (list = strchr(list, ',')); list++)
        count++;
    return count;
}

/* A password file names its hosts, but the password of a variable or a service goes to any. A
 * caller that is asked about each host has seen it. */
static dq_status guard_password(const struct address_reading *reading, struct bytes host,
                                const struct progress *progress)
{
    const char *const own[] = {"localhost", "127.0.0.1", "::1", getenv("PGHOST")};
    const PQconninfoOption *recorded = reading->options;
    bool is_safe =
        !reading->location->is_recorded || (progress && progress->may_contact) ||
        !(*value_of(recorded, "host") || *value_of(recorded, "hostaddr")) ||
        !(getenv("PGPASSWORD") || getenv("PGSERVICE") || *value_of(recorded, "service")) ||
        host.size == 0 || *host.data == '/';
    for (size_t i = 0; i < DQ_COUNT(own); i++)
        is_safe |= own[i] && bytes_are(host, own[i]);
    if (is_safe)
        return DQ_OK;
    dq_error_set(reading->err,
                 "a history or a schema names this host, so $PGPASSWORD or a service's password is "
                 "offered to it only if $PGHOST is %.*s; set that, or use ~/.pgpass alone",
                 (int)host.size, host.data);
    return DQ_IO;
}

static dq_status ask_about_hosts(struct address_reading *reading, const PQconninfoOption *final,
                                 struct progress *progress)
{
    const char *hosts = value_of(final, "host"), *numbers = value_of(final, "hostaddr"),
               *ports = value_of(final, "port");
    reading->out->n_hosts = DQ_MAX(count_items(hosts), count_items(numbers));
    for (size_t i = 0; i < reading->out->n_hosts; i++) {
        struct bytes host = take_item(&hosts), number = take_item(&numbers),
                     port = take_item(&ports);
        DQ_TRY(guard_password(reading, number.size ? number : host, progress));
        host = number.size ? number : host.size ? host : bytes_of("this machine's socket");
        const char *name = arena_printf(reading->arena, "%.*s%s%.*s", (int)host.size, host.data,
                                        port.size ? ":" : "", (int)port.size, port.data);
        DQ_TRY(name ? progress_check_contact(progress, name, reading->err)
                    : dq_no_memory(reading->err));
    }
    return DQ_OK;
}

/* What nobody has chosen is set so that a peer which is gone is noticed within a minute or so. */
static dq_status add_defaults(struct address_reading *reading, const PQconninfoOption *final)
{
    struct postgres_address *out = reading->out;
    if (!parse_int64(bytes_of(value_of(final, "connect_timeout")), &out->connect_seconds) ||
        out->connect_seconds <= 0 || out->connect_seconds > INT32_MAX / 1000)
        out->connect_seconds = DQ_MIN(database_timeout(CONNECT_SECONDS), CONNECT_SECONDS);
    const char *const defaults[][2] = {
        {"fallback_application_name", "dqview"},
        {"keepalives_idle", "15"},
        {"keepalives_interval", "5"},
        {"tcp_user_timeout",
         arena_printf(reading->arena, "%lld", (long long)out->connect_seconds * 1000)},
    };
    for (size_t i = 0; i < DQ_COUNT(defaults); i++) {
        if (!defaults[i][1])
            return dq_no_memory(reading->err);
        if (find_option(final, defaults[i][0]) && !*value_of(final, defaults[i][0]))
            *place_of(out, defaults[i][0]) = defaults[i][1];
    }
    *place_of(out, "client_encoding") = "UTF8";
    return DQ_OK;
}

/* A service file and the PG variables may name the host too. libpq looks at those when it starts a
 * connection, and an sslmode that does not exist stops it right after. */
static dq_status settle(struct address_reading *reading, struct progress *progress)
{
    const struct libpq *pq = reading->pq;
    const char **mode = place_of(reading->out, "sslmode"), *chosen = *mode;
    *mode = "stop";
    PGconn *unstarted = pq->PQconnectStartParams(reading->out->keys, reading->out->values, false);
    PQconninfoOption *final = unstarted ? pq->PQconninfo(unstarted) : NULL;
    *mode = chosen;
    dq_status rc = final ? DQ_OK : dq_no_memory(reading->err);
    if (rc == DQ_OK && strcmp(value_of(final, "sslmode"), "stop") != 0) {
        const char *why = pq->PQerrorMessage(unstarted);
        rc = dq_fail(reading->err, "%.*s", (int)strcspn(why, "\n"), why);
    }
    if (rc == DQ_OK)
        rc = ask_about_hosts(reading, final, progress);
    if (rc == DQ_OK)
        rc = add_defaults(reading, final);
    pq->PQconninfoFree(final);
    pq->PQfinish(unstarted);
    return rc;
}

dq_status postgres_address_read(struct arena *arena, struct libpq *pq,
                                const struct source_request *request, struct postgres_address *out,
                                struct dq_error *err)
{
    const struct library library = {(const char *const[]){"libpq.so.5", NULL},
                                    (const char *const[]){LIBPQ_FUNCTIONS(LIBRARY_NAME) NULL},
                                    "to read PostgreSQL, install libpq (Debian: libpq5)"};
    if (library_load(&library, pq, err) != DQ_OK)
        return DQ_IO;
    struct address_reading reading = {arena, pq, &request->location, .out = out, .err = err};
    const char *shown = reading.shown = url_concealed(arena, request->location.paths[0]);
    const char *plain =
        shown ? arena_printf(arena, "postgresql://%s", shown + url_scheme_size(shown)) : NULL;
    char *why = NULL;
    *out = (struct postgres_address){0};
    reading.options = plain ? pq->PQconninfoParse(plain, &why) : NULL;
    dq_status rc = reading.options ? add_options(&reading)
                   : why           ? dq_fail(err, "%.*s", (int)strcspn(why, "\n"), why)
                                   : dq_no_memory(err);
    if (rc == DQ_OK)
        rc = settle(&reading, request->progress);
    pq->PQconninfoFree(reading.options);
    pq->PQfreemem(why);
    return rc;
}

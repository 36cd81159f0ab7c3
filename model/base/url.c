#include "model/base/url.h"

#include <ctype.h>
#include <stdio.h>

#define CUT_MARK '*'
#define TEXT_ENDS " \t\r\n\"" /* of an address */

static const char web_keys[] = " format output gid single download raw dl ref versionId ";
static const char postgres_keys[] =
    " host hostaddr port dbname user service passfile options application_name connect_timeout"
    " client_encoding target_session_attrs channel_binding gssencmode sslmode sslrootcert sslcert"
    " sslkey sslcrl sslsni ";

static bool is_scheme_letter(char c)
{
    return isalnum((uint8_t)c) || c == '+';
}

size_t url_scheme_size(const char *path)
{
    size_t size = 0;
    while (is_scheme_letter(path[size]))
        size++;
    return size > 0 && strncmp(path + size, "://", 3) == 0 ? size + 3 : 0;
}

static bool is_listed(const char *words, const char *word, size_t size)
{
    char spaced[32];
    return size > 0 && size < sizeof spaced - 2 && !memchr(word, ' ', size) &&
           snprintf(spaced, sizeof spaced, " %.*s ", (int)size, word) > 0 &&
           strcasestr(words, spaced);
}

/* SQLAlchemy writes its driver after a plus. */
bool url_has_scheme(const char *path, const char *schemes)
{
    return path_is_url(path) && is_listed(schemes, path, strcspn(path, "+:"));
}

/* Whether a colon in the host's part, which has `size`, starts something other than a port. */
static bool has_false_port(const char *host, size_t size)
{
    const char *colon = *host == '[' ? NULL : memchr(host, ':', size);
    const char *after = colon ? colon + 1 + strspn(colon + 1, "0123456789") : NULL;
    return colon && (after == colon + 1 || (after < host + size && *after != ','));
}

/* A ? starts them only if a key follows. */
static size_t size_before_parameters(const char *start)
{
    const char *mark = strchrnul(start, '?');
    while (*mark && mark[1 + strcspn(mark + 1, "=@")] == '@')
        mark = strchrnul(mark + 1, '?');
    return (size_t)(mark - start);
}

/* The last @ before the path, where `start` follows the scheme. A password may hold a slash that
 * nobody escaped. That shows in a port that is no number, and is assumed for a database. */
static char *find_user_end(char *start, const char *end, bool is_database)
{
    size_t whole = (size_t)(end - start), size = DQ_MIN(strcspn(start, "/?"), whole);
    char *at = memrchr(start, '@', size), *host = at ? at + 1 : start, *last = NULL;
    if (has_false_port(host, (size_t)(start + size - host)))
        last = memrchr(start, '@', whole);
    else if (is_database && memchr(start, ':', size))
        last = memrchr(start, '@', DQ_MIN(size_before_parameters(start), whole));
    return last ? last : at;
}

/* Removes text before `end`, and returns where that has moved to. */
static char *cut(char *from, const char *to, char *end)
{
    memmove(from, to, strlen(to) + 1);
    return end - (to - from);
}

static char *conceal_user(char *start, char *end, bool is_database)
{
    char *at = find_user_end(start, end, is_database);
    if (!at)
        return end;
    if (!is_database) /* a token may stand in place of the name */
        return cut(start, at + 1, end);
    char *colon = memchr(start, ':', (size_t)(at - start));
    return colon ? cut(colon, at, end) : end;
}

static void conceal_query(char *start, char *end, bool is_database)
{
    char *query = memchr(start, '?', (size_t)(end - start));
    if (!query)
        return;
    char *kept = query + 1;
    bool has_lost = false;
    for (const char *pair = kept; pair < end;) {
        size_t size = DQ_MIN(strcspn(pair, "&"), (size_t)(end - pair));
        size_t key = DQ_MIN(strcspn(pair, "="), size);
        bool stays = is_listed(is_database ? postgres_keys : web_keys, pair, key);
        size += pair + size < end;
        if (stays)
            kept = (char *)memmove(kept, pair, size) + size;
        has_lost |= !stays && key > 0;
        pair += size;
    }
    bool is_open = kept[-1] == '&' || kept[-1] == '?';
    if (has_lost && is_database) {
        kept -= is_open;
    } else if (has_lost) {
        if (!is_open)
            *kept++ = '&';
        *kept++ = CUT_MARK;
    }
    cut(kept, end, end);
}

/* In a bucket, ? and # are part of a name. No web server sees what follows #. */
static void conceal(char *url, char *end)
{
    char *start = url + url_scheme_size(url);
    bool is_database = url_has_scheme(url, URL_POSTGRES);
    end = conceal_user(start, end, is_database);
    if (url_has_scheme(url, URL_S3))
        return;
    char *fragment = is_database ? NULL : memchr(start, '#', (size_t)(end - start));
    conceal_query(start, fragment ? cut(fragment, end, end) : end, is_database);
}

/* An address in a text ends at a space, unless that is in its password. */
static char *find_end(char *start)
{
    char *end = start + strcspn(start, TEXT_ENDS), *at = strchr(start, '@');
    size_t host = DQ_MIN(strcspn(start, "/?"), (size_t)(end - start));
    if (at && at > end && end > start && end[-1] != ':' && has_false_port(start, host))
        end = at + strcspn(at, TEXT_ENDS);
    while (end > start && strchr(":;,')`", end[-1]))
        end--;
    return end;
}

void url_conceal_in(char *text)
{
    for (char *at = text; (at = strstr(at, "://")); at += 3) {
        char *url = at;
        while (url > text && is_scheme_letter(url[-1]))
            url--;
        if (url < at)
            conceal(url, find_end(at + 3));
    }
}

const char *url_concealed(struct arena *arena, const char *path)
{
    if (!path_is_url(path))
        return path;
    char *copy = arena_strdup(arena, path);
    if (copy)
        conceal(copy, copy + strlen(copy));
    return copy;
}

const char *url_escaped(struct arena *arena, const char *path)
{
    struct buffer escaped = {0};
    for (const char *at = path; *at; at++) {
        if (strchr(TEXT_ENDS, *at))
            buffer_printf(&escaped, "%%%02X", *at);
        else
            buffer_putc(&escaped, *at);
    }
    return arena_take_text(arena, &escaped);
}

bool url_was_cut(const char *path)
{
    const char *query = url_has_scheme(path, URL_WEB) ? strchr(path, '?') : NULL;
    const char *end = query ? query + strlen(query) : NULL;
    return query && end[-1] == CUT_MARK && (end[-2] == '?' || end[-2] == '&');
}

/* Chats differ in their markup, and Slack finds links even in code. So a value is made harmless to
 * all of them: a zero-width space breaks up whatever could be a mention or a link. */
#include "model/base/calendar.h"
#include "model/export/export.h"

#define BREAK "\u200b"

/* In bytes of the text, which the heading and the last lines can always be added to. */
enum {
    NAME_LIMIT = 150,
    WORDS_LIMIT = 400,
    COMMAND_LIMIT = 300,
    ENDING_ROOM = COMMAND_LIMIT + 150
};

static bool is_letter(char c)
{
    return (uint8_t)c >= 0x80 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The three others part a host's name as well. */
static bool is_dot(struct bytes character)
{
    return bytes_are(character, ".") || bytes_are(character, "\u3002") ||
           bytes_are(character, "\uff0e") || bytes_are(character, "\uff61");
}

/* Whether the dot at `at` is the third of an IP address. The version 4.2.0 stays whole. */
static bool ends_address(const char *text, const char *at)
{
    int dots = 0;
    for (; at > text && dots < 2 && (is_digit(at[-1]) || at[-1] == '.'); at--)
        dots += at[-1] == '.';
    return dots == 2;
}

/* `character` is within `text`, which ends with a NUL. */
static bool needs_break(const char *text, struct bytes character)
{
    const char *at = character.data;
    char next = at[character.size];
    if (next == '\0' || next == ' ')
        return false;
    if (is_dot(character))
        return is_letter(next) || (is_digit(next) && ends_address(text, at));
    if (*at == ':') /* a scheme, and not a time of day */
        return !is_digit(next) || (at > text && is_letter(at[-1]));
    if (*at == '/' || *at == '\\')
        return next == *at;
    return strchr("@#~]", *at) != NULL;
}

static const char *substitute_for(char c)
{
    return c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : c == '`' ? "'" : NULL;
}

/* On one line, and cut to `limit` bytes. */
static void write_inert(struct buffer *out, const char *text, size_t limit)
{
    size_t end = out->size + limit - strlen("…");
    for (struct bytes rest = bytes_of(text); rest.size > 0;) {
        size_t fits = out->size, size = 1;
        const char *substitute = substitute_for(*rest.data);
        if (substitute)
            buffer_puts(out, substitute);
        else
            size = export_character(out, rest, "");
        if (needs_break(text, (struct bytes){rest.data, size}))
            buffer_puts(out, BREAK);
        if (out->size > end) {
            out->size = fits;
            buffer_puts(out, "…");
            return;
        }
        bytes_skip(&rest, size);
    }
}

/* Empties `words` for the next. */
static void write_words(struct buffer *out, const char *before, struct buffer *words, size_t limit)
{
    if (words->size > 0) {
        buffer_puts(out, before);
        write_inert(out, buffer_text(words), limit);
    }
    out->failed |= words->failed;
    words->size = 0;
}

static const char *heading_of(const struct news_item *item)
{
    if (item->event.type == EVENT_OPENED)
        return "Opened";
    if (item->event.type == EVENT_CLOSED)
        return item->is_brief ? "Opened and closed" : "Closed";
    return item->is_brief ? "Opened and waived" : "Waived";
}

static void write_item(struct buffer *out, const struct news_item *item)
{
    const struct incident *incident = &item->event.incident;
    struct buffer words = {0};
    buffer_printf(out, "\n%s", heading_of(item));
    event_describe_subject(&words, &item->event);
    write_words(out, ": ", &words, NAME_LIMIT);
    if (item->is_open)
        incident_describe(&words, incident);
    else
        event_describe(&words, &item->event);
    write_words(out, ", ", &words, WORDS_LIMIT);
    cause_describe(&words, incident->cause);
    write_words(out, ", when ", &words, WORDS_LIMIT);
    buffer_printf(out, " (id %s, %s ", incident_id_text(incident->id).text,
                  item->is_open ? "since" : "opened");
    format_datetime(out, incident->opened, UNIT_SECOND, true);
    buffer_putc(out, ')');
    buffer_free(&words);
}

static void write_argument(struct buffer *out, const char *before, const char *word)
{
    bool is_plain = *word != '\0';
    for (const char *at = word; *at; at++)
        is_plain &= (uint8_t)*at < 0x80 && (is_letter(*at) || is_digit(*at) || strchr("_-./", *at));
    buffer_puts(out, before);
    if (is_plain)
        buffer_puts(out, word);
    else
        export_shell_word(out, bytes_of(word));
}

/* Either may be NULL. */
static void write_command(struct buffer *out, const char *asset, const char *history)
{
    buffer_puts(out, "dqview status");
    if (asset && *asset != '-')
        write_argument(out, " ", asset);
    if (history)
        write_argument(out, " --history ", history);
    if (asset && *asset == '-')
        write_argument(out, " -- ", asset);
}

/* A command must work as it is copied, so it goes without a name that would have to be altered. The
 * history's path is the sender's own, and its dots follow a slash, as no host's do. */
static void write_inert_command(struct buffer *out, const char *asset, const char *history)
{
    struct buffer name = {0}, command = {0};
    write_inert(&name, asset, NAME_LIMIT);
    asset = bytes_are(buffer_bytes(&name), asset) ? asset : NULL;
    write_command(&command, asset, strpbrk(history, "<>&`@:]") ? NULL : history);
    if (command.size > COMMAND_LIMIT) {
        command.size = 0;
        write_command(&command, NULL, NULL);
    }
    buffer_printf(out, "`%s`", buffer_text(&command));
    out->failed |= name.failed || command.failed;
    buffer_free(&name);
    buffer_free(&command);
}

static void write_count(struct buffer *out, int64_t count, const char *one, const char *many)
{
    buffer_printf(out, "%s %s", count ? format_count(count).text : "no", count > 1 ? many : one);
}

static void write_text(struct buffer *out, const struct news *news, const char *history)
{
    int64_t left_out = 0;
    buffer_puts(out, "dqview: ");
    write_inert(out, news->asset, NAME_LIMIT);
    buffer_puts(out, " has ");
    write_count(out, news->open_incidents, "open incident", "open incidents");
    if (news->open_anomalies > 0) {
        buffer_puts(out, " and ");
        write_count(out, news->open_anomalies, "anomaly", "anomalies");
    }
    for (size_t i = 0; i < news->count; i++) {
        const struct news_item *item = &news->items[i];
        size_t fits = out->size;
        if (item->is_brief && item->event.type == EVENT_OPENED)
            continue;
        if (left_out == 0)
            write_item(out, item);
        if (left_out > 0 || out->size > MESSAGE_TEXT_LIMIT - ENDING_ROOM) {
            out->size = fits;
            left_out++;
        }
    }
    if (left_out > 0)
        buffer_printf(out, "\nAnd %s more.", format_count(left_out).text);
    buffer_puts(out, "\nLook: ");
    write_inert_command(out, news->asset, history);
}

/* An open incident adds its cause, its counts and its fuller description. */
static json_t *item_to_json(const struct news_item *item)
{
    json_t *json = event_to_json(&item->event);
    json_t *now = item->is_open ? incident_to_json(&item->event.incident) : json_object();
    json_object_del(now, "id");
    if (json_object_update_new(json, now) == 0)
        return json;
    json_decref(json);
    return NULL;
}

/* Returns how many did not fit. */
static size_t write_events(struct buffer *out, const struct news *news)
{
    size_t start = out->size, left_out = 0;
    for (size_t i = 0; i < news->count; i++) {
        size_t fits = out->size;
        json_t *json = item_to_json(&news->items[i]);
        buffer_puts(out, fits > start ? "," : "");
        dq_json_write(out, json, DQ_JSON_COMPACT);
        out->failed |= !json;
        json_decref(json);
        if (out->size - start > MESSAGE_EVENTS_LIMIT) {
            out->size = fits;
            left_out++;
        }
    }
    return left_out;
}

void export_message(struct buffer *out, const struct news *news, const char *history)
{
    struct buffer text = {0}, command = {0};
    write_text(&text, news, history);
    write_command(&command, news->asset, history);
    json_t *head = json_pack("{so so so sI sI}", "text", dq_json_from_buffer(&text), "asset",
                             dq_json_from_text(news->asset), "look", dq_json_from_buffer(&command),
                             "open_incidents", (json_int_t)news->open_incidents, "open_anomalies",
                             (json_int_t)news->open_anomalies);
    dq_json_write(out, head, DQ_JSON_COMPACT);
    out->failed |= !head;
    json_decref(head);
    if (out->failed)
        return;
    out->size--; /* the object goes on */
    buffer_puts(out, ",\"events\":[");
    size_t left_out = write_events(out, news);
    buffer_printf(out, "],\"left_out\":%zu}\n", left_out);
}

#include "engine/dialects/schema_text.h"

#include <stdlib.h>
#include <yaml.h>

#include "model/run/rule_match.h"

/* --- Finding a rule: its name, within the innermost node that also names its column. libyaml reads
 * JSON too, and unlike Jansson says where each value was. */

enum { REPEAT_LIMIT = 16 };

struct sighting {
    bool is_mapping, names_column;
    size_t lines[REPEAT_LIMIT], count; /* of the rule's name */
};

struct rule_search {
    struct bytes column, name; /* `column` has no data for a rule of the frame */
    size_t repeat;
    struct sighting open[DQ_JSON_DEPTH_LIMIT + 1];
    size_t depth;
    bool follows_column; /* the last event was the column's name */
    size_t column_line, rule_line;
};

static void sight(struct sighting *node, size_t line)
{
    if (node->count < REPEAT_LIMIT)
        node->lines[node->count++] = line;
}

static bool see_scalar(struct rule_search *search, struct bytes text, size_t line)
{
    struct sighting *node = &search->open[search->depth];
    const char *equals = memchr(text.data, '=', text.size);
    bool is_column = search->column.data && bytes_equal(text, search->column);
    node->names_column |= is_column;
    if (is_column && !search->column_line)
        search->column_line = line;
    text.size = equals ? (size_t)(equals - text.data) : text.size;
    if (text.size > 0 && bytes_equal(text, search->name))
        sight(node, line);
    return is_column;
}

/* The outer two nodes hold every column, so they say nothing of whose rule a name is. */
static void close_node(struct rule_search *search)
{
    const struct sighting *node = &search->open[search->depth--];
    struct sighting *parent = &search->open[search->depth];
    bool is_own =
        search->column.data ? node->names_column && search->depth > 1 : search->depth == 0;
    if (is_own && node->count > search->repeat)
        search->rule_line = node->lines[search->repeat];
    parent->names_column |= node->names_column;
    for (size_t i = 0; i < node->count; i++)
        sight(parent, node->lines[i]);
}

/* False when the search is over. */
static bool see_event(struct rule_search *search, const yaml_event_t *event)
{
    bool is_key = search->follows_column && search->open[search->depth].is_mapping;
    search->follows_column = false;
    if (event->type == YAML_SCALAR_EVENT) {
        struct bytes text = {(const char *)event->data.scalar.value, event->data.scalar.length};
        search->follows_column = see_scalar(search, text, event->start_mark.line + 1);
    } else if (event->type == YAML_MAPPING_START_EVENT ||
               event->type == YAML_SEQUENCE_START_EVENT) {
        if (search->depth == DQ_JSON_DEPTH_LIMIT)
            return false;
        search->open[++search->depth] = (struct sighting){
            .is_mapping = event->type == YAML_MAPPING_START_EVENT, .names_column = is_key};
    } else if (event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT) {
        close_node(search);
    }
    return !search->rule_line && event->type != YAML_STREAM_END_EVENT;
}

size_t schema_text_find(struct bytes text, const char *rule)
{
    struct bytes stem = rule_stem(rule);
    struct rule_search search = {.column = rule_id_column(rule), .name = stem};
    bytes_skip(&search.name, search.column.data ? search.column.size + 1 : 0);
    if (rule[stem.size])
        search.repeat = strtoul(rule + stem.size + strlen("__"), NULL, 10);
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return 0;
    yaml_parser_set_input_string(&parser, (const unsigned char *)(text.size ? text.data : ""),
                                 text.size);
    yaml_event_t event;
    for (bool goes_on = true; goes_on && yaml_parser_parse(&parser, &event);) {
        goes_on = see_event(&search, &event);
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return search.rule_line ? search.rule_line : search.column_line;
}

/* --- Adding checks */

/* Where the frame's list of checks opens and closes, or its null is; without either, where the
 * schema does. */
struct json_extent {
    size_t open, close;
};

static struct json_extent find_checks(struct bytes text)
{
    struct json_extent schema = {0}, checks = {0};
    struct bytes last_string = {0};
    size_t depth = 0;
    for (size_t at = 0; at < text.size; at++) {
        char c = text.data[at];
        if (c == '"') {
            size_t start = ++at;
            while (at < text.size && text.data[at] != '"')
                at += text.data[at] == '\\' ? 2 : 1;
            last_string = (struct bytes){text.data + start, DQ_MIN(at, text.size) - start};
        } else if (c == '[' && ++depth == 2 && bytes_are(last_string, "checks")) {
            checks.open = at;
        } else if (c == 'n' && depth == 1 && bytes_are(last_string, "checks")) {
            return (struct json_extent){at, DQ_MIN(at + strlen("null"), text.size) - 1};
        } else if (c == '{' && ++depth == 1) {
            schema.open = at;
        } else if (c == ']' && --depth == 1 && checks.open) {
            return (struct json_extent){checks.open, at};
        } else if (c == '}' && --depth == 0) {
            schema.close = at;
        }
    }
    return schema;
}

/* That of the first line within the extent; nothing if it is all on one. */
static struct bytes line_break_in(struct bytes text, struct json_extent extent)
{
    const char *start = memchr(text.data + extent.open, '\n', extent.close - extent.open);
    size_t size = start ? 1 : 0;
    while (start && (start[size] == ' ' || start[size] == '\t'))
        size++;
    bool has_return = start && start[-1] == '\r';
    return start ? (struct bytes){start - has_return, size + has_return} : (struct bytes){0};
}

static void write_check(struct buffer *out, const json_t *check)
{
    const char *key = NULL, *before = "{";
    json_t *value = NULL;
    json_object_foreach ((json_t *)check, key, value) {
        buffer_puts(out, before);
        dq_json_write_string(out, bytes_of(key));
        buffer_puts(out, ": ");
        dq_json_write(out, value, DQ_JSON_COMPACT);
        before = ", ";
    }
    buffer_putc(out, '}');
}

void schema_text_add_checks(struct buffer *out, struct bytes text, const json_t *checks)
{
    struct json_extent extent = find_checks(text);
    if (extent.close <= extent.open || json_array_size(checks) == 0) {
        buffer_append(out, text.data, text.size);
        return;
    }
    char opening = text.data[extent.open];
    size_t end = opening == 'n' ? extent.open : extent.close;
    while (opening != 'n' && end - 1 > extent.open && strchr(" \t\r\n", text.data[end - 1]))
        end--;
    struct bytes line_break = line_break_in(text, extent);
    buffer_append(out, text.data, end);
    buffer_puts(out, end <= extent.open + 1 ? "" : line_break.size ? "," : ", ");
    buffer_append(out, line_break.data, line_break.size);
    buffer_puts(out, opening == '{' ? "\"checks\": [" : opening == 'n' ? "[" : "");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        buffer_puts(out, i == 0 ? "" : line_break.size ? "," : ", ");
        buffer_append(out, line_break.data, i > 0 ? line_break.size : 0);
        buffer_puts(out, i > 0 && opening == '{' && line_break.size ? "  " : "");
        write_check(out, json_array_get(checks, i));
    }
    buffer_puts(out, opening == '[' ? "" : "]");
    end = opening == 'n' ? extent.close + 1 : end;
    buffer_append(out, text.data + end, text.size - end);
}

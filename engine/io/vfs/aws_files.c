#include "engine/io/vfs/aws_files.h"

#include <ctype.h>

#include "model/base/encodings.h"

struct parsing {
    json_t *sections, *section;
    struct bytes outer; /* the latest key that has no value, and so may have keys below it */
    size_t indent;      /* of that */
    struct buffer name;
};

/* As in [profile  "a b"], which is the section "profile a b". */
static dq_status open_section(struct parsing *parsing, struct bytes line, struct dq_error *err)
{
    const char *end = memchr(line.data, ']', line.size);
    if (!end)
        return dq_fail(err, "a section's name has no ]");
    struct bytes name = bytes_trim((struct bytes){line.data + 1, (size_t)(end - line.data - 1)});
    for (size_t i = 0; i < name.size; i++) {
        bool is_repeated = i > 0 && name.data[i] == ' ' && name.data[i - 1] == ' ';
        if (!is_repeated && name.data[i] != '"' && name.data[i] != '\'')
            buffer_putc(&parsing->name, name.data[i]);
    }
    const char *key = buffer_text(&parsing->name);
    if (!parsing->name.failed && !json_object_get(parsing->sections, key))
        json_object_set_new_nocheck(parsing->sections, key, json_object());
    parsing->section = parsing->name.failed ? NULL : json_object_get(parsing->sections, key);
    parsing->outer = (struct bytes){0};
    return parsing->section ? DQ_OK : dq_no_memory(err);
}

static dq_status add_pair(struct parsing *parsing, struct bytes line, size_t indent,
                          struct dq_error *err)
{
    size_t size = 0;
    while (size < line.size && line.data[size] != '=' && line.data[size] != ':')
        size++;
    if (size == line.size || !parsing->section)
        return dq_fail(err, "it is no KEY = VALUE below a [section]");
    struct bytes key = bytes_trim((struct bytes){line.data, size});
    struct bytes value = bytes_trim((struct bytes){line.data + size + 1, line.size - size - 1});
    if (parsing->outer.size > 0 && indent > parsing->indent) {
        buffer_append(&parsing->name, parsing->outer.data, parsing->outer.size);
        buffer_putc(&parsing->name, '.');
    } else {
        parsing->outer = value.size == 0 ? key : (struct bytes){0};
        parsing->indent = indent;
    }
    for (size_t i = 0; i < key.size; i++)
        buffer_putc(&parsing->name, (char)tolower((uint8_t)key.data[i]));
    const char *name = buffer_text(&parsing->name);
    return parsing->name.failed ||
                   json_object_set_new_nocheck(parsing->section, name, dq_json_from_bytes(value))
               ? dq_no_memory(err)
               : DQ_OK;
}

dq_status aws_file_parse(struct bytes text, json_t *sections, struct dq_error *err)
{
    struct parsing parsing = {.sections = sections};
    dq_status rc = DQ_OK;
    bytes_skip(&text, byte_order_mark_size(text));
    for (size_t number = 1; rc == DQ_OK && text.size > 0; number++) {
        const char *start = text.data, *end = memchr(start, '\n', text.size);
        size_t size = end ? (size_t)(end - start) + 1 : text.size;
        struct bytes line = bytes_trim((struct bytes){start, size});
        bytes_skip(&text, size);
        parsing.name.size = 0;
        if (line.size == 0 || *line.data == '#' || *line.data == ';')
            continue;
        rc = *line.data == '[' ? open_section(&parsing, line, err)
                               : add_pair(&parsing, line, (size_t)(line.data - start), err);
        if (rc == DQ_INVALID)
            dq_error_prefix(err, "line %zu", number);
    }
    buffer_free(&parsing.name);
    return rc;
}

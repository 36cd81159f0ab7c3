/* What the exports share. */
#include "model/export/export.h"

#include "model/base/calendar.h"
#include "model/base/encodings.h"

static bool steers_display(uint32_t c)
{
    bool is_control = c < 0x20 || (c >= 0x7F && c < 0xA0);
    bool sets_direction = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    return is_control || sets_direction || c == 0xFFFE || c == 0xFFFF;
}

size_t export_character(struct buffer *out, struct bytes text, const char *allowed)
{
    uint32_t c = 0;
    size_t size = utf8_decode(text, &c);
    if (size > 0 && (!steers_display(c) || (c > 0 && c < 0x20 && strchr(allowed, (int)c))))
        buffer_append(out, text.data, size);
    else
        buffer_printf(out, c > 0xFF ? "\\u%04x" : "\\x%02x", c);
    return DQ_MAX(size, 1);
}

void export_cell_text(struct buffer *out, const json_t *cell)
{
    bool is_marker = json_object_size(cell) == 1;
    if (is_marker && json_is_true(dq_json_member(cell, "masked")))
        buffer_puts(out, "(sensitive)");
    else if (is_marker && json_is_true(dq_json_member(cell, "unknown")))
        buffer_puts(out, "(unknown)");
    else if (is_marker && dq_json_is_text(dq_json_member(cell, "unreadable")))
        dq_json_write_plain(out, dq_json_member(cell, "unreadable"));
    else
        dq_json_write_plain(out, cell);
}

void export_escaped(struct buffer *out, struct bytes text, const char *special)
{
    while (text.size > 0) {
        bool is_special = *text.data && strchr(special, *text.data);
        if (is_special)
            buffer_printf(out, "&#%d;", *text.data);
        bytes_skip(&text, is_special ? 1 : export_character(out, text, ""));
    }
}

void export_minute(struct buffer *out, int64_t seconds)
{
    int64_t days = floor_divide(seconds, SECONDS_PER_DAY);
    int minutes = (int)(seconds - days * SECONDS_PER_DAY) / 60;
    format_date(out, days);
    buffer_printf(out, " %02d:%02d", minutes / 60, minutes % 60);
}

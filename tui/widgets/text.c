#include "tui/widgets/text.h"

#include <inttypes.h>
#include <langinfo.h>
#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

#include "model/base/encodings.h"

/* As many combining marks as a curses cell holds. */
enum { MARKS_PER_CHARACTER = 4 };

bool text_is_unicode(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

/* Characters that are invisible, pass for a space, reorder text, or change the width of their
 * neighbours on some terminals only. */
static bool deceives(uint32_t code)
{
    static const uint32_t ranges[][2] = {
        {0x007F, 0x00A0}, {0x00AD, 0x00AD}, {0x034F, 0x034F}, {0x061C, 0x061C},
        {0x180E, 0x180E}, {0x2000, 0x200F}, {0x2028, 0x202F}, {0x205F, 0x206F},
        {0xFE00, 0xFE0F}, {0xFEFF, 0xFEFF}, {0xFFF9, 0xFFFB}, {0xE0000, 0xE0FFF},
    };
    for (size_t i = 0; i < DQ_COUNT(ranges) && code >= ranges[i][0]; i++) {
        if (code <= ranges[i][1])
            return true;
    }
    return false;
}

/* -1 for a character that must be escaped. */
static int visible_width(uint32_t code)
{
    if (code < 0x7F)
        return code < ' ' ? -1 : 1;
    return text_is_unicode() && !deceives(code) ? wcwidth((wchar_t)code) : -1;
}

static void append_escape(struct buffer *out, uint32_t code)
{
    if (code == '\n' || code == '\r' || code == '\t')
        buffer_puts(out, code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
    else if (code < 0x80)
        buffer_printf(out, "\\x%02" PRIx32, code);
    else if (code < 0x10000)
        buffer_printf(out, "\\u%04" PRIx32, code);
    else
        buffer_printf(out, "\\U%08" PRIx32, code);
}

void text_escape(struct buffer *out, struct bytes text)
{
    size_t plain = 0;
    while (plain < text.size && text.data[plain] >= ' ' && text.data[plain] <= '~')
        plain++;
    buffer_append(out, text.data, plain);
    bytes_skip(&text, plain);
    int marks_allowed = plain > 0 ? MARKS_PER_CHARACTER : 0;
    while (text.size > 0) {
        uint32_t code = 0;
        size_t size = utf8_decode(text, &code);
        int width = size ? visible_width(code) : -1;
        if (width > 0 || (width == 0 && marks_allowed > 0)) {
            buffer_append(out, text.data, size);
            marks_allowed = width > 0 ? MARKS_PER_CHARACTER : marks_allowed - 1;
        } else {
            if (size)
                append_escape(out, code);
            else
                buffer_printf(out, "\\x%02x", (unsigned char)text.data[0]);
            marks_allowed = 0;
        }
        bytes_skip(&text, DQ_MAX(size, 1));
    }
}

/* The bytes that fit `limit` columns; `*width` is the columns that they take. */
static size_t measure(struct bytes escaped, size_t limit, size_t *width)
{
    struct bytes rest = escaped;
    for (*width = 0; rest.size > 0;) {
        uint32_t code = 0;
        size_t size = utf8_decode(rest, &code);
        int columns = size > 1 ? wcwidth((wchar_t)code) : 1;
        columns = columns < 0 ? 1 : columns;
        if ((size_t)columns > limit - *width)
            break;
        *width += columns;
        bytes_skip(&rest, DQ_MAX(size, 1));
    }
    return escaped.size - rest.size;
}

size_t text_width(struct bytes escaped)
{
    size_t width = 0;
    measure(escaped, SIZE_MAX, &width);
    return width;
}

struct bytes text_prefix(struct bytes escaped, size_t width)
{
    size_t taken = 0;
    return (struct bytes){escaped.data, measure(escaped, width, &taken)};
}

size_t text_fit(struct buffer *out, struct bytes escaped, size_t width)
{
    size_t taken = 0;
    bool cut = measure(escaped, width, &taken) < escaped.size;
    if (!cut) {
        buffer_append(out, escaped.data, escaped.size);
        return taken;
    }
    if (width == 0)
        return 0;
    buffer_append(out, escaped.data, measure(escaped, width - 1, &taken));
    buffer_puts(out, text_sign(SIGN_ELLIPSIS));
    return taken + 1;
}

const char *text_sign(enum sign sign)
{
    static const struct {
        const char *unicode, *ascii;
    } signs[] = {
        [SIGN_PASSED] = {"✓", "+"},  [SIGN_WARNED] = {"!", "!"},   [SIGN_FAILED] = {"✗", "x"},
        [SIGN_ERROR] = {"E", "E"},   [SIGN_SKIPPED] = {"-", "-"},  [SIGN_THIN] = {"▽", "v"},
        [SIGN_MISSING] = {"·", "."}, [SIGN_CHANGED] = {"≠", "#"},  [SIGN_WAIVED] = {"~", "~"},
        [SIGN_BETTER] = {"↘", "\\"}, [SIGN_WORSE] = {"↗", "/"},    [SIGN_SAME] = {"=", "="},
        [SIGN_ARROW] = {"→", "->"},  [SIGN_ELLIPSIS] = {"…", "~"}, [SIGN_CRUMB] = {"›", ">"},
        [SIGN_LINE] = {"─", "-"},    [SIGN_UP] = {"▲", "^"},       [SIGN_DOWN] = {"▼", "v"},
        [SIGN_LEFT] = {"‹", "<"},    [SIGN_RIGHT] = {"›", ">"},    [SIGN_MARK] = {"●", "*"},
        [SIGN_LOST] = {"∅", "0"},    [SIGN_LATE] = {"L", "L"},     [SIGN_ANOMALY] = {"◆", "A"},
    };
    return text_is_unicode() ? signs[sign].unicode : signs[sign].ascii;
}

enum sign run_sign(enum run_status status)
{
    static const enum sign signs[] = {
        [RUN_PASSED] = SIGN_PASSED, [RUN_WARNED] = SIGN_WARNED,   [RUN_FAILED] = SIGN_FAILED,
        [RUN_ERROR] = SIGN_ERROR,   [RUN_SKIPPED] = SIGN_SKIPPED, [RUN_INCOMPLETE] = SIGN_ERROR,
    };
    return signs[status];
}

enum sign rule_sign(enum rule_status status)
{
    static const enum sign signs[] = {
        [RULE_PASSED] = SIGN_PASSED,
        [RULE_WARNED] = SIGN_WARNED,
        [RULE_FAILED] = SIGN_FAILED,
        [RULE_SKIPPED] = SIGN_SKIPPED,
    };
    return signs[status];
}

void text_bar(struct buffer *out, double share, size_t width)
{
    static const char *const parts[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    if (!(share > 0) || width == 0)
        return;
    size_t eighths = DQ_MAX((size_t)(DQ_MIN(share, 1) * 8 * (double)width), 1);
    bool unicode = text_is_unicode();
    for (size_t i = 0; i < eighths / 8; i++)
        buffer_puts(out, unicode ? "█" : "#");
    if (eighths % 8)
        buffer_puts(out, unicode ? parts[eighths % 8] : "|");
}

const char *text_spark(double share)
{
    static const char *const unicode[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    static const char *const ascii[] = {"_", ".", ":", "=", "o", "O", "#"};
    size_t level = share > 0 ? (size_t)(DQ_MIN(share, 1) * 6 + 0.5) : 0;
    return text_is_unicode() ? unicode[level] : ascii[level];
}

static struct phrase phrase_of(const char *format, ...) DQ_PRINTF(1, 2);

static struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list args;
    va_start(args, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, args);
    va_end(args);
    return phrase;
}

struct phrase text_age(int64_t then, int64_t now)
{
    int64_t minutes = now / 60 - then / 60 - (now % 60 < then % 60);
    int64_t hours = minutes / 60;
    if (minutes < 1)
        return phrase_of("0m");
    if (hours < 1)
        return phrase_of("%" PRId64 "m", minutes);
    if (hours < 24)
        return phrase_of("%" PRId64 "h", hours);
    return phrase_of("%" PRId64 "d", hours / 24);
}

struct phrase text_ago(int64_t then, int64_t now)
{
    return now - 60 < then ? phrase_of("just now")
                           : phrase_of("%.32s ago", text_age(then, now).text);
}

struct phrase text_percent(int64_t part, int64_t whole)
{
    if (part < 0 || whole <= 0)
        return (struct phrase){""};
    return phrase_of("%s", format_percent((double)part / (double)whole, "<").text);
}

struct phrase text_count(int64_t count)
{
    return phrase_of("%s", count == COUNT_UNKNOWN ? "-" : format_count(count).text);
}

struct phrase text_counted(int64_t count, const char *noun)
{
    int size = (int)strlen(noun);
    if (count != 1 && size > 1 && strcmp(noun + size - 2, "ly") == 0)
        return phrase_of("%s %.*sies", text_count(count).text, size - 1, noun);
    return phrase_of("%s %s%s", text_count(count).text, noun, count == 1 ? "" : "s");
}

struct phrase text_duration(int64_t milliseconds)
{
    int64_t seconds = milliseconds / 1000;
    if (seconds < 1)
        return phrase_of("%" PRId64 " ms", milliseconds);
    if (seconds < 60)
        return phrase_of("%.1f s", (double)milliseconds / 1000);
    return phrase_of("%" PRId64 "m %" PRId64 "s", seconds / 60, seconds % 60);
}

struct phrase text_size(int64_t bytes)
{
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    if (bytes < 1000)
        return phrase_of("%s B", text_count(bytes).text);
    double size = (double)bytes / 1000;
    size_t unit = 0;
    for (; size >= 999.95 && unit + 1 < DQ_COUNT(units); unit++)
        size /= 1000;
    return phrase_of("%.1f %s", size, units[unit]);
}

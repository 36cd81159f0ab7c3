/* Words and numbers. Times are in spelling_time.c. */
#include "engine/formats/cells/spelling.h"

#define NO_BREAK_SPACE "\xC2\xA0"

static bool take_prefix(struct bytes *text, const char *prefix)
{
    size_t size = strlen(prefix);
    return text->size >= size && memcmp(text->data, prefix, size) == 0 && bytes_skip(text, size);
}

static bool drop_suffix(struct bytes *text, const char *suffix)
{
    size_t size = strlen(suffix);
    bool found = text->size >= size && memcmp(text->data + text->size - size, suffix, size) == 0;
    text->size -= found ? size : 0;
    return found;
}

struct bytes spelling_trim(struct bytes text)
{
    while (take_prefix(&text, " ") || take_prefix(&text, "\t") ||
           take_prefix(&text, NO_BREAK_SPACE))
        continue;
    while (drop_suffix(&text, " ") || drop_suffix(&text, "\t") ||
           drop_suffix(&text, NO_BREAK_SPACE))
        continue;
    return text;
}

bool spelling_is(struct bytes text, const char *word)
{
    size_t i = 0;
    for (; i < text.size && word[i]; i++) {
        char c = text.data[i];
        if ((c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) != word[i])
            return false;
    }
    return i == text.size && !word[i];
}

bool spelling_is_null(struct bytes text)
{
    return text.size == 0 || spelling_is(text, "na") || spelling_is(text, "n/a") ||
           spelling_is(text, "null") || bytes_are(text, "\\N");
}

bool spelling_boolean(struct bytes text, bool *out)
{
    static const char *const words[] = {"false", "true", "0", "1", "f",   "t",
                                        "no",    "yes",  "n", "y", "0.0", "1.0"};
    for (size_t i = 0; i < DQ_COUNT(words); i++) {
        *out = i % 2;
        if (spelling_is(text, words[i]))
            return true;
    }
    return false;
}

static size_t count_digits(struct bytes text)
{
    size_t count = 0;
    while (count < text.size && text.data[count] >= '0' && text.data[count] <= '9')
        count++;
    return count;
}

static void move_bytes(struct bytes *text, size_t count, struct plain_number *out)
{
    bytes_take(text, out->space + out->text.size, count);
    out->text.size += count;
}

/* The digits before the decimal mark: one run, or groups of three with one mark between all. */
static bool take_whole_part(struct bytes *text, bool comma, struct plain_number *out)
{
    const char *const marks[] = {comma ? "." : ",", " ", NO_BREAK_SPACE, "\u202F", "'", "\u2019"};
    size_t leading = count_digits(*text);
    bool may_group = leading >= 1 && leading <= 3 && text->data[0] != '0';
    move_bytes(text, leading, out);
    for (size_t i = 0; may_group && !out->had_groups && i < DQ_COUNT(marks); i++) {
        while (take_prefix(text, marks[i])) {
            if (count_digits(*text) != 3)
                return false;
            move_bytes(text, 3, out);
            out->had_groups = true;
        }
    }
    return true;
}

bool spelling_number(struct bytes text, enum convention convention, struct plain_number *out)
{
    bool comma = convention == CONVENTION_OTHER;
    out->had_groups = false;
    out->text = text;
    if (text.size >= sizeof out->space)
        return !comma || !memchr(text.data, '.', text.size);
    out->text = (struct bytes){out->space, 0};
    if (take_prefix(&text, "-") || take_prefix(&text, "\u2212"))
        out->space[out->text.size++] = '-';
    else if (take_prefix(&text, "+"))
        out->space[out->text.size++] = '+';
    if (!take_whole_part(&text, comma, out) || take_prefix(&text, comma ? "." : ","))
        return false;
    if (take_prefix(&text, comma ? "," : "."))
        out->space[out->text.size++] = '.';
    move_bytes(&text, text.size, out);
    return true;
}

static bool is_number_under(struct bytes text, enum convention convention)
{
    struct plain_number plain;
    double ignored = 0;
    return spelling_number(text, convention, &plain) && parse_double(plain.text, &ignored);
}

enum convention number_convention(struct bytes text)
{
    bool marked = false;
    for (size_t i = 0; i < text.size; i++)
        marked |= text.data[i] == '.' || text.data[i] == ',';
    if (!marked)
        return CONVENTION_NONE;
    return (is_number_under(text, CONVENTION_USUAL) ? CONVENTION_USUAL : 0) |
           (is_number_under(text, CONVENTION_OTHER) ? CONVENTION_OTHER : 0);
}

/* Translating what matches one character: literals, escapes and classes. */
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "engine/expr/regex/reader.h"
#include "model/base/encodings.h"

#define ANY_CHARACTER "(?s:.)"

/* Each ~~ doubles a class, and PCRE2 takes seconds to refuse a huge one. */
enum { CLASS_LIMIT = 64 * 1024 };

/* A literal, or a named set as the contents of a class. */
struct item {
    uint32_t code;
    const char *set;
    bool negated;
    char property[96];
};

void reader_skip_blanks(struct pattern_reader *reader)
{
    for (bool in_comment = false; reader->flags & FLAG_VERBOSE && reader->rest.size > 0;) {
        int c = reader_peek(reader, 0);
        in_comment = c == '#' || (in_comment && c != '\n');
        if (!in_comment && !isspace(c))
            return;
        bytes_skip(&reader->rest, 1);
    }
}

const char *word_characters(const struct pattern_reader *reader)
{
    return reader->flags & FLAG_ASCII      ? "0-9A-Za-z_"
           : reader->dialect == REGEX_RUST ? "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\x{200C}\\x{200D}"
                                           : "\\p{L}\\p{N}_";
}

static const char *space_characters(const struct pattern_reader *reader)
{
    if (reader->flags & FLAG_ASCII)
        return reader->dialect == REGEX_ASCII ? "\\t\\n\\f\\r " : "\\t-\\r ";
    return reader->dialect == REGEX_RUST ? "\\p{White_Space}" : "\\p{White_Space}\\x1c-\\x1f";
}

static uint32_t take_literal(struct pattern_reader *reader)
{
    uint32_t code = 0;
    size_t size = utf8_decode(reader->rest, &code);
    bytes_skip(&reader->rest, DQ_MAX(size, 1));
    return code;
}

static dq_status take_hexadecimal(struct pattern_reader *reader, size_t width, uint32_t *code)
{
    bool braced = reader->dialect != REGEX_PYTHON && reader_takes(reader, "{");
    size_t count = 0;
    for (*code = 0; count < (braced ? 8 : width) && isxdigit(reader_peek(reader, 0)); count++) {
        int digit = tolower((int)take_literal(reader));
        *code = *code * 16 + (uint32_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    if (braced ? count == 0 || !reader_takes(reader, "}") : count < width)
        return dq_fail(reader->err, "a hexadecimal escape is incomplete");
    return DQ_OK;
}

/* PCRE2 knows general categories by their short names only. */
static const char *short_category(const char *name)
{
    static const char *const names[][2] = {{"letter", "L"},
                                           {"uppercaseletter", "Lu"},
                                           {"lowercaseletter", "Ll"},
                                           {"titlecaseletter", "Lt"},
                                           {"casedletter", "L&"},
                                           {"modifierletter", "Lm"},
                                           {"otherletter", "Lo"},
                                           {"mark", "M"},
                                           {"nonspacingmark", "Mn"},
                                           {"spacingmark", "Mc"},
                                           {"enclosingmark", "Me"},
                                           {"number", "N"},
                                           {"decimalnumber", "Nd"},
                                           {"digit", "Nd"},
                                           {"letternumber", "Nl"},
                                           {"othernumber", "No"},
                                           {"punctuation", "P"},
                                           {"punct", "P"},
                                           {"connectorpunctuation", "Pc"},
                                           {"dashpunctuation", "Pd"},
                                           {"openpunctuation", "Ps"},
                                           {"closepunctuation", "Pe"},
                                           {"initialpunctuation", "Pi"},
                                           {"finalpunctuation", "Pf"},
                                           {"otherpunctuation", "Po"},
                                           {"symbol", "S"},
                                           {"mathsymbol", "Sm"},
                                           {"currencysymbol", "Sc"},
                                           {"modifiersymbol", "Sk"},
                                           {"othersymbol", "So"},
                                           {"separator", "Z"},
                                           {"spaceseparator", "Zs"},
                                           {"lineseparator", "Zl"},
                                           {"paragraphseparator", "Zp"},
                                           {"other", "C"},
                                           {"control", "Cc"},
                                           {"format", "Cf"},
                                           {"privateuse", "Co"},
                                           {"unassigned", "Cn"}};
    name += strncmp(name, "gc=", 3) == 0 ? 3 : strncmp(name, "generalcategory=", 16) == 0 ? 16 : 0;
    for (size_t i = 0; i < DQ_COUNT(names); i++) {
        if (strcmp(name, names[i][0]) == 0)
            return names[i][1];
    }
    return name;
}

/* A bare script is the script proper, where PCRE2 would take its extensions too. */
static dq_status take_property(struct pattern_reader *reader, struct item *item)
{
    char name[64] = "";
    size_t size = 0;
    bool braced = reader_takes(reader, "{");
    item->negated ^= braced && reader_takes(reader, "^");
    while (reader->rest.size > 0 && size + 1 < sizeof name &&
           (braced ? !reader_sees(reader, "}") : size == 0)) {
        int c = (int)(take_literal(reader) & 0x7F);
        item->negated ^= c == '!';
        if (!strchr(" _-!", c))
            name[size++] = (char)(c == ':' ? '=' : tolower(c));
    }
    if (size == 0 || (braced && !reader_takes(reader, "}")))
        return dq_fail(reader->err, "\\p lacks the name of a property");
    const char *known = short_category(name);
    bool cased = reader->flags & FLAG_CASELESS &&
                 (strcasecmp(known, "Lu") == 0 || strcasecmp(known, "Ll") == 0);
    bool is_script = false;
    DQ_TRY(names_a_script(known, &is_script, reader->err));
    snprintf(item->property, sizeof item->property, "\\p{%s%s}", is_script ? "sc=" : "",
             cased ? "L&" : known);
    item->set = item->property;
    return DQ_OK;
}

static dq_status take_octal(struct pattern_reader *reader, int first, struct item *item)
{
    if (reader->dialect == REGEX_RUST || first > '7')
        return dq_fail(reader->err, "\\%c is no escape here", first);
    item->code = (uint32_t)(first - '0');
    for (int i = 0; i < 2 && (reader_peek(reader, 0) & ~7) == '0'; i++)
        item->code = item->code * 8 + take_literal(reader) - '0';
    return DQ_OK;
}

static dq_status take_escape(struct pattern_reader *reader, struct item *item)
{
    static const char letters[] = "afnrtvb", controls[] = "\a\f\n\r\t\v\b";
    if (reader->rest.size == 0)
        return dq_fail(reader->err, "it ends with a backslash");
    item->code = take_literal(reader);
    int c = (int)item->code;
    if (c >= 0x80 || !isalnum(c))
        return DQ_OK;
    item->negated = strchr("DWSP", c) != NULL;
    if (strchr(letters, c) && (c != 'b' || reader->dialect != REGEX_RUST))
        item->code = (uint32_t)controls[strchr(letters, c) - letters];
    else if (strchr("dD", c))
        item->set = reader->flags & FLAG_ASCII ? "0-9" : "\\p{Nd}";
    else if (strchr("wWsS", c))
        item->set = tolower(c) == 'w' ? word_characters(reader) : space_characters(reader);
    else if (strchr("xuU", c))
        return take_hexadecimal(reader, c == 'x' ? 2 : c == 'u' ? 4 : 8, &item->code);
    else if (tolower(c) == 'p' && reader->dialect != REGEX_PYTHON)
        return take_property(reader, item);
    else
        return isdigit(c) ? take_octal(reader, c, item)
                          : dq_fail(reader->err, "\\%c is no escape here", c);
    return DQ_OK;
}

static dq_status take_item(struct pattern_reader *reader, struct item *item)
{
    *item = (struct item){0};
    if (reader_takes(reader, "\\"))
        return take_escape(reader, item);
    item->code = take_literal(reader);
    return DQ_OK;
}

static bool take_posix_class(struct pattern_reader *reader, struct item *item)
{
    static const char *const classes[][2] = {{"alnum:]", "0-9A-Za-z"},
                                             {"alpha:]", "A-Za-z"},
                                             {"ascii:]", "\\x00-\\x7f"},
                                             {"blank:]", "\\t "},
                                             {"cntrl:]", "\\x00-\\x1f\\x7f"},
                                             {"digit:]", "0-9"},
                                             {"graph:]", "!-~"},
                                             {"lower:]", "a-z"},
                                             {"print:]", " -~"},
                                             {"punct:]", "!-/:-@\\[-`{-~"},
                                             {"space:]", "\\t-\\r "},
                                             {"upper:]", "A-Z"},
                                             {"word:]", "0-9A-Za-z_"},
                                             {"xdigit:]", "0-9A-Fa-f"}};
    struct pattern_reader ahead = *reader;
    if (reader->dialect == REGEX_PYTHON || !reader_takes(&ahead, "[:"))
        return false;
    *item = (struct item){.negated = reader_takes(&ahead, "^")};
    for (size_t i = 0; !item->set && i < DQ_COUNT(classes); i++)
        item->set = reader_takes(&ahead, classes[i][0]) ? classes[i][1] : NULL;
    reader->rest = item->set ? ahead.rest : reader->rest;
    return item->set != NULL;
}

static void write_literal(struct buffer *out, uint32_t code)
{
    if (code < 0x80 && isalnum((int)code))
        buffer_putc(out, (char)code);
    else
        buffer_printf(out, "\\x{%x}", code);
}

/* --- Classes. What PCRE2's own cannot say becomes alternatives and look-ahead. */

struct class_members {
    struct buffer plain;  /* the contents of a class */
    struct buffer others; /* alternatives, each after a bar */
};

static dq_status translate_class(struct pattern_reader *reader, struct buffer *out);

static bool sees_operator(const struct pattern_reader *reader)
{
    return reader->dialect == REGEX_RUST &&
           (reader_sees(reader, "&&") || reader_sees(reader, "--") || reader_sees(reader, "~~"));
}

static dq_status add_member(struct pattern_reader *reader, struct class_members *members)
{
    struct item first, last;
    bool is_posix = take_posix_class(reader, &first);
    if (!is_posix && reader->dialect == REGEX_RUST && reader_takes(reader, "[")) {
        buffer_putc(&members->others, '|');
        return translate_class(reader, &members->others);
    }
    if (!is_posix)
        DQ_TRY(take_item(reader, &first));
    if (first.set)
        buffer_printf(first.negated ? &members->others : &members->plain,
                      first.negated ? "|[^%s]" : "%s", first.set);
    else
        write_literal(&members->plain, first.code);
    if (is_posix || (first.set && reader->dialect == REGEX_ASCII) || reader->rest.size < 2 ||
        reader_sees(reader, "-]") || sees_operator(reader) || !reader_takes(reader, "-"))
        return DQ_OK;
    DQ_TRY(take_item(reader, &last));
    if (first.set || last.set || last.code < first.code)
        return dq_fail(reader->err,
                       "a range in a class does not lead from one character up to another");
    buffer_putc(&members->plain, '-');
    write_literal(&members->plain, last.code);
    return DQ_OK;
}

/* The members up to the end of the class or a set operator. At its start, ] and - are members. */
static dq_status read_members(struct pattern_reader *reader, bool at_start,
                              struct class_members *members)
{
    for (;;) {
        if (reader->dialect == REGEX_RUST)
            reader_skip_blanks(reader);
        if (reader->rest.size == 0)
            return dq_fail(reader->err, "a [ is never closed");
        bool ends = reader_sees(reader, "]") || sees_operator(reader);
        if (ends && !(at_start && strchr("]-", reader_peek(reader, 0))))
            return DQ_OK;
        DQ_TRY(add_member(reader, members));
        at_start = false;
    }
}

static void write_members(struct buffer *out, struct class_members *members)
{
    const char *plain = buffer_text(&members->plain), *others = buffer_text(&members->others);
    if (*plain)
        buffer_printf(out, *others ? "(?>[%s]%s)" : "[%s]%s", plain, others);
    else
        buffer_printf(out, "(?>%s)", *others ? others + 1 : "(?!)");
}

/* Replaces `*set` by the result of the operator `&`, `-` or `~` on it and the next members. */
static dq_status combine(struct pattern_reader *reader, int operation, struct buffer *set)
{
    struct class_members members = {0};
    struct buffer right = {0}, left = *set;
    dq_status rc = read_members(reader, !operation, &members);
    if (rc == DQ_OK) /* else each class around this one would double what was refused */
        write_members(&right, &members);
    const char *a = buffer_text(&left), *b = buffer_text(&right);
    *set = (struct buffer){.failed = left.failed || right.failed || members.plain.failed ||
                                     members.others.failed};
    if (operation == '~')
        buffer_printf(set, "(?>(?!%s)%s|(?!%s)%s)", b, a, a, b);
    else if (operation)
        buffer_printf(set, "(?:(?%c%s)%s)", operation == '&' ? '=' : '!', b, a);
    else
        buffer_puts(set, b);
    buffer_free(&left);
    buffer_free(&right);
    buffer_free(&members.plain);
    buffer_free(&members.others);
    return rc == DQ_OK && set->size > CLASS_LIMIT ? dq_fail(reader->err, "it is too large") : rc;
}

/* After the opening bracket. */
static dq_status translate_class(struct pattern_reader *reader, struct buffer *out)
{
    if (++reader->depth > NESTING_LIMIT)
        return dq_fail(reader->err, "it is nested more than %d deep", NESTING_LIMIT);
    bool negated = reader_takes(reader, "^");
    struct buffer set = {0};
    dq_status rc = combine(reader, 0, &set);
    while (rc == DQ_OK && !reader_takes(reader, "]")) {
        int operation = reader_peek(reader, 0);
        bytes_skip(&reader->rest, 2);
        rc = combine(reader, operation, &set);
    }
    const char *text = buffer_text(&set);
    if (negated && *text == '[')
        buffer_printf(out, "[^%s", text + 1);
    else
        buffer_printf(out, negated ? "(?:(?!%s)" ANY_CHARACTER ")" : "%s", text);
    out->failed |= set.failed;
    buffer_free(&set);
    reader->depth--;
    return rc;
}

dq_status translate_character(struct pattern_reader *reader, struct buffer *out)
{
    struct item item;
    if (reader_takes(reader, "["))
        return translate_class(reader, out);
    if (reader_takes(reader, ".")) {
        buffer_putc(out, '.');
        return DQ_OK;
    }
    DQ_TRY(take_item(reader, &item));
    if (item.set)
        buffer_printf(out, "[%s%s]", item.negated ? "^" : "", item.set);
    else
        write_literal(out, item.code);
    return DQ_OK;
}

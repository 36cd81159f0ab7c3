/* Functions of text, which is valid UTF-8. */
#include <locale.h>
#include <wctype.h>

#include "engine/expr/bind.h"
#include "engine/expr/evaluate.h"
#include "model/base/encodings.h"

static bool starts_character(char byte)
{
    return (byte & 0xC0) != 0x80;
}

static int64_t count_characters(struct bytes text)
{
    int64_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += starts_character(text.data[i]);
    return count;
}

/* `text` without its first `count` characters. */
static struct bytes skip_characters(struct bytes text, wide_int count)
{
    size_t at = 0;
    for (; at < text.size && (count > 0 || !starts_character(text.data[at])); at++)
        count -= starts_character(text.data[at]);
    bytes_skip(&text, at);
    return text;
}

/* The offset of `part`, or SIZE_MAX. */
static size_t find(struct bytes text, struct bytes part)
{
    if (part.size == 0 || part.size > text.size)
        return part.size == 0 ? 0 : SIZE_MAX;
    const char *found = memmem(text.data, text.size, part.data, part.size);
    return found ? (size_t)(found - text.data) : SIZE_MAX;
}

/* The variant tells whether it counts characters or bytes. */
static dq_status run_length(struct call *call)
{
    const struct bytes *texts = call->args->texts;
    bool in_characters = call->node->variant;
    int64_t *lengths = call_values(call);
    if (!lengths)
        return dq_no_memory(call->err);
    for (size_t i = 0, rows = call->rows; i < rows; i++)
        lengths[i] = in_characters ? count_characters(texts[i]) : (int64_t)texts[i].size;
    return DQ_OK;
}

static dq_status prepare_length(struct binder *binder, struct node *node)
{
    const struct type *type = &node->args[0]->type;
    if (type_storage(type) == STORAGE_LIST)
        return become_meaning(binder, node, "list_length({1})");
    node->variant = type_is_text(type);
    return type_storage(type) == STORAGE_BYTES ? DQ_OK
                                               : refuse_argument(binder, node, 0, "text or a list");
}

/* The variant tells whether it is to upper case. The process's locale has no say. */
static bool change_case(struct call *call, const union value *in, union value *out)
{
    (void)out;
    locale_t *unicode = &call->frame->evaluator->unicode;
    bool upper = call->node->variant;
    uint32_t code = 0;
    for (struct bytes rest = in->text; rest.size > 0;) {
        size_t size = utf8_decode(rest, &code);
        bytes_skip(&rest, DQ_MAX(size, 1));
        if (code < 0x80) {
            buffer_putc(call->text, (char)(code - (upper ? 'a' : 'A') < 26 ? code ^ 0x20 : code));
            continue;
        }
        if (!*unicode && !(*unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0)))
            return call_fault(call, "changing case needs the system's C.UTF-8 locale");
        utf8_append(call->text, upper ? towupper_l(code, *unicode) : towlower_l(code, *unicode));
    }
    return true;
}

enum { AT_START = 1, AT_END = 2 };

static bool trim(struct call *call, const union value *in, union value *out)
{
    static const char white_space[] =
        " \t\n\v\f\r\xC2\x85\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005"
        "\u2006\u2007\u2008\u2009\u200A\u2028\u2029\u202F\u205F\u3000";
    struct bytes text = in->text;
    struct bytes unwanted =
        call->node->n_args > 1 ? in[1].text : (struct bytes){white_space, sizeof white_space - 1};
    while (call->node->variant & AT_START && text.size > 0) {
        struct bytes rest = skip_characters(text, 1);
        if (find(unwanted, (struct bytes){text.data, text.size - rest.size}) == SIZE_MAX)
            break;
        text = rest;
    }
    while (call->node->variant & AT_END && text.size > 0) {
        size_t last = text.size - 1;
        while (last > 0 && !starts_character(text.data[last]))
            last--;
        if (find(unwanted, (struct bytes){text.data + last, text.size - last}) == SIZE_MAX)
            break;
        text.size = last;
    }
    out->text = text;
    return true;
}

static bool substring(struct call *call, const union value *in, union value *out)
{
    wide_int start = in[1].integer;
    start += start < 0 ? count_characters(in->text) : -1;
    out->text = skip_characters(in->text, start);
    if (call->node->n_args > 2)
        out->text.size -= skip_characters(out->text, in[2].integer + DQ_MIN(start, 0)).size;
    return true;
}

static bool replace(struct call *call, const union value *in, union value *out)
{
    (void)out;
    struct bytes rest = in[0].text, old = in[1].text;
    for (size_t at = 0; old.size > 0 && (at = find(rest, old)) != SIZE_MAX;) {
        buffer_append(call->text, rest.data, at);
        buffer_append(call->text, in[2].text.data, in[2].text.size);
        bytes_skip(&rest, at + old.size);
    }
    buffer_append(call->text, rest.data, rest.size);
    return true;
}

static bool split_part(struct call *call, const union value *in, union value *out)
{
    (void)call;
    struct bytes rest = in[0].text, separator = in[1].text;
    for (int64_t part = 1; part <= in[2].integer; part++) {
        size_t end = separator.size > 0 ? find(rest, separator) : SIZE_MAX;
        if (part == in[2].integer)
            out->text = (struct bytes){rest.data, DQ_MIN(end, rest.size)};
        if (end == SIZE_MAX)
            break;
        bytes_skip(&rest, end + separator.size);
    }
    return in[2].integer > 0;
}

/* The variant is where the part has to be: AT_START, AT_END or anywhere. */
static bool has_part(struct call *call, const union value *in, union value *out)
{
    struct bytes text = in[0].text, part = in[1].text;
    if (call->node->variant == AT_END && text.size > part.size)
        bytes_skip(&text, text.size - part.size);
    out->boolean = call->node->variant
                       ? bytes_equal((struct bytes){text.data, DQ_MIN(text.size, part.size)}, part)
                       : find(text, part) != SIZE_MAX;
    return true;
}

static bool position_of(struct call *call, const union value *in, union value *out)
{
    (void)call;
    size_t at = find(in[0].text, in[1].text);
    out->integer = at == SIZE_MAX ? 0 : count_characters((struct bytes){in[0].text.data, at}) + 1;
    return true;
}

static dq_status prepare_join(struct binder *binder, struct node *node)
{
    for (size_t i = 0; i < node->n_args; i++)
        DQ_TRY(coerce(binder, &node->args[i], &node->type));
    return DQ_OK;
}

static dq_status run_join(struct call *call)
{
    struct bytes *texts = call_values(call);
    for (size_t row = 0; texts && row < call->rows; row++) {
        call->text->size = 0;
        for (const struct vector *arg = call->args; arg < call->args + call->node->n_args; arg++) {
            size_t at = operand_row(arg, row);
            if (!vector_is_null(arg, at))
                buffer_append(call->text, arg->texts[at].data, arg->texts[at].size);
        }
        texts[row] = (struct bytes){arena_copy(call->arena, call->text->data, call->text->size),
                                    call->text->size};
        call->text->failed |= !texts[row].data;
    }
    return texts ? buffer_status(call->text, call->err) : dq_no_memory(call->err);
}

#define TRIM(where) {TEXT, TEXT | OPTIONAL}, TYPE_STRING, .scalar = trim, .variant = (where)
#define SUBSTRING {TEXT, WHOLE_NUMBER, WHOLE_NUMBER | OPTIONAL}, TYPE_STRING, .scalar = substring
#define HAS_PART(where) {BYTES, BYTES}, TYPE_BOOLEAN, .scalar = has_part, .variant = (where)

const struct function text_functions[] = {
    {"length", {ANYTHING}, TYPE_INT64, run_length, .prepare = prepare_length},
    {"len", {ANYTHING}, .means = "length({1})"},
    {"octet_length", {BYTES}, TYPE_INT64, .kernel = run_length},
    {"lower", {TEXT}, TYPE_STRING, .scalar = change_case, .variant = false},
    {"upper", {TEXT}, TYPE_STRING, .scalar = change_case, .variant = true},
    {"trim", TRIM(AT_START | AT_END)},
    {"ltrim", TRIM(AT_START)},
    {"rtrim", TRIM(AT_END)},
    {"substr", SUBSTRING},
    {"substring", SUBSTRING},
    {"left", {TEXT, WHOLE_NUMBER}, .means = "substr({1}, 1, {2})"},
    {"right", {TEXT, WHOLE_NUMBER}, .means = "substr({1}, -{2}, {2})"},
    {"replace", {TEXT, TEXT, TEXT}, TYPE_STRING, .scalar = replace},
    {"split_part", {TEXT, TEXT, WHOLE_NUMBER}, TYPE_STRING, .scalar = split_part},
    {"starts_with", HAS_PART(AT_START)},
    {"ends_with", HAS_PART(AT_END)},
    {"contains", HAS_PART(0)},
    {"strpos", {TEXT, TEXT}, TYPE_INT64, .scalar = position_of},
    {"instr", {TEXT, TEXT}, TYPE_INT64, .scalar = position_of},
    {"||", {ANYTHING, ANYTHING}, TYPE_STRING, run_join, .prepare = prepare_join},
    {"concat",
     {ANYTHING | REPEATED},
     TYPE_STRING,
     run_join,
     .nulls = NULLS_ARE_VALUES,
     .prepare = prepare_join},
    {0},
};

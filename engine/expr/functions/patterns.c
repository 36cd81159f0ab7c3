/* Regular expressions, and what is matched by one: LIKE and the grammar of JSON. */
#include <ctype.h>

#include "engine/expr/bind.h"
#include "engine/expr/evaluate.h"
#include "engine/expr/regex.h"
#include "model/base/encodings.h"

/* Makes the regex the node's data. The whole expression owns it. */
static dq_status compile(struct binder *binder, struct node *node, struct bytes pattern,
                         enum regex_dialect dialect, enum regex_anchor anchor)
{
    struct regex *regex = NULL;
    DQ_TRY(regex_compile(pattern, dialect, anchor, &regex, binder->err));
    buffer_append(&binder->whole->regexes, &regex, sizeof regex);
    if (binder->whole->regexes.failed)
        regex_free(regex);
    node->data = regex;
    return buffer_status(&binder->whole->regexes, binder->err);
}

/* The variant is the regex_anchor. */
static dq_status prepare_test(struct binder *binder, struct node *node)
{
    static const char *const dialects[] = {
        [REGEX_RUST] = "rust", [REGEX_PYTHON] = "python", [REGEX_ASCII] = "ascii"};
    int dialect = REGEX_RUST;
    if (node->n_args > 2)
        DQ_TRY(constant_word(binder, node->args[2], "dialect", dialects, DQ_COUNT(dialects),
                             &dialect));
    return compile(binder, node, node->args[1]->constant->texts[0], (enum regex_dialect)dialect,
                   (enum regex_anchor)node->variant);
}

/* NULL if memory runs out. */
static struct regex_matcher *matcher_of(struct call *call)
{
    struct evaluator *evaluator = call->frame->evaluator;
    if (!evaluator->matcher)
        evaluator->matcher = regex_matcher_new();
    return evaluator->matcher;
}

static dq_status run_test(struct call *call)
{
    const uint8_t *wanted = NULL;
    uint8_t *matches = call_values(call);
    if (!matches || !matcher_of(call))
        return dq_no_memory(call->err);
    DQ_TRY(mask_both(call->arena, call->wanted, call->out->valid, call->rows, &wanted, call->err));
    return regex_test(call->node->data, matcher_of(call), call->args->texts, wanted, call->rows,
                      matches, call->err);
}

/* The variant tells whether any pattern must match, or all. */
static dq_status prepare_list(struct binder *binder, struct node *node)
{
    struct node *patterns = node->args[1],
                *args[3] = {node->args[0], NULL, node->args[node->n_args - 1]};
    DQ_TRY(constant_items(binder, patterns));
    if (patterns->n_args == 0)
        return become_meaning(binder, node, node->variant ? "length({1}) < 0" : "length({1}) >= 0");
    struct node **tests = ARENA_NEW(binder->arena, struct node *, patterns->n_args);
    if (!tests)
        return dq_no_memory(binder->err);
    for (size_t i = 0; i < patterns->n_args; i++) {
        args[1] = patterns->args[i];
        DQ_TRY(build_call(binder, "regexp_matches", args, node->n_args, &tests[i]));
    }
    return become_call(binder, node, node->variant ? "OR" : "AND", tests, patterns->n_args);
}

static bool like_to_regex(struct buffer *out, struct bytes pattern, struct bytes escape)
{
    for (uint32_t code = 0; pattern.size > 0;) {
        bool escaped = escape.size > 0 && escape.size <= pattern.size &&
                       memcmp(pattern.data, escape.data, escape.size) == 0 &&
                       bytes_skip(&pattern, escape.size);
        if (pattern.size == 0)
            return false;
        size_t size = utf8_decode(pattern, &code);
        bytes_skip(&pattern, DQ_MAX(size, 1));
        if (!escaped && (code == '%' || code == '_'))
            buffer_puts(out, code == '%' ? ".*" : ".");
        else
            buffer_printf(out, "\\x{%X}", code);
    }
    return true;
}

/* The variant tells whether case is ignored. */
static dq_status prepare_like(struct binder *binder, struct node *node)
{
    struct bytes escape = node->n_args > 2 ? node->args[2]->constant->texts[0] : bytes_of("");
    struct buffer regex = {0};
    buffer_puts(&regex, node->variant ? "(?si)" : "(?s)");
    dq_status rc = like_to_regex(&regex, node->args[1]->constant->texts[0], escape)
                       ? buffer_status(&regex, binder->err)
                       : dq_fail(binder->err, "the pattern of LIKE ends with its escape character");
    if (rc == DQ_OK)
        rc = compile(binder, node, buffer_bytes(&regex), REGEX_RUST, REGEX_WHOLE);
    buffer_free(&regex);
    return rc;
}

/* Python's json.loads takes repeated keys, lone surrogates and numbers of any size, all of which
 * a parser that builds a value refuses. */
static dq_status prepare_json(struct binder *binder, struct node *node)
{
#define SPACE "[ \\t\\r\\n]*+"
    static const char grammar[] =
        "\\A(" SPACE "(?>(\"(?:[^\"\\\\\\x00-\\x1f]++|\\\\[\"\\\\/bfnrt]|\\\\u[0-9a-fA-F]{4})*+\")"
        "|-?(?:0|[1-9][0-9]*+)(?:\\.[0-9]++)?(?:[eE][-+]?[0-9]++)?|true|false|null|NaN|-?Infinity"
        "|\\[(?:(?1)(?:,(?1))*+|" SPACE ")\\]"
        "|\\{" SPACE "(?:(?2)" SPACE ":(?1)(?:," SPACE "(?2)" SPACE ":(?1))*+)?\\})" SPACE ")\\z";
    return compile(binder, node, bytes_of(grammar), REGEX_PCRE, REGEX_ANYWHERE);
}

static dq_status check_group(struct binder *binder, const struct node *node, int64_t group)
{
    if (group < 0 || group >= REGEX_GROUPS || (size_t)group > regex_group_count(node->data))
        return dq_fail(binder->err, "%s takes one of the pattern's first %d groups, not %lld",
                       node->function->name, REGEX_GROUPS - 1, (long long)group);
    return DQ_OK;
}

static dq_status prepare_search(struct binder *binder, struct node *node)
{
    DQ_TRY(compile(binder, node, node->args[1]->constant->texts[0], REGEX_RUST, REGEX_ANYWHERE));
    bool names_group = node->n_args > 2 && node->args[2]->type.id == TYPE_INT64;
    return names_group ? check_group(binder, node, node->args[2]->constant->ints[0]) : DQ_OK;
}

/* False if there is no match, or after a fault. */
static bool search(struct call *call, struct bytes text, size_t start, struct bytes *groups)
{
    call->text->failed |= !matcher_of(call);
    if (call->text->failed)
        return false;
    if (regex_find(call->node->data, matcher_of(call), text, start, groups, call->err) != DQ_OK)
        return call_fault(call, REGEX_GAVE_UP);
    return groups[0].data != NULL;
}

static bool extract(struct call *call, const union value *in, union value *out)
{
    struct bytes groups[REGEX_GROUPS];
    if (!search(call, in->text, 0, groups))
        return false;
    out->text = groups[call->node->n_args > 2 ? in[2].integer : 0];
    return out->text.data != NULL;
}

static void write_replacement(struct buffer *out, struct bytes replacement,
                              const struct bytes *groups)
{
    for (size_t i = 0; i < replacement.size; i++) {
        int next = replacement.data[i] == '$' && i + 1 < replacement.size
                       ? (uint8_t)replacement.data[i + 1]
                       : 0;
        if (isdigit(next))
            buffer_append(out, groups[next - '0'].data, groups[next - '0'].size);
        else
            buffer_putc(out, replacement.data[i]);
        i += isdigit(next) || next == '$';
    }
}

static bool replace_matches(struct call *call, const union value *in, union value *out)
{
    (void)out;
    struct bytes text = in->text.size > 0 ? in->text : bytes_of(""), groups[REGEX_GROUPS];
    size_t copied = 0;
    for (size_t start = 0; start <= text.size && search(call, text, start, groups);) {
        size_t at = (size_t)(groups[0].data - text.data);
        bool follows_match = start > 0 && at == copied && groups[0].size == 0;
        buffer_append(call->text, text.data + copied, at - copied);
        if (!follows_match)
            write_replacement(call->text, in[2].text, groups);
        copied = at + groups[0].size;
        start = copied + (groups[0].size == 0);
        while (start < text.size && (text.data[start] & 0xC0) == 0x80)
            start++;
    }
    buffer_append(call->text, text.data + copied, text.size - copied);
    return !call->fault;
}

#define WITH_OPTION(pattern) {TEXT, (pattern) | CONSTANT, TEXT | CONSTANT | OPTIONAL}, TYPE_BOOLEAN
#define MATCHES(step) .can_fail = true, .prepare = (step), .checks_constants = true

const struct function pattern_functions[] = {
    {"regexp_matches", WITH_OPTION(TEXT), run_test, MATCHES(prepare_test),
     .variant = REGEX_ANYWHERE},
    {"regexp_starts", WITH_OPTION(TEXT), run_test, MATCHES(prepare_test),
     .variant = REGEX_AT_START},
    {"regexp_full_match", WITH_OPTION(TEXT), run_test, MATCHES(prepare_test),
     .variant = REGEX_WHOLE},
    {"regexp_any", WITH_OPTION(LIST), MATCHES(prepare_list), .variant = true},
    {"regexp_all", WITH_OPTION(LIST), MATCHES(prepare_list), .variant = false},
    {"LIKE", WITH_OPTION(TEXT), run_test, MATCHES(prepare_like), .variant = false},
    {"ILIKE", WITH_OPTION(TEXT), run_test, MATCHES(prepare_like), .variant = true},
    {"json_valid", {TEXT}, TYPE_BOOLEAN, run_test, MATCHES(prepare_json)},
    {"regexp_extract",
     {TEXT, TEXT | CONSTANT, WHOLE_NUMBER | CONSTANT | OPTIONAL},
     TYPE_STRING,
     .scalar = extract,
     MATCHES(prepare_search)},
    {"regexp_replace",
     {TEXT, TEXT | CONSTANT, TEXT},
     TYPE_STRING,
     .scalar = replace_matches,
     MATCHES(prepare_search)},
    {0},
};

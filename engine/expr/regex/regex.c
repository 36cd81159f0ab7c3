/* Everything that calls PCRE2. */
#include "engine/expr/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/expr/regex/automaton.h"
#include "model/base/encodings.h"

enum { MATCH_LIMIT = 5000000, FIRST_STACK = 32 << 10, STACK_LIMIT = 16 << 20 };

struct regex {
    pcre2_code *code;
    bool is_native;              /* the JIT compiler took it */
    struct automaton *automaton; /* optional */
};

struct regex_matcher {
    pcre2_match_data *data;
    pcre2_match_context *context;
    pcre2_jit_stack *stack; /* made when PCRE2's own is too small */
    struct buffer room;     /* for automaton_run */
};

static dq_status compile(struct bytes text, uint32_t options, pcre2_code **out,
                         struct dq_error *err)
{
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    if (!context)
        return dq_no_memory(err);
    int error = 0;
    size_t offset = 0;
    pcre2_set_newline(context, PCRE2_NEWLINE_LF);
    *out = pcre2_compile((PCRE2_SPTR)text.data, text.size,
                         options | PCRE2_UTF | PCRE2_ALT_CIRCUMFLEX, &error, &offset, context);
    pcre2_compile_context_free(context);
    if (*out || error == PCRE2_ERROR_HEAP_FAILED)
        return *out ? DQ_OK : dq_no_memory(err);
    pcre2_get_error_message(error, (PCRE2_UCHAR *)err->message, sizeof err->message);
    return DQ_INVALID;
}

dq_status names_a_script(const char *name, bool *out, struct dq_error *err)
{
    char text[96];
    snprintf(text, sizeof text, "\\p{sc=%s}", name);
    pcre2_code *code = NULL;
    dq_status rc = compile(bytes_of(text), 0, &code, err);
    *out = code != NULL;
    pcre2_code_free(code);
    return rc == DQ_INVALID ? DQ_OK : rc;
}

dq_status piece_characters(const struct pattern *pattern, const struct piece *piece,
                           bool matches[128], struct dq_error *err)
{
    struct bytes text = {pattern->text.data + piece->start, piece->size};
    if (text.size == 1 && *text.data != '.' && !piece->caseless) {
        matches[(int)*text.data] = true;
        return DQ_OK;
    }
    pcre2_code *code = NULL;
    DQ_TRY(compile(text, piece->caseless ? PCRE2_CASELESS : 0, &code, err));
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    int found = data ? 0 : PCRE2_ERROR_NOMEMORY;
    for (uint8_t c = 0; c < 128 && found >= PCRE2_ERROR_NOMATCH; c++) {
        found = pcre2_match(code, &c, 1, 0, 0, data, NULL);
        matches[c] = found >= 0;
    }
    pcre2_match_data_free(data);
    pcre2_code_free(code);
    return found >= PCRE2_ERROR_NOMATCH ? DQ_OK : dq_no_memory(err);
}

static dq_status build(struct regex *regex, struct bytes source, enum regex_dialect dialect,
                       enum regex_anchor anchor, struct dq_error *err)
{
    struct pattern pattern = {0};
    dq_status rc = pattern_translate(source, dialect, anchor, &pattern, err);
    if (rc == DQ_OK)
        rc = compile(buffer_bytes(&pattern.text),
                     dialect == REGEX_PYTHON ? 0 : PCRE2_DOLLAR_ENDONLY, &regex->code, err);
    if (rc == DQ_OK) {
        regex->is_native = pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0;
        rc = automaton_build(&pattern, &regex->automaton, err);
    }
    buffer_free(&pattern.text);
    buffer_free(&pattern.pieces);
    if (rc == DQ_INVALID && dialect == REGEX_ASCII && pattern.needs_python)
        return build(regex, source, REGEX_PYTHON, anchor, err);
    return rc;
}

dq_status regex_compile(struct bytes pattern, enum regex_dialect dialect, enum regex_anchor anchor,
                        struct regex **out, struct dq_error *err)
{
    enum { SHOWN = 200 };
    *out = calloc(1, sizeof **out);
    dq_status rc = *out ? build(*out, pattern, dialect, anchor, err) : dq_no_memory(err);
    if (rc == DQ_OK)
        return DQ_OK;
    regex_free(*out);
    *out = NULL;
    int shown = (int)utf8_valid_prefix((struct bytes){pattern.data, DQ_MIN(pattern.size, SHOWN)});
    if (rc == DQ_INVALID)
        dq_error_prefix(err, "the regex '%.*s' is not valid", shown, pattern.data);
    return rc;
}

void regex_free(struct regex *regex)
{
    if (!regex)
        return;
    pcre2_code_free(regex->code);
    free(regex->automaton);
    free(regex);
}

size_t regex_group_count(const struct regex *regex)
{
    uint32_t count = 0;
    pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &count);
    return count;
}

struct regex_matcher *regex_matcher_new(void)
{
    struct regex_matcher *matcher = calloc(1, sizeof *matcher);
    if (!matcher)
        return NULL;
    matcher->data = pcre2_match_data_create(REGEX_GROUPS, NULL);
    matcher->context = pcre2_match_context_create(NULL);
    if (!matcher->data || !matcher->context) {
        regex_matcher_free(matcher);
        return NULL;
    }
    pcre2_set_match_limit(matcher->context, MATCH_LIMIT);
    pcre2_set_heap_limit(matcher->context, STACK_LIMIT >> 10);
    return matcher;
}

void regex_matcher_free(struct regex_matcher *matcher)
{
    if (!matcher)
        return;
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
    pcre2_jit_stack_free(matcher->stack);
    buffer_free(&matcher->room);
    free(matcher);
}

/* `*found` is PCRE2's count of groups, or negative if there is no match. */
static dq_status match(const struct regex *regex, struct regex_matcher *matcher, struct bytes text,
                       size_t start, int *found, struct dq_error *err)
{
    *found = (regex->is_native ? pcre2_jit_match : pcre2_match)(
        regex->code, (PCRE2_SPTR)(text.data ? text.data : ""), text.size, start, PCRE2_NO_UTF_CHECK,
        matcher->data, matcher->context);
    if (*found == PCRE2_ERROR_JIT_STACKLIMIT && !matcher->stack) {
        if (!(matcher->stack = pcre2_jit_stack_create(FIRST_STACK, STACK_LIMIT, NULL)))
            return dq_no_memory(err);
        pcre2_jit_stack_assign(matcher->context, NULL, matcher->stack);
        return match(regex, matcher, text, start, found, err);
    }
    if (*found == PCRE2_ERROR_NOMEMORY)
        return dq_no_memory(err);
    return *found >= PCRE2_ERROR_NOMATCH ? DQ_OK : dq_fail(err, REGEX_GAVE_UP);
}

dq_status regex_test(const struct regex *regex, struct regex_matcher *matcher,
                     const struct bytes *texts, const uint8_t *wanted, size_t count,
                     uint8_t *matches, struct dq_error *err)
{
    if (!regex->automaton)
        memset(matches, AUTOMATON_UNDECIDED, count);
    else if (!automaton_run(regex->automaton, &matcher->room, texts, count, matches))
        return dq_no_memory(err);
    for (uint8_t *open = matches;
         (open = memchr(open, AUTOMATON_UNDECIDED, count - (size_t)(open - matches)));) {
        size_t i = (size_t)(open - matches);
        int found = PCRE2_ERROR_NOMATCH;
        if (!wanted || wanted[i])
            DQ_TRY(match(regex, matcher, texts[i], 0, &found, err));
        *open = found >= 0;
    }
    return DQ_OK;
}

dq_status regex_find(const struct regex *regex, struct regex_matcher *matcher, struct bytes text,
                     size_t start, struct bytes groups[REGEX_GROUPS], struct dq_error *err)
{
    int found = 0;
    DQ_TRY(match(regex, matcher, text, start, &found, err));
    const size_t *offsets = pcre2_get_ovector_pointer(matcher->data);
    for (int i = 0; i < REGEX_GROUPS; i++, offsets += 2) {
        bool is_set = (found == 0 || i < found) && offsets[0] != PCRE2_UNSET; /* 0: it has more */
        groups[i] = is_set ? (struct bytes){(text.data ? text.data : "") + offsets[0],
                                            offsets[1] - offsets[0]}
                           : (struct bytes){0};
    }
    return DQ_OK;
}

#include "engine/formats/csv/names.h"

#include <wctype.h>

#include "engine/formats/cells/spelling.h"
#include "model/base/encodings.h"

static uint32_t lower_case(struct name_matcher *matcher, uint32_t letter)
{
    if (letter < 0x80)
        return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    if (!matcher->letters)
        matcher->letters = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return matcher->letters ? towlower_l(letter, matcher->letters) : letter;
}

/* Valid until the next call. */
static struct bytes loosen(struct name_matcher *matcher, struct bytes name)
{
    enum { NO_BREAK_SPACE = 0xA0 };
    matcher->scratch.size = 0;
    bool after_space = false;
    for (name = spelling_trim(name); name.size > 0;) {
        uint32_t letter = 0;
        size_t size = utf8_decode(name, &letter);
        bytes_skip(&name, DQ_MAX(size, 1));
        bool space = letter <= ' ' || letter == NO_BREAK_SPACE;
        if (!space || !after_space)
            utf8_append(&matcher->scratch, space ? '_' : lower_case(matcher, letter));
        after_space = space;
    }
    return buffer_bytes(&matcher->scratch);
}

dq_status name_matcher_open(struct name_matcher *matcher, const struct source_request *request,
                            struct dq_error *err)
{
    *matcher = (struct name_matcher){.n_hints = request->n_hints};
    DQ_TRY(hint_index_build(&matcher->arena, request, &matcher->exact, err));
    if (!(matcher->loose = arena_keep(&matcher->arena, json_object())))
        return dq_no_memory(err);
    for (size_t i = request->n_hints; i-- > 0;)
        DQ_TRY(name_put(matcher->loose, loosen(matcher, bytes_of(request->hints[i].name)), i, err));
    return buffer_status(&matcher->scratch, err);
}

void name_matcher_close(struct name_matcher *matcher)
{
    if (matcher->letters)
        freelocale(matcher->letters);
    buffer_free(&matcher->scratch);
    arena_free(&matcher->arena);
}

size_t name_matcher_find(struct name_matcher *matcher, struct bytes name)
{
    size_t exact = name_find(matcher->exact.names, name);
    return exact != NAME_UNKNOWN ? exact : name_find(matcher->loose, loosen(matcher, name));
}

/* `taken` flags the hints that a cell matches exactly. */
static dq_status name_column(struct name_matcher *matcher, const bool *taken, struct bytes cell,
                             struct source *source, struct dq_error *err)
{
    size_t position = source->n_columns, hint = name_matcher_find(matcher, cell);
    struct source_column *column = &source->columns[source->n_columns++];
    struct bytes name = spelling_trim(cell);
    *column = (struct source_column){.untyped = true};
    if (hint != NAME_UNKNOWN) {
        const char *declared = matcher->exact.hints[hint].name;
        if (!taken[hint] || bytes_are(cell, declared))
            column->name = declared;
        if (!taken[hint] && !bytes_are(name, declared))
            DQ_TRY(source_add_note(source, err, "the header's '%.*s' was read as column '%s'",
                                   (int)name.size, name.data, declared));
    }
    column->is_index = !column->name && name.size == 0 && position == 0;
    if (!column->name)
        column->name = name.size > 0 ? arena_copy(&source->arena, name.data, name.size)
                                     : arena_printf(&source->arena, "column_%zu", position + 1);
    return column->name ? DQ_OK : dq_no_memory(err);
}

/* A header with none of the schema's names may be the first row of a file that has no header. */
static bool may_hold_sensitive_values(struct name_matcher *matcher, const struct bytes *names,
                                      size_t count)
{
    bool sensitive = false;
    for (size_t i = 0; i < matcher->n_hints; i++)
        sensitive |= matcher->exact.hints[i].sensitive;
    for (size_t i = 0; sensitive && i < count; i++)
        sensitive = name_matcher_find(matcher, names[i]) == NAME_UNKNOWN;
    return sensitive;
}

dq_status name_matcher_assign(struct name_matcher *matcher, const struct bytes *names, size_t count,
                              struct source *source, struct dq_error *err)
{
    bool *taken = ARENA_NEW(&matcher->arena, bool, matcher->n_hints);
    json_t *given = arena_keep(&matcher->arena, json_object());
    source->columns = ARENA_NEW(&source->arena, struct source_column, count);
    if (!taken || !given || !source->columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        size_t hint = name_find(matcher->exact.names, names[i]);
        if (hint != NAME_UNKNOWN)
            taken[hint] = true;
    }
    bool withheld = may_hold_sensitive_values(matcher, names, count);
    if (withheld)
        DQ_TRY(source_add_note(source, err,
                               "the header has none of the schema's names; its cells are left out, "
                               "as they may be sensitive values"));
    for (size_t i = 0; i < count; i++) {
        DQ_TRY(name_column(matcher, taken, withheld ? bytes_of("") : names[i], source, err));
        const char *name = source->columns[i].name;
        size_t earlier = name_find(given, bytes_of(name));
        if (earlier != NAME_UNKNOWN)
            return dq_fail(err, "the header names '%s' twice, in cells %zu and %zu", name,
                           earlier + 1, i + 1);
        DQ_TRY(name_put(given, bytes_of(name), i, err));
    }
    return buffer_status(&matcher->scratch, err);
}

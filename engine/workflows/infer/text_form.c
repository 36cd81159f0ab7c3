#include "engine/workflows/infer/text_form.h"

enum {
    /* A run's length is a rule only if it begins in this many ways. Few words have one length by
     * chance, and so has a counter until it needs another digit. */
    TELLING_INITIALS = 8,
    MOST_MARKS = 6,
    LONGEST_UNEVEN = 200
};

static const struct {
    char first, last;
} classes[] = {{'0', '9'}, {'A', 'Z'}, {'a', 'z'}};

/* The last character of the class that starts with `kind`; 0 if it is no class. */
static char class_end(char kind)
{
    for (size_t i = 0; i < DQ_COUNT(classes); i++) {
        if (classes[i].first == kind)
            return classes[i].last;
    }
    return 0;
}

static char kind_of(char c)
{
    for (size_t i = 0; i < DQ_COUNT(classes); i++) {
        if (c >= classes[i].first && c <= classes[i].last)
            return classes[i].first;
    }
    return c;
}

static void merge_run(struct text_form *form, size_t position, struct form_run run)
{
    struct form_run *known = &form->runs[position];
    if (!form->has_texts)
        *known = run;
    form->is_uneven |= known->kind != run.kind;
    known->length = known->length == run.length ? run.length : 0;
    known->initials |= run.initials;
}

static void merge_sizes(struct text_form *form, size_t n_runs, size_t shortest, size_t longest)
{
    form->is_uneven |= n_runs > FORM_RUN_LIMIT || (form->has_texts && form->n_runs != n_runs);
    form->n_runs = DQ_MIN(n_runs, FORM_RUN_LIMIT);
    form->shortest = form->has_texts ? DQ_MIN(form->shortest, shortest) : shortest;
    form->longest = DQ_MAX(form->longest, longest);
    form->has_texts = true;
}

void text_form_add(struct text_form *form, struct bytes text)
{
    size_t n_runs = 0;
    for (size_t at = 0; !form->is_free && at < text.size; n_runs++) {
        char initial = text.data[at];
        struct form_run run = {.kind = kind_of(initial)};
        if ((uint8_t)initial < ' ' || (uint8_t)initial > '~') {
            form->is_free = true;
            break;
        }
        run.initials = UINT32_C(1) << (initial - run.kind);
        for (; at < text.size && kind_of(text.data[at]) == run.kind; at++)
            run.length++;
        form->characters[(uint8_t)run.kind] = true;
        if (n_runs < FORM_RUN_LIMIT)
            merge_run(form, n_runs, run);
    }
    merge_sizes(form, n_runs, text.size, text.size);
}

void text_form_merge(struct text_form *into, const struct text_form *from)
{
    if (!from->has_texts)
        return;
    into->is_free |= from->is_free;
    into->is_uneven |= from->is_uneven;
    for (size_t i = 0; i < FORM_CHARACTERS; i++)
        into->characters[i] |= from->characters[i];
    for (size_t i = 0; i < from->n_runs; i++)
        merge_run(into, i, from->runs[i]);
    merge_sizes(into, from->n_runs, from->shortest, from->longest);
}

/* `special` are the characters that need a backslash there. */
static void write_kind(struct buffer *out, char kind, const char *special)
{
    if (class_end(kind))
        buffer_printf(out, "%c-%c", kind, class_end(kind));
    else
        buffer_printf(out, "%s%c", strchr(special, kind) ? "\\" : "", kind);
}

static bool has_fixed_length(const struct form_run *run)
{
    bool is_padded = run->kind == '0' && run->initials & 1 && run->length > 1;
    return run->length > 0 && (!class_end(run->kind) || is_padded ||
                               (__builtin_popcount(run->initials) >= TELLING_INITIALS &&
                                (run->kind != '0' || run->length > 1)));
}

static void write_run(struct buffer *out, const struct form_run *run)
{
    buffer_puts(out, class_end(run->kind) ? "[" : "");
    write_kind(out, run->kind, "\\.+*?()|[]{}^$");
    buffer_puts(out, class_end(run->kind) ? "]" : "");
    if (!has_fixed_length(run))
        buffer_putc(out, '+');
    else if (run->length > 1)
        buffer_printf(out, "{%zu}", run->length);
}

/* Lengths that vary get as much room again on each side. */
static void write_alphabet(struct buffer *out, const struct text_form *form)
{
    size_t spread = form->longest - form->shortest;
    buffer_putc(out, '[');
    for (size_t i = 0; i < FORM_CHARACTERS; i++) {
        if (form->characters[i])
            write_kind(out, (char)i, "\\[]^-&~");
    }
    if (spread == 0)
        buffer_printf(out, "]{%zu}", form->longest);
    else
        buffer_printf(out, "]{%zu,%zu}",
                      form->shortest > spread ? form->shortest - spread : form->shortest > 0,
                      form->longest + spread);
}

static bool has_small_alphabet(const struct text_form *form)
{
    size_t marks = 0;
    for (size_t i = 0; i < FORM_CHARACTERS; i++)
        marks += form->characters[i] && !class_end((char)i);
    return marks <= MOST_MARKS && !form->characters[' '] && form->longest <= LONGEST_UNEVEN;
}

bool text_form_write(struct buffer *out, const struct text_form *form)
{
    if (form->longest == 0 || form->is_free || (form->is_uneven && !has_small_alphabet(form)))
        return false;
    buffer_putc(out, '^');
    if (form->is_uneven)
        write_alphabet(out, form);
    for (size_t i = 0; !form->is_uneven && i < form->n_runs; i++)
        write_run(out, &form->runs[i]);
    buffer_putc(out, '$');
    return true;
}

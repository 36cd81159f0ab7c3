/* What all the texts of a column have in common, as a regex. */
#pragma once

#include "model/base/buffer.h"

enum { FORM_RUN_LIMIT = 12, FORM_CHARACTERS = 128 };

/* A zeroed form has seen nothing. Forms merge in any order. */
struct text_form {
    bool has_texts;
    bool is_free;   /* some text has a character that is not printable ASCII */
    bool is_uneven; /* the texts do not have the same runs */
    size_t shortest, longest;
    bool characters[FORM_CHARACTERS]; /* a class is noted by its first: A, a or 0 */
    struct form_run {
        char kind;         /* a class, or the character itself */
        size_t length;     /* 0 if that varies */
        uint32_t initials; /* of a class: a bit for each character that began it */
    } runs[FORM_RUN_LIMIT];
    size_t n_runs;
};

void text_form_add(struct text_form *form, struct bytes text);
void text_form_merge(struct text_form *into, const struct text_form *from);

/* Writes a regex that every text matches. False, with nothing written, if they are free text. */
bool text_form_write(struct buffer *out, const struct text_form *form);

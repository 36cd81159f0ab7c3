/* Wrapping one template in another. Only code and quoted names are joined: values are bound. */
#pragma once

#include "model/schema/schema.h"

/* `text` in brackets, with `code` in place of each `placeholder`, such as "{column}". */
void template_expand(struct buffer *out, const char *text, const char *placeholder,
                     const char *code);

/* What `step` leads to, as an expression: in the column, or in the element of the nearest list. */
void template_write_subject(struct buffer *out, const char *column, const struct inner_step *step);

/* The text before and after a test of what `step` leads to that makes it a test of the column. */
void template_open_steps(struct buffer *out, const char *column, const struct inner_step *step);
void template_close_steps(struct buffer *out, const struct inner_step *step);

/* The last step into a list, or NULL. */
const struct inner_step *template_last_list(const struct inner_step *step);

/* A test of the column that what `step` leads to differs within each of the nearest lists. */
void template_unique_within(struct buffer *out, const char *column, const struct inner_step *step);

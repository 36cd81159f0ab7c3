/* An expression's text as tokens. */
#pragma once

#include "model/base/arena.h"

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_NUMBER,
    TOKEN_TEXT,
    TOKEN_PARAMETER,
    TOKEN_SYMBOL,
    TOKEN_UNCLOSED, /* a quote, brace or comment with no end */
};

struct token {
    enum token_kind kind;
    struct bytes text; /* as written, quotes included */
};

/* The first token at or after `text`. The next one is found from its end. */
struct token token_at(const char *text);

static inline struct token token_after(struct token token)
{
    return token_at(token.text.data + token.text.size);
}

/* Whether it is this symbol, or this word in any case. */
bool token_is(struct token token, const char *spelling);

/* Whether it is a word that cannot name a column without quotes. */
bool token_is_reserved(struct token token);

/* The text without its quotes or braces; `data` is NULL if memory runs out. */
struct bytes token_value(struct arena *arena, struct token token);

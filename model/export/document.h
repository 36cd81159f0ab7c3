/* A document whose structure is written once, in any markup. Only the project's own words can be
 * formatted: whatever comes from a user goes through document_name or document_quote. */
#pragma once

#include "model/triage/verdict.h"

enum part {
    /* Blocks */
    PART_TITLE,
    PART_SECTION,
    PART_SUBSECTION,
    PART_PARAGRAPH,
    PART_NOTE,
    PART_VERDICT,
    PART_LIST,
    PART_FIGURES,
    PART_TABLE,
    PART_RECORDS,  /* a table whose rows may be shown one below the other: see document_records */
    PART_TIMELINE, /* a table whose second column holds an axis, strips and charts */
    /* Their lines */
    PART_ITEM,
    PART_FIGURE,
    PART_HEAD,
    PART_ROW,
    /* Cells */
    PART_CELL,
    PART_NUMBER,
    /* Within any text */
    PART_STRONG,
    PART_ASIDE, /* says more about the text before it */
    PART_COUNT
};

enum shade { SHADE_NONE, SHADE_GOOD, SHADE_WAIVED, SHADE_WARN, SHADE_ABSENT, SHADE_BAD };

/* A state, which no markup shows by colour alone. */
struct badge {
    const char *sign, *words;
    enum shade shade;
};

/* One column of a strip or a chart. */
struct plot {
    struct badge badge;
    const char *label; /* a user's; may be NULL */
    double height;     /* in a chart: from 0 to 1, or NaN for none */
};

enum { DOCUMENT_DEPTH = 4 };

struct document {
    struct buffer *out;
    const struct markup *markup;
    size_t longest;   /* bytes of a user's text, after which it is cut; 0: any */
    enum shade shade; /* of the verdict or the figure that starts next */

    bool has_block;
    enum part open[DOCUMENT_DEPTH];
    size_t depth;
    const char *const *headings; /* of PART_RECORDS */
    size_t cells;                /* in the row so far */
    uint64_t numbers;            /* a bit for each of them that is one */
};

struct markup {
    void (*begin)(struct document *document, const char *title);
    const char *end;
    /* The part is the document's innermost during both. */
    void (*open)(struct document *document, enum part part);
    void (*close)(struct document *document, enum part part);
    void (*text)(struct document *document, struct bytes text, bool is_name);
    void (*badge)(struct document *document, struct badge badge);
    void (*axis)(struct document *document, const struct plot *plots, size_t count);
    void (*strip)(struct document *document, const struct plot *plots, size_t count);
    void (*chart)(struct document *document, const struct plot *plots, size_t count);
};

/* The HTML is one page without a script or an outside request. */
extern const struct markup markdown_markup, html_markup;

/* `title` may be a user's. A failed allocation shows in `out`. */
struct document document_begin(struct buffer *out, const struct markup *markup, const char *title);
void document_end(struct document *document);

/* Starts a part, which ends those that cannot hold it: a row ends the row before, and so on. */
void document_open(struct document *document, enum part part);
void document_close(struct document *document); /* the innermost */
bool document_is_in(const struct document *document, enum part part);

/* The project's own words, which hold no character that means something in a markup. The second
 * opens a part for them. */
void document_words(struct document *document, const char *format, ...) DQ_PRINTF(2, 3);
void document_say(struct document *document, enum part part, const char *format, ...)
    DQ_PRINTF(3, 4);

/* Starts PART_RECORDS, and writes its head. `headings` ends with NULL and outlives the table; one
 * that starts with '>' is over numbers. */
void document_records(struct document *document, const char *const *headings);

/* A user's text: a name, value or expression; and a sentence. NULL is empty. */
void document_name(struct document *document, const char *text);
void document_quote(struct document *document, const char *text);

/* The same, and they free `text`. */
void document_take_name(struct document *document, struct buffer *text);
void document_take_quote(struct document *document, struct buffer *text);

struct badge mark_badge(enum mark mark);

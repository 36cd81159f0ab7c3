/* Checks one JSON object and finds its members, without building anything.
 *
 * It accepts what dq_json_parse does, except that it does not look for repeated keys. */
#pragma once

#include "engine/formats/cells/cells.h"

struct record_member {
    struct bytes key, value; /* a string is without its quotes */
    enum cell_kind kind;
    bool key_has_escapes, value_has_escapes;
};

/* Set `at` to the opening brace. The text must end in a NUL and 16 more readable bytes. */
struct object_scanner {
    const char *at;        /* afterwards, the object's end or the fault's place */
    const char *fault;     /* what was wrong; it quotes nothing */
    int64_t lines;         /* grows by each line that ends */
    bool beyond_ascii;     /* if false, the object is all ASCII */
    struct buffer members; /* of struct record_member */
    size_t earlier_size;   /* of the last object's members, whose keys are likely to come again */
};

/* A fault this near the text's end may be only because the text ends. */
enum { SCANNER_LOOKAHEAD = 16 };

bool scan_object(struct object_scanner *scanner);

void scan_whitespace(struct object_scanner *scanner);

/* Decodes a string that was scanned, in its own memory. */
struct bytes unescape_string(struct bytes text);

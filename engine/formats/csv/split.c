#include "engine/formats/csv/split.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "engine/formats/cells/quick.h"
#include "engine/formats/window.h"

enum { WORD = 64 };

/* Bit i is set if byte i of `word` is `byte`. */
static inline uint64_t matches(uint64_t word, char byte)
{
    word ^= EVERY_BYTE((uint8_t)byte);
    uint64_t zeros = ~(((word & EVERY_BYTE(0x7F)) + EVERY_BYTE(0x7F)) | word) & EVERY_BYTE(0x80);
    return (zeros >> 7) * UINT64_C(0x0102040810204080) >> 56;
}

struct csv_marks csv_mark_portably(const char *data, struct csv_dialect dialect)
{
    struct csv_marks marks = {0};
    for (int i = 0; i < WORD; i += 8) {
        uint64_t word = load_word(data + i);
        marks.separators |= matches(word, dialect.separator) << i;
        marks.newlines |= matches(word, dialect.newline) << i;
        marks.quotes |= matches(word, '"') << i;
        marks.beyond_ascii |= (word & EVERY_BYTE(0x80)) != 0;
    }
    return marks;
}

#ifdef __SSE2__
static inline uint64_t find_all(const char *data, char byte)
{
    uint64_t found = 0;
    for (int i = 0; i < WORD; i += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(data + i));
        found |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte))) << i;
    }
    return found;
}

inline struct csv_marks csv_mark(const char *data, struct csv_dialect dialect)
{
    __m128i all = _mm_setzero_si128();
    for (int i = 0; i < WORD; i += 16)
        all = _mm_or_si128(all, _mm_loadu_si128((const __m128i *)(data + i)));
    return (struct csv_marks){find_all(data, dialect.separator), find_all(data, dialect.newline),
                              find_all(data, '"'), _mm_movemask_epi8(all) != 0};
}
#else
struct csv_marks csv_mark(const char *data, struct csv_dialect dialect)
{
    return csv_mark_portably(data, dialect);
}
#endif

struct scanner {
    struct csv_dialect dialect;
    struct bytes text;
    uint64_t in_quotes; /* all ones or none, after the last word */
    uint64_t may_open;  /* 1 if a quote at the next word's start would open a cell */
};

/* Each bit becomes the parity of the bits up to it. */
static inline uint64_t running_parity(uint64_t bits)
{
    for (int shift = 1; shift < WORD; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

static bool follows_spaced_separator(const struct scanner *scanner, size_t at)
{
    while (at > 0 && scanner->text.data[at - 1] == ' ')
        at--;
    return at == 0 || scanner->text.data[at - 1] == scanner->dialect.separator ||
           scanner->text.data[at - 1] == scanner->dialect.newline;
}

/* Drops from `marks` the quotes that are only text, and returns the bytes within the others. */
static uint64_t pair_quotes(const struct scanner *scanner, size_t at, struct csv_marks *marks)
{
    for (uint64_t excused = 0;;) {
        uint64_t quoted = running_parity(marks->quotes) ^ scanner->in_quotes;
        uint64_t starts = (marks->separators | marks->newlines | marks->quotes) << 1;
        uint64_t strays = marks->quotes & quoted & ~(starts | scanner->may_open | excused);
        if (!strays)
            return quoted;
        uint64_t first = strays & -strays;
        if (scanner->dialect.spaced &&
            follows_spaced_separator(scanner, at + (size_t)__builtin_ctzll(first)))
            excused |= first;
        else
            marks->quotes ^= first;
    }
}

/* Marks the word at `at`, and returns which of its bytes are quoted: opening quotes are. */
static inline uint64_t scan_word(struct scanner *scanner, size_t at, struct csv_marks *marks)
{
    *marks = csv_mark(scanner->text.data + at, scanner->dialect);
    if (scanner->text.size - at < WORD) {
        uint64_t within = (UINT64_C(1) << (scanner->text.size - at)) - 1;
        *marks = (struct csv_marks){marks->separators & within, marks->newlines & within,
                                    marks->quotes & within, marks->beyond_ascii};
    }
    if (marks->quotes && scanner->dialect.is_plain)
        marks->quotes = 0;
    uint64_t quoted = marks->quotes ? pair_quotes(scanner, at, marks) : scanner->in_quotes;
    scanner->in_quotes = -(quoted >> (WORD - 1));
    scanner->may_open = (marks->separators | marks->newlines | marks->quotes) >> (WORD - 1);
    return quoted;
}

bool csv_is_blank(struct csv_dialect dialect, struct bytes line)
{
    for (size_t i = 0; i < line.size && line.data[i] != dialect.newline; i++) {
        char c = line.data[i];
        if (c != dialect.separator && c != ' ' && c != '\t' && c != '\r')
            return false;
    }
    return true;
}

bool csv_is_figure(struct bytes cell)
{
    bool has_digit = false;
    for (size_t i = 0; i < cell.size; i++) {
        bool is_digit = cell.data[i] >= '0' && cell.data[i] <= '9';
        if (!is_digit && !strchr(has_digit ? "+-.,:/ TZEe" : "+-.", cell.data[i]))
            return false;
        has_digit |= is_digit;
    }
    return has_digit;
}

/* Whether only blanks stand between `at` and the end of the cell, or of the text. */
static bool cell_ends_at(const struct scanner *scanner, size_t at)
{
    for (; at < scanner->text.size; at++) {
        char c = scanner->text.data[at];
        if (c == scanner->dialect.separator || c == scanner->dialect.newline)
            return true;
        if (c != ' ' && c != '\r')
            return false;
    }
    return true;
}

/* Looks at the bytes that come after a closing quote, and returns those before a fault. */
static inline uint64_t check_closings(const struct scanner *scanner, size_t at,
                                      uint64_t after_closing, const struct csv_marks *marks,
                                      struct csv_table *table)
{
    table->has_doubled_quotes |= (after_closing & marks->quotes) != 0;
    uint64_t odd = after_closing & ~(marks->separators | marks->newlines | marks->quotes);
    for (; odd; odd &= odd - 1) {
        table->broken_at = at + (size_t)__builtin_ctzll(odd);
        table->is_broken = !cell_ends_at(scanner, table->broken_at);
        if (table->is_broken)
            return (odd & -odd) - 1;
    }
    return UINT64_MAX;
}

void csv_outline(struct csv_dialect dialect, struct bytes text, struct csv_outline *outline)
{
    struct scanner scanner = {dialect, text, outline->in_quotes ? UINT64_MAX : 0, 1};
    uint64_t starts_line = 1, quoted_newlines = 0, closed = 0;
    bool checks_closings = csv_may_be_plain(dialect) && !outline->is_broken;
    struct csv_table faults = {.is_broken = outline->is_broken};
    int64_t lines = 0;
    for (size_t at = 0; at < text.size; at += WORD) {
        struct csv_marks marks;
        uint64_t quoted = scan_word(&scanner, at, &marks), newlines = marks.newlines;
        uint64_t leading = (newlines << 1 | starts_line) & marks.separators & ~quoted;
        starts_line = newlines >> (WORD - 1);
        quoted_newlines |= newlines & quoted;
        if (checks_closings && marks.quotes | closed) {
            uint64_t closings = marks.quotes & ~quoted;
            check_closings(&scanner, at, closings << 1 | closed, &marks, &faults);
            closed = closings >> (WORD - 1);
            checks_closings = !faults.is_broken;
        }
        if (outline->first_record_size == 0 && newlines & ~quoted) {
            size_t end = at + (size_t)__builtin_ctzll(newlines & ~quoted) + 1;
            outline->first_record_size = outline->size + (int64_t)end;
            outline->first_record_lines =
                outline->lines + count_lines((struct bytes){text.data, end}, dialect.newline);
        }
        for (; leading; leading &= leading - 1) {
            size_t start = at + (size_t)__builtin_ctzll(leading);
            outline->separator_rows +=
                csv_is_blank(dialect, (struct bytes){text.data + start, text.size - start});
        }
        lines += newlines != 0; /* most words have one at most, and this costs no branch */
        for (newlines &= newlines - 1; newlines; newlines &= newlines - 1)
            lines++;
    }
    outline->size += (int64_t)text.size;
    outline->lines += lines;
    outline->in_quotes = scanner.in_quotes;
    outline->has_quoted_newlines |= quoted_newlines != 0;
    outline->is_broken = faults.is_broken;
}

dq_status csv_split(struct csv_dialect dialect, struct bytes text, struct csv_table *table,
                    struct dq_error *err)
{
    *table = (struct csv_table){.first_cell_space = table->first_cell_space,
                                .cell_start_space = table->cell_start_space};
    /* Room for the worst case costs nothing where it is not touched. */
    if (!buffer_reserve(&table->first_cell_space, (text.size + 2) * sizeof(uint32_t)) ||
        !buffer_reserve(&table->cell_start_space, (text.size + 2) * sizeof(uint32_t)))
        return dq_no_memory(err);
    uint32_t *first_cells = (uint32_t *)table->first_cell_space.data;
    uint32_t *cell_starts = (uint32_t *)table->cell_start_space.data;
    struct scanner scanner = {dialect, text, 0, 1};
    size_t n_cells = 0, n_records = 0;
    uint64_t closed = 0;
    bool beyond_ascii = false;
    first_cells[0] = cell_starts[0] = 0;
    for (size_t at = 0; at < text.size && !table->is_broken; at += WORD) {
        struct csv_marks marks;
        uint64_t quoted = scan_word(&scanner, at, &marks);
        uint64_t ends = (marks.separators | marks.newlines) & ~quoted;
        if (marks.quotes | quoted | closed) {
            uint64_t closings = marks.quotes & ~quoted;
            table->has_quotes = true;
            table->has_quoted_newlines |= (marks.newlines & quoted) != 0;
            ends &= check_closings(&scanner, at, closings << 1 | closed, &marks, table);
            closed = closings >> (WORD - 1);
        }
        beyond_ascii |= marks.beyond_ascii;
        for (; ends; ends &= ends - 1) {
            unsigned bit = (unsigned)__builtin_ctzll(ends);
            cell_starts[++n_cells] = (uint32_t)(at + bit + 1);
            first_cells[n_records + 1] = (uint32_t)n_cells;
            n_records += marks.newlines >> bit & 1;
        }
    }
    table->n_records = n_records;
    table->beyond_ascii = beyond_ascii;
    table->first_cells = first_cells;
    table->cell_starts = cell_starts;
    return DQ_OK;
}

void csv_table_free(struct csv_table *table)
{
    buffer_free(&table->first_cell_space);
    buffer_free(&table->cell_start_space);
}

struct bytes csv_unquote(struct bytes cell, bool undouble)
{
    while (cell.size > 2 && cell.data[cell.size - 1] != '"')
        cell.size--;
    struct bytes inner = {cell.data + 1, cell.size - 2};
    char *to = undouble ? memchr(inner.data, '"', inner.size) : NULL;
    if (!to)
        return inner;
    for (const char *from = to; from < inner.data + inner.size; from += *from == '"' ? 2 : 1)
        *to++ = *from;
    return (struct bytes){inner.data, (size_t)(to - inner.data)};
}

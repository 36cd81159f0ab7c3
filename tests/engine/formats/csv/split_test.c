#include "engine/formats/csv/split.h"
#include "engine/formats/window.h"
#include "tests/support/support.h"

enum { TEXT_SIZE = 300 };

static const struct csv_dialect dialect = {.separator = ',', .newline = '\n'};

static void both_ways_of_marking_agree(void)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        char data[64];
        for (size_t i = 0; i < sizeof data; i++)
            data[i] = (char)(test_random(&seed) % 2 ? ",\n\"-+#"[test_random(&seed) % 6]
                                                    : (char)test_random(&seed));
        for (size_t i = 0; i < sizeof data && round % 2; i++)
            data[i] &= 0x7F;
        struct csv_marks fast = csv_mark(data, dialect),
                         portable = csv_mark_portably(data, dialect);
        assert_true(fast.separators == portable.separators && fast.newlines == portable.newlines &&
                    fast.quotes == portable.quotes && fast.beyond_ascii == portable.beyond_ascii);
    }
}

struct plain_split {
    uint32_t starts[TEXT_SIZE + 1];
    size_t n_cells, n_records;
    bool is_broken, in_quotes;
};

/* The grammar, a byte at a time. */
static struct plain_split split_plainly(const char *text, size_t size)
{
    struct plain_split split = {0};
    enum { START, BARE, QUOTED, CLOSED } state = START;
    for (size_t i = 0; i < size && !split.is_broken; i++) {
        if (state == QUOTED) {
            state = text[i] == '"' ? CLOSED : QUOTED;
        } else if (text[i] == ',' || text[i] == '\n') {
            split.starts[++split.n_cells] = (uint32_t)i + 1;
            split.n_records += text[i] == '\n';
            state = START;
        } else if (text[i] == '"' && state != BARE) {
            state = QUOTED;
        } else {
            split.is_broken = state == CLOSED;
            state = BARE;
        }
    }
    split.in_quotes = state == QUOTED;
    return split;
}

static void splitting_follows_the_grammar(void)
{
    static const char *const parts[] = {",",    ",",    "\n",         "abc",
                                        "x\"y", "\"\"", ",\"a,\n\",", ",\"\"\"\"\n"};
    struct dq_error err;
    struct csv_table table = {0};
    uint64_t seed = 2;
    for (int round = 0; round < 5000; round++) {
        char text[TEXT_SIZE + WINDOW_PADDING] = "";
        size_t size = 0;
        for (size_t most = test_random(&seed) % (TEXT_SIZE - 10); size < most;) {
            size_t part = test_random(&seed) % DQ_COUNT(parts);
            bool rare = part == 5 && test_random(&seed) % 8; /* or most texts would break early */
            size = (size_t)(stpcpy(text + size, rare ? "z" : parts[part]) - text);
        }
        struct plain_split expected = split_plainly(text, size);
        assert_ok(csv_split(dialect, (struct bytes){text, size}, &table, &err));
        assert_int_equal(table.is_broken, expected.is_broken);
        assert_int_equal(table.n_records, expected.n_records);
        assert_memory_equal(table.cell_starts, expected.starts,
                            (table.first_cells[table.n_records] + 1) * sizeof(uint32_t));
        struct csv_outline outline = {0};
        csv_outline(dialect, (struct bytes){text, size}, &outline);
        assert_int_equal(outline.lines, count_lines((struct bytes){text, size}, '\n'));
        assert_true(expected.is_broken || outline.in_quotes == expected.in_quotes);
    }
    csv_table_free(&table);
}

TESTS(TEST(both_ways_of_marking_agree), TEST(splitting_follows_the_grammar))

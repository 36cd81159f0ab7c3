#include "engine/formats/window.h"
#include "tests/support/reading.h"

#define HINTS "id Int64; unit_name String"

static struct table_read csv(const char *text)
{
    return read_text("data.csv", text, HINTS);
}

static const char *repeat(const char *text, int times)
{
    struct buffer all = {0};
    for (int i = 0; i < times; i++)
        buffer_puts(&all, text);
    return arena_take_text(test_arena(), &all);
}

static void every_way_of_saving_gives_the_same_rows(void)
{
    static const char *const files[] = {
        "id,unit_name\n1,a b\n2,\n",
        "id,unit_name\r\n1,a b\r\n2,",
        "id,unit_name\r1,a b\r2,\r",
        "id,unit_name\n1,a b\r\n2,\r\r\n",
        "\xEF\xBB\xBFid,unit_name\n1,a b\n2,\n",
        "id;unit_name\n1;a b\n2;\n",
        "id\tunit_name\n1\ta b\n2\t\n",
        "id|unit_name\n1|a b\n2|\n",
        "sep=:\nid:unit_name\n1:a b\n2:\n",
        "\"sep=;\"\r\nid;unit_name\r\n1;a b\r\n2;\r\n",
        "\"id\",\"unit_name\"\r\n\"1\",\"a b\"\r\n\"2\",\r\n",
        "id, unit_name\n1, \"a b\"\n2, \n",
        "id, unit_name\n 1,\"a b\"\n2, \n",
        "\nid,unit_name\n\n1,a b\n  \n,\n2,\n,\n\n",
        "Stock report,\nExported 2024-04-02\n\nid,unit_name\n1,a b\n2,\n",
        " ID ,Unit  Name\n1,a b\n2,\n",
        "id,unit_name,,\n1,a b,,\n2,,,\n",
    };
    for (size_t i = 0; i < DQ_COUNT(files); i++) {
        assert_rows(csv(files[i]), "[[1, 'a b'], [2, null]]");
        assert_string_equal(csv(files[i]).columns, HINTS);
        assert_rows(read_text("data.csv", files[i], ""), "[[1, 'a b'], [2, null]]");
    }
}

static void what_was_inferred_is_noted(void)
{
    assert_string_equal(csv("id,unit_name\n1,a\n").notes, "");
    assert_string_equal(csv("Stock; all shops; March\n\nID;unit_name\n1;a\n;\n;\n").notes,
                        "cells are separated by ';'\n"
                        "the header is on line 3; the lines above were left out\n"
                        "the header's 'ID' was read as column 'id'\n"
                        "lines of separators alone were left out: 2\n");
}

static void quotes_hide_separators_and_newlines(void)
{
    struct table_read read = csv("id,unit_name\n1,\"a,\n\nb\"\n2,\"say \"\"hi\"\"\"\n3,27\" frame\n"
                                 "4,\"\"\n\"\", padded \n");
    assert_rows(read, "[[1, 'a,\\n\\nb'], [2, 'say \\'hi\\''], [3, '27\\' frame'], [4, ''],"
                      " [null, ' padded ']]");
    assert_json(read.places, "[2, 5, 6, 7, 8]");
}

static void exact_names_come_before_loose_ones(void)
{
    assert_string_equal(csv("ID,id,unit_name\nx,1,a\n").columns, "ID String; " HINTS);
    assert_string_equal(read_text("data.csv", "GRÖßE,b\n1,2\n", "größe Int8").columns,
                        "größe Int8; b Int64");
    assert_string_equal(csv(",id,,unit_name\n0,1,x,a\n").columns,
                        "column_1 Int64; id Int64; column_3 String; unit_name String");
}

static void a_value_is_not_taken_for_the_header(void)
{
    assert_string_equal(csv("a,b\nx,id\ny,z\n").columns, "a String; b String");
    assert_string_equal(read_text("data.csv", "tags\na|b\nc|d\n", "").columns, "tags String");
    assert_contains(read_text("data.csv", "a,b\nx,y,z\nu,v,w\n", "").error,
                    "line 2: the row has 3");
}

static void a_blank_line_in_a_single_column_is_a_null(void)
{
    assert_rows(csv("id\r\n1\r\n\r\n2\r\n\r\n\r\n"), "[[1], [null], [2]]");
}

static void a_line_of_separators_is_a_row_unless_one_ends_the_file(void)
{
    struct table_read read = csv("id,unit_name\n1,a\n,\n\n2,b\n\n");
    assert_rows(read, "[[1, 'a'], [null, null], [2, 'b']]");
    assert_string_equal(read.notes, "lines of separators alone were read as rows of nulls: 1\n");
    assert_rows(csv("id\tunit_name\r\n\t\r\n\tb"), "[[null, null], [null, 'b']]");
    assert_rows(csv("id,unit_name\r\n1,a\r\n,\r\n2,b\r\n,\r\n\r\n"), "[[1, 'a'], [2, 'b']]");
}

static void the_names_can_show_a_rare_separator(void)
{
    assert_rows(csv("\"id\" \"unit_name\"\n1 \"a b\"\n"), "[[1, 'a b']]");
    assert_rows(csv("id^unit_name\n1^a, b\n"), "[[1, 'a, b']]");
    assert_string_equal(csv("id\x01unit_name\n1\x01x\n").notes,
                        "cells are separated by the byte 0x01\n");
    assert_string_equal(csv("no id and no unit_name\nx\n").columns,
                        "no id and no unit_name String");
}

static void a_header_alone_is_a_partition_without_rows(void)
{
    assert_rows(csv("id,unit_name"), "[]");
    assert_string_equal(csv("id,unit_name\n").columns, HINTS);
}

static void damage_names_its_line_and_cause(void)
{
    static const char *const faults[][2] = {
        {"", "data.csv: the file is empty"},
        {"\n\n", "line 1: there is no header"},
        {"id,\"unit_name\n1,a\n", "line 1: the header has a broken quote"},
        {"id,unit_name\n1,a\n2\n", "line 3: the row has 1 cell but the header has 2"},
        {"id,unit_name\n1,\"a\nb\"\n1,250,\n", "line 4: the row has 3 cells but the header has 2"},
        {"id,unit_name,\n1,250,a\n", "line 2: the row has 3 cells but the header has 2"},
        {"id,unit_name\n1,\"a\n2,b\n3,\"c\"\n", "line 2: a quote is broken"},
        {"id,unit_name\n1,\"a \\\"b\\\"\"\n", "not as \\\" (in Spark"},
        {"id,unit_name\n1,a\n2,\"b", "line 3: a quote is opened and never closed"},
        {"id,unit_name,id\n", "line 1: the header names 'id' twice, in cells 1 and 3"},
        {"Id,unit_name,ID\n", "the header names 'id' twice"},
        {"id,unit_name\n1,a\n\xEF\xBB\xBFid,unit_name\n2,b\n", "line 3: the header is repeated"},
        {"id,unit_name\n1,a\n2,K\xF6ln\n", "line 3: the text is not UTF-8; name its encoding"},
    };
    for (size_t i = 0; i < DQ_COUNT(faults); i++)
        assert_contains(csv(faults[i][0]).error, faults[i][1]);
}

static void the_delimiter_can_be_named(void)
{
    const char *path = test_write("data.csv", "a,b~c\n1,2~3\n");
    struct source_request request = {.location = {.paths = &path, .n_paths = 1, .delimiter = "~"}};
    assert_rows(read_source(request, "a,b String"), "[['1,2', 3]]");
    request.location.delimiter = "~~";
    assert_contains(read_source(request, "").error, "'delimiter' takes one ASCII character");
}

/* Nearly every newline is inside quotes, and what follows it looks like a row. */
static void pieces_end_only_where_records_do(void)
{
    enum { ROWS = 3000, INNER_LINES = 3 };
    struct buffer text = {0};
    buffer_puts(&text, "id,unit_name\n");
    for (int row = 0; row < ROWS; row++) {
        buffer_printf(&text, "%d,\"", row);
        for (int line = 0; line < INNER_LINES; line++)
            buffer_printf(&text, "%*s\n7,\"\"", row % 3 ? 100 : 1500, "");
        buffer_puts(&text, "\"\n");
    }
    struct table_read read = csv(buffer_text(&text));
    assert_string_equal(read.error, "");
    assert_true(read.n_pieces > 1);
    assert_int_equal(json_array_size(read.rows), ROWS);
    for (size_t row = 0; row < ROWS; row++) {
        assert_int_equal(json_integer_value(json_array_get(json_array_get(read.rows, row), 0)),
                         row);
        assert_int_equal(json_integer_value(json_array_get(read.places, row)),
                         2 + row * (INNER_LINES + 1));
    }
    buffer_puts(&text, "1,2,3\n");
    assert_contains(csv(buffer_text(&text)).error, "line 12002: the row has 3 cells");
    buffer_free(&text);
}

static void a_cell_may_be_larger_than_a_block(void)
{
    struct table_read read = csv(test_printf("id,unit_name\n1,%3000000s\n2,b\n", "a"));
    assert_int_equal(json_string_length(json_array_get(json_array_get(read.rows, 0), 1)), 3000000);
    assert_json(json_array_get(read.rows, 1), "[2, 'b']");
}

static void a_separator_may_end_every_row_or_the_header_alone(void)
{
    static const char *const files[] = {
        "id|unit_name\n1|a|\n2||\n", "id,unit_name\r\n1,\"a\",\r\n\r\n2,,",
        "id, unit_name\n1, a, \n2, , \n", "id;unit_name;\n1;a\n2;\n"};
    for (size_t i = 0; i < DQ_COUNT(files); i++) {
        assert_rows(csv(files[i]), "[[1, 'a'], [2, null]]");
        assert_rows(read_text("data.csv", files[i], ""), "[[1, 'a'], [2, null]]");
    }
    assert_contains(csv(files[0]).notes, "the separator that ends each row was left out");
    assert_contains(csv("id,unit_name\n1,a,\n2,b\n").error, "or only some rows end in one");
    const char *rows = repeat("1,a,\n", 200);
    assert_contains(csv(test_printf("id,unit_name\n%s2,b,c\n", rows)).error,
                    "line 202: the row has 3 cells but the header has 2");
    assert_contains(csv(test_printf("id,unit_name\n%s2,b\n", rows)).error,
                    "line 202: the row has 2 cells but the rows above have 3");
}

static void comments_above_the_header_may_be_of_any_length(void)
{
    static const char *const comments[] = {"# a note\n",       "# unit, a\n",     "#a,b,c\n\n",
                                           "// it is \"x\n",   "\"# a, b\",\r\n", "% a, \"b\n",
                                           "# id, unit_name\n"};
    static const int lengths[] = {1, 2, 99, 100, 140, 20000};
    for (size_t i = 0; i < DQ_COUNT(comments); i++) {
        for (size_t n = 0; n < DQ_COUNT(lengths); n++) {
            const char *block = repeat(comments[i], lengths[n]);
            const char *text = test_printf("\xEF\xBB\xBF%sid,unit_name\n1,a\n2,b\n", block);
            int64_t lines = count_lines(bytes_of(block), '\n');
            assert_rows(csv(text), "[[1, 'a'], [2, 'b']]");
            assert_int_equal(json_integer_value(json_array_get(csv(text).places, 0)), lines + 2);
            assert_string_equal(read_text("data.csv", text, "").columns, HINTS);
        }
    }
}

static void a_header_or_a_row_may_start_as_a_comment_does(void)
{
    const char *text = test_printf("%s#id\tname\n1\ta\n", repeat("##source=x\n", 500));
    assert_string_equal(read_text("data.vcf", text, "").columns, "#id Int64; name String");
    assert_rows(read_text("data.csv", "#tag,name\n#fff,white\nred,red\n", ""),
                "[['#fff', 'white'], ['red', 'red']]");
    assert_rows(read_text("data.csv", "#,name\n#1,a\n", "name String; other Int8"),
                "[['#1', 'a']]");
    assert_rows(read_text("data.csv", "# x,y\n1,2\n", ""), "[[1, 2]]");
}

static void a_title_may_have_quotes_anywhere(void)
{
    static const char *const titles[] = {"\"Riverside\" branch, week 9\n", "\"Riverside\n",
                                         "Stock\n\"A\" and\n\"B\" shops\n\n"};
    for (size_t i = 0; i < DQ_COUNT(titles); i++) {
        const char *text = test_printf("%sid,unit_name\n1,\"a\"\n", titles[i]);
        assert_rows(csv(text), "[[1, 'a']]");
        assert_rows(read_text("data.csv", text, ""), "[[1, 'a']]");
        assert_contains(csv(text).notes, "the lines above were left out");
    }
    assert_contains(read_text("data.csv", "a,b\n\"x\" y,1\nc,d\ne,2\n", "").error,
                    "line 2: a quote is broken");
}

static void a_title_may_stand_above_two_columns(void)
{
    assert_rows(read_text("data.csv", "Sales in March\nshop;amount\nUlm;1.234,5\nBonn;12,5\n", ""),
                "[['Ulm', 1234.5], ['Bonn', 12.5]]");
    assert_contains(read_text("data.csv", "name\nMeier, Jo\nOtt, Al\n", "").error,
                    "the row has 2 cells but the header has 1");
}

static void rows_above_the_header_are_not_taken_for_a_title(void)
{
    static const char *const files[] = {"1,a\n2,b\nid,unit_name\n",
                                        "id,unit\n1,a\n2,\nid,unit_name\n3,c\n"};
    for (size_t i = 0; i < DQ_COUNT(files); i++)
        assert_contains(csv(files[i]).error, "line 2, above the header, looks like a row");
    assert_contains(
        read_text("data.csv", "al,x\nbo,y\ncy,z\nname,town\nzoe,w\n", "name String; town String")
            .error,
        "looks like a row");
    assert_rows(csv("Station,12\nYear,2024\nid,unit_name\n1,a\n"), "[[1, 'a']]");
    assert_rows(csv("2024,March\n\nid,unit_name\n1,a\n"), "[[1, 'a']]");
}

static void a_missing_header_is_named(void)
{
    assert_contains(csv("1,a\n2,b\n").notes,
                    "the header looks like a row; does the file lack a header?");
    assert_contains(csv("1,1\n2,2\n").error, "does the file lack a header?");
    assert_contains(csv(test_printf("%sid,unit_name\n1,a\n", repeat("Title\n", 100))).error,
                    "no line among the first 100 has any of the schema's names");
    assert_string_equal(read_text("data.csv", "town,2023\nUlm,x\n", "").notes, "");
}

#define TRACKS "id Int64; title String; n Int64"

/* `rows` has | for the separator, and comes after so many plain ones. */
static struct table_read tracks(char separator, int plain_rows, const char *rows)
{
    char *text = (char *)test_printf("id|title|n\n%s%s", repeat("0|x|0\n", plain_rows), rows);
    for (char *at = text; (at = strchr(at, '|')); at++)
        *at = separator;
    return read_text("data.txt", text, TRACKS);
}

static void quotes_are_text_where_only_that_gives_a_table(void)
{
    for (const char *separator = "\t|\x01"; *separator; separator++) {
        struct table_read read =
            tracks(*separator, 0, "1|\"Encore\" night|2\n3|\"Heroes\"|4\n5|x|6\n");
        assert_rows(read, "[[1, '\\'Encore\\' night', 2], [3, '\\'Heroes\\'', 4], [5, 'x', 6]]");
        assert_contains(read.notes, "its quotes were read as text");
        assert_rows(tracks(*separator, 0, "1|\"Til|2\r\n3|x|4"), "[[1, '\\'Til', 2], [3, 'x', 4]]");
    }
    assert_contains(tracks('\t', 0, "1|\"Til|2\n3|x\n").error, "line 3: the row has 2 cells");
    assert_contains(tracks(',', 0, "1|\"Encore\" night|2\n").error, "a quote is broken");
    static const char *const quoted[] = {"1|\"a \\\"b\\\"\"|2\n3|x|4\n5|x|6\n",
                                         "1|\"a|b\"|2\n3|\"c\" d|4\n5|x|6\n",
                                         "1|\"a\"|2\n3|\"27\" frame\"|4\n"};
    for (size_t i = 0; i < DQ_COUNT(quoted); i++)
        assert_contains(tracks('\t', 0, quoted[i]).error, "a quote is broken");
}

static void stray_quotes_swallow_no_rows(void)
{
    const char *strays = "1|\"Til Morning|2\n3|Gravel|-4\n5|Remix 12\"|6\n";
    for (const char *separator = "\t|,;"; *separator; separator++) {
        assert_contains(tracks(*separator, 1, strays).error,
                        "line 3: a quote joins this line to the next");
        assert_rows(tracks(*separator, 0, "1|\"two\nlines\"|2\n"), "[[1, 'two\\nlines', 2]]");
    }
    assert_contains(csv("id,n,unit_name\n1,2,\"Til\n3,-4,x\n5,6,12\"\n").error,
                    "line 2: a quote joins");
    assert_contains(tracks('\t', 0, "1|\"a|2\nragged\n3|b\"|4\n").error, "line 2: a quote joins");
    assert_rows(read_text("data.tsv", "\"id\"\t\"n\"\n1\t\"a\n2\tb\"\n", ""), "[[1, 'a\\n2\\tb']]");
    assert_rows(csv("id,unit_name\n1,\"Main St\nUlm, DE\"\n"), "[[1, 'Main St\\nUlm, DE']]");
}

static void stray_quotes_are_found_across_words_and_pieces(void)
{
    enum { ROWS = 200000 };
    for (int size = 0; size < 70; size++) {
        struct table_read read = tracks('\t', 0, test_printf("1|\"%s\"x|2\n", repeat("a", size)));
        assert_int_equal(json_string_length(json_array_get(json_array_get(read.rows, 0), 1)),
                         size + 3);
    }
    const char *far = test_printf("1|\"a|2\n%s", repeat("0|x|0\n", ROWS));
    assert_contains(tracks('\t', ROWS, test_printf("%s3|b\"|4\n", far)).error,
                    "line 200002: a quote joins");
    struct table_read read = tracks('\t', 0, far);
    assert_true(read.n_pieces > 1);
    assert_int_equal(json_array_size(read.rows), ROWS + 1);
    assert_int_equal(json_integer_value(json_array_get(read.places, ROWS)), ROWS + 2);
}

TESTS(TEST(every_way_of_saving_gives_the_same_rows), TEST(what_was_inferred_is_noted),
      TEST(quotes_hide_separators_and_newlines), TEST(exact_names_come_before_loose_ones),
      TEST(a_value_is_not_taken_for_the_header), TEST(a_blank_line_in_a_single_column_is_a_null),
      TEST(a_line_of_separators_is_a_row_unless_one_ends_the_file),
      TEST(the_names_can_show_a_rare_separator), TEST(a_header_alone_is_a_partition_without_rows),
      TEST(damage_names_its_line_and_cause), TEST(the_delimiter_can_be_named),
      TEST(pieces_end_only_where_records_do), TEST(a_cell_may_be_larger_than_a_block),
      TEST(a_separator_may_end_every_row_or_the_header_alone),
      TEST(comments_above_the_header_may_be_of_any_length),
      TEST(a_header_or_a_row_may_start_as_a_comment_does), TEST(a_title_may_have_quotes_anywhere),
      TEST(a_title_may_stand_above_two_columns),
      TEST(rows_above_the_header_are_not_taken_for_a_title), TEST(a_missing_header_is_named),
      TEST(quotes_are_text_where_only_that_gives_a_table), TEST(stray_quotes_swallow_no_rows),
      TEST(stray_quotes_are_found_across_words_and_pieces))

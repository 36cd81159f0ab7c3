#include <unistd.h>

#include "engine/sources/location.h"
#include "tests/support/reading.h"

#define BYTES(literal) ((struct bytes){literal, sizeof(literal) - 1})

static void binary_files_are_never_read_as_csv(void)
{
    const struct {
        const char *name;
        struct bytes content;
        const char *words;
    } files[] = {
        {"cut.csv", BYTES("PAR1\x15\x04\x15,a\nb,c\nd,e\n"), "Parquet"},
        {"text.parquet", BYTES("a,b\n1,2\n3,4\n5,6\n"), "Parquet"},
        {"empty.parquet", BYTES(""), "the file is empty"},
        {"text.sqlite", BYTES("a,b\n1,2\n"), "not a database"},
        {"book.xls", BYTES("\xD0\xCF\x11\xE0\x14\0"), "save the sheet as CSV"},
        {"wide.csv", BYTES("\xFF\xFEx\0\n\0"), "'encoding' to utf-16"},
        {"wide.csv", BYTES("x\0\n\0y\0\n\0"), "'encoding', such as utf-16"},
    };
    for (size_t i = 0; i < DQ_COUNT(files); i++)
        assert_contains(read_file(test_write_bytes(files[i].name, files[i].content), "").error,
                        files[i].words);
    assert_rows(read_text("a.txt", "PARENT,b\n1,2\n", ""), "[[1, 2]]");
    assert_rows(read_text("a.txt", "[a],[b]\n1,2\n", ""), "[[1, 2]]");
}

static struct table_read read_encoded(struct bytes content, const char *encoding)
{
    const char *path = test_write_bytes("data.csv", content);
    return read_source(
        (struct source_request){.location = {.paths = &path, .n_paths = 1, .encoding = encoding}},
        "");
}

static void other_encodings_are_named(void)
{
    assert_rows(read_encoded(BYTES("a\nK\xF6ln \x80\n"), "windows-1252"), "[['Köln €']]");
    assert_rows(read_encoded(BYTES("\xFF\xFEx\0\n\0\xF6\0"), "utf-16"), "[['ö']]");
    assert_contains(read_encoded(BYTES("\xFF\xFEx\0\n\0\xF6"), "utf-16").error,
                    "line 2: the text is not utf-16");
    assert_contains(read_encoded(BYTES("a\nb\n\x81\n"), "windows-1252").error,
                    "line 3: the text is not");
    assert_contains(read_encoded(BYTES("a\n"), "klingon").error, "unknown encoding 'klingon'");
}

static void a_pipe_is_read_once(void)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "a,b\n1,2\n", 8), 8);
    close(ends[1]);
    const char *path = test_printf("/dev/fd/%d", ends[0]);
    assert_false(
        location_lasts(&(struct location){.paths = &path, .n_paths = 1, .is_named_now = true}));
    assert_rows(read_file(path, ""), "[[1, 2]]");
    close(ends[0]);
}

/* `parts` is a shell list, in which `a` and `b` write a gzip member each. */
static struct table_read read_members(const char *parts)
{
    assert_int_equal(test_shell("a() { printf 'n,m\\n1,2\\n' | gzip; }; b() { echo 3,4 | gzip; };"
                                "{ %s; } > members.gz",
                                parts)
                         .code,
                     0);
    return read_file(test_path("members.gz"), "");
}

static void nothing_after_a_gzip_member_is_dropped(void)
{
    assert_rows(read_members("a; head -c 512 /dev/zero; b"), "[[1, 2], [3, 4]]");
    assert_rows(read_members("a; gzip < /dev/null; b; head -c 300000 /dev/zero"),
                "[[1, 2], [3, 4]]");
    /* The second member's magic lies across two reads. */
    assert_rows(read_members("{ a; cat /dev/zero; } | head -c 131071; b"), "[[1, 2], [3, 4]]");
    static const char *const faults[] = {"a; echo 3,4", "a; printf x", "a; printf '\\037'",
                                         "a; printf '\\036'; b | tail -c +2",
                                         "a; head -c 200000 /dev/zero; echo 3,4"};
    for (size_t i = 0; i < DQ_COUNT(faults); i++)
        assert_contains(read_members(faults[i]).error, "what follows the gzip data is not gzip");
    assert_contains(read_members(faults[0]).error, "members.gz: byte 28: ");
    assert_contains(read_members("a; b | head -c 2").error, "the gzip data is truncated");
    assert_contains(test_shell("{ echo n | gzip; echo 1; } | dqview profile -").err,
                    "standard input: byte 22: what follows");
}

static void a_last_letter_that_could_take_an_accent_is_kept(void)
{
    assert_rows(read_encoded(BYTES("city\nHue"), "windows-1258"), "[['Hue']]");
    assert_rows(read_encoded(BYTES("city\n\xE7\xE9\xF4\xE4"), "windows-1255"), "[['חיפה']]");
}

static void other_codecs_and_archives_are_named(void)
{
    const struct bytes lz4 = BYTES("\x04\x22\x4D\x18\x60\x40\x82\x04\0\0\x80n\n1\n");
    assert_contains(read_encoded(lz4, NULL).error, "compressed with LZ4; pipe it through");
    assert_contains(read_encoded(lz4, "latin1").error, "compressed with LZ4");
    assert_contains(read_encoded(BYTES("\xFF\x06\0\0sNaPpY"), NULL).error,
                    "compressed with Snappy");
    assert_contains(read_text("part-0.csv.deflate", "x\x9C\x03", "").error, "compressed with zlib");
    test_write("packed.csv", "n\n1\n");
    assert_contains(test_shell("tar czf - packed.csv | dqview profile -").err, "a tar archive");
}

static void a_dos_end_mark_is_no_data(void)
{
    static const char *const files[] = {"n,s\r\n1,a\r\n\x1A", "n,s\n1,a\x1A",
                                        "n,s\n1,a\n\x1A\x1A\r\n",
                                        "{\"n\": 1, \"s\": \"a\"}\r\n\x1A"};
    for (size_t i = 0; i < DQ_COUNT(files); i++)
        assert_rows(read_text("dos.txt", files[i], ""), "[[1, 'a']]");
    assert_rows(read_text("dos.txt", "s\n\x1A\nb\n\x1A", ""), "[['\\u001a'], ['b']]");
    assert_contains(read_text("dos.csv", "\x1A", "").error, "there is no header");
}

TESTS(TEST(binary_files_are_never_read_as_csv), TEST(other_encodings_are_named),
      TEST(a_pipe_is_read_once), TEST(nothing_after_a_gzip_member_is_dropped),
      TEST(a_last_letter_that_could_take_an_accent_is_kept),
      TEST(other_codecs_and_archives_are_named), TEST(a_dos_end_mark_is_no_data))

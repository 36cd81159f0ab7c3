#include <unistd.h>
#include <zlib.h>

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
        {"book.xlsx", BYTES("PK\x03\x04\x14\0"), "save the sheet as CSV"},
        {"wide.csv", BYTES("\xFF\xFEx\0\n\0"), "'encoding' to utf-16"},
        {"wide.csv", BYTES("x\0\n\0y\0\n\0"), "'encoding', such as utf-16"},
    };
    for (size_t i = 0; i < DQ_COUNT(files); i++)
        assert_contains(read_file(test_write_bytes(files[i].name, files[i].content), "").error,
                        files[i].words);
    assert_rows(read_text("a.txt", "PARENT,b\n1,2\n", ""), "[[1, 2]]");
    assert_rows(read_text("a.txt", "[a],[b]\n1,2\n", ""), "[[1, 2]]");
}

static void gzip_is_read_whole_or_refused(void)
{
    const char *path = test_path("data.csv.gz");
    const char *const members[] = {"a,b\n1,2\n", "3,4\n"};
    for (size_t i = 0; i < DQ_COUNT(members); i++) {
        gzFile file = gzopen(path, "ab");
        gzputs(file, members[i]);
        gzclose(file);
    }
    assert_rows(read_file(path, ""), "[[1, 2], [3, 4]]");
    assert_int_equal(truncate(path, (off_t)test_read(path).size - 4), 0);
    assert_contains(read_file(path, "").error, "the gzip data is truncated");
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

TESTS(TEST(binary_files_are_never_read_as_csv), TEST(gzip_is_read_whole_or_refused),
      TEST(other_encodings_are_named), TEST(a_pipe_is_read_once))

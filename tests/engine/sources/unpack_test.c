#include <stdlib.h>

#include "engine/formats/stream_codec.h"
#include "tests/support/reading.h"

#define BYTES(literal) ((struct bytes){literal, sizeof(literal) - 1})
#define SEED(name) test_read("tests/fuzz/inputs/csv/" name)

typedef size_t packer(struct bytes text, char *out, size_t room);

static size_t pack_gzip(struct bytes text, char *out, size_t room)
{
    z_stream stream = {.next_in = (Bytef *)text.data,
                       .avail_in = (unsigned)text.size,
                       .next_out = (Bytef *)out,
                       .avail_out = (unsigned)room};
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, 0), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return stream.total_out;
}

static size_t pack_zstd(struct bytes text, char *out, size_t room)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 0);
    size_t size = ZSTD_compress2(context, out, room, text.data, text.size);
    ZSTD_freeCCtx(context);
    assert_false(ZSTD_isError(size));
    return size;
}

static size_t pack_bzip2(struct bytes text, char *out, size_t room)
{
    unsigned size = (unsigned)room;
    assert_int_equal(
        BZ2_bzBuffToBuffCompress(out, &size, (char *)text.data, (unsigned)text.size, 1, 0, 0),
        BZ_OK);
    return size;
}

static size_t pack_xz(struct bytes text, char *out, size_t room)
{
    size_t size = 0;
    assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC64, NULL, (const uint8_t *)text.data,
                                             text.size, (uint8_t *)out, &size, room),
                     LZMA_OK);
    return size;
}

static const struct packing {
    const char *name, *extension;
    packer *pack;
    size_t magic_size;
    bool is_padded;
} packings[] = {
    {"gzip", "gz", pack_gzip, 2, true},
    {"zstd", "zst", pack_zstd, 4, false},
    {"bzip2", "bz2", pack_bzip2, 4, false},
    {"xz", "xz", pack_xz, 5, true},
};

#define EACH_CODEC(codec)                                                                          \
    for (const struct packing *(codec) = packings; (codec) < packings + DQ_COUNT(packings);        \
         (codec)++)

static struct bytes packed(packer *pack, struct bytes text)
{
    size_t room = text.size + 1024;
    char *out = ARENA_RAW(test_arena(), char, room);
    return (struct bytes){out, pack(text, out, room)};
}

static struct bytes joined(struct bytes first, struct bytes second)
{
    char *both = ARENA_RAW(test_arena(), char, first.size + second.size);
    memcpy(both, first.data, first.size);
    memcpy(both + first.size, second.data, second.size);
    return (struct bytes){both, first.size + second.size};
}

static struct bytes with_byte(struct bytes file, size_t at, int byte)
{
    char *copy = arena_copy(test_arena(), file.data, file.size);
    copy[at] = (char)byte;
    return (struct bytes){copy, file.size};
}

static struct table_read read_bytes(const char *name, struct bytes content)
{
    return read_file(test_write_bytes(name, content), "");
}

static void streams_in_a_row_are_one_text(void)
{
    EACH_CODEC(codec)
    {
        struct bytes first = packed(codec->pack, BYTES("n,m\n1,2\n3,"));
        struct bytes second = packed(codec->pack, BYTES("4\n"));
        struct bytes both = joined(joined(first, packed(codec->pack, BYTES(""))), second);
        assert_rows(read_bytes("data", both), "[[1, 2], [3, 4]]");
        struct table_read padded =
            read_bytes("data", joined(joined(first, BYTES("\0\0\0\0")), second));
        const char *refusal = test_printf("what follows the %s data is not", codec->name);
        if (codec->is_padded)
            assert_rows(padded, "[[1, 2], [3, 4]]");
        else
            assert_contains(padded.error, refusal);
        assert_contains(read_bytes("data", joined(both, BYTES("5,6\n"))).error,
                        test_printf("data: byte %zu: %s", both.size, refusal));
        assert_contains(read_bytes("data", joined(both, (struct bytes){second.data, 1})).error,
                        refusal);
    }
}

static void a_text_of_many_blocks_is_whole(void)
{
    enum { ROWS = 3000 };
    struct buffer text = {0};
    uint64_t seed = 1;
    buffer_puts(&text, "n,s\n");
    for (int i = 0; i < ROWS; i++) {
        buffer_printf(&text, "%d,x", i);
        for (int word = 0; word < 8; word++)
            buffer_printf(&text, "%llx", (unsigned long long)test_random(&seed));
        buffer_putc(&text, '\n');
    }
    struct table_read plain = read_bytes("data", buffer_bytes(&text));
    assert_int_equal(json_array_size(plain.rows), ROWS);
    EACH_CODEC(codec)
    {
        struct table_read read = read_bytes("data", packed(codec->pack, buffer_bytes(&text)));
        assert_true(json_equal(read.rows, plain.rows));
    }
    buffer_free(&text);
}

/* Without its magic a file is a text, if at all, and has other columns. */
static void assert_never_shorter(struct bytes file, size_t magic_size)
{
    struct table_read whole = read_bytes("data", file);
    assert_string_equal(whole.error, "");
    for (size_t at = magic_size; at < file.size; at++) {
        assert_contains(read_bytes("data", (struct bytes){file.data, at}).error, "truncated");
        struct table_read read = read_bytes("data", with_byte(file, at, file.data[at] ^ 1));
        assert_true(*read.error || json_equal(read.rows, whole.rows));
    }
}

static void damage_never_gives_another_table(void)
{
    EACH_CODEC(codec)
    {
        assert_never_shorter(packed(codec->pack, BYTES("n,m\n1,2\n3,4\n")), codec->magic_size);
    }
    assert_never_shorter(SEED("zip64.zip"), 4);
    assert_never_shorter(SEED("stored.zip"), 4);
}

static void zstd_skips_frames_and_limits_its_window(void)
{
    const struct bytes preface = BYTES("\x50\x2A\x4D\x18\x04\0\0\0\x15\0\0\0");
    struct bytes frame = packed(pack_zstd, BYTES("n\n1\n"));
    struct bytes file = joined(preface, frame);
    assert_rows(read_bytes("data", joined(file, BYTES("\x5E\x2A\x4D\x18\x02\0\0\0ab"))), "[[1]]");
    assert_contains(read_bytes("data", joined(file, preface)).error, "the zstd data is truncated");
    /* The sixth byte has the window's size, as a power of two times 1 KB. */
    assert_rows(read_bytes("data", with_byte(frame, 5, 18 << 3)), "[[1]]");
    assert_contains(read_bytes("data", with_byte(frame, 5, 19 << 3)).error,
                    "limit of 256 MB to unpack; pipe it through `zstd -dc --long=31`");
}

static size_t pack_wide_xz(struct bytes text, char *out, size_t room)
{
    size_t size = pack_xz(text, out, room);
    uint8_t *header = (uint8_t *)out + LZMA_STREAM_HEADER_SIZE;
    size_t checked = (size_t)header[0] * 4;
    uint8_t *filter = memchr(header, LZMA_FILTER_LZMA2, checked);
    assert_non_null(filter);
    filter[2] = 34; /* a dictionary of 512 MB */
    uint32_t crc = lzma_crc32(header, checked, 0);
    memcpy(header + checked, &crc, sizeof crc);
    return size;
}

static void xz_limits_its_dictionary(void)
{
    assert_contains(read_bytes("data", packed(pack_wide_xz, BYTES("n\n1\n"))).error,
                    "limit of 256 MB to unpack; pipe it through `xz -dc`");
}

static void an_endless_record_is_refused(void)
{
    enum { PART = 1 << 20 };
    char *letters = memset(ARENA_RAW(test_arena(), char, PART), 'x', PART);
    struct bytes file = packed(pack_zstd, (struct bytes){letters, PART});
    for (int i = 0; i < 12; i++)
        file = joined(file, file);
    assert_contains(read_bytes("data", file).error, "a record is longer than the limit of 64 MB");
}

static void a_header_may_start_like_magic(void)
{
    static const char *const headers[] = {"BZh", "BZh9", "BZh91AY", "PK", "PK_ID", "P*M", "7zXZ"};
    for (size_t i = 0; i < DQ_COUNT(headers); i++)
        assert_rows(read_text("data.csv", test_printf("%s,b\n1,2\n", headers[i]), ""), "[[1, 2]]");
}

static void the_name_before_a_codecs_tells_the_format(void)
{
    EACH_CODEC(codec)
    {
        struct bytes file = packed(codec->pack, BYTES("n\n1\n"));
        assert_rows(read_bytes(test_printf("a.csv.%s", codec->extension), file), "[[1]]");
        assert_contains(read_bytes(test_printf("a.jsonl.%s", codec->extension), file).error,
                        "JSON");
        assert_contains(read_bytes("a", packed(pack_gzip, file)).error, "compressed twice");
    }
}

/* `members` are Python's statements on `zip`, a ZipFile. */
static const char *write_zip(const char *members)
{
    struct outcome made = test_shell("python3 -S -c \"from zipfile import *\n"
                                     "with ZipFile('made.zip', 'w', ZIP_DEFLATED) as zip: %s\"",
                                     members);
    assert_string_equal(made.err, "");
    return test_path("made.zip");
}

static void pipes_and_encodings_combine_with_each(void)
{
    const char *path = write_zip("zip.writestr('a.csv', b'city\\\\nK\\\\xF6ln\\\\n')");
    for (size_t i = 0; i <= DQ_COUNT(packings); i++) {
        struct location location = {.paths = &path, .n_paths = 1, .encoding = "latin1"};
        assert_rows(read_source((struct source_request){.location = location}, ""), "[['Köln']]");
        assert_contains(test_shell("cat '%s' | dqview profile - --encoding latin1", path).out,
                        "Köln");
        if (i < DQ_COUNT(packings))
            path = test_write_bytes("data", packed(packings[i].pack, BYTES("city\nK\xF6ln\n")));
    }
}

static void zips_are_read_as_people_make_them(void)
{
    const struct bytes zips[] = {SEED("finder.zip"), SEED("zip64.zip"), SEED("stored.zip"),
                                 joined(SEED("zip64.zip"), BYTES("\0\0\0\0\0\0\0"))};
    for (size_t i = 0; i < DQ_COUNT(zips); i++) {
        struct table_read read = read_bytes("data.zip", zips[i]);
        assert_string_equal(read.error, "");
        assert_int_equal(json_array_size(read.rows), 12);
        assert_json(json_array_get(read.rows, 11), "[12, 7]");
    }
    assert_contains(read_file(write_zip("zip.writestr('in/a.jsonl', 'n')"), "").error,
                    "made.zip: a.jsonl: line 1: ");
}

static void other_zips_are_refused_by_name(void)
{
    static const char *const cases[][2] = {
        {"zip.writestr('a.csv', 'n'); zip.writestr('b/c.csv', 'n')",
         "holds 2 files (a.csv, c.csv)"},
        {"pass", "holds no file"},
        {"zip.writestr('a/', ''); zip.writestr('a/Thumbs.db', 'n')", "holds no file"},
        {"zip.writestr('a.csv', 'n', ZIP_LZMA)", "a.csv is compressed with LZMA"},
        {"zip.writestr('a.csv', 'n'); zip.filelist[0].flag_bits |= 1", "a.csv is encrypted"},
        {"zip.writestr('a.csv', 'n'); zip.filelist[0].external_attr = 0o120777 << 16", "a link"},
        {"zip.writestr('xl/workbook.xml', 'n'); zip.writestr('[Content_Types].xml', 'n')",
         "save the sheet as CSV"},
        {"zip.writestr('mimetype', 'n'); zip.writestr('content.xml', 'n')",
         "save the sheet as CSV"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++)
        assert_contains(read_file(write_zip(cases[i][0]), "").error, cases[i][1]);
}

static void nothing_beside_a_zip_is_dropped(void)
{
    const struct bytes zips[] = {SEED("finder.zip"), SEED("zip64.zip")};
    for (size_t i = 0; i < DQ_COUNT(zips); i++) {
        assert_contains(read_bytes("data", joined(zips[i], BYTES("13,7\n"))).error, "appended");
        for (size_t k = 0; k < DQ_COUNT(zips); k++)
            assert_contains(read_bytes("data", joined(zips[i], zips[k])).error, "appended");
    }
}

TESTS(TEST(streams_in_a_row_are_one_text), TEST(a_text_of_many_blocks_is_whole),
      TEST(damage_never_gives_another_table), TEST(zstd_skips_frames_and_limits_its_window),
      TEST(xz_limits_its_dictionary), TEST(an_endless_record_is_refused),
      TEST(a_header_may_start_like_magic), TEST(the_name_before_a_codecs_tells_the_format),
      TEST(pipes_and_encodings_combine_with_each), TEST(zips_are_read_as_people_make_them),
      TEST(other_zips_are_refused_by_name), TEST(nothing_beside_a_zip_is_dropped))

#include "engine/formats/formats.h"

#include <ctype.h>
#include <stdio.h>

#include "engine/formats/stream_codec.h"
#include "engine/formats/window.h"
#include "model/base/url.h"

enum { SNIFF_SIZE = 512, WORD_SIZE = 12 };

struct format {
    const char *name;
    const char *magic;      /* what its content starts with */
    const char *extensions; /* each between spaces; they count where the content tells nothing */
    format_opener *open;
    const char *advice; /* for one that is not read */
    size_t magic_at;
    bool is_text;
};

enum { FORMAT_CSV, FORMAT_JSON };

#define SAVE_AS "save it as Parquet, CSV or JSON Lines"
#define UNPACK "unpack it first"
#define UTF_16 .advice = "set the option 'encoding' to utf-16", .is_text = true

static const struct format formats[] = {
    [FORMAT_CSV] = {"CSV", NULL, " csv tsv ", .open = csv_open, .is_text = true},
    [FORMAT_JSON] = {"JSON", NULL, " json jsonl ndjson ", .open = jsonl_open, .is_text = true},
    {"Parquet", "PAR1", " parquet parq pq ", .open = parquet_open},
    {"Parquet", "PARE", .open = parquet_open},
    {"a SQLite database", "SQLite format 3", .advice = "that is read only from a plain file"},
    {"not a database", NULL, " sqlite sqlite3 db ", .advice = "only its name says SQLite"},
    {"UTF-16 text, not UTF-8", "\xFF\xFE", UTF_16},
    {"UTF-16 text, not UTF-8", "\xFE\xFF", UTF_16},
    {"a workbook or an archive, packed again", "PK\x03\x04", .advice = UNPACK},
    {"an Excel workbook", "\xD0\xCF\x11\xE0", .advice = "save the sheet as CSV"},
    {"compressed twice, with gzip inside", "\x1F\x8B", .advice = UNPACK},
    {"compressed twice, with zstd inside", "\x28\xB5\x2F\xFD", .advice = UNPACK},
    {"compressed twice, with xz inside", "\xFD\x37zXZ", .advice = UNPACK},
    {"damaged bzip2, or compressed twice", "BZh", .advice = UNPACK},
    {"compressed with LZ4", "\x04\x22\x4D\x18", " lz4 ", .advice = "pipe it through `lz4 -dc`"},
    {"compressed with LZ4", "\x02\x21\x4C\x18", .advice = "pipe it through `lz4 -dc`"},
    {"compressed with LZO", "\x89LZO", " lzo ", .advice = "pipe it through `lzop -dc`"},
    {"compressed with lzip", "LZIP", .advice = "pipe it through `lzip -dc`"},
    {"compressed with LZMA", NULL, " lzma ", .advice = "pipe it through `xz -dc`"},
    {"compressed with Brotli", NULL, " br ", .advice = "pipe it through `brotli -dc`"},
    {"compressed with `compress`", "\x1F\x9D", .advice = "pipe it through `gzip -dc`"},
    {"compressed with Snappy", "sNaPpY", " snappy sz ", .advice = UNPACK, .magic_at = 4},
    {"compressed with zlib", NULL, " deflate zz ", .advice = UNPACK},
    {"a 7-Zip archive", "7z\xBC\xAF", .advice = UNPACK},
    {"a RAR archive", "Rar!\x1A", .advice = UNPACK},
    {"a tar archive", "ustar", .advice = UNPACK, .magic_at = 257},
    {"an Arrow or Feather file", "ARROW1", .advice = SAVE_AS},
    {"an ORC file", "ORC", .advice = SAVE_AS},
    {"an Avro file", "Obj\x01", .advice = SAVE_AS},
};

/* A header may well start with PARENT or ORCID, so magic counts only beside other such bytes. */
static const struct format *format_by_magic(struct bytes start)
{
    bool binary = false;
    for (size_t i = 0; i < start.size; i++)
        binary |= (uint8_t)start.data[i] < ' ' && !isspace((uint8_t)start.data[i]);
    for (size_t i = 0; i < DQ_COUNT(formats) && binary; i++) {
        const char *magic = formats[i].magic;
        size_t at = formats[i].magic_at;
        if (magic && at < start.size && strncmp(start.data + at, magic, strlen(magic)) == 0)
            return &formats[i];
    }
    return NULL;
}

static bool starts_as_json(struct bytes start)
{
    const char *const blanks = " \t\r\n";
    const char *first = start.data + byte_order_mark_size(start);
    first += strspn(first, blanks);
    if (*first != '{' && *first != '[')
        return false;
    char second = first[1 + strspn(first + 1, blanks)];
    return *first == '{' ? second == '"' || second == '}' : second == '{' || second == ']';
}

/* Moves the last extension from `name` to `word`, between spaces. */
static bool take_extension(struct bytes *name, char word[WORD_SIZE])
{
    const char *dot = memrchr(name->data, '.', name->size);
    size_t size = dot ? name->size - (size_t)(dot - name->data) - 1 : 0;
    if (size == 0 || size > WORD_SIZE - 3)
        return false;
    snprintf(word, WORD_SIZE, " %.*s ", (int)size, dot + 1);
    name->size -= size + 1;
    return true;
}

/* A web address may end with parameters. After those and a space comes a zip's member. */
static const struct format *format_by_name(const char *path)
{
    struct bytes name = bytes_of(path);
    const char *query = url_has_scheme(path, URL_WEB) ? strchr(path, '?') : NULL;
    if (query && !strchr(query, ' '))
        name.size = (size_t)(query - path);
    char word[WORD_SIZE];
    if (!take_extension(&name, word) ||
        (stream_codec_by_extension(word) && !take_extension(&name, word)))
        return NULL;
    for (size_t i = 0; i < DQ_COUNT(formats); i++) {
        if (formats[i].extensions && strcasestr(formats[i].extensions, word))
            return &formats[i];
    }
    return NULL;
}

/* NULL if the content does not tell. */
static dq_status format_by_content(const struct blob *blob, const struct format **out,
                                   struct dq_error *err)
{
    struct window window = {.reader.blob = blob, .step = SNIFF_SIZE};
    window_seek(&window, 0, blob->size);
    dq_status rc = window_slide(&window, 0, 1, err);
    struct bytes start = buffer_bytes(&window.text);
    *out = rc == DQ_OK ? format_by_magic(start) : NULL;
    if (rc == DQ_OK && !*out && starts_as_json(start))
        *out = &formats[FORMAT_JSON];
    window_close(&window);
    return rc;
}

bool format_is_binary(const struct blob *blob)
{
    struct dq_error ignored;
    const struct format *format = NULL;
    return format_by_content(blob, &format, &ignored) == DQ_OK && format && !format->is_text;
}

/* DOS tools and `copy a+b` end a text with the byte 0x1A, and CP/M fills a block with it. */
static dq_status drop_end_mark(struct blob *blob, struct dq_error *err)
{
    enum { END_MARK = 0x1A };
    struct window window = {.reader.blob = blob, .step = SNIFF_SIZE};
    window_seek(&window, DQ_MAX(blob->size - SNIFF_SIZE, 0), blob->size);
    dq_status rc = window_slide(&window, 0, 1, err);
    for (size_t at = window.text.size; rc == DQ_OK && at-- > 0;) {
        char c = window.text.data[at];
        if (c == END_MARK)
            blob->size = window.offset + (int64_t)at;
        else if (c != '\r' && c != '\n')
            break;
    }
    window_close(&window);
    return rc;
}

bool format_may_be_empty(const char *path)
{
    const struct format *format = format_by_name(path);
    return !format || format->is_text;
}

static dq_status choose_format(const struct blob *blob, const struct format **out,
                               struct dq_error *err)
{
    if (blob->size == 0)
        return dq_fail(err, "%s: the file is empty (0 bytes)", blob->name);
    DQ_TRY(format_by_content(blob, out, err));
    if (!*out && !(*out = format_by_name(blob->name)))
        *out = &formats[FORMAT_CSV];
    if ((*out)->advice)
        return dq_fail(err, "%s: the file is %s; %s", blob->name, (*out)->name, (*out)->advice);
    return DQ_OK;
}

dq_status format_open(struct blob *blob, const struct source_request *request, struct source **out,
                      bool *has_fixed_columns, struct dq_error *err)
{
    const struct format *format = NULL;
    DQ_TRY(choose_format(blob, &format, err));
    if (request->location.table || request->location.query)
        return dq_fail(err, "%s: a table was named, but the file is %s, not a database", blob->name,
                       format->name);
    if (format->is_text && !request->structure_only)
        blob_expect(blob, 0, blob->size);
    if (format->is_text)
        DQ_TRY(drop_end_mark(blob, err));
    *has_fixed_columns = format != &formats[FORMAT_JSON];
    return format->open(blob, request, out, err);
}

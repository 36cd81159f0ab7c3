/* Runs the examples of the README and docs/, and compares what they print.
 *
 * Each page starts in a fresh copy of the folder that `make demo` leaves, and its blocks run in
 * order. A command must exit 0, unless its comment says "exits N". A block's language says what it
 * may hold (see `languages`), so that no output can be shown where it would not be compared.
 *
 * There are no wildcards. Two things vary, and are replaced in what a command prints before it is
 * compared: a reading of the clock, and the folder that holds the project. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "tests/support/support.h"

#define ANY_TIME "YYYY-MM-DDThh:mm:ssZ"
#define ANY_FOLDER "..."

static time_t began;

static bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static const char *between(const char *start, const char *end)
{
    return test_printf("%.*s", (int)(end - start), start);
}

/* --- Running a command */

/* The history holds absolute paths, so the shop is made where the commands will run. */
static void enter_fresh_shop(void)
{
    if (access(test_path("fresh"), F_OK) != 0) {
        began = time(NULL);
        struct outcome made = test_shell(
            "ln -s \"$ROOT\"/examples \"$ROOT\"/tests . && "
            "examples/shop/demo.sh \"$(command -v dqview)\" build/demo && mv build/demo fresh");
        if (made.code != 0)
            fail_with(made.err, __FILE__, __LINE__);
    }
    const char *copy = "rm -rf build/demo && cp -a fresh build/demo && echo build/demo >folder";
    assert_int_equal(test_shell("%s", copy).code, 0);
}

static bool is_clock_reading(const char *text)
{
    struct tm parts = {0};
    if (strptime(text, "%Y-%m-%dT%H:%M:%SZ", &parts) != text + strlen(ANY_TIME))
        return false;
    time_t moment = timegm(&parts);
    return moment >= began && moment <= time(NULL);
}

static const char *without_what_varies(const char *printed)
{
    const char *folder = test_path("");
    struct buffer out = {0};
    while (*printed) {
        if (starts(printed, folder)) {
            buffer_puts(&out, ANY_FOLDER "/");
            printed += strlen(folder);
        } else if (is_clock_reading(printed)) {
            buffer_puts(&out, ANY_TIME);
            printed += strlen(ANY_TIME);
        } else {
            buffer_putc(&out, *printed++);
        }
    }
    const char *text = test_printf("%.*s", (int)out.size, out.size ? out.data : "");
    buffer_free(&out);
    return text;
}

static int expected_code(const char *command)
{
    const char *comment = strstr(command, " # ");
    const char *exits = comment ? strstr(comment, " exits ") : NULL;
    return exits ? (int)strtol(exits + strlen(" exits "), NULL, 10) : 0;
}

/* A `cd` holds for the rest of the page. `shown` is NULL where the page shows no output. */
static const char *complaint_about(const char *command, const char *shown)
{
    test_write("command", test_printf("top=$PWD; cd \"$(cat folder)\"; exec 2>&1\n"
                                      "trap 'pwd >\"$top\"/folder' EXIT\n%s",
                                      command));
    struct outcome ran = test_shell("bash -o pipefail command");
    const char *printed = without_what_varies(ran.out);
    int code = expected_code(command);
    if (ran.code != code)
        return test_printf("%sexits %d, not %d:\n%s\n", command, ran.code, code, printed);
    if (shown && strcmp(shown, printed) != 0)
        return test_printf("%sprints:\n%sbut the page shows:\n%s\n", command, printed, shown);
    return "";
}

/* --- What a block may hold. Each review_ function returns its complaints. */

struct block {
    const char *language, *file; /* the two words after the fence */
    const char *text;
};

/* Moves `*line` past the command and its continued lines. */
static const char *take_command(const char **line)
{
    const char *start = *line, *end = next_line(start);
    while (*end && starts(end - 2, "\\\n"))
        end = next_line(end);
    *line = end;
    return between(start, end);
}

/* After `$ COMMAND`, the lines up to the next `$` are all that it prints, on stdout and stderr. */
static const char *review_session(const struct block *block)
{
    const char *complaints = "", *line = block->text;
    if (!starts(line, "$ "))
        return test_printf("no command prints this:\n%s\n", line);
    while (*line) {
        line += strlen("$ ");
        const char *command = take_command(&line), *shown = line;
        while (*line && !starts(line, "$ "))
            line = next_line(line);
        const char *complaint = strstr(command, "://")
                                    ? test_printf("%sneeds a server\n", command)
                                    : complaint_about(command, between(shown, line));
        complaints = test_printf("%s%s", complaints, complaint);
    }
    return complaints;
}

/* Commands alone. Those of dqview are run for their exit code, unless they need a server. */
static const char *review_commands(const struct block *block)
{
    static const char *const not_run[] = {"#",  "make ",  "sudo make ", "pip ", "python ", "cc ",
                                          "./", "tests/", "hour=",      "set ", "cd ",     "*/"};
    const char *complaints = "";
    for (const char *line = block->text; *line;) {
        const char *command = take_command(&line), *complaint = "";
        bool is_known = false;
        for (size_t i = 0; i < DQ_COUNT(not_run); i++)
            is_known |= starts(command, not_run[i]);
        if (starts(command, "dqview ") && !strstr(command, "://"))
            complaint = complaint_about(test_printf("hour=2026-12-01T03; %s", command), NULL);
        else if (!is_known && !starts(command, "dqview "))
            complaint = test_printf("%sis no command\n", command);
        complaints = test_printf("%s%s", complaints, complaint);
    }
    return complaints;
}

/* Input: a file that the page's later commands read, or else a schema. */
static const char *review_json(const struct block *block)
{
    test_write(test_printf("build/demo/%s", *block->file ? block->file : "shown.json"),
               block->text);
    return *block->file ? "" : complaint_about("dqview schema shown.json\n", NULL);
}

static const char *review_source(const struct block *block)
{
    if (strstr(block->text, ">>>") || strstr(block->text, "  # ") || strstr(block->text, "-- "))
        return test_printf("a prompt or a comment may show a result:\n%s\n", block->text);
    return "";
}

static const struct language {
    const char *name;
    const char *(*review)(const struct block *block);
    bool shows_output;
} languages[] = {
    {.name = "console", .review = review_session, .shows_output = true},
    {.name = "pycon", .shows_output = true}, /* tests/python/test_docs.py compares these */
    {.name = "sh", .review = review_commands},
    {.name = "json", .review = review_json},
    {.name = "python", .review = review_source},
    {.name = "sql", .review = review_source},
};

/* --- Pages */

static bool is_fence(const char *line)
{
    return starts(line + strspn(line, " >"), "```") || starts(line + strspn(line, " >"), "~~~");
}

/* The next fenced or indented block, or false. An indented one has no language. */
static bool take_block(const char **line, struct block *out)
{
    while (**line && !is_fence(*line) && !starts(*line, "    ") && **line != '\t')
        *line = next_line(*line);
    if (!**line)
        return false;
    char language[32] = "", file[64] = "";
    const char *start = *line, *end = next_line(start);
    if (is_fence(start)) {
        sscanf(start, "```%31[a-z]%*[ ]%63[^ \n]", language, file);
        for (start = end; *end && !is_fence(end);)
            end = next_line(end);
    }
    *out =
        (struct block){test_printf("%s", language), test_printf("%s", file), between(start, end)};
    *line = is_fence(*line) ? next_line(end) : end;
    return true;
}

static const struct language *language_of(const struct block *block)
{
    for (size_t i = 0; i < DQ_COUNT(languages); i++) {
        if (strcmp(languages[i].name, block->language) == 0)
            return &languages[i];
    }
    return NULL;
}

static const char *review_page(const char *text)
{
    enter_fresh_shop();
    const char *complaints = "";
    for (struct block block; take_block(&text, &block);) {
        const struct language *language = language_of(&block);
        if (!language)
            complaints =
                test_printf("%sthis is compared with nothing:\n%s", complaints, block.text);
        else if (language->review)
            complaints = test_printf("%s%s", complaints, language->review(&block));
    }
    return complaints;
}

/* Whether an example shows its output before the first section. */
static bool opens_with_output(const char *text)
{
    const char *section = strstr(text, "\n## ");
    text = section ? between(text, section) : text;
    for (struct block block; take_block(&text, &block);) {
        if (language_of(&block) && language_of(&block)->shows_output)
            return true;
    }
    return false;
}

/* Prints the complaints itself, because cmocka cuts a long message short. */
static void check_pages(const char *but, const char *(*review)(const char *text))
{
    glob_t found;
    assert_int_equal(glob("{README.md,docs/*.md}", GLOB_BRACE, NULL, &found), 0);
    size_t pages = found.gl_pathc, wrong = 0;
    for (size_t i = 0; i < pages; i++) {
        const char *page = found.gl_pathv[i];
        const char *complaints = strstr(but, page) ? "" : review(test_read(page).data);
        if (*complaints)
            fprintf(stderr, "=== %s:\n%s", page, complaints);
        wrong += *complaints != '\0';
    }
    globfree(&found);
    assert_true(pages >= 20);
    assert_int_equal(wrong, 0);
}

static void the_commands_print_what_the_pages_show(void)
{
    check_pages("docs/architecture.md" /* has a diagram, and no example */, review_page);
}

static const char *review_opening(const char *text)
{
    return opens_with_output(text) ? "" : "opens with no example that shows its output\n";
}

static void each_page_opens_with_an_example_and_its_output(void)
{
    check_pages(/* for whoever works on dqview */
                "docs/architecture.md docs/execution.md docs/performance.md docs/testing.md "
                /* generated; shows a picture; need a server, a cluster or the installed library */
                "docs/rules.md docs/browser.md docs/sources.md docs/spark.md docs/c-api.md",
                review_opening);
    assert_false(opens_with_output("# A\n```sh\ndqview runs\n```\n## B\n```console\n$ ls\n```\n"));
    assert_contains(test_read("docs/commands.md").data, "```console\n$ dqview --help\n");
}

/* --- The test itself can fail */

static void a_wrong_page_is_noticed(void)
{
#define GATE "dqview gate payments --to 2026-12-01"
#define OPEN "payments: open (19 partitions)\n"
    static const char *const pages[][2] = {
        {"```console\n$ " GATE " \\\n    --format text\n" OPEN "```\n", NULL},
        {"```console\n$ " GATE "\npayments: open (18 partitions)\n```\n", "but the page shows"},
        {"```console\n$ " GATE "\npayments: ...\n```\n", "but the page shows"},
        {"```console\n$ " GATE "\n" OPEN "more\n```\n", "but the page shows"},
        {"```console\n$ " GATE "\n```\n", "but the page shows"},
        {"```console\n$ " GATE "  # exits 1\n" OPEN "```\n", "exits 0, not 1"},
        {"```sh\ndqview gate orders | cat\n```\n", "exits 1, not 0"},
        {"```console\n$ dqview profile s3://lake/a\n3 rows\n```\n", "needs a server"},
        {"```console\n" OPEN "```\n", "no command prints"},
        {"```sh\n" GATE "\n" OPEN "```\n", "is no command"},
        {"```json\n{\"open\": true}\n```\n", "exits 2, not 0"},
        {"```python\nrun.rows  # 3\n```\n", "may show a result"},
        {"```text\n" OPEN "```\n", "compared with nothing"},
        {"```\n" OPEN "```\n", "compared with nothing"},
        {"Prose.\n\n    " OPEN, "compared with nothing"},
    };
    for (size_t i = 0; i < DQ_COUNT(pages); i++) {
        if (pages[i][1])
            assert_contains(review_page(pages[i][0]), pages[i][1]);
        else
            assert_string_equal(review_page(pages[i][0]), "");
    }
}

static void only_the_clock_and_the_folder_may_vary(void)
{
    assert_string_equal(
        review_page("```console\n$ date -u +%FT%TZ; pwd; echo 2020-03-01T07:00:00Z\n" ANY_TIME
                    "\n" ANY_FOLDER "/build/demo\n2020-03-01T07:00:00Z\n```\n"),
        "");
    assert_contains(review_page("```console\n$ echo 2020-03-01T07:00:00Z\n" ANY_TIME "\n```\n"),
                    "but the page shows");
}

TESTS(TEST(the_commands_print_what_the_pages_show),
      TEST(each_page_opens_with_an_example_and_its_output), TEST(a_wrong_page_is_noticed),
      TEST(only_the_clock_and_the_folder_may_vary))

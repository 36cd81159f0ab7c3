/* Runs every `dqview` command that the README and docs/ show, and follows their links.
 *
 * The commands of a code block run in order, in a fresh copy of the demo shop. Each must exit 0,
 * unless its comment says "exits N". After `$ dqview`, the lines up to the next `$` are all that it
 * prints, on stdout and stderr. There `...` stands for any text in a line or, alone, for any lines.
 * `$ cd FOLDER` holds for the rest of its block. A command with an address in it is not run. */
#include <glob.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/support.h"

/* The demo shop, and the other files that the pages speak of. The history holds absolute paths, so
 * the shop is made where the commands will run. */
static const char make_shop[] =
    "set -e; \"$ROOT\"/examples/shop/demo.sh \"$(command -v dqview)\" shop 0.01; cd shop\n"
    "cp landing/orders/2026-12-02T20.csv orders.csv\n"
    "dqview materialize orders --partition 2026-12-01T03\n"
    "cp orders/2026-12-01T03.parquet landing/orders/\n"
    "cp history.db waived.db\n"
    "sed \"s/, *.store[^}]*}[^}]*}/}/\" dqview.json > unstored.json\n"
    "dqview materialize orders --project unstored.json --history waived.db --partition "
    "2026-12-01T03\n"
    "dqview waive orders --history waived.db --from 2026-12-01T00 --to 2026-12-01T23 --reason ok\n"
    "mkdir pudl reports\n"
    "for name in dqview.json filings schemas; do cp -R \"$ROOT\"/examples/pudl/$name pudl; done\n"
    "cd ..; mv shop fresh";

/* What a scheduler would fill in, and its folders. The gate of its history is open. */
static const char fill_in[] = "sed -e 's/{{ ds }}/2026-12-01/g; s/{{[^}]*}}/2026-12-01T03/g' "
                              "-e 's|/srv/dq/history.db|waived.db|g; s|/srv/dq/||g; s|/data/||g' "
                              "-e 's/run-daily-report/true/'";

static void write_fixtures(void)
{
    if (access(test_path("fresh"), F_OK) == 0)
        return;
    test_write_json("shop/dqview.json",
                    "{'assets': [{'name': 'orders', 'source': 'landing/orders/{partition}.csv',"
                    " 'schema': 'orders.json', 'store': 'orders/{partition}.parquet'}]}");
    test_write("shop/orders.txt", "1 rules failed validation:\n - 'primary_key' failed for 2 rows");
    test_write_json(
        "shop/gx/uncommitted/validations/result.json",
        "{'suite_name': 'logs', 'meta': {'validation_time': '2026-12-01T04:05:00Z'}, 'results': ["
        " {'success': true, 'expectation_config': {'type': 'expect_column_to_exist', 'kwargs': "
        "{'column': 'id'}}}]}");
    test_write_json("shop/orders-old.json",
                    "{'columns': [{'name': 'amount', 'type': 'Float64', 'checks': ['min=0']},"
                    " {'name': 'status', 'type': 'String', 'checks': ['regex=`^(open|closed)$`']},"
                    " {'name': 'quantity', 'type': 'Int32'}]}");
    test_write_json(
        "shop/orders-new.json",
        "{'columns': [{'name': 'amount', 'type': 'Float64', 'checks': ['min=-1000']},"
        " {'name': 'status', 'type': 'String', 'checks': ['regex=`^(open|closed|held)$`']},"
        " {'name': 'quantity', 'type': 'Int32', 'checks': ['max=99']}]}");
    struct outcome made = test_shell("%s", make_shop);
    if (made.code != 0)
        fail_with(made.err, __FILE__, __LINE__);
}

static bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static const char *unindented(const char *line)
{
    return line + strspn(line, " ");
}

static bool is_fence(const char *line)
{
    return starts(unindented(line), "```");
}

static bool output_matches(const char *shown, const char *printed)
{
    const char *pattern = "^";
    for (const char *at = shown; *at;) {
        if (starts(at, "...\n") && (at == shown || at[-1] == '\n')) {
            pattern = test_printf("%s([^\n]*\n)*", pattern);
            at = next_line(at);
        } else if (starts(at, "...")) {
            pattern = test_printf("%s[^\n]*", pattern);
            at += strlen("...");
        } else {
            pattern = test_printf("%s%s%c", pattern, strchr("\\^$.|?*+()[{", *at) ? "\\" : "", *at);
            at++;
        }
    }
    regex_t regex;
    assert_int_equal(regcomp(&regex, test_printf("%s$", pattern), REG_EXTENDED | REG_NOSUB), 0);
    bool matches = regexec(&regex, printed, 0, NULL, 0) == 0;
    regfree(&regex);
    return matches;
}

static int expected_code(const char *command)
{
    const char *comment = strstr(command, " # ");
    const char *exits = comment ? strstr(comment, " exits ") : NULL;
    return exits ? (int)strtol(exits + strlen(" exits "), NULL, 10) : 0;
}

/* Each take_ function moves `*line` past what it returns. */
static const char *take_command(const char **line)
{
    const char *start = *line + strspn(*line, " $"), *end = next_line(start);
    while (*end && starts(end - 2, "\\\n"))
        end = next_line(end);
    *line = end;
    return test_printf("%.*s", (int)(end - start), start);
}

/* Without its indent and the blank lines at its end. */
static const char *take_output(const char **line, size_t indent)
{
    const char *output = "", *blanks = "";
    for (; **line && !starts(unindented(*line), "$ "); *line = next_line(*line)) {
        const char *text = *line + DQ_MIN(indent, strspn(*line, " "));
        if (*text == '\n') {
            blanks = test_printf("%s\n", blanks);
        } else {
            output = test_printf("%s%s%.*s\n", output, blanks, (int)strcspn(text, "\n"), text);
            blanks = "";
        }
    }
    return output;
}

/* The next fenced or indented code block, or NULL. */
static const char *take_block(const char **line)
{
    while (**line && !is_fence(*line) && !starts(*line, "    "))
        *line = next_line(*line);
    if (!**line)
        return NULL;
    bool fenced = is_fence(*line);
    const char *start = fenced ? next_line(*line) : *line, *end = start;
    while (*end && !is_fence(end) && (fenced || *end == '\n' || starts(end, "    ")))
        end = next_line(end);
    *line = fenced ? next_line(end) : end;
    return test_printf("%.*s", (int)(end - start), start);
}

struct review {
    size_t commands;
    const char *complaints;
};

/* `shown` is NULL where the page shows no output. */
static const char *complaint_about(const char *command, const char *shown, const char *folder)
{
    test_write("command", command);
    struct outcome ran = test_shell("command=$(%s command) && cd 'shop/%s' && "
                                    "hour=2026-12-01T03 bash -o pipefail -c \"$command\" 2>&1",
                                    fill_in, folder);
    int code = expected_code(command);
    if (ran.code != code)
        return test_printf("%sexits %d, not %d:\n%s%s\n", command, ran.code, code, ran.out,
                           ran.err);
    if (shown && !output_matches(shown, ran.out))
        return test_printf("%sprints:\n%sbut the page shows:\n%s\n", command, ran.out, shown);
    return "";
}

static void review_block(struct review *review, const char *line)
{
    const char *folder = ".";
    size_t earlier = review->commands;
    while (*line) {
        const char *text = unindented(line);
        size_t indent = (size_t)(text - line);
        if (!starts(text, "dqview ") && !starts(text, "$ dqview ")) {
            if (starts(text, "$ cd ")) {
                const char *name = text + strlen("$ cd ");
                folder = test_printf("%s/%.*s", folder, (int)strcspn(name, " \n"), name);
            }
            line = next_line(line);
            continue;
        }
        if (review->commands++ == earlier)
            assert_int_equal(test_shell("rm -rf shop && cp -a fresh shop").code, 0);
        const char *command = take_command(&line);
        const char *shown = *text == '$' ? take_output(&line, indent) : NULL;
        if (strstr(command, "://"))
            continue;
        review->complaints =
            test_printf("%s%s", review->complaints, complaint_about(command, shown, folder));
    }
}

static struct review review_page(const char *text)
{
    write_fixtures();
    struct review review = {.complaints = ""};
    for (const char *block; (block = take_block(&text));)
        review_block(&review, block);
    return review;
}

static size_t wrong_pages;

/* Prints the complaints itself, because cmocka cuts a long message short. */
static size_t run_commands(const char *page, const char *text)
{
    struct review review = review_page(text);
    if (*review.complaints) {
        fprintf(stderr, "%s:\n%s", page, review.complaints);
        wrong_pages++;
    }
    return review.commands;
}

static size_t follow_links(const char *page, const char *text)
{
    size_t count = 0;
    for (const char *link = text; (link = strstr(link, "](")); link++) {
        size_t size = strcspn(link + 2, "#) \n");
        const char *target =
            test_printf("%s%.*s", strchr(page, '/') ? "docs/" : "", (int)size, link + 2);
        if (strstr(target, "://"))
            continue;
        if (access(target, F_OK) != 0)
            fail_with(test_printf("%s links to %s", page, target), __FILE__, __LINE__);
        count++;
    }
    return count;
}

static size_t for_each_page(size_t (*check)(const char *page, const char *text))
{
    glob_t found;
    assert_int_equal(glob("{README.md,docs/*.md}", GLOB_BRACE, NULL, &found), 0);
    size_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        count += check(found.gl_pathv[i], test_read(found.gl_pathv[i]).data);
    globfree(&found);
    return count;
}

static void the_commands_do_what_the_pages_show(void)
{
    assert_true(for_each_page(run_commands) >= 20);
    assert_int_equal(wrong_pages, 0);
}

#define SAME "dqview schema orders-old.json --diff orders-old.json"
#define LOOSER "dqview schema orders-new.json --diff orders-old.json"

static void another_exit_code_is_noticed(void)
{
    assert_contains(review_page("    " LOOSER "\n").complaints, "exits 1, not 0");
    assert_contains(review_page("    " LOOSER " | cat\n").complaints, "exits 1, not 0");
    assert_contains(review_page("```\n" SAME " # exits 1\n```\n").complaints, "exits 0, not 1");
    assert_contains(review_page("    dqview show 999 # exits 1\n").complaints, "exits 2, not 1");
}

static void another_output_is_noticed(void)
{
    const char *page = "    $ " LOOSER " \\\n"
                       "        --format text  # exits 1\n"
                       "    amount: min 0 → %s, looser\n"
                       "    ...\n"
                       "\n"
                       "Prose.\n";
    assert_string_equal(review_page(test_printf(page, "-1000")).complaints, "");
    assert_contains(review_page(test_printf(page, "-100")).complaints, "but the page shows");
    assert_contains(review_page("    $ " LOOSER " # exits 1\n").complaints, "but the page shows");
}

static void only_dots_stand_for_other_text(void)
{
    assert_true(output_matches("a (1) [2] {3} ^$|*+?\\\n", "a (1) [2] {3} ^$|*+?\\\n"));
    assert_true(output_matches("took ... s\n", "took 0.25 s\n"));
    assert_true(output_matches("a\n...\nd\n", "a\nb\nc\nd\n"));
    assert_false(output_matches("a...d\n", "a\nd\n"));
    assert_false(output_matches("a\n...\nd\n", "a\nb\ncd\n"));
    assert_false(output_matches("0.2\n", "012\n"));
    assert_false(output_matches("a\n", "a\nb\n"));
    assert_false(output_matches("b\n", "a\nb\n"));
}

static void the_links_lead_somewhere(void)
{
    assert_true(for_each_page(follow_links) >= 20);
}

TESTS(TEST(the_commands_do_what_the_pages_show), TEST(another_exit_code_is_noticed),
      TEST(another_output_is_noticed), TEST(only_dots_stand_for_other_text),
      TEST(the_links_lead_somewhere))

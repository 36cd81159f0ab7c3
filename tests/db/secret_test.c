/* A history alone does not tell a sensitive key. sensitive-1.db is a history of version 1, in which
 * the release validated `people(0)` as the partition "a". */
#include <inttypes.h>
#include <zstd.h>

#include "model/base/hash.h"
#include "tests/support/runs.h"

enum { PEOPLE = 600, FIRST_NUMBER = 123456000 };

#define VALIDATE "dqview validate people.csv --schema people.json --partition a"
#define NO_SECRET "DQVIEW_SECRET_FILE=people.csv/secret "

/* Every second one fails. With `mended`, one of those is deleted and one is fixed. */
static void people(bool mended)
{
    struct buffer text = {0};
    buffer_puts(&text, "town,ssn,age\n");
    for (int i = mended; i < PEOPLE; i++)
        buffer_printf(&text, "\"a,b\",%d,%d\n", FIRST_NUMBER + i,
                      i % 2 || (mended && i == 2) ? 1 : -1);
    test_write_bytes("people.csv", buffer_bytes(&text));
    buffer_free(&text);
}

static void start(void)
{
    test_shell("rm -rf history.db .secret home");
    people(false);
    test_write_json("people.json",
                    "{'columns': [{'name': 'town', 'type': 'String', 'primary_key': true},"
                    "{'name': 'ssn', 'type': 'Int64', 'primary_key': true, 'sensitive': true},"
                    "{'name': 'age', 'type': 'Int64', 'checks': ['min=0']}]}");
}

/* Every zstd frame in the file, live or not, and the file itself. */
static size_t count_guessable(void)
{
    static char text[1 << 20];
    struct bytes file = test_read(test_path("history.db"));
    struct buffer all = {0};
    buffer_append(&all, file.data, file.size);
    for (size_t at = 0; at + 4 < file.size; at++) {
        if (memcmp(file.data + at, "\x28\xB5\x2F\xFD", 4) != 0)
            continue;
        size_t size = ZSTD_findFrameCompressedSize(file.data + at, file.size - at);
        size = ZSTD_isError(size) ? size : ZSTD_decompress(text, sizeof text, file.data + at, size);
        buffer_append(&all, text, ZSTD_isError(size) ? 0 : size);
    }
    size_t found = 0;
    for (int i = 0; i < PEOPLE; i++) {
        const char *number = test_printf("%d", FIRST_NUMBER + i);
        const char *digest = test_printf("%016" PRIx64, hash_bytes(bytes_of(number)));
        found += memmem(all.data, all.size, digest, 16) || memmem(all.data, all.size, number, 9);
    }
    buffer_free(&all);
    return found;
}

static void assert_keys_are_followed(void)
{
    const json_t *rule = dq_json_member(
        test_rule_json(outcome_json(test_shell("dqview diff 1 2 --format json")), "age|min"),
        "rows");
    assert_int_equal(test_number(rule, "fixed"), 1);
    assert_int_equal(test_number(rule, "gone"), 1);
    assert_int_equal(test_number(rule, "still_failing"), PEOPLE / 2 - 2);
}

static void assert_only_counts(const char *why)
{
    struct outcome diff = test_shell("dqview diff 1 2");
    assert_contains(diff.out, "300    298");
    assert_contains(diff.out, why);
    assert_lacks(diff.out, "no longer in the data");
}

static void keys_are_followed_but_cannot_be_guessed(void)
{
    start();
    assert_int_equal(test_shell(VALIDATE).code, 1);
    people(true);
    assert_int_equal(test_shell(VALIDATE).code, 1);
    assert_keys_are_followed();
    assert_int_equal(count_guessable(), 0);
    assert_int_equal(test_shell("grep -qFf .secret history.db").code, 1);
}

static void another_secret_gives_counts_and_says_why(void)
{
    start();
    test_shell(VALIDATE);
    people(true);
    test_shell("rm .secret; " VALIDATE);
    assert_only_counts("different secrets");
}

static void without_a_secret_no_key_is_kept(void)
{
    start();
    struct outcome outcome = test_shell(NO_SECRET VALIDATE " --format markdown");
    assert_int_equal(outcome.code, 1);
    assert_contains(outcome.err, "no failing keys are kept");
    assert_lacks(outcome.out, "Failing keys");
    people(true);
    assert_contains(test_shell("echo short > .secret; " VALIDATE).err, "a secret has 32 to");
    assert_string_equal(test_read(test_path(".secret")).data, "short\n");
    assert_only_counts("no secret");
    assert_int_equal(count_guessable(), 0);
}

#define AT_HOME "unset DQVIEW_SECRET_FILE XDG_CONFIG_HOME; export HOME=$PWD/home; "

static void the_secret_is_made_once_when_first_needed(void)
{
    start();
    test_shell(AT_HOME "sed 's/\"sensitive\": true/\"unique\": true/' people.json > open.json;"
                       "dqview validate people.csv --schema open.json --no-record");
    assert_int_equal(test_shell("test -e home").code, 1);
    struct outcome many =
        test_shell(AT_HOME "for i in 1 2 3 4 5 6; do " VALIDATE " --no-record --format markdown"
                           " | grep 'Failing keys' & done | uniq | wc -l;"
                           "find home -type f -printf '%%p %%m\\n'");
    assert_string_equal(many.out, "1\nhome/.config/dqview/secret 600\n");
    test_shell(AT_HOME "XDG_CONFIG_HOME=$HOME/own " VALIDATE);
    assert_int_equal(test_shell("test -s home/own/dqview/secret").code, 0);
}

static void start_from_version_1(void)
{
    start();
    test_write_bytes("history.db", test_read("tests/db/sensitive-1.db"));
    assert_int_equal(count_guessable(), PEOPLE / 2);
    people(true);
}

static void the_upgrade_overwrites_old_digests_and_keys_are_followed_across_it(void)
{
    start_from_version_1();
    assert_int_equal(test_shell(VALIDATE).code, 1);
    assert_int_equal(count_guessable(), 0);
    assert_keys_are_followed();
}

static void an_upgrade_without_a_secret_drops_them(void)
{
    start_from_version_1();
    assert_int_equal(test_shell(NO_SECRET VALIDATE).code, 1);
    assert_int_equal(count_guessable(), 0);
    assert_only_counts("no secret");
}

TESTS(TEST(keys_are_followed_but_cannot_be_guessed), TEST(another_secret_gives_counts_and_says_why),
      TEST(without_a_secret_no_key_is_kept), TEST(the_secret_is_made_once_when_first_needed),
      TEST(the_upgrade_overwrites_old_digests_and_keys_are_followed_across_it),
      TEST(an_upgrade_without_a_secret_drops_them))

/* A backlog that is stopped has recorded all that it said, and the next takes up the rest. */
#include <signal.h>

#include "tests/faults/faults.h"
#include "tests/support/lake.h"

/* So little memory that it takes many transactions. */
#define LOAD " validate 'lake/{partition}.csv' --schema n.json --threads 3 --memory 1M"
#define NEW_HISTORY "rm -f history.db history.db-journal"

static const char *whole;

static void check_resumed(struct outcome outcome, struct outcome unharmed)
{
    if (outcome.code != unharmed.code)
        assert_true(outcome.code == 2 || outcome.code == 128 + SIGKILL);
    test_write("said", outcome.out);
    fault_history_state();
    struct outcome lost = test_shell(
        FAST " runs >recorded; sed -n 's/^n \\(.*\\): .*(run \\(.*\\))$/\\2 \\1/p' said |"
             " while read run day; do grep -q \"^ *$run .*$day\" recorded || echo $day; done");
    assert_string_equal(lost.out, "");
    assert_int_equal(test_shell(FAST LOAD).code, unharmed.code);
    assert_string_equal(test_shell(FAST " gate n --from 2026-01-01 --to 2026-01-10").out, whole);
}

static size_t try_loading(const char *fault, const char *command)
{
    lake_fill(10, 0);
    lake_write_schema(0, "");
    assert_contains(test_shell(FAST LOAD).out, "(run 10)");
    whole = test_shell(FAST " gate n --from 2026-01-01 --to 2026-01-10").out;
    assert_contains(whole, "n|min");
    return fault_try(&(struct trial){fault, NEW_HISTORY, command, 12, check_resumed});
}

static void a_kill_an_interrupt_or_a_full_disk_loses_nothing_that_was_said(void)
{
    assert_true(try_loading("kill", FAST LOAD));
    assert_true(try_loading("interrupt", FAST LOAD));
    assert_true(try_loading("disk", FAST LOAD));
}

static void nor_does_a_lack_of_memory(void)
{
    assert_true(try_loading("memory", fault_starved(LOAD)));
}

TESTS(TEST(a_kill_an_interrupt_or_a_full_disk_loses_nothing_that_was_said),
      TEST(nor_does_a_lack_of_memory))

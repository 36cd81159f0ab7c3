/* An asset without a store is validated and recorded, and nothing else. */
#include "tests/support/projects.h"

#define RAW "{'name': 'raw', 'source': 'in/{partition}.csv', 'schema': 's.json'}"
#define COLUMNS "{'name': 'n', 'type': 'Int64', 'checks': ['min=0']}"

static void it_writes_only_the_history_and_skips_what_passed(void)
{
    project_start(RAW, COLUMNS);
    test_write("p/in/a.csv", "n\n1\n");
    test_write("p/in/b/1.csv", "n\n-1\n");
    project_materialize("", 1, "raw/a passed; raw/b/1 failed");
    assert_string_equal(test_shell("cd p; ls | grep -v history").out, "dqview.json\nin\ns.json\n");
    project_materialize("", 1, "raw/b/1 failed");
    test_write("p/in/b/1.csv", "n\n2\n");
    project_materialize("", 0, "raw/b/1 passed");
    project_materialize("", 0, "");
    project_materialize("--partition b/1", 0, "raw/b/1 passed");
}

static void its_failure_holds_back_what_depends_on_it(void)
{
    project_start(RAW ", {'name': 'clean', 'source': 'c.csv', 'schema': 's.json', 'store': 'w.db',"
                      " 'deps': ['raw']}",
                  COLUMNS);
    test_write("p/in/a.csv", "n\n-1\n");
    test_write("p/c.csv", "n\n1\n");
    project_materialize("", 1, "raw/a failed; clean skipped");
    test_write("p/in/a.csv", "n\n1\n");
    project_materialize("", 0, "raw/a passed; clean passed stored");
}

TESTS(TEST(it_writes_only_the_history_and_skips_what_passed),
      TEST(its_failure_holds_back_what_depends_on_it))

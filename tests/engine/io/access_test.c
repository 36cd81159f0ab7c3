/* Stores, reports, exports and quarantined copies show a user's rows to no one new. */
#include "tests/support/modes.h"
#include "tests/support/projects.h"
#include "tests/support/screen.h"

#define COPY "p/rejected p/rejected/a p/rejected/a/*"

/* The source is the folder p/up/in, of two files. */
static void start_project(const char *second_value, const char *preparation)
{
    modes_start();
    project_start("{'name': 'a', 'source': 'up/in', 'schema': 's.json', 'store': 'a.parquet'}",
                  "{'name': 'n', 'type': 'Int64', 'checks': ['min=0']}");
    test_write("p/up/in/1.csv", "n\n1\n");
    test_write("p/up/in/2.csv", test_printf("n\n%s\n", second_value));
    assert_int_equal(test_shell("cd p; %s", preparation).code, 0);
}

static const char *modes_of_copy(const char *preparation)
{
    start_project("-2", preparation);
    project_materialize("", 1, "a failed");
    return modes_of(COPY);
}

static void a_copy_is_no_more_readable_than_any_file_or_folder_of_its_source(void)
{
    assert_string_equal(modes_of_copy("true"), "755 755 644");
    assert_string_equal(modes_of_copy("chmod 600 up/in/2.csv"), "700 700 600");
    assert_string_equal(modes_of_copy("chmod 604 up/in/1.csv"), "700 700 600");
    assert_string_equal(modes_of_copy("chmod 700 up"), "700 700 600");
    assert_string_equal(modes_of_copy("chmod 750 up/in"), "750 750 640");
    assert_string_equal(modes_of_copy("mkdir -m 700 vault; mv up/in/1.csv vault;"
                                      "ln -s ../../vault/1.csv up/in"),
                        "700 700 600");
}

static void a_copy_is_for_the_one_group_that_may_read_its_source(void)
{
    gid_t group = modes_other_group();
    const char *shared = test_printf("chgrp %u up/in/1.csv; chmod 640 up/in/1.csv", group);
    assert_string_equal(modes_of_copy(shared), "750 750 640");
    assert_string_equal(test_shell("stat -c %%g " COPY " | uniq").out, test_printf("%u\n", group));
    assert_string_equal(modes_of_copy(test_printf("%s; chmod 640 up/in/2.csv", shared)),
                        "700 700 600");

    start_project("-2", shared);
    test_shell("cd p; umask 077; dqview materialize");
    assert_string_equal(modes_of(COPY), "700 700 600");
}

static void no_acl_opens_a_copy(void)
{
    start_project("-2", "true");
    modes_set_acl("p/up/in/1.csv", "access", 0, 4, 4); /* all but one user */
    project_materialize("", 1, "a failed");
    assert_string_equal(modes_of(COPY), "700 700 600");

    start_project("-2", "chmod 640 up/in/1.csv");
    modes_set_acl("p", "default", 7, 5, 5);
    project_materialize("", 1, "a failed");
    test_shell("ln p/rejected/a/* p/copy");
    assert_string_equal(modes_of(COPY), "750 750 640");
    assert_int_equal(modes_acl_of("p/copy").size + modes_acl_of("p/rejected/a").size, 0);
}

static void a_copy_that_is_there_is_narrowed_and_never_widened(void)
{
    static const char *const steps[][2] = {{"640", "640"}, {"600", "600"}, {"644", "600"}};
    assert_string_equal(modes_of_copy("true"), "755 755 644");
    for (size_t i = 0; i < DQ_COUNT(steps); i++) {
        test_shell("chmod %s p/up/in/1.csv", steps[i][0]);
        project_materialize("", 1, "a failed");
        assert_string_equal(modes_of("p/rejected/a/*"), steps[i][1]);
    }
}

static void a_store_a_report_and_an_export_stay_private(void)
{
    start_project("2",
                  "touch a.parquet report.json run.md; chmod 600 a.parquet report.json run.md");
    project_materialize("", 0, "a passed stored");
    test_shell("cd p; dqview validate up/in --schema s.json --report report.json --no-record");
    screen_open(test_path("p/history.db"), 80, 24);
    assert_contains(screen_press(test_printf("2e<Ctrl-U>%s<Enter>y<Enter>", test_path("p/run.md"))),
                    "Wrote");
    assert_string_equal(modes_of("p/a.parquet p/report.json p/run.md"), "600 600 600");
    assert_string_equal(test_shell("find p -empty ! -name '*-locks'").out, "");
}

static void a_store_behind_a_link_stays_in_its_private_folder(void)
{
    start_project("2", "mkdir -m 700 vault; ln -s vault/a.parquet; touch vault/.a.parquet.1.tmp");
    project_materialize("", 0, "a passed stored");
    assert_string_equal(test_shell("find p -type f -name '*.parquet*'").out, "p/vault/a.parquet\n");
    project_materialize("", 0, "");
}

TESTS(TEST(a_copy_is_no_more_readable_than_any_file_or_folder_of_its_source),
      TEST(a_copy_is_for_the_one_group_that_may_read_its_source), TEST(no_acl_opens_a_copy),
      TEST(a_copy_that_is_there_is_narrowed_and_never_widened),
      TEST(a_store_a_report_and_an_export_stay_private),
      TEST(a_store_behind_a_link_stays_in_its_private_folder))

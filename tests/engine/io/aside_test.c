#include "engine/io/aside.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/io/files.h"
#include "tests/support/modes.h"

static void a_file_is_replaced_whole_or_not_at_all(void)
{
    struct dq_error err;
    struct staged_file file;
    const char *path = test_write("folder/report", "old");
    assert_ok(staged_file_open(&file, path, (struct audience){0}, &err));
    assert_ok(file_write_all(file.fd, path, "half", 4, &err));
    staged_file_close(&file);
    assert_string_equal(test_read(path).data, "old");
    assert_ok(file_replace(path, bytes_of("new"), &err));
    assert_string_equal(test_shell("ls -A folder; cat folder/report").out, "report\nnew");
}

static void a_pipe_is_written_to_and_not_replaced(void)
{
    struct dq_error err;
    struct stat about;
    char received[8] = "";
    const char *path = test_path("pipe");
    assert_int_equal(mkfifo(path, 0600), 0);
    int reader = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    assert_ok(file_replace(path, bytes_of("report"), &err));
    assert_int_equal(read(reader, received, sizeof received - 1), 6);
    assert_string_equal(received, "report");
    assert_true(stat(path, &about) == 0 && S_ISFIFO(about.st_mode));
    close(reader);
}

static void replace(const char *name)
{
    struct dq_error err;
    assert_ok(file_replace(test_path(name), bytes_of("new"), &err));
    assert_string_equal(test_read(test_path(name)).data, "new");
}

static void a_replacement_keeps_the_mode_and_is_private_until_then(void)
{
    struct dq_error err;
    struct staged_file file;
    modes_start();
    replace("report");
    assert_string_equal(modes_of("report"), "644");
    static const char *const modes[] = {"600", "400", "664", "604"};
    for (size_t i = 0; i < DQ_COUNT(modes); i++) {
        assert_ok(staged_file_open(&file, test_path("report"), (struct audience){0}, &err));
        assert_string_equal(modes_of(".report.*.tmp"), "600");
        test_shell("chmod %s report", modes[i]);
        assert_ok(staged_file_commit(&file, &err));
        staged_file_close(&file);
        assert_string_equal(modes_of("report"), modes[i]);
    }
}

static void a_file_that_was_left_aside_is_not_used(void)
{
    const char *left = test_write(test_printf(".again.%d.tmp", gettid()), "left");
    replace("again");
    assert_string_equal(test_read(left).data, "left");
}

static void a_replacement_keeps_the_group(void)
{
    struct stat about;
    gid_t group = modes_other_group();
    test_shell("touch shared; chgrp %u shared; chmod 640 shared", group);
    replace("shared");
    assert_true(stat(test_path("shared"), &about) == 0 && about.st_gid == group);
    assert_string_equal(modes_of("shared"), "640");
}

static void a_group_that_cannot_be_kept_passes_no_right_on(void)
{
    enum { NOBODY = 65534 };
    if (geteuid() != 0)
        skip();
    modes_start();
    test_shell("mkdir -m 777 open; cd open; touch a b c; chmod 640 a; chmod 604 b; chmod 664 c");
    pid_t child = fork();
    if (child == 0) {
        struct dq_error err;
        bool failed = setgroups(0, NULL) != 0 || setgid(NOBODY) != 0 || setuid(NOBODY) != 0;
        for (const char *name = "abc"; !failed && *name; name++)
            failed = file_replace(test_path(test_printf("open/%c", *name)), bytes_of(""), &err);
        _exit(failed);
    }
    int status = 0;
    assert_true(waitpid(child, &status, 0) == child && status == 0);
    assert_string_equal(modes_of("open/*"), "600 600 644");
}

static void a_replacement_keeps_the_acl_and_takes_none_from_its_folder(void)
{
    test_shell("mkdir acl; touch acl/with acl/without; chmod 640 acl/without");
    modes_set_acl("acl/with", "access", 4, 0, 0);
    modes_set_acl("acl", "default", 6, 4, 4);
    struct bytes before = modes_acl_of("acl/with");
    replace("acl/with");
    replace("acl/without");
    assert_true(before.size > 0 && bytes_equal(before, modes_acl_of("acl/with")));
    assert_int_equal(modes_acl_of("acl/without").size, 0);
    assert_string_equal(modes_of("acl/with acl/without"), "740 640");
}

static void a_link_stays_and_what_it_leads_to_is_replaced(void)
{
    struct dq_error err;
    test_shell("mkdir -m 700 vault links; touch vault/old; chmod 640 vault/old; cd links;"
               "ln -s ../vault/old near; ln -s \"$PWD/near\" far; ln -s ../vault/new dangling;"
               "ln -s loop loop");
    replace("links/far");
    replace("links/dangling");
    assert_string_equal(test_shell("find links -type f; cat vault/old vault/new").out, "newnew");
    assert_string_equal(modes_of("vault/old"), "640");
    assert_refused(file_replace(test_path("links/loop"), bytes_of(""), &err), "symbolic links");
}

static void a_link_to_a_descriptor_is_written_to(void)
{
    struct dq_error err;
    int log = open(test_write("log", "first "), O_WRONLY | O_CLOEXEC);
    assert_int_equal(symlink(test_printf("/dev/fd/%d", log), test_path("output")), 0);
    assert_ok(file_replace(test_path("output"), bytes_of("second"), &err));
    assert_string_equal(test_read(test_path("log")).data, "first second");
    close(log);
}

TESTS(TEST(a_file_is_replaced_whole_or_not_at_all), TEST(a_pipe_is_written_to_and_not_replaced),
      TEST(a_replacement_keeps_the_mode_and_is_private_until_then),
      TEST(a_file_that_was_left_aside_is_not_used), TEST(a_replacement_keeps_the_group),
      TEST(a_group_that_cannot_be_kept_passes_no_right_on),
      TEST(a_replacement_keeps_the_acl_and_takes_none_from_its_folder),
      TEST(a_link_stays_and_what_it_leads_to_is_replaced),
      TEST(a_link_to_a_descriptor_is_written_to))

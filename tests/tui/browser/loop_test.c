/* The program on a pseudo-terminal: what only a real terminal and real signals can show. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "tests/support/small_shop.h"

#define LEAVES_SCREEN "\x1b[?1049l"
#define SHOWS_ASSETS "quit"

enum { GIVE_UP_MS = 120000 };

static struct {
    int master;
    pid_t shell, program;
    struct termios modes; /* before the program started */
    char output[1 << 16];
} session;

/* As a shell does: runs the program as the foreground job, and ends as it ends. */
static _Noreturn void act_as_shell(const char *history, const char *setting)
{
    setsid();
    int terminal = open(ptsname(session.master), O_RDWR);
    close(session.master);
    for (int fd = 0; fd < 3; fd++)
        dup2(terminal, fd);
    signal(SIGTTOU, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    pid_t program = fork();
    if (program == 0) {
        setpgid(0, 0);
        tcsetpgrp(STDIN_FILENO, getpid());
        signal(SIGTSTP, SIG_DFL);
        execlp("env", "env", "TERM=xterm", "LC_ALL=C.UTF-8", "NO_COLOR=", setting,
               "build/test/dqview", history, (char *)NULL);
        _exit(127);
    }
    int status = 0;
    while (waitpid(program, &status, WUNTRACED) == program && WIFSTOPPED(status))
        dprintf(STDOUT_FILENO, "[stopped]");
    dprintf(STDOUT_FILENO, "[ended]");
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

/* Returns all that was written since the last call, once it holds `text`. */
static const char *await(const char *text)
{
    size_t size = 0;
    for (session.output[0] = '\0'; !strstr(session.output, text); session.output[size] = '\0') {
        bool ready = poll(&(struct pollfd){session.master, POLLIN, 0}, 1, GIVE_UP_MS) == 1;
        size_t room = sizeof session.output - size - 1;
        ssize_t got = ready ? read(session.master, session.output + size, room) : 0;
        if (got <= 0)
            assert_contains(session.output, text);
        size += got;
    }
    session.program = tcgetpgrp(session.master);
    return session.output;
}

static void resize(int width, int height)
{
    struct winsize size = {.ws_row = height, .ws_col = width};
    assert_int_equal(ioctl(session.master, TIOCSWINSZ, &size), 0);
}

static void start(const char *history, const char *setting)
{
    session.master = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(session.master >= 0 && grantpt(session.master) == 0);
    assert_int_equal(unlockpt(session.master), 0);
    assert_int_equal(tcgetattr(session.master, &session.modes), 0);
    resize(80, 24);
    session.shell = fork();
    assert_true(session.shell >= 0);
    if (session.shell == 0)
        act_as_shell(history, setting);
}

static const char *start_on_shop(const char *setting)
{
    start(shop_create(), setting);
    return await(SHOWS_ASSETS);
}

static void type(const char *keys)
{
    assert_int_equal(write(session.master, keys, strlen(keys)), strlen(keys));
}

static void signal_program(int number)
{
    assert_true(session.program > 1);
    assert_int_equal(kill(session.program, number), 0);
}

static void assert_restored(const char *output)
{
    struct termios modes;
    assert_contains(output, LEAVES_SCREEN);
    assert_int_equal(tcgetattr(session.master, &modes), 0);
    assert_int_equal(modes.c_lflag, session.modes.c_lflag);
    assert_int_equal(modes.c_iflag, session.modes.c_iflag);
}

static int hang_up(void)
{
    int status = 0;
    close(session.master);
    assert_int_equal(waitpid(session.shell, &status, 0), session.shell);
    return WEXITSTATUS(status);
}

static void quitting_restores_the_terminal(void)
{
    assert_contains(start_on_shop("LANG="), "\x1b[31m");
    type("\x03");
    assert_restored(await("[ended]"));
    assert_int_equal(hang_up(), 0);
}

static void a_signal_restores_the_terminal_and_ends_the_program(void)
{
    const int signals[] = {SIGTERM, SIGINT, SIGABRT};
    for (size_t i = 0; i < DQ_COUNT(signals); i++) {
        start_on_shop("LANG=");
        signal_program(signals[i]);
        assert_restored(await("[ended]"));
        assert_int_equal(hang_up(), 128 + signals[i]);
    }
}

/* The shell ignores SIGHUP and passes none on, so the program must notice by itself. */
static void a_closed_terminal_ends_the_program(void)
{
    start_on_shop("LANG=");
    assert_int_equal(hang_up(), 128 + SIGHUP);
}

static void suspending_gives_the_terminal_back(void)
{
    start_on_shop("LANG=");
    type("\x1a");
    assert_restored(await("[stopped]"));
    signal_program(SIGCONT);
    await(SHOWS_ASSETS);
    type("q");
    assert_restored(await("[ended]"));
    assert_int_equal(hang_up(), 0);
}

static void a_resize_is_drawn_without_a_key(void)
{
    assert_lacks(start_on_shop("LANG="), "waive");
    resize(160, 40);
    await("waive");
    resize(1, 1);
    type("/a");
    resize(80, 24);
    await("Search:");
    type("\x03Q");
    await("[ended]");
    assert_int_equal(hang_up(), 0);
}

static void no_color_and_an_ascii_locale_are_respected(void)
{
    assert_lacks(start_on_shop("NO_COLOR=1"), "\x1b[31m");
    hang_up();
    for (const char *byte = start_on_shop("LC_ALL=C"); *byte; byte++)
        assert_in_range((unsigned char)*byte, 1, 127);
    hang_up();
}

static void a_copy_is_sent_as_osc_52(void)
{
    start_on_shop("LANG=");
    type("\r");
    await("PARTITION");
    type("\r");
    await("EXPECTS");
    type("\r");
    await("whole row");
    type("y");
    await("\x1b]52;c;LTEw\a"); /* -10 */
    hang_up();
}

static void an_unknown_key_sequence_presses_nothing(void)
{
    start_on_shop("LANG=");
    type("\x1b[99;5Q?");
    await("the asset's partitions");
    hang_up();
}

/* vi shows the file's name once it is ready for keys. */
static void edit_in_vi(const char *keys)
{
    type("E");
    assert_contains(await("orders.json\""), LEAVES_SCREEN);
    type(keys);
}

/* vi stops itself a moment after the rest of its job, and would miss one early signal. */
static void continue_vi(void)
{
    enum { PAUSE_MS = 100 };
    for (int waited = 0; waited < GIVE_UP_MS; waited += PAUSE_MS) {
        assert_int_equal(kill(-session.program, SIGCONT), 0);
        if (poll(&(struct pollfd){session.master, POLLIN, 0}, 1, PAUSE_MS) == 1)
            return;
    }
}

static void a_real_editor_goes_from_a_mistake_to_an_adopted_rule(void)
{
    assert_int_equal(unsetenv("VISUAL"), 0);
    start_on_shop("EDITOR=vi -u NONE -n");
    edit_in_vi(":s/min=0/mni=-100/\r:wq\r");
    await("did you mean 'min'?");
    edit_in_vi(":s/mni/min/\r:wq\r");
    await("nothing is changed yet");
    type("\x1b");
    await("Failing rules");
    assert_contains(test_read(test_path("orders.json")).data, "min=0");

    /* Ctrl-C and Ctrl-Z are the editor's, and :cq gives up. */
    edit_in_vi("\x1a");
    await("[stopped]");
    continue_vi();
    await("min=0");
    signal_program(SIGINT);
    type(":cq\r");
    await("Nothing was changed");

    edit_in_vi(":s/min=0/min=-100/\r:wq\r");
    await("back-test");
    do
        type("\x0c");
    while (!strstr(await("back\x1b"), "9 partitions tested"));
    type("A");
    await("Reason:");
    type("refunds\r");
    await("Adopted");
    type("q");
    assert_restored(await("[ended]"));
    assert_int_equal(hang_up(), 0);
    assert_contains(test_read(test_path("orders.json")).data, "min=-100");
    assert_contains(test_shell("dqview status --waived").out, "refunds");
}

static void what_cannot_be_browsed_gets_one_line(void)
{
    start(test_write("notes.txt", "This is some text, and no database at all."), "LANG=");
    assert_lacks(await("[ended]"), "\x1b[?1049h");
    assert_contains(session.output, "notes.txt");
    assert_int_equal(hang_up(), 2);
    start(shop_create(), "TERM=dumb");
    assert_contains(await("[ended]"), "TERM is 'dumb'");
    assert_int_equal(hang_up(), 2);
}

TESTS(TEST(quitting_restores_the_terminal),
      TEST(a_signal_restores_the_terminal_and_ends_the_program),
      TEST(a_closed_terminal_ends_the_program), TEST(suspending_gives_the_terminal_back),
      TEST(a_resize_is_drawn_without_a_key), TEST(no_color_and_an_ascii_locale_are_respected),
      TEST(a_copy_is_sent_as_osc_52), TEST(an_unknown_key_sequence_presses_nothing),
      TEST(a_real_editor_goes_from_a_mistake_to_an_adopted_rule),
      TEST(what_cannot_be_browsed_gets_one_line))

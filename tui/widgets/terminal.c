#define NCURSES_WIDECHAR 1

#include "tui/widgets/terminal.h"

#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "model/base/encodings.h"
#include "tui/widgets/press.h"

enum { ESCAPE_DELAY_MS = 25 };

static void note_end(int number);
static void note_resize(int number);
static void restore_and_crash(int number);

static const struct {
    void (*handler)(int);
    int number;
} handlers[] = {
    {note_end, SIGHUP},           {note_end, SIGINT},          {note_end, SIGTERM},
    {note_end, SIGQUIT},          {note_resize, SIGWINCH},     {note_resize, SIGCONT},
    {restore_and_crash, SIGSEGV}, {restore_and_crash, SIGBUS}, {restore_and_crash, SIGABRT},
    {restore_and_crash, SIGFPE},  {restore_and_crash, SIGILL},
};

static struct {
    SCREEN *screen;
    bool colored;
    struct sigaction earlier[DQ_COUNT(handlers)];
    struct sigaction suspending; /* of curses, while the terminal is lent */
    sigset_t mask; /* the caller's: signals are let in only while waiting, so none is missed */
    volatile sig_atomic_t end_signal;
} terminal;

static void restore_handlers(void)
{
    for (size_t i = 0; i < DQ_COUNT(handlers); i++)
        sigaction(handlers[i].number, &terminal.earlier[i], NULL);
}

static void note_end(int number)
{
    terminal.end_signal = number;
}

/* Interrupting the wait is enough: the size is asked before every drawing. */
static void note_resize(int number)
{
    (void)number;
}

static void restore_and_crash(int number)
{
    restore_handlers();
    endwin();
    raise(number);
}

static void install_handlers(void)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < DQ_COUNT(handlers); i++) {
        struct sigaction action = {.sa_handler = handlers[i].handler};
        sigaction(handlers[i].number, &action, &terminal.earlier[i]);
        if (handlers[i].handler != restore_and_crash)
            sigaddset(&blocked, handlers[i].number);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &terminal.mask);
}

static void start_colors(void)
{
    static const short colors[] = {
        [STYLE_GOOD] = COLOR_GREEN,  [STYLE_WARN] = COLOR_YELLOW,    [STYLE_BAD] = COLOR_RED,
        [STYLE_ACCENT] = COLOR_CYAN, [STYLE_CHANGE] = COLOR_MAGENTA,
    };
    const char *refused = getenv("NO_COLOR");
    terminal.colored =
        !(refused && *refused) && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (size_t pair = 1; terminal.colored && pair < DQ_COUNT(colors); pair++)
        init_pair((short)pair, colors[pair], -1);
}

dq_status terminal_open(struct dq_error *err)
{
    terminal.end_signal = 0;
    install_handlers();
    terminal.screen = newterm(NULL, stdout, stdin);
    if (!terminal.screen || !tigetstr("cup")) {
        const char *name = getenv("TERM");
        terminal_close();
        return dq_fail(err, "the browser cannot draw on this terminal (TERM is '%s')",
                       name ? name : "");
    }
    /* Raw, so that Ctrl-C cancels our work without also reaching the script that started us. */
    raw();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    start_colors();
    return DQ_OK;
}

void terminal_close(void)
{
    if (terminal.screen) {
        endwin();
        delscreen(terminal.screen);
        terminal.screen = NULL;
    }
    restore_handlers();
    pthread_sigmask(SIG_SETMASK, &terminal.mask, NULL);
}

void terminal_size(int *width, int *height)
{
    struct winsize size = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0 &&
        is_term_resized(size.ws_row, size.ws_col)) {
        resize_term(size.ws_row, size.ws_col);
        terminal_forget();
    }
    *width = COLS;
    *height = LINES;
}

static void show_glyph(const struct glyph *glyph, int x, int y)
{
    unsigned style = glyph->style;
    attr_t attributes = (style & STYLE_BOLD ? A_BOLD : 0) | (style & STYLE_DIM ? A_DIM : 0) |
                        (style & STYLE_REVERSE ? A_REVERSE : 0) |
                        (style & STYLE_UNDERLINE ? A_UNDERLINE : 0);
    cchar_t character;
    short pair = (short)(terminal.colored ? style & STYLE_COLOR : 0);
    if (setcchar(&character, glyph->text, attributes, pair, NULL) == OK)
        mvadd_wch(y, x, &character);
}

void terminal_show(const struct canvas *canvas)
{
    erase();
    for (int y = 0; y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++) {
            const struct glyph *glyph = canvas_at(canvas, x, y);
            if (glyph->text[0])
                show_glyph(glyph, x, y);
        }
    }
    curs_set(canvas->cursor_y >= 0);
    move(DQ_MAX(canvas->cursor_y, 0), DQ_MAX(canvas->cursor_x, 0));
    refresh();
}

void terminal_forget(void)
{
    clearok(curscr, TRUE);
}

bool terminal_was_disturbed(void)
{
    return is_cleared(curscr);
}

static int translate_function_key(wint_t code)
{
    static const int keys[][2] = {
        {KEY_UP, PRESS_UP},         {KEY_DOWN, PRESS_DOWN},
        {KEY_LEFT, PRESS_LEFT},     {KEY_RIGHT, PRESS_RIGHT},
        {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},     {KEY_END, PRESS_END},
        {KEY_DC, PRESS_DELETE},     {KEY_BACKSPACE, PRESS_BACKSPACE},
        {KEY_F(1), PRESS_F1},       {KEY_ENTER, PRESS_ENTER},
        {KEY_BTAB, PRESS_TAB},
    };
    for (size_t i = 0; i < DQ_COUNT(keys); i++) {
        if ((wint_t)keys[i][0] == code)
            return keys[i][1];
    }
    return PRESS_NONE;
}

/* After an Esc: swallows the rest of a sequence that curses does not know, which would otherwise
 * go back and then press its letters. */
static bool skip_unknown_sequence(void)
{
    int next = getch();
    if (next != '[') {
        if (next != ERR)
            ungetch(next);
        return false;
    }
    while ((next = getch()) != ERR && next < '@')
        continue;
    return true;
}

int terminal_key(void)
{
    wint_t code = 0;
    for (int kind; (kind = get_wch(&code)) != ERR;) {
        int key = kind == KEY_CODE_YES ? translate_function_key(code) : (int)code;
        if (key == PRESS_NONE || (key == PRESS_ESCAPE && skip_unknown_sequence()))
            continue;
        return key == '\r' ? PRESS_ENTER : key == '\b' ? PRESS_BACKSPACE : key;
    }
    return PRESS_NONE;
}

void terminal_wait(int fd, int milliseconds)
{
    struct pollfd watched[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                               {.fd = fd, .events = POLLIN}};
    struct timespec timeout = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    if (ppoll(watched, DQ_COUNT(watched), &timeout, &terminal.mask) > 0 &&
        watched[0].revents & (POLLHUP | POLLERR | POLLNVAL))
        terminal.end_signal = SIGHUP;
}

int terminal_end_signal(void)
{
    return terminal.end_signal;
}

void terminal_suspend(void)
{
    /* To the whole job, as the key would. Curses' own handler leaves and re-enters the screen. */
    kill(0, SIGTSTP);
}

/* If the guest is suspended, this process stops with it, and curses must not take the screen back.
 */
void terminal_lend(void)
{
    endwin();
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &terminal.suspending);
}

void terminal_reclaim(void)
{
    sigset_t typed;
    sigemptyset(&typed);
    sigaddset(&typed, SIGINT);
    sigaddset(&typed, SIGQUIT);
    while (sigtimedwait(&typed, NULL, &(struct timespec){0}) > 0)
        continue;
    sigaction(SIGTSTP, &terminal.suspending, NULL);
    erase();
    refresh();
    terminal_forget();
}

void terminal_copy(struct bytes text)
{
    struct buffer encoded = {0};
    base64_encode(&encoded, text);
    if (!encoded.failed)
        printf("\033]52;c;%s\a", buffer_text(&encoded));
    fflush(stdout);
    buffer_free(&encoded);
}

#include "tui/widgets/prompt.h"

#include <glob.h>
#include <stdlib.h>

#include "model/base/encodings.h"
#include "tui/widgets/press.h"

enum { HINT_NAMES = 40 };

static void insert(struct prompt *prompt, struct bytes text)
{
    size_t size = strlen(prompt->text);
    if (text.size == 0 || size + text.size >= PROMPT_SIZE)
        return;
    char *at = prompt->text + prompt->cursor;
    memmove(at + text.size, at, size - prompt->cursor + 1);
    memcpy(at, text.data, text.size);
    prompt->cursor += text.size;
}

static void erase(struct prompt *prompt, size_t from, size_t to)
{
    memmove(prompt->text + from, prompt->text + to, strlen(prompt->text + to) + 1);
    prompt->cursor = from;
}

void prompt_start(struct prompt *prompt, const char *label, const char *initial,
                  bool completes_paths)
{
    prompt_free(prompt);
    *prompt = (struct prompt){.label = label, .completes_paths = completes_paths};
    if (initial)
        insert(prompt, bytes_of(initial));
}

void prompt_free(struct prompt *prompt)
{
    styled_free(&prompt->hint);
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

static size_t character_before(const char *text, size_t at)
{
    while (at > 0 && continues_character(text[--at]))
        continue;
    return at;
}

static size_t character_after(const char *text, size_t at)
{
    while (text[at] && continues_character(text[++at]))
        continue;
    return at;
}

static size_t word_before(const char *text, size_t at)
{
    while (at > 0 && strchr(" /", text[at - 1]))
        at--;
    while (at > 0 && !strchr(" /", text[at - 1]))
        at--;
    return at;
}

void prompt_expand_path(struct buffer *out, const char *typed)
{
    const char *home = getenv("HOME");
    if (home && strncmp(typed, "~/", 2) == 0) {
        buffer_puts(out, home);
        typed++;
    }
    buffer_puts(out, typed);
}

/* Extends the text by what all the matches share past their first `known` bytes. */
static void take_matches(struct prompt *prompt, const glob_t *matches, const char *known)
{
    const char *first = matches->gl_pathv[0], *slash = strrchr(known, '/');
    size_t shared = strlen(first), folder = slash ? (size_t)(slash - known) + 1 : 0;
    for (size_t i = 0; i < matches->gl_pathc; i++) {
        const char *path = matches->gl_pathv[i];
        while (strncmp(path, first, shared) != 0)
            shared = character_before(first, shared);
        if (matches->gl_pathc > 1 && i < HINT_NAMES && strlen(path) > folder)
            styled_printf(&prompt->hint, STYLE_DIM, "%s  ", path + folder);
    }
    if (shared > strlen(known))
        insert(prompt, (struct bytes){first + strlen(known), shared - strlen(known)});
}

static void complete_path(struct prompt *prompt)
{
    struct buffer path = {0}, pattern = {0};
    prompt->cursor = strlen(prompt->text);
    prompt_expand_path(&path, prompt->text);
    for (size_t i = 0; i < path.size; i++)
        buffer_printf(&pattern, "%s%c", strchr("*?[\\", path.data[i]) ? "\\" : "", path.data[i]);
    buffer_putc(&pattern, '*');
    glob_t matches = {0};
    if (!path.failed && !pattern.failed &&
        glob(buffer_text(&pattern), GLOB_MARK, NULL, &matches) == 0)
        take_matches(prompt, &matches, buffer_text(&path));
    else
        styled_add(&prompt->hint, STYLE_DIM, "No file starts like that.");
    globfree(&matches);
    buffer_free(&path);
    buffer_free(&pattern);
}

static void type_character(struct prompt *prompt, int key)
{
    struct buffer character = {0};
    if (key >= ' ' && key < PRESS_UP)
        utf8_append(&character, key);
    insert(prompt, buffer_bytes(&character));
    buffer_free(&character);
}

enum prompt_event prompt_press(struct prompt *prompt, int key)
{
    const char *text = prompt->text;
    size_t at = prompt->cursor;
    styled_clear(&prompt->hint);
    if (key == PRESS_ENTER)
        return PROMPT_ACCEPTED;
    if (key == PRESS_ESCAPE || key == CONTROL('C'))
        return PROMPT_CANCELLED;
    if (key == PRESS_LEFT || key == CONTROL('B'))
        prompt->cursor = character_before(text, at);
    else if (key == PRESS_RIGHT || key == CONTROL('F'))
        prompt->cursor = character_after(text, at);
    else if (key == PRESS_HOME || key == CONTROL('A'))
        prompt->cursor = 0;
    else if (key == PRESS_END || key == CONTROL('E'))
        prompt->cursor = strlen(text);
    else if (key == PRESS_BACKSPACE)
        erase(prompt, character_before(text, at), at);
    else if (key == PRESS_DELETE || key == CONTROL('D'))
        erase(prompt, at, character_after(text, at));
    else if (key == CONTROL('W'))
        erase(prompt, word_before(text, at), at);
    else if (key == CONTROL('U'))
        erase(prompt, 0, at);
    else if (key == CONTROL('K'))
        erase(prompt, at, strlen(text));
    else if (key == PRESS_TAB && prompt->completes_paths)
        complete_path(prompt);
    else
        type_character(prompt, key);
    return PROMPT_EDITING;
}

void prompt_draw(const struct prompt *prompt, struct canvas *canvas, int y)
{
    int x = 1 + canvas_text(canvas, 1, y, canvas->width * 2 / 3, STYLE_ACCENT | STYLE_BOLD,
                            prompt->label);
    struct styled text = {0};
    styled_bytes(&text, STYLE_PLAIN, (struct bytes){prompt->text, prompt->cursor});
    int before = (int)text_width(span_of(&text).text);
    styled_add(&text, STYLE_PLAIN, prompt->text + prompt->cursor);

    struct span shown = span_of(&text);
    int excess = x + before + 3 - canvas->width;
    if (excess > 0) {
        struct bytes hidden = text_prefix(shown.text, excess);
        shown = span_slice(shown, hidden.size, SIZE_MAX);
        before -= (int)text_width(hidden);
        x += canvas_text(canvas, x, y, 1, STYLE_DIM, text_sign(SIGN_ELLIPSIS));
    }
    canvas_span(canvas, x, y, canvas->width - x, shown);
    canvas->cursor_x = DQ_MIN(x + before, canvas->width - 1);
    canvas->cursor_y = y;
    canvas->failed |= styled_failed(&text);
    styled_free(&text);
}

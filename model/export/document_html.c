/* One page that asks for nothing. Mail clients drop SVG, style variables and often the whole style
 * sheet, so every fact is text in an ordinary element, and no colour is a variable. */
#include <math.h>

#include "model/base/encodings.h"
#include "model/export/document.h"
#include "model/export/export.h"

enum { TICKS = 3, BAR_WIDTH = 10, CHART_HEIGHT = 100, LEAST_BAR = 3, LONGEST_UNBROKEN = 26 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta name=\"color-scheme\" content=\"light dark\">\n";

static const char layout[] =
    "body{margin:0;font:14px/1.45 system-ui,'Segoe UI',Helvetica,Arial,sans-serif;"
    "-webkit-print-color-adjust:exact;print-color-adjust:exact}\n"
    ".page{max-width:1000px;margin:0 auto;padding:32px 24px 48px}\n"
    "h1,h2,h3,p,li,th code{overflow-wrap:anywhere}\n"
    "h1{font-size:26px;line-height:1.2;margin:0 0 6px}\n"
    "h2{font-size:19px;margin:36px 0 10px}\n"
    "h3{font-size:15px;margin:22px 0 6px}\n"
    "p,ul{margin:8px 0}ul{padding-left:20px}li{margin:3px 0}\n"
    "code,tt{font-family:ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;font-size:.9em}\n"
    "code,.quote{white-space:pre-wrap;unicode-bidi:isolate}\n"
    "h1 code,h2 code{font:inherit}\n"
    "small,.note{font-size:12px}small code{font-size:11px}\n"
    ".verdict{margin:18px 0 12px;padding:14px 18px;border-left:5px solid;border-radius:4px}\n"
    ".verdict strong{font-size:20px}.verdict small{font-size:14px;color:inherit}\n"
    ".verdict .badge{font-size:20px;padding:0;background:none}\n"
    ".figures{display:flex;flex-wrap:wrap;gap:10px;list-style:none;padding:0}\n"
    ".figures li{flex:1 1 120px;margin:0;padding:10px 14px;border:1px solid;border-radius:4px}\n"
    ".figures strong{display:block;font-size:22px}\n"
    ".wide{overflow-x:auto}\n"
    "table{width:100%;border-collapse:collapse;font-size:13px}\n"
    "th,td{padding:6px 12px 6px 0;vertical-align:top;border-bottom:1px solid}\n"
    "th:last-child,td:last-child{padding-right:0}\n"
    "th{font-size:12px;font-weight:600;vertical-align:bottom}\n"
    "td[align]{white-space:nowrap;font-variant-numeric:tabular-nums}\n"
    "td code,td .quote{overflow-wrap:anywhere}td .short,th .short{white-space:pre}\n"
    "td[align]:not(:last-child),th[align=right]:not(:last-child){padding-right:24px}\n"
    ".badge{padding:1px 6px;border-radius:3px;font-weight:600;white-space:nowrap}\n"
    ".timeline{table-layout:fixed}\n"
    ".timeline td{padding-top:2px;padding-bottom:2px;border:0;vertical-align:middle}\n"
    ".timeline td code.short{white-space:pre-wrap}.timeline th:first-child{width:21%}\n"
    ".timeline th:last-child{width:13%}.timeline td[align]{white-space:normal}\n"
    ".strip,.axis{display:flex;gap:1px}.strip+br{display:none}\n"
    ".strip tt{flex:1 1 0;min-width:0;overflow:hidden;text-align:center;font-size:11px;"
    "line-height:20px;border-radius:2px}\n"
    ".records .strip{min-width:300px}.records .strip tt{font-size:9px}\n"
    ".axis span{flex:1 1 0;min-width:0;padding-left:4px;border-left:1px solid;font-weight:400;"
    "box-sizing:border-box;overflow:hidden;text-overflow:ellipsis;white-space:nowrap}\n"
    "svg{display:block;width:100%;height:36px;margin:3px 0;border-bottom:1px solid}\n"
    ".records th:first-child:nth-last-child(n+5){width:13%}\n"
    ".records th:nth-child(2):nth-last-child(n+4){width:17%}\n"
    ".records th:nth-child(3):nth-last-child(n+3){width:22%}\n"
    "@media screen and (max-width:760px){.page{padding:20px 14px}h1{font-size:22px}\n"
    ".records,.records tbody,.records tr,.timeline,.timeline thead,.timeline tbody{display:block}\n"
    ".records thead{display:none}.records tr{padding:8px 0;border-top-width:1px;"
    "border-top-style:solid}\n"
    ".records td{display:block;padding:2px 0 2px 88px;border:0;text-align:left;position:relative}\n"
    ".records td:before{content:attr(data-name);position:absolute;left:0;width:82px;font-size:11px;"
    "line-height:19px;white-space:normal}\n"
    ".records td:empty{display:none}.records .strip{min-width:0}\n"
    ".timeline tr{display:flex;flex-wrap:wrap;justify-content:space-between}\n"
    ".timeline tr>*{display:block;width:auto!important;border:0;padding-right:0}\n"
    ".timeline tr>:nth-child(2){order:1;flex:0 0 100%;min-width:0;padding-bottom:8px}\n"
    ".strip{gap:0}.strip tt{font-size:9px;border-radius:0}}\n"
    "@page{margin:14mm}\n"
    "@media print{.page{max-width:none;padding:0;zoom:.72}.wide{overflow:visible}"
    "h2,h3,h2+p,h3+p{break-after:avoid}tr,table:not(.records),.verdict{break-inside:avoid}}\n";

static const char *const shade_classes[] = {"none", "good", "waived", "warn", "absent", "bad"};

struct palette {
    const char *paper, *ink, *faint, *line;
    struct {
        const char *ink, *paper, *bar;
    } shades[DQ_COUNT(shade_classes)];
};

static const struct palette light = {"#fff",
                                     "#1c2128",
                                     "#59636e",
                                     "#d8dee4",
                                     {[SHADE_NONE] = {"#6e7781", "#f3f5f7", "#8fa9c7"},
                                      [SHADE_GOOD] = {"#166534", "#dff3e4", "#8fa9c7"},
                                      [SHADE_WAIVED] = {"#334e8c", "#e0e8f8", "#6f8fd0"},
                                      [SHADE_WARN] = {"#7a4f00", "#fdeeb8", "#d9a514"},
                                      [SHADE_ABSENT] = {"#9a3c00", "#ffdcc0", "#e8791f"},
                                      [SHADE_BAD] = {"#b01825", "#fdd9d9", "#d1303d"}}};

static const struct palette dark = {"#14171c",
                                    "#e3e8ee",
                                    "#9aa4b0",
                                    "#333a44",
                                    {[SHADE_NONE] = {"#8b949e", "#1e232a", "#56718f"},
                                     [SHADE_GOOD] = {"#7bd695", "#17301f", "#56718f"},
                                     [SHADE_WAIVED] = {"#a9c1f5", "#22304d", "#6f8fd0"},
                                     [SHADE_WARN] = {"#f0cd62", "#3f3410", "#d9a514"},
                                     [SHADE_ABSENT] = {"#ffb37a", "#4d2a10", "#e8791f"},
                                     [SHADE_BAD] = {"#ff9a9f", "#561d22", "#ef5561"}}};

static void write_palette(struct buffer *out, const struct palette *palette)
{
    buffer_printf(
        out,
        "body{background:%s}body,small .quote{color:%s}small,.note,th,td:before{color:%s}\n"
        "tr,th,td,svg,.axis span,.figures li{border-color:%s}\n",
        palette->paper, palette->ink, palette->faint, palette->line);
    for (size_t i = 0; i < DQ_COUNT(shade_classes); i++) {
        const char *class = shade_classes[i], *ink = palette->shades[i].ink;
        buffer_printf(out, ".%s{color:%s;background:%s;fill:%s}.is-%s strong{color:%s}\n", class,
                      ink, palette->shades[i].paper, palette->shades[i].bar, class,
                      i == SHADE_NONE ? palette->ink : ink);
    }
}

/* Fit for an element and for an attribute in double quotes. */
static void write_escaped(struct buffer *out, struct bytes text)
{
    export_escaped(out, text, "<>&\"'");
}

static void begin(struct document *document, const char *title)
{
    struct buffer *out = document->out;
    buffer_printf(out, "%s<title>", head);
    write_escaped(out, bytes_of(title));
    buffer_printf(out, "</title>\n<style>\n%s", layout);
    write_palette(out, &light);
    buffer_puts(out, "@media screen and (prefers-color-scheme:dark){\n");
    write_palette(out, &dark);
    buffer_puts(out, "}\n</style>\n</head>\n<body>\n<div class=\"page\">\n");
}

#define TABLE(class) "<div class=\"wide\"><table" class " cellpadding=\"4\">\n"
#define TABLE_END "</table></div>\n"

/* A verdict and a figure open up to their shade, and a cell up to the end of its tag. */
static const struct {
    const char *open, *close;
} parts[PART_COUNT] = {
    [PART_TITLE] = {"<h1>", "</h1>\n"},
    [PART_SECTION] = {"<h2>", "</h2>\n"},
    [PART_SUBSECTION] = {"<h3>", "</h3>\n"},
    [PART_PARAGRAPH] = {"<p>", "</p>\n"},
    [PART_NOTE] = {"<p class=\"note\">", "</p>\n"},
    [PART_VERDICT] = {"<p class=\"verdict ", "</p>\n"},
    [PART_LIST] = {"<ul>\n", "</ul>\n"},
    [PART_FIGURES] = {"<ul class=\"figures\">\n", "</ul>\n"},
    [PART_TABLE] = {TABLE(""), TABLE_END},
    [PART_RECORDS] = {TABLE(" class=\"records\""), TABLE_END},
    [PART_TIMELINE] = {TABLE(" class=\"timeline\""), TABLE_END},
    [PART_ITEM] = {"<li>", "</li>\n"},
    [PART_FIGURE] = {"<li class=\"is-", "</li>\n"},
    [PART_HEAD] = {"<thead><tr>", "</tr></thead>\n"},
    [PART_ROW] = {"<tr>", "</tr>\n"},
    [PART_CELL] = {"<td", "</td>"},
    [PART_NUMBER] = {"<td align=\"right\"", "</td>"},
    [PART_STRONG] = {"<strong>", "</strong>"},
    [PART_ASIDE] = {"<br><small>", "</small>"},
};

static bool is_cell(enum part part)
{
    return part == PART_CELL || part == PART_NUMBER;
}

static void open_part(struct document *document, enum part part)
{
    if (is_cell(part) && document_is_in(document, PART_HEAD)) {
        document_words(document, "<th align=\"%s\">", part == PART_CELL ? "left" : "right");
        return;
    }
    buffer_puts(document->out, parts[part].open);
    if (part == PART_VERDICT || part == PART_FIGURE)
        document_words(document, "%s\">", shade_classes[document->shade]);
    if (is_cell(part) && document_is_in(document, PART_RECORDS)) {
        const char *heading = document->headings[document->cells - 1];
        document_words(document, " data-name=\"%s\"", heading + (*heading == '>'));
    }
    buffer_puts(document->out, is_cell(part) ? ">" : "");
}

static void close_part(struct document *document, enum part part)
{
    bool is_heading = is_cell(part) && document_is_in(document, PART_HEAD);
    buffer_puts(document->out, is_heading ? "</th>" : parts[part].close);
}

static void write_text(struct document *document, struct bytes text, bool is_name)
{
    const char *code = text.size <= LONGEST_UNBROKEN ? "<code class=\"short\">" : "<code>";
    buffer_puts(document->out, is_name ? code : "<span class=\"quote\">");
    write_escaped(document->out, text);
    buffer_puts(document->out, is_name ? "</code>" : "</span>");
}

static void write_badge(struct document *document, struct badge badge)
{
    document_words(document, "<span class=\"badge %s\">%s%s%s</span>", shade_classes[badge.shade],
                   badge.sign, badge.words ? " " : "", badge.words ? badge.words : "");
}

static void write_label(struct document *document, const char *label)
{
    enum { LONGEST_LABEL = 64 };
    struct bytes text = bytes_of(label ? label : "");
    size_t size = utf8_cut(text, LONGEST_LABEL);
    write_escaped(document->out, (struct bytes){text.data, size});
    buffer_puts(document->out, size < text.size ? "…" : "");
}

/* Each tick is as wide as the columns up to the next. */
static void write_axis(struct document *document, const struct plot *plots, size_t count)
{
    size_t apart = (count + TICKS - 1) / TICKS;
    buffer_puts(document->out, "<span class=\"axis\">");
    for (size_t i = 0; i < count; i += apart) {
        document_words(document, "<span style=\"flex-grow:%zu\">", DQ_MIN(apart, count - i));
        write_label(document, plots[i].label);
        buffer_puts(document->out, "</span> ");
    }
    buffer_puts(document->out, "</span>");
}

/* Only a column with trouble gets a tooltip, which keeps the page small. */
static void write_strip(struct document *document, const struct plot *plots, size_t count)
{
    buffer_puts(document->out, "<span class=\"strip\">");
    for (const struct plot *plot = plots; plot < plots + count; plot++) {
        document_words(document, "<tt class=\"%s", shade_classes[plot->badge.shade]);
        if (plot->badge.shade > SHADE_GOOD && plot->label) {
            buffer_puts(document->out, "\" title=\"");
            write_label(document, plot->label);
            document_words(document, ": %s", plot->badge.words);
        }
        document_words(document, "\">%s</tt>", plot->badge.sign);
    }
    buffer_puts(document->out, "</span>");
}

/* A path of bars for each shade. */
static void write_chart(struct document *document, const struct plot *plots, size_t count)
{
    document_words(document,
                   "<svg viewBox=\"0 0 %zu %d\" preserveAspectRatio=\"none\" height=\"36\" "
                   "width=\"100%%\" aria-hidden=\"true\">",
                   count * BAR_WIDTH, CHART_HEIGHT);
    for (enum shade shade = SHADE_NONE; shade <= SHADE_BAD; shade++) {
        size_t bars = 0;
        for (size_t i = 0; i < count; i++) {
            if (plots[i].badge.shade != shade || isnan(plots[i].height))
                continue;
            if (bars++ == 0)
                document_words(document, "<path class=\"%s\" d=\"", shade_classes[shade]);
            document_words(document, "M%zu %dv-%ldh%dV%dz", i * BAR_WIDTH + 1, CHART_HEIGHT,
                           LEAST_BAR + lround(plots[i].height * (CHART_HEIGHT - LEAST_BAR)),
                           BAR_WIDTH - 2, CHART_HEIGHT);
        }
        buffer_puts(document->out, bars > 0 ? "\"/>" : "");
    }
    buffer_puts(document->out, "</svg>");
}

const struct markup html_markup = {
    .begin = begin,
    .end = "</div>\n</body>\n</html>\n",
    .open = open_part,
    .close = close_part,
    .text = write_text,
    .badge = write_badge,
    .axis = write_axis,
    .strip = write_strip,
    .chart = write_chart,
};

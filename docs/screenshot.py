"""Runs the demo in tmux and draws the browser's screens as SVG files: `make screenshot`."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path

COLUMNS, LINES = 88, 26
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 19, 12
FONT = "'DejaVu Sans Mono', Menlo, Consolas, monospace"

# The keys that lead from one screen to the next, and words that show that it has appeared.
SCENES = {
    "assets": ([], "open incident"),
    "partitions": (["Enter"], "changed"),
    "run": (["Enter"], "source changed"),
    "comparison": (["v"], "BEFORE"),
    "payments": (["1", "/payments", "Enter"], "percentile"),
    "column": (["C"], "median"),
    "backtest": ([":", "amount < 1000", "Enter"], "21 partitions tested"),
}

# Each file's screens, row by row.
PICTURES = {
    "screenshot.svg": [["assets", "column"], ["backtest", "comparison"]],
    "screens.svg": [["partitions"], ["run"], ["comparison"]],
    "workbench.svg": [["column"], ["backtest"]],
}


@dataclass(frozen=True)
class Theme:
    background: str
    foreground: str
    colors: tuple[str, ...]  # the terminal's eight


DARK = Theme(
    "#16181d",
    "#d7dae0",
    ("#16181d", "#f47067", "#6bc46d", "#e3b341", "#6cb6ff", "#dc8cf5", "#56c8d8", "#d7dae0"),
)


@dataclass(frozen=True)
class Pen:
    color: int | None = None
    bold: bool = False
    dim: bool = False
    reverse: bool = False

    def after(self, code: int) -> "Pen":
        """The pen after one parameter of an SGR sequence."""
        if code == 0:
            return Pen()
        if 30 <= code <= 39:
            return replace(self, color=code - 30 if code < 38 else None)
        return replace(
            self,
            bold=code == 1 or (self.bold and code != 22),
            dim=code == 2 or (self.dim and code != 22),
            reverse=code == 7 or (self.reverse and code != 27),
        )


def stretches(capture: str) -> Iterator[tuple[int, int, str, Pen]]:
    """Column, line, text and pen of each stretch of text in tmux's capture."""
    pen = Pen()
    for y, line in enumerate(capture.split("\n")):
        x = 0
        for i, part in enumerate(re.split(r"\x1b\[([0-9;]*)m", line)):
            if i % 2:
                for code in part.split(";"):
                    pen = pen.after(int(code or 0))
            elif part:
                yield x, y, part, pen
                x += len(part)


def block_shape(character: str) -> tuple[float, float, float, float] | None:
    """Top, width, height and opacity of a line or block, in cells: fonts leave gaps in them."""
    if character == "─":
        return 0.5, 1, 0.05, 1
    if (shade := "░▒▓".find(character)) >= 0:
        return 0, 1, 1, 0.3 + 0.25 * shade
    if (eighths := "▁▂▃▄▅▆▇█".find(character) + 1) > 0:
        return 1 - eighths / 8, 1, eighths / 8, 1
    if (eighths := "▏▎▍▌▋▊▉".find(character) + 1) > 0:
        return 0, eighths / 8, 1, 1
    return None


def rectangle(x: float, y: float, width: float, height: float, look: str) -> str:
    return (
        f'<rect x="{MARGIN + x * CELL_WIDTH:g}" y="{MARGIN + y * CELL_HEIGHT:g}"'
        f' width="{width * CELL_WIDTH:g}" height="{height * CELL_HEIGHT:g}" {look}/>'
    )


def draw_stretch(x: int, y: int, text: str, pen: Pen, theme: Theme) -> Iterator[str]:
    ink = theme.foreground if pen.color is None else theme.colors[pen.color]
    if pen.reverse:
        yield rectangle(x, y, len(text), 1, f'fill="{ink}"')
        ink = theme.background
    look = f'fill="{ink}"' + ' opacity=".6"' * pen.dim
    # Each word is placed by itself, so that the columns hold in any font.
    for word in re.finditer(r"[!-~]+|([─-▓])\1*|\S", text):
        left, size = x + word.start(), len(word[0])
        if shape := block_shape(word[0][0]):
            top, width, height, opacity = shape
            yield rectangle(left, y + top, width * size, height, f'{look} fill-opacity="{opacity}"')
        else:
            weight = ' font-weight="bold"' * pen.bold
            yield (
                f'<text x="{MARGIN + left * CELL_WIDTH}" y="{MARGIN + y * CELL_HEIGHT + 14}"'
                f' textLength="{size * CELL_WIDTH}" {look}{weight}>{escape(word[0])}</text>'
            )


def draw(grid: list[list[str]], columns: int, lines: int, theme: Theme) -> str:
    """The captures, row by row."""
    width, height = columns * CELL_WIDTH + 2 * MARGIN, lines * CELL_HEIGHT + 2 * MARGIN
    across = len(grid[0]) * (width + MARGIN) - MARGIN
    down = len(grid) * (height + MARGIN) - MARGIN
    svg = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {across} {down}" width="{across}"'
        f' height="{down}" font-family="{FONT}" font-size="15">'
    ]
    ground = f'<rect width="{width}" height="{height}" rx="8" fill="{theme.background}"/>'
    for y, row in enumerate(grid):
        for x, capture in enumerate(row):
            svg.append(f'<g transform="translate({x * (width + MARGIN)} {y * (height + MARGIN)})">')
            svg.append(ground)
            for stretch in stretches(capture):
                svg.extend(draw_stretch(*stretch, theme))
            svg.append("</g>")
    return "\n".join([*svg, "</svg>\n"])


def tmux(socket: Path, *arguments: str) -> str:
    command = ["tmux", "-u", "-f", "/dev/null", "-S", str(socket), *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def capture_when(socket: Path, words: str) -> str:
    deadline = time.monotonic() + 120
    while words not in (screen := tmux(socket, "capture-pane", "-p")):
        if time.monotonic() > deadline:
            sys.exit(f"'{words}' never appeared on this screen:\n{screen}")
        time.sleep(0.2)
    time.sleep(1)  # for the sources, which are checked in the background
    return tmux(socket, "capture-pane", "-epN")


def main() -> None:
    root = Path(__file__).resolve().parent.parent
    demo = [str(root / name) for name in ("examples/shop/demo.sh", "build/dqview", "build/demo")]
    with tempfile.TemporaryDirectory() as scratch:
        socket = Path(scratch, "tmux")
        command = ["env", "LC_ALL=C.UTF-8", "NO_COLOR=", *demo]
        tmux(socket, "new-session", "-d", "-x", str(COLUMNS), "-y", str(LINES), *command)
        try:
            captures = {}
            for scene, (keys, words) in SCENES.items():
                tmux(socket, "send-keys", *keys)
                captures[scene] = capture_when(socket, words)
        finally:
            tmux(socket, "kill-server")
    for name, rows in PICTURES.items():
        grid = [[captures[scene] for scene in row] for row in rows]
        (root / "docs" / name).write_text(draw(grid, COLUMNS, LINES, DARK), encoding="utf-8")


if __name__ == "__main__":
    main()

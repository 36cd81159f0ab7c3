"""The manual's Python sessions print what it shows. tests/docs_test.c has its commands."""

import doctest
import re
import sys
import types

import pytest
from shop import ROOT

SESSION = re.compile(r"```pycon\n(.*?)```", re.S)
PAGES = [p for p in (ROOT / "README.md", *ROOT.glob("docs/*.md")) if SESSION.search(p.read_text())]


@pytest.fixture
def count_wrong(monkeypatch):
    """Runs a page's sessions as one, in a module of their own."""

    def run(text):
        module = types.ModuleType("manual")
        monkeypatch.setitem(sys.modules, "manual", module)
        source = "\n".join(SESSION.findall(text))
        test = doctest.DocTestParser().get_doctest(source, vars(module), "manual", None, 0)
        failed, attempted = doctest.DocTestRunner().run(test)
        assert attempted
        return failed

    return run


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_a_page_shows_what_python_prints(page, count_wrong):
    assert count_wrong(page.read_text()) == 0


def test_a_wrong_page_is_noticed(count_wrong):
    assert PAGES
    assert count_wrong("```pycon\n>>> 1 + 1\n2\n>>> 1 + 1\n3\n>>> 'abc'\n'a...'\n```") == 2

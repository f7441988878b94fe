"""Reads what a report shows."""

import json

from bs4 import BeautifulSoup


def soup(result):
    return BeautifulSoup((result.folder / "report.html").read_text(encoding="utf-8"), "html.parser")


def methods(result):
    return soup(result).find(id="methods-text").text


def embedded(result):
    return json.loads(soup(result).find(id="data").string)


def rows(page, table):
    return page.eval_on_selector_all(
        f"#table-{table} tbody tr", "rows => rows.map(r => [...r.cells].map(c => c.textContent))"
    )


def marked(page, selector):
    """The numbers of the mentions in the text that match."""
    found = page.eval_on_selector_all(f"#passage {selector}", "s => s.map(m => m.dataset.mention)")
    return set(map(int, found))


def labels(page):
    return dict(
        page.eval_on_selector_all(
            "#passage [data-label]", "s => s.map(m => [+m.dataset.mention, m.dataset.label])"
        )
    )


def choose(page, **choices):
    for name, option in choices.items():
        by = {"value": str(option)} if name == "anaphor" else {"label": option}
        page.locator(f"#text [data-choice={name}]").select_option(**by)


def attributes(page, selector, *names):
    return page.eval_on_selector_all(
        selector, "(found, names) => found.map(e => names.map(n => +e.getAttribute(n)))", names
    )

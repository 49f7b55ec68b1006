"""The report's HTML. `text` is the one way in for a user's names, labels and metadata."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from hornbeam.inspection.formatting import shortened
from hornbeam.inspection.palette import BLUE

# Each rule is scoped to the report, which a notebook puts among its own elements.
_RULES = {
    "": "font:14px/1.45 system-ui,-apple-system,'Segoe UI',Roboto,sans-serif;color:#1f2933;"
    "background:#fff;max-width:1020px;margin:0 auto;padding:24px 28px;box-sizing:border-box",
    "h1": "font-size:24px;font-weight:600;margin:0;color:inherit",
    "h2": "font-size:17px;font-weight:600;margin:30px 0 8px;padding-bottom:5px;color:inherit;"
    "border-bottom:1px solid #d9dee3;break-after:avoid",
    "h3": "font-size:14px;font-weight:600;margin:16px 0 4px;color:inherit;overflow-wrap:anywhere",
    "p": "margin:4px 0 10px;color:#5a6672;overflow-wrap:anywhere",
    "table": "border-collapse:collapse;border:0;margin:6px 0 12px;font:inherit;color:inherit;"
    "table-layout:auto;font-variant-numeric:tabular-nums",
    "tbody tr": "background:none",
    "th,td": "text-align:left;vertical-align:top;padding:4px 22px 4px 0;border:0;"
    "border-bottom:1px solid #eceff2;overflow-wrap:anywhere;max-width:420px",
    "th": "font-weight:500;color:#5a6672",
    "thead th": "vertical-align:bottom;border-color:#d9dee3",
    "tbody th": "min-width:110px",
    ".number": "text-align:right;min-width:64px;max-width:150px",
    ".grid": "display:grid;grid-template-columns:repeat(auto-fill,minmax(280px,1fr));gap:14px 22px;"
    "margin:12px 0;align-items:end",
    ".halves": "display:grid;grid-template-columns:repeat(auto-fit,minmax(360px,1fr));gap:0 32px",
    ".halves table": "width:100%",
    ".halves figure": "max-width:330px;margin-top:16px",
    "figure": "margin:0;break-inside:avoid",
    "figcaption": "font-weight:600;font-size:13px;overflow-wrap:anywhere",
    "svg": "display:block;width:100%;height:auto;font-size:10.5px;fill:#5a6672",
    "i": "display:inline-block;height:10px;border-radius:2px;print-color-adjust:exact",
    ".key span": "display:inline-block;margin-right:16px",
    "summary": "cursor:pointer;color:#5a6672",
}


def text(value: Any, width: int = 120) -> str:
    return escape(shortened(value, width))


def note(sentence: str) -> str:
    return f"<p>{sentence}</p>"


def section(title: str, *parts: str) -> str:
    return f"<section><h2>{title}</h2>{''.join(parts)}</section>" if any(parts) else ""


def subsection(title: str, body: str) -> str:
    return f"<div><h3>{title}</h3>{body}</div>" if body else ""


def grid(figures: Iterable[str], style: str = "grid") -> str:
    return f'<div class="{style}">{body}</div>' if (body := "".join(figures)) else ""


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], numbers: range) -> str:
    """Writes a table of HTML cells. The columns in `numbers` are set to the right."""

    def line(cells: Sequence[str], tag: str) -> str:
        styles = (' class="number"' * (place in numbers) for place in range(len(cells)))
        joined = (f"<{tag}{x}>{cell}</{tag}>" for x, cell in zip(styles, cells, strict=True))
        return f"<tr>{''.join(joined)}</tr>"

    body = "".join(line(row, "td") for row in rows)
    return f"<table><thead>{line(headings, 'th')}</thead><tbody>{body}</tbody></table>"


def facts(values: Mapping[str, Any], width: int = 300) -> str:
    """Writes a table of plain-text values by their plain-text names."""
    rows = (f"<tr><th>{text(k)}</th><td>{text(x, width)}</td></tr>" for k, x in values.items())
    return f"<table><tbody>{''.join(rows)}</tbody></table>" if values else ""


def bar(width: float, colour: str = BLUE) -> str:
    return f'<i style="width:{width:.0f}px;background:{colour}"></i>'


def key(colours: Iterable[tuple[Any, str]]) -> str:
    """Writes a legend of plain-text labels and their colours."""
    items = (f"<span>{bar(10, colour)} {text(label, 60)}</span>" for label, colour in colours)
    return f'<p class="key">{"".join(items)}</p>'


def styled(body: str) -> str:
    """Wraps the report's sections, as a fragment that can stand in any page."""
    rules = "".join(
        ",".join(f"div.hornbeam-report {each}" for each in selectors.split(",")) + f"{{{rule}}}"
        for selectors, rule in _RULES.items()
    )
    # The last two classes stop MathJax 2 and 3 from reading dollar signs as formulas.
    classes = "hornbeam-report tex2jax_ignore mathjax_ignore"
    return f'<style>{rules}</style><div class="{classes}">{body}</div>'


def page(fragment: str) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        f"<title>Model report</title></head><body>{fragment}</body></html>\n"
    )

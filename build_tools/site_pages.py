"""Gathers the site's pages in build/site-pages, where zensical.toml looks for them.

The manual's links are written for the repository, but a site has only one folder. So the README
and CONTRIBUTING.md move in beside the other pages, each source file that a page links to becomes
a page itself, and the links follow.
"""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
MOVED = {ROOT / "README.md": "index.md", ROOT / "CONTRIBUTING.md": "contributing.md"}
# Code is matched first, so that `table[i](x)` in an example is not taken for a link.
CODE_OR_LINK = re.compile(r"^```.*?^```$|`[^`]+`|(?<=\]\()(?P<path>[\w./-]+)(?=[#)])", re.S | re.M)
LANGUAGES = {".h": "c", ".hpp": "cpp", ".inc": "cpp", ".txt": "cmake", ".mk": "make"}


def source_page(source: Path) -> str:
    """Shows a source file as a page, which the search leaves out."""
    language = LANGUAGES.get(source.suffix, source.suffix.removeprefix(".") or "text")
    return (
        "---\nsearch:\n  exclude: true\n---\n\n"
        f"# `{source.relative_to(ROOT).as_posix()}`\n\n"
        f'````{language} linenums="1"\n{source.read_text("utf-8")}\n````\n'
    )


def copy_page(page: Path, folder: Path) -> None:
    """Copies a page and the source files that it links to. A broken link is left to be reported."""

    def relink(match: re.Match[str]) -> str:
        if not match["path"] or not (target := (page.parent / match["path"]).resolve()).is_file():
            return match[0]
        if target in MOVED:
            return MOVED[target]
        if target.is_relative_to(DOCS):
            return target.relative_to(DOCS).as_posix()
        name = f"source/{target.relative_to(ROOT).as_posix().lstrip('.')}.md"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(source_page(target), "utf-8")
        return name

    text = CODE_OR_LINK.sub(relink, page.read_text("utf-8"))
    (folder / MOVED.get(page, page.name)).write_text(text, "utf-8")


def gather(folder: Path) -> None:
    """Replaces the folder with the pages and their pictures."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(DOCS, folder)
    for page in [*MOVED, *DOCS.glob("*.md")]:
        copy_page(page, folder)


if __name__ == "__main__":
    gather(ROOT / "build" / "site-pages")

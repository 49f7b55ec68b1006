"""The manual: its examples run, its links lead somewhere, and its tables agree with the code."""

import os
import re
import runpy
import shlex
import socket
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest

import hornbeam as hb
from hornbeam.losses.kernel_loss import BUILT_IN_LOSSES
from hornbeam.peer_names import NAMES

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
# bindings/tests has the toolchains to run the last three.
NOT_RUN = ("text", "cmake", "java", "js", "pyspark")
# Any other command installs or builds something, or needs data that is not here.
RUNNABLE = re.compile(r"(hornbeam|awk|gzip|cc|curl|gunicorn) |\./\w+( |$)|\w+=\$\(python -c ")


def text_of(page):
    return page.read_text("utf-8")


def prose_of(page):
    return FENCE.sub("", text_of(page))


def commands_in(script):
    """A command goes on past a backslash or an open quote."""
    command = ""
    for line in script.replace("\\\n", " ").splitlines(keepends=True):
        command += line
        try:
            shlex.split(command, comments=True)
        except ValueError:
            continue
        yield command.strip()
        command = ""
    assert not command, "a quote is never closed"


def examples_of(page):
    """Each example's language and code. A shell example is a single command."""
    for language, code in FENCE.findall(text_of(page)):
        assert language in ("python", "c", "sh", *NOT_RUN), f"{page.name} has a {language!r} block"
        if language == "sh":
            yield from (("sh", each) for each in commands_in(code) if RUNNABLE.match(each))
        elif language not in NOT_RUN:
            yield language, code


class Reader(ExitStack):
    """Follows one page, in the current folder."""

    def __init__(self):
        super().__init__()
        self._names = {"__name__": "__main__"}
        self._assignments = []
        self._address = None
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self._environment = os.environ | {"PATH": path, "no_proxy": "*"}

    def python(self, code):
        exec(code, self._names)

    def c(self, code):
        Path("program.c").write_text(code, "utf-8")
        library = Path(hb.get_library())
        strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", f"-I{hb.get_include()}"]
        linked = [str(library), f"-Wl,-rpath,{library.parent}", "-lm"]
        self._run(shlex.join(["cc", *strict, "program.c", *linked, "-o", "strict"]))
        assert self._run("./strict")

    def sh(self, command):
        if re.match(r"\w+=", command):
            self._assignments.append(command)
        elif command.startswith("gunicorn "):
            self._serve(command.removesuffix("&"))
        elif command.startswith("curl "):
            assert "localhost:8000" in command
            assert self._address, "the page has started no server"
            assert '"predictions"' in self._run(command.replace("localhost:8000", self._address))
        else:
            self._run(command)

    def _run(self, command):
        used = [each for each in self._assignments if f"${each.partition('=')[0]}" in command]
        script = ["bash", "-euo", "pipefail", "-c", "\n".join([*used, command])]
        done = subprocess.run(
            script, env=self._environment, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        return done.stdout

    def _serve(self, command):
        """On a free port, where requests wait until the server is ready."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self._address = f"127.0.0.1:{listener.getsockname()[1]}"
            arguments = [*shlex.split(command), f"--bind=fd://{listener.fileno()}"]
            # Recent releases of gunicorn make a control socket in one of these.
            folders = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), os.getcwd())
            server = subprocess.Popen(
                arguments, env=self._environment | folders, pass_fds=[listener.fileno()]
            )
        self.callback(server.wait, 60)
        self.callback(server.terminate)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples_of(page))], ids=lambda page: page.name
)
@pytest.mark.filterwarnings("ignore:.*Any type hint")  # MLflow's own, as it is imported
def test_every_example_runs(page, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "store").as_uri())
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    with Reader() as reader:
        for language, code in examples_of(page):
            getattr(reader, language)(code)


def test_no_hornbeam_command_is_left_out():
    scripts = [
        code for page in PAGES for kind, code in FENCE.findall(text_of(page)) if kind == "sh"
    ]
    commands = [command for script in scripts for command in commands_in(script)]
    ours = [each for each in commands if re.search(r"(^|\| |-m )hornbeam \w", each)]
    assert ours
    assert [each for each in ours if not RUNNABLE.match(each)] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page))


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_exist(page):
    assert [link for link in links_of(page) if not leads_somewhere(link, page)] == []
    paths = re.findall(
        r"`((?:src|csrc|bindings|tests|examples|benchmarks)/[\w./]+)`", prose_of(page)
    )
    assert [path for path in paths if not (ROOT / path).exists()] == []


def table_under(heading, page):
    """The rows, each as the names in backquotes of each cell."""
    section = prose_of(page).partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    rows = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("|")]
    return [[re.findall(r"`([^`]+)`", cell) for cell in row] for row in rows[2:]]


def test_the_readme_lists_every_page():
    table = text_of(ROOT / "README.md").partition("\n## Manual\n")[2]
    listed = {ROOT / path for path in re.findall(r"\(([\w/-]+\.md)\)", table)}
    # api.md lists its own parts.
    assert listed == {page for page in PAGES[1:] if not page.match("api-*.md")}


def test_the_site_lists_every_page():
    menu = tomllib.loads(text_of(ROOT / "zensical.toml"))["project"]["nav"]
    moved = runpy.run_path(str(ROOT / "build_tools" / "site_pages.py"))["MOVED"]
    listed = re.findall(r"[\w-]+\.md", str(menu))
    assert sorted(listed) == sorted(moved.get(page, page.name) for page in PAGES)


def test_the_site_keeps_the_links_that_leave_its_folder(tmp_path):
    runpy.run_path(str(ROOT / "build_tools" / "site_pages.py"))["gather"](tmp_path)
    for page in tmp_path.glob("*.md"):
        assert [link for link in links_of(page) if not leads_somewhere(link, page)] == []
    header = "csrc/runtime/hornbeam.h"
    assert text_of(ROOT / header) in text_of(tmp_path / "source" / f"{header}.md")


def test_the_reference_has_every_public_name():
    """A module's entry shows all of its `__all__`, and a class's entry all its public members."""
    text = "".join(text_of(page) for page in DOCS.glob("api*.md"))
    entries = set(re.findall(r"^::: hornbeam\.(\w+)$", text, re.MULTILINE))
    assert entries == {*hb.__all__, *hb._LAZY_NAMES, *hb._LAZY_MODULES}


def test_the_layout_lists_every_package():
    listed = {path for (path,), _ in table_under("Layout", DOCS / "architecture.md")}
    sources = [*ROOT.glob("src/hornbeam/*/__init__.py"), *ROOT.glob("csrc/*/*.cpp")]
    assert {path.parent.relative_to(ROOT).as_posix() for path in sources} <= listed


def test_the_files_that_repeat_the_parameters_are_current():
    generated = runpy.run_path(str(ROOT / "build_tools" / "parameters.py"))["GENERATED"]
    assert len(generated) == 2
    for path, make in generated.items():
        assert make() == (ROOT / path).read_text("utf-8"), "run build_tools/parameters.py"


def test_the_guide_has_exactly_the_names_that_get_hints():
    rows = table_under("Parameters", DOCS / "peer-names.md")
    guide = {ours: {name for cell in cells for name in cell} for (ours,), *cells in rows}
    assert {name: ours for ours, names in guide.items() for name in names} == NAMES
    for ours, names in guide.items():
        for name in names:
            with pytest.raises(TypeError, match=f"hornbeam's name is '{ours}'"):
                hb.train([[0.0]], [0.0], **{name: 1})


def test_the_guide_has_every_loss_and_only_real_methods():
    assert {row[0][0] for row in table_under("Losses", DOCS / "peer-names.md")} == set(
        BUILT_IN_LOSSES
    )
    cells = [row[0] for row in table_under("Methods", DOCS / "peer-names.md")]
    members = [name.split(".") for cell in cells for name in cell if "." in name]
    owners = {"hb": hb, "model": hb.Model}
    assert members
    assert [name for owner, name in members if not hasattr(owners[owner], name)] == []

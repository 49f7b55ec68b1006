"""The package that `make javascript` builds, in Node and in headless Chromium."""

import datetime
import functools
import json
import queue
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from answers import BUILD, FOLDER, assert_as_in_python
from embedding.cases import NAMES, case

IN_NODE = """import { readFileSync } from "node:fs";
import { report } from "./report.mjs";
console.log(await report(new Uint8Array(readFileSync("default.hbm"))));"""
PAGE = """<!doctype html><meta charset="utf-8"><script type="module">
const content = new Uint8Array(await (await fetch("default.hbm")).arrayBuffer());
const body = await import("./report.mjs").then((x) => x.report(content)).catch((x) => x.stack);
fetch("/", { method: "POST", body });
</script>"""


def literal(value):
    if isinstance(value, datetime.date):
        return f'new Date("{value.isoformat()}")'
    return f"{value}n" if type(value) is int else json.dumps(value)


@pytest.fixture(scope="module")
def site(models, tmp_path_factory):
    folder = shutil.copytree(models, tmp_path_factory.mktemp("site"), dirs_exist_ok=True)
    shutil.copytree(BUILD / "javascript", folder / "hornbeam")
    shutil.copy(FOLDER / "report.mjs", folder)
    objects = (
        ", ".join(f'"{k}": {literal(v)}' for k, v in x.items()) for x in case("default").rows
    )
    rows = ", ".join(f"{{{each}}}" for each in objects)
    cases = ", ".join(f"{name}: rows" for name in NAMES)
    (folder / "rows.mjs").write_text(f"const rows = [{rows}]; export default {{{cases}}};", "utf-8")
    (folder / "index.html").write_text(PAGE)
    return folder


def in_node(site):
    command = ["node", "--input-type=module", "--eval", IN_NODE]
    return subprocess.check_output(command, cwd=site, timeout=120)


def in_chromium(site):
    posted = queue.Queue()

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            posted.put(self.rfile.read(int(self.headers["Content-Length"])))

    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=site)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        # Chromium has no sandbox for root. It is given no way to any other host.
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server"]
        options += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        options += ["--remote-debugging-port=0", f"--user-data-dir={site / 'profile'}"]
        with subprocess.Popen(
            ["chromium", *options, f"http://127.0.0.1:{server.server_port}"]
        ) as browser:
            try:
                return posted.get(timeout=180)
            finally:
                browser.terminate()
                server.shutdown()


@pytest.fixture(scope="module", params=[in_node, in_chromium])
def report(request, site):
    text = request.param(site)
    assert text.startswith(b"{"), text
    return json.loads(text)


@pytest.mark.parametrize("name", NAMES)
def test_javascript_gives_pythons_bits(report, name):
    assert_as_in_python(name, report[name])


def test_gaps_and_names(report):
    found, model, row = report["behaviour"], case("default").model, case("default").rows[1]
    whole, with_gap = model.predict_one(row), model.predict_one(row | {"city": None})
    assert whole != with_gap
    assert found["gaps"] == [with_gap] * 3
    assert (found["spaced"], found["someLack"], found["none"]) == (whole, [with_gap, whole], [])
    assert (found["many"], found["long"], found["isUnchanged"]) == ([whole], with_gap, True)
    assert found["metadata"] == model.metadata
    assert ["times without a zone" in each for each in found["warnings"]] == [True]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("cut", "damaged"),
        ("changed", "damaged"),
        ("empty", "only 0 bytes"),
        ("notBytes", "a URL, a path or bytes"),
        ("absentFile", "absent.hbm"),
        ("absent", "needs the column 'city'"),
        ("wrong", "row 1: column 'member' holds the text '😀'"),
        ("nested", "column 'city' holds a value of type object"),
        ("invalidDate", "column 'placed' holds an invalid Date"),
        ("noRow", "a row must be an object"),
        ("noOutput", "from 0 to 0"),
        ("closed", "the model is closed"),
    ],
)
def test_a_mistake_throws(report, mistake, cause):
    assert cause in report["behaviour"][mistake]


def test_the_package_installs_with_its_types(models, tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    (tmp_path / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--offline", "--install-links", BUILD / "javascript").check_returncode()
    (tmp_path / "main.ts").write_text(f"""import {{ load, type Model }} from "hornbeam";
        const model: Model = await load("{models / "imported.hbm"}");
        const chance: number = model.predict({{ city: "Oslo", "size (m²)": 1, "shop.id": 7 }});
        // @ts-expect-error
        const each: number = model.predict([]);
        console.log(chance);""")
    compiled = run("tsc", "--strict", "--module", "nodenext", "--target", "es2022", "main.ts")
    assert compiled.returncode == 0, compiled.stdout
    assert float(run("node", "main.js").stdout) == case("imported").model.predict_one(
        ["Oslo", 1, 7]
    )

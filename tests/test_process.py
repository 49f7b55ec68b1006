"""hornbeam as a guest in someone else's process."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import hornbeam as hb
from helpers import fit, mixed, smooth
from hornbeam import runtime
from processes import run


def test_a_forked_child_trains_and_scores_as_its_parent():
    result = run("""
        def work():
            return hb.load(fit().to_bytes()).predict(X, n_jobs=2).tobytes()
        before = work()
        if (child := os.fork()) == 0:
            os._exit(work() != before)
        print(os.waitpid(child, 0)[1], work() == before)
    """)
    assert result.stdout == "0 True\n", result.stderr


@pytest.mark.parametrize(
    "work",
    [
        "fit(n_estimators=10**8)",
        "hb.train(np.broadcast_to(y[:, None], (len(y), 10**5)), y, max_bins='exact', n_jobs=2)",
        "model.predict(np.broadcast_to(X[0], (10**9 // 4, 4)), n_jobs=2)",
        "model.explain(np.broadcast_to(X[0], (10**7, 4)), n_jobs=2)",
    ],
    ids=["boosting", "binning", "scoring", "explaining"],
)
def test_ctrl_c_stops_work_that_would_outlast_the_test(work):
    result = run(f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        model = fit(n_estimators=1500)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {work}
        except KeyboardInterrupt:
            print(fit().to_bytes() == model[:20].to_bytes())
    """)
    assert result.stdout == "True\n", result.stderr


def test_threads_share_one_model_and_train_side_by_side():
    frame, (X, y) = mixed(), smooth(20_000)
    model, rows = fit(frame, "y"), frame.to_dict("records")[:200]

    def work(_):
        singles = [model.predict_one(row) for row in rows]
        trained = fit(X, y, n_jobs=2, n_estimators=5)
        singles += [model.predict_leaves([row]).tolist() for row in rows[:50]]
        singles += [model.predict_margin([row]).tolist() for row in rows[:50]]
        return singles, model.predict(frame).tolist(), trained.predict(X, n_jobs=2).tobytes()

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, range(8)))
    assert results == [work(0)] * 8


def test_scoring_imports_neither_training_nor_any_extra(tmp_path):
    fit(*smooth(columns=4)).save(tmp_path / "model")
    result = run(f"""
        model = hb.load({str(tmp_path / "model")!r})
        model.predict(X), model.predict_one([1, 2, 3, 4])
        heavy = ("hornbeam.training", "hornbeam.losses", "pandas", "sklearn", "narwhals", "tqdm")
        print([name for name in heavy if name in sys.modules])
    """)
    assert result.stdout == "[]\n", result.stderr


def test_the_environment_limits_instruction_set_and_threads():
    result = run("print(hb.runtime_info())", HORNBEAM_ISA="baseline", OMP_NUM_THREADS="1")
    assert result.stdout == f"{ {'isa': 'baseline', 'threads': 1, 'version': hb.__version__} }\n"
    assert "must be baseline, avx2 or avx512" in run("", HORNBEAM_ISA="neon").stderr


V1, V2 = "cgroup cgroup rw,cpu,cpuacct", "cgroup2 cgroup2 rw"


@pytest.mark.parametrize(
    ("membership", "system", "root", "quotas", "expected"),
    [
        ("0::/", V2, "/", {"": 150000}, 2),
        ("0::/", V2, "/", {"": "max"}, None),
        ("0::/a/b", V2, "/", {"a": 300000, "a/b": "max", "c": 100000}, 3),
        ("0::/pod/job", V2, "/pod", {"job": 300000, "pod/job": 100000}, 3),
        ("3:cpu,cpuacct:/", V1, "/", {"": 150000}, 2),
        ("3:cpu:/", V1, "/", {"": -1}, None),
        ("3:cpu:/docker/1", V1, "/docker/1", {"": 400000}, 4),
        ("4:memory:/a\n3:cpu:/docker/1/job", V1, "/docker/1", {"job": 200000, "a": 100000}, 2),
        ("3:cpu:/a\\x2db/job", V1, "/a\\134x2db", {"job": 200000}, 2),
        ("3:cpu:/docker/12", V1, "/docker/1", {"": 400000, "2": 100000}, 4),
        ("3:cpu:/", "cgroup cgroup rw,cpuset", "/", {"": 100000}, None),
    ],
)
def test_control_group_quotas(tmp_path, membership, system, root, quotas, expected):
    for group, quota in quotas.items():
        folder = tmp_path / "the mount" / group
        folder.mkdir(parents=True, exist_ok=True)
        v1 = {"cpu.cfs_quota_us": quota, "cpu.cfs_period_us": 100000}
        for name, text in ({"cpu.max": f"{quota} 100000"} if system == V2 else v1).items():
            (folder / name).write_text(f"{text}\n")
    (tmp_path / "cgroup").write_text(membership + "\n")
    (tmp_path / "mountinfo").write_text(
        "21 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
        f"30 21 0:26 {root} {tmp_path}/the\\040mount ro,nosuid master:9 - {system}\n"
    )
    assert runtime.cgroup_quota(str(tmp_path)) == expected


def test_a_quota_limits_the_default_but_not_a_given_count(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(runtime, "cgroup_quota", lambda: 2)
    assert [runtime.thread_count(n) for n in (None, -1, -2, 7)] == [2, 2, 1, 7]


@pytest.mark.skipif(not shutil.which("localedef"), reason="needs localedef to make a locale")
def test_a_decimal_comma_changes_no_file(tmp_path):
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    (tmp_path / "map").write_text(f"<code_set_name> ASCII\nCHARMAP\n{characters}END CHARMAP\n")
    numeric = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    (tmp_path / "source").write_text(numeric)
    command = ["localedef", "-c", "-f", "./map", "-i", "./source", "./comma"]
    subprocess.run(command, cwd=tmp_path, capture_output=True)  # it warns of the other categories
    script = """
        import locale
        X[:, 1] = X[:, 1].round(1)
        before = fit(categorical=[1])
        content = before.to_bytes()
        locale.setlocale(locale.LC_NUMERIC, "comma")
        print(fit(categorical=[1]).to_bytes() == content)
        print(np.array_equal(hb.load(content).predict(X), before.predict(X)), locale.str(1.5))
    """
    result = run(script, LOCPATH=str(tmp_path))
    assert result.stdout == "True\nTrue 1,5\n", result.stderr

"""The interpreter may exit while daemon threads are at work in hornbeam."""

import pytest

from processes import run

# Python ends a daemon thread when it next asks for the GIL. This leaves time for that, first while
# the modules are cleared and then when the interpreter is gone.
LINGER = """
        class Linger:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        sys.modules["linger"] = Linger()
        if sys.platform == "linux":
            libc = ctypes.CDLL(None)
            libc.__cxa_atexit(libc.usleep, ctypes.c_void_p(400_000), None)
"""


@pytest.mark.parametrize(
    "work",
    [
        "model.predict(X)",
        "model.predict(np.broadcast_to(X[0], (10**8, 4)), n_jobs=2)",
        "model.explain(X[:2000])",
        "fit()",
        "hb.train(X[:3000], y[:3000], n_jobs=2)",
        "model.predict_one([Slow(1), 2, 3, 4])",
        "_core.grouped_sums(y, GroupedRows(None, comm=Worker()))",
    ],
    ids=["predict", "long predict", "explain", "train", "default preset", "row", "allreduce"],
)
def test_the_exit_status_is_zero(work):
    result = run(f"""
        import ctypes
        from fractions import Fraction
        from hornbeam import _core
        from hornbeam.distributed.reductions import GroupedRows
        def pause():
            time.sleep(0.01 if threading.current_thread() is threads[0] else 0.5)
        class Slow(Fraction):
            def __float__(self):
                pause()
                return 1.0
        class Worker:
            is_local = False
            total_rows = int
            def row_ranges(self):
                return [(0, len(y), 0)]
            def allreduce(self, values, maxima):
                pause()
        def loop():
            while True:
                {work}
        model = fit()
        threads = [threading.Thread(target=loop, daemon=True) for _ in range(2)]
        for thread in threads:
            thread.start()
        time.sleep(0.2)
        print(all(thread.is_alive() for thread in threads))
        {LINGER}
    """)
    assert (result.returncode, result.stdout, result.stderr) == (0, "True\n", "")


def test_ctrl_c_reaches_a_child_that_another_thread_forked():
    result = run("""
        def fork():
            if child := os.fork():
                return print(os.waitpid(child, 0)[1])
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.alarm(60)
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                model.predict(np.broadcast_to(X[0], (10**9 // 4, 4)), n_jobs=1)
            except KeyboardInterrupt:
                os._exit(0)
        model = fit(n_estimators=500)
        (thread := threading.Thread(target=fork)).start()
        thread.join()
    """)
    assert result.stdout == "0\n", result.stderr

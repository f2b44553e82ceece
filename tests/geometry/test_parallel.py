import dataclasses
import io
import os
import threading
from functools import partial

import joblib
import numpy as np
import pytest

from coneverify import parallel
from coneverify.cones import Circular, Orthant
from coneverify.errors import InputError
from coneverify.geometry import cross_check, intrinsic_volumes, statistical_dimension, sweep_signal
from coneverify.search.maximize import maximize
from tests.geometry.helpers import Rotated


def answers(n_jobs):
    cone, X = Rotated(Orthant(4)), np.cov(np.random.default_rng(0).normal(size=(4, 9)))
    report = cross_check(cone, rng=5, n_jobs=n_jobs)
    return [
        dataclasses.astuple(report),
        intrinsic_volumes(cone, samples=500, rng=5, n_jobs=n_jobs).values.tolist(),
        sweep_signal(Orthant(5), [1, 2], trials=2, restarts=2, rng=5, n_jobs=n_jobs).risk.tolist(),
        maximize(X, Orthant(4), rng=5, n_jobs=n_jobs).point.tolist(),
    ]


@pytest.mark.parametrize(("backend", "n_jobs"), [("threading", 3), ("loky", 2)])
def test_the_answer_does_not_depend_on_the_workers(backend, n_jobs):
    with joblib.parallel_config(backend=backend):
        assert answers(n_jobs) == answers(1)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as link,
    ):
        yield link


def test_a_dask_cluster_gives_the_same_answer(client):
    expected = answers(1)
    with joblib.parallel_config(backend="dask"):
        assert os.getpid() not in parallel.parallel_map(lambda _: os.getpid(), range(4))
        assert answers(1) == expected


class StopsOneWorker(Rotated):
    """Ends the worker process that is asked for a second chunk first, in the middle of that task."""

    def __init__(self, cone, folder):
        super().__init__(cone)
        self.folder, self.client_pid = folder, os.getpid()

    def _project(self, batch):
        seen = self.folder / str(os.getpid())
        if os.getpid() != self.client_pid and seen.exists():
            try:
                (self.folder / "stopped").touch(exist_ok=False)
                os._exit(1)
            except FileExistsError:
                pass
        seen.touch()
        return super()._project(batch)


def test_a_worker_may_stop_midway(client, tmp_path):
    run = partial(
        statistical_dimension, StopsOneWorker(Circular(30, 0.5), tmp_path), samples=2000, rng=1
    )
    expected = dataclasses.astuple(run())
    with joblib.parallel_config(backend="dask"):
        assert dataclasses.astuple(run()) == expected
    assert (tmp_path / "stopped").exists()


def test_results_keep_their_order_when_later_tasks_finish_first():
    last_done = threading.Event()

    def task(index):
        last_done.set() if index else last_done.wait(30)
        return index

    with joblib.parallel_config(backend="threading"):
        assert parallel.parallel_map(task, [0, 1], n_jobs=2) == [0, 1]


@pytest.mark.parametrize(
    ("terminal", "quiet", "shown"), [(True, -1, True), (False, -1, False), (True, 1e9, False)]
)
def test_progress_is_shown_only_for_long_work_on_a_terminal(
    monkeypatch, capsys, terminal, quiet, shown
):
    stderr = io.StringIO()
    stderr.isatty = lambda: terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", stderr)
    monkeypatch.setattr(parallel, "_QUIET_SECONDS", quiet)
    assert parallel.parallel_map(abs, [-1, -2, -3], description="counting") == [1, 2, 3]
    assert ("counting" in stderr.getvalue()) == shown
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("rng", [-1, 0.5, "seed"])
def test_a_bad_rng_is_named(rng):
    with pytest.raises(InputError, match="rng must be"):
        parallel.generator(rng)

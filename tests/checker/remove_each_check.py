"""Disable each check of the checker in turn, and list those that no test misses.

    python tests/checker/remove_each_check.py

A check is a call of `require`, `expect`, `limit` or `spend`. One run of the tests records which of them
trip each check. Those tests are then run again without it, in a child process.
"""

import ast
import importlib
import os
import resource
import signal
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

from coneverify.checker import outcome

ROOT = Path(__file__).parents[2]
SOURCES = sorted((ROOT / "coneverify" / "checker").glob("*.py"))
TESTS = [ROOT / "tests" / "checker", *(ROOT / "tests" / "global_proofs").glob("test_*_rule.py")]
CHECKS = ("require", "expect", "limit")
SECONDS, BYTES = 5, 3 * 2**30  # without a limit, a test fails by running out of these


def call_sites():
    for file in SOURCES:
        for node in ast.walk(ast.parse(file.read_bytes())):
            name = isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2]
            if name in (*CHECKS, "spend"):
                yield file.name, node.lineno


def passes(item):
    return not any(report.failed for report in runtestprotocol(item, log=False))


class Remover:
    def __init__(self):
        self.disabled, self.item, self.tripped_by = None, None, defaultdict(dict)
        outcome.Meter.spend = self.switchable(outcome.Meter.spend)
        replacements = {name: self.switchable(getattr(outcome, name)) for name in CHECKS}
        for file in SOURCES:
            names = vars(importlib.import_module(f"coneverify.checker.{file.stem}"))
            names.update({name: replacements[name] for name in CHECKS if name in names})

    def switchable(self, check):
        def call(*arguments):
            caller = sys._getframe(1)
            site = Path(caller.f_code.co_filename).name, caller.f_lineno
            try:
                return None if site == self.disabled else check(*arguments)
            except Exception:
                self.tripped_by[site][self.item] = None
                raise

        return call

    def is_missed(self, site):
        if child := os.fork():
            return os.waitpid(child, 0)[1] != 0
        self.disabled = site
        resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
        for item in list(self.tripped_by[site]):
            signal.setitimer(signal.ITIMER_PROF, SECONDS)
            if not passes(item):
                os._exit(1)
        os._exit(0)

    def pytest_runtestloop(self, session):
        for self.item in session.items:
            if not passes(self.item):
                pytest.exit(f"{self.item.nodeid} fails with every check in place", 2)
        sites = sorted(call_sites())
        unmissed = [site for site in sites if not self.is_missed(site)]
        lines = [f"no test misses {name}:{line}" for name, line in unmissed]
        summary = f"{len(sites) - len(unmissed)} of {len(sites)} checks are covered"
        pytest.exit("\n".join([summary, *lines]), int(bool(unmissed)))


if __name__ == "__main__":
    # The seeded searches are left out: each check is to have a test of its own.
    sys.exit(pytest.main([*map(str, TESTS), "-q", "-k", "not seeded"], plugins=[Remover()]))

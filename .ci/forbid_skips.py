"""A pytest plugin that turns skips into failures, so that CI notices a missing dependency."""

import os
from collections.abc import Generator
from typing import TypeVar

import pytest

Report = TypeVar("Report", pytest.CollectReport, pytest.TestReport)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report() -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    """Fail a module that is skipped during collection."""
    return _fail_unexpected_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Fail a test that is skipped."""
    return _fail_unexpected_skip((yield))


def _fail_unexpected_skip(report: Report) -> Report:
    if report.skipped and isinstance(report.longrepr, tuple):
        reason = report.longrepr[2]
        if not _is_skip_expected(reason):
            report.outcome = "failed"
            report.longrepr = f"CI allows no skips. {reason}"
    return report


def _is_skip_expected(reason: str) -> bool:
    """Return whether the skip is for absent corpora, or because permissions do not limit root."""
    lacks_corpora = "ARTICULENS_DATA" in reason and not os.environ.get("ARTICULENS_DATA")
    return lacks_corpora or ("may write anywhere" in reason and os.geteuid() == 0)

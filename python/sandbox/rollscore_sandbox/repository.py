"""Runs a repository's tests on a changed copy of it."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Optional, TypedDict
from xml.etree import ElementTree

from . import trees
from .report import Report


class Repository(TypedDict):
    # The repository as it was, the tree to start from, and the empty folder to work in.
    original: str
    changed: str
    tree: str
    patch: Optional[str]  # noqa: UP045
    test_files: list[str]
    command: str


def test(request: Repository, owner: int | None, confine: Callable[[], None], report: Report) -> int:
    tree, is_test_file = request["tree"], trees.matcher(request["test_files"])
    private = tempfile.mkdtemp(dir=os.getcwd())
    stash, results = f"{private}/tests", f"{private}/results.xml"
    os.mkdir(stash)
    # Only the user who started rollscore may be able to read the repository.
    trees.copy(request["original"], stash, owner, is_test_file)
    report.start()
    try:
        trees.copy(request["changed"], tree, owner)
    except (OSError, RecursionError) as error:
        report.add("error", f"the tree cannot be copied: {error}")
        return 0
    report.add("loaded")
    if owner is not None:
        for folder in (private, tree):
            os.chown(folder, owner, owner)
    confine()
    os.chdir(tree)

    environment = {
        "PATH": f"{os.path.dirname(sys.executable)}:/usr/local/bin:/usr/bin:/bin",
        "HOME": private,
        "LANG": "C.UTF-8",
        "OMP_NUM_THREADS": "1",
        "PYTHONHASHSEED": "0",
        "PYTEST_ADDOPTS": f"-rA --junitxml={results}",
    }
    refusal = request["patch"] is not None and _apply(request["patch"], tree, environment)
    if refusal:
        report.add("not_applied", refusal)
        return 0
    trees.remove(tree, is_test_file)
    trees.copy(stash, tree, None)
    subprocess.run(["bash", "-c", request["command"]], env=environment, stderr=subprocess.STDOUT, check=False)
    with contextlib.suppress(OSError, ElementTree.ParseError):
        for name in _passed(results):
            report.add("passed", name)
        report.add("finished")
    return 0


def _apply(patch: str, tree: str, environment: dict[str, str]) -> str:
    """Says why not, if it cannot. Later tries forgive miscounted hunks, missing prefixes and Windows' line ends."""
    refusals = []
    tidied = patch.replace("\r\n", "\n").rstrip("\n") + "\n"
    for text, flags in ((patch, []), (tidied, ["--recount"]), (tidied, ["--recount", "-p0"])):
        applied = subprocess.run(
            ["git", "apply", "--whitespace=nowarn", *flags],
            input=text.encode(errors="replace"),
            capture_output=True,
            env={**environment, "GIT_CEILING_DIRECTORIES": os.path.dirname(tree)},
            check=False,
        )
        if applied.returncode == 0:
            return ""
        refusals.append(" ".join(applied.stderr.decode(errors="replace").split()) or "git refused it")
    return refusals[0]


def _passed(results: str) -> list[str]:
    return [
        case.get("name", "")
        for case in ElementTree.parse(results).iter("testcase")
        if not any(part.tag in ("failure", "error", "skipped") for part in case)
    ]

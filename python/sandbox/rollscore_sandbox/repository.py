"""Runs a repository's tests on a changed copy of it."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Optional, TypedDict

from . import changes, trees
from .confine import Setup
from .report import Report

_PACKAGE = Path(__file__).parent
_READ_BYTES = 2**16


class Repository(TypedDict):
    # The repository as it was, the tree to start from, and the empty folder to work in.
    original: str
    changed: str
    tree: str
    patch: Optional[str]  # noqa: UP045
    test_files: list[str]
    command: str


def test(request: Repository, setup: Setup, confine: Callable[[], None], report: Report) -> int:
    tree, is_test_file, owner = request["tree"], trees.matcher(request["test_files"]), setup["user"]
    private = tempfile.mkdtemp(dir=os.getcwd())
    stash = f"{private}/tests"
    os.mkdir(stash)
    # Only the user who started rollscore may be able to read the repository.
    trees.copy(request["original"], stash, owner, is_test_file)
    before = changes.Before(request["original"])
    plugin = (_PACKAGE / "guard.py").read_text()
    if setup["landlock"] is not None:
        plugin += f"exec({(_PACKAGE / 'semaphores.py').read_text() + 'keep_out_of_shared_folder()'!r}, {{}})\n"
    report.start()
    try:
        trees.copy(request["changed"], tree, owner)
    except (OSError, RecursionError) as error:
        report.add("error", f"the tree cannot be copied: {error}")
        return 0
    # Bubblewrap has mounted it.
    if os.path.isdir(f"{request['original']}/.venv") and not os.path.exists(f"{tree}/.venv"):
        os.symlink(f"{request['original']}/.venv", f"{tree}/.venv")
    report.add("loaded")
    if owner is not None:
        for folder in (private, tree):
            os.chown(folder, owner, owner)
    confine()
    os.chdir(tree)

    environment = {
        "PATH": f"{os.path.dirname(sys.executable)}:/usr/local/bin:/usr/bin:/bin",
        "HOME": private,
        "TMPDIR": setup["scratch"][0],
        "USER": "nobody",
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "OMP_NUM_THREADS": "1",
        "PYTHONHASHSEED": "0",
    }
    refusal = request["patch"] is not None and _apply(request["patch"], tree, environment)
    if refusal:
        report.add("not_applied", refusal)
        return 0
    trees.remove(tree, is_test_file)
    before.remove_shadows(tree)
    trees.copy(stash, tree, None)
    added = before.added_lines(tree)
    if (wildcard := changes.borrowed_wildcard(added)) is not None:
        report.add("tampered", wildcard)
        return 0

    reports, name = f"{private}/reports", f"guard_{os.urandom(8).hex()}"
    settings = {
        "reports": reports,
        "names": before.names(),
        "added": {path: list(lines) for path, lines in added.items()},
    }
    source = plugin.replace('SETTINGS = "{}"', f"SETTINGS = {json.dumps(settings)!r}")
    # A command may set its own PYTHONPATH, which is then most often one of the last two.
    for folder in (private, tree, f"{tree}/src"):
        if os.path.isdir(folder) and not os.path.islink(folder):
            Path(folder, f"{name}.py").write_text(source)
    # Away from its own path, the copy is not what an editable install leads to.
    paths = [private] if setup["landlock"] is None else [private, tree, f"{tree}/src"]
    environment.update(PYTHONPATH=os.pathsep.join(paths), PYTEST_ADDOPTS=f"-rA -p {name}")
    _pass_on(_run(request["command"], environment, reports), report)
    return 0


def _run(command: str, environment: dict[str, str], reports: str) -> list[bytes]:
    """Gives the guard's reports. They come through a pipe, so that none can be taken back."""
    os.mkfifo(reports)
    received = bytearray()
    with open(reports, "r+b", buffering=0) as pipe:
        end = os.urandom(16).hex().encode()

        def receive() -> None:
            while end not in received[-2 * _READ_BYTES :]:
                received.extend(pipe.read(_READ_BYTES) or b"")

        receiver = threading.Thread(target=receive, daemon=True)
        receiver.start()
        subprocess.run(["bash", "-c", command], env=environment, stderr=subprocess.STDOUT, check=False)
        pipe.write(end)
        receiver.join()
    return bytes(received).partition(end)[0].splitlines()


def _pass_on(lines: list[bytes], report: Report) -> None:
    """Each pytest signs with a key of its own. They have finished only if every one that started has said so."""
    running: dict[str, bool] = {}
    for line in lines:
        try:
            key, outcome, detail = map(str, json.loads(line))
        except (ValueError, TypeError, RecursionError):
            continue
        if outcome in ("started", "finished"):
            running[key] = outcome == "started"
        elif outcome in ("passed", "failed", "tampered") and running.get(key):
            report.add(outcome, detail)
    if running and not any(running.values()):
        report.add("finished")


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

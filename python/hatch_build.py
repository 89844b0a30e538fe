"""Puts the built command into the wheel, with the Node that built it, so that its users need neither Node nor npm."""

from __future__ import annotations

import json
import platform
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

CHECKOUT = Path(__file__).resolve().parents[1]
PRODUCT = "rollscore/_product"
OWN_FILES = ("package.json", "dist/**/*", "python/host/**/*.py", "python/sandbox/**/*.py", "python/sandbox/etc/*")
# Types, the dependencies' own tests and sources, builds for single versions of Node, and other sizes of one model.
UNUSED = re.compile(
    r"\.(?:map|[cm]?ts)$|^node_modules/(?:(?:bintrees|fastify|pino)/(?:test|docs)|lmdb/dependencies/.*\.(?:c|h|cpp)$)"
    r"|/node\.abi\d+\.|/eld/src/ngrams/(?!small)"
)
LEAST_NODE = [20, 12]
DESCRIBE_NODE = "JSON.stringify([process.execPath, process.versions.node, process.config.variables])"
HOW_TO_GET_NODE = """
It is needed only to build, and needs no root: unpack the archive for your system from https://nodejs.org/en/download
into any folder, put its `bin` first on PATH, and run pip again. nvm installs the same archives.
A wheel that was built elsewhere, by `npm run wheel -- DIR`, installs without Node."""


class ProductHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        # An editable install runs the checkout's own build.
        if version == "editable":
            return
        node = _portable_node()
        subprocess.run([node, "scripts/setup.mjs"], cwd=CHECKOUT, check=True)
        files = {path: path.relative_to(CHECKOUT).as_posix() for path in (*_own_files(), *_dependencies())}
        wanted = {path: name for path, name in files.items() if path.is_file() and not UNUSED.search(name)}
        included = {str(path): f"{PRODUCT}/{name}" for path, name in wanted.items()}
        included.update({str(node): f"{PRODUCT}/node/node", str(_licence_of(node)): f"{PRODUCT}/node/LICENSE"})
        build_data.update(force_include=included, pure_python=False, tag=f"py3-none-{_platform_tag(node)}")


def _portable_node() -> Path:
    needed = f"building rollscore needs Node {'.'.join(map(str, LEAST_NODE))} or later"
    if shutil.which("node") is None or shutil.which("npm") is None:
        raise SystemExit(f"{needed}, with npm, and PATH lacks them.{HOW_TO_GET_NODE}")
    path, version, built_with = json.loads(subprocess.check_output(["node", "-p", DESCRIBE_NODE]))
    if [int(part) for part in version.split(".")[:2]] < LEAST_NODE:
        raise SystemExit(f"{needed}, and {path} is {version}.{HOW_TO_GET_NODE}")
    if any(name.startswith("node_shared") and value in (True, "true") for name, value in built_with.items()):
        raise SystemExit(f"{needed} as one file, and {path} needs libraries of its own.{HOW_TO_GET_NODE}")
    return Path(path).resolve()


def _licence_of(node: Path) -> Path:
    for place in ("LICENSE", "share/doc/nodejs/LICENSE", "share/doc/node/LICENSE"):
        if (licence := node.parents[1] / place).is_file():
            return licence
    raise SystemExit(f"the wheel must carry Node's licence, and {node} came without one.{HOW_TO_GET_NODE}")


def _own_files() -> Iterator[Path]:
    for pattern in OWN_FILES:
        yield from CHECKOUT.glob(pattern)


def _dependencies() -> Iterator[Path]:
    listed = subprocess.check_output(["npm", "ls", "--omit=dev", "--all", "--parseable"], cwd=CHECKOUT, text=True)
    # The first is the checkout itself. A package's own node_modules are listed apart, where they are needed.
    for package in map(Path, listed.splitlines()[1:]):
        yield from (path for path in package.rglob("*") if "node_modules" not in path.relative_to(package).parts)


def _platform_tag(node: Path) -> str:
    """With glibc, the oldest version that Node can run on."""
    minors = [int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", node.read_bytes())]
    if minors and platform.libc_ver()[0] == "glibc":
        return f"manylinux_2_{max(minors)}_{platform.machine()}"
    if release := platform.mac_ver()[0]:
        return f"macosx_{release.split('.')[0]}_0_{platform.machine()}"
    return re.sub(r"[-.]", "_", sysconfig.get_platform())

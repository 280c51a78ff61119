"""What is linked into the binary, and under which terms.

The crates come from `cargo tree`: `cargo metadata`, which most SBOM tools go by, also lists those that only
the tests' features switch on.
"""

import html
import json
import re
import subprocess
import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

LICENCE_FILE = re.compile(r"((un)?licen[cs]e|copying|copyright|notice)(?!.*\.rs$)", re.IGNORECASE)
SYSTEM_LICENCES = Path("/usr/share/common-licenses")


@dataclass
class Component:
    name: str
    version: str | None
    licence: str | None
    texts: list[str] = field(default_factory=list)
    kind: str = "generic"
    sha256: str | None = None
    dependencies: set[str] = field(default_factory=set)

    @property
    def purl(self) -> str:
        return f"pkg:{self.kind}/{self.name}" + (f"@{quote(self.version)}" if self.version else "")


def output(*command: str) -> str:
    return subprocess.check_output(command, encoding="utf-8")


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


class Toolchain:
    """Rust ships its library's notices, and the standard texts of common licences."""

    def __init__(self) -> None:
        self.version = output("rustc", "--version").split()[1]
        docs = Path(output("rustc", "--print", "sysroot").strip()) / "share/doc/rust"
        if not (page := docs / "COPYRIGHT-library.html").is_file():
            sys.exit(f"{page} is missing: use a Rust toolchain from rustup")
        self.notices = re.sub(r"\n\s*\n", "\n\n", html.unescape(re.sub(r"<[^>]*>", "", read(page))))
        self.licences = {path.stem: read(path) for path in sorted(docs.glob("licenses/*.txt"))}

    def standard_texts(self, expression: str) -> list[str]:
        """Enough texts to satisfy an SPDX expression, or none."""
        known = {path.name: read(path) for path in SYSTEM_LICENCES.glob("*")} | self.licences
        words = re.findall(r"[^\s()]+", expression)
        names = [word for word in words if word not in ("AND", "OR", "WITH")]
        texts = [known[name] for name in names if name in known]
        is_a_choice = not {"AND", "WITH"} & set(words)
        return texts if is_a_choice or len(texts) == len(names) else []


def crate(package: dict[str, Any], toolchain: Toolchain) -> Component:
    folder = Path(package["manifest_path"]).parent
    # Older crates write a slash for OR.
    licence = package["license"] and re.sub(r"\s*/\s*", " OR ", package["license"])
    own = {path for path in folder.iterdir() if LICENCE_FILE.match(path.name)}
    if package["license_file"]:
        own.add(folder / package["license_file"])
    # Code that the crate took from elsewhere keeps its licence in a subfolder.
    nested = {path for path in folder.rglob("*") if LICENCE_FILE.match(path.name)}
    files = sorted(file for path in own | nested for file in [path, *path.glob("*")] if file.is_file())
    texts = [read(file) for file in files]
    if all(path.name.upper().startswith("NOTICE") for path in own):
        if not (standard := toolchain.standard_texts(licence or "")):
            sys.exit(f"{package['name']} {package['version']} has no licence text, and none is known for it")
        texts += standard
    return Component(package["name"], package["version"], licence, texts, "cargo")


def sqlite(bindings: dict[str, Any]) -> Component:
    header = read(Path(bindings["manifest_path"]).with_name("sqlite3") / "sqlite3.h")
    [version] = re.findall(r'#define SQLITE_VERSION +"(.*)"', header)
    dedication = re.sub(r"(?m)^/?\*+ ?", "", header.split("\n*****")[0])
    return Component("sqlite", version, "blessing", [dedication])


def page_libraries(root: Path) -> list[Component]:
    """The status page's. A test holds each copy against the version that is read here."""

    def library(folder: Path) -> Component:
        lock = json.loads(read(root / "tests/node/package-lock.json"))
        package = lock["packages"][f"node_modules/{folder.name}"]
        return Component(
            folder.name, package["version"], package["license"], [read(folder / "LICENSE")], "npm"
        )

    return [library(folder) for folder in sorted(root.glob("src/admin/vendor/*"))]


def glibc() -> Component:
    debian = [Path("/usr/share/doc/libc6/copyright"), SYSTEM_LICENCES / "LGPL-2.1"]
    files = debian if all(map(Path.is_file, debian)) else sorted(Path("/usr/share/licenses/glibc").glob("*"))
    if not files:
        sys.exit(f"glibc's licence is neither in {debian[0]} nor in /usr/share/licenses/glibc")
    # The distribution's own revision tells which source goes with the binary.
    build = output("ldd", "--version").splitlines()[0].removeprefix("ldd ")
    version = output("getconf", "GNU_LIBC_VERSION").split()[1]
    texts = [f"The GNU C Library is linked statically. Its build: {build}", *map(read, files)]
    return Component("glibc", version, "LGPL-2.1-or-later", texts)


def runtime(toolchain: Toolchain) -> list[Component]:
    named = [
        text for name, text in toolchain.licences.items() if re.search(rf"\b{name}\b", toolchain.notices)
    ]
    gcc = "GPL-3.0-or-later WITH GCC-exception-3.1"
    return [
        Component("rust-std", toolchain.version, "MIT OR Apache-2.0", [toolchain.notices, *named]),
        glibc(),
        Component("libgcc", None, gcc, toolchain.standard_texts(gcc)),
    ]


def linked(target: str, features: str) -> tuple[Component, list[Component]]:
    """The package in the working directory, and all else that its binary holds."""
    toolchain = Toolchain()
    selection = ["--locked", "--features", features]
    metadata = json.loads(
        output("cargo", "metadata", "--format-version=1", "--filter-platform", target, *selection)
    )
    packages = {(package["name"], package["version"]): package for package in metadata["packages"]}
    lock = tomllib.loads(read(Path(metadata["workspace_root"]) / "Cargo.lock"))
    checksums = {(entry["name"], entry["version"]): entry.get("checksum") for entry in lock["package"]}
    style = ["--edges=normal,no-proc-macro", "--prefix=depth", "--color=never"]
    tree = output("cargo", "tree", "--target", target, *style, *selection)
    (_, name, version), *rows = re.findall(r"(?m)^(\d+)(\S+) v(\S+)", tree)

    root = Component(name, version, None, kind="cargo")
    others = runtime(toolchain) + page_libraries(Path(metadata["workspace_root"]))
    root.dependencies = {component.purl for component in others}
    crates: dict[tuple[str, str], Component] = {}
    ancestors = [root]
    for depth, name, version in rows:
        key = (name, version)
        if key not in crates:
            crates[key] = crate(packages[key], toolchain)
            crates[key].sha256 = checksums[key]
            if packages[key]["links"] == "sqlite3":
                others.append(sqlite(packages[key]))
                crates[key].dependencies.add(others[-1].purl)
        ancestors[int(depth) :] = [crates[key]]
        ancestors[-2].dependencies.add(crates[key].purl)
    return root, [crates[key] for key in sorted(crates)] + others

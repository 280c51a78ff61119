"""What release/build leaves in dist/. Run it first, then `pytest -m release`."""

import json
import os
import platform
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest
from anthropic import Anthropic

import harness
from conversation import ANSWER, KEY, assert_counted, converse, request

pytestmark = pytest.mark.release

DIST = harness.ROOT / "dist"
VERSION = tomllib.loads((harness.ROOT / "Cargo.toml").read_text())["package"]["version"]
TARGET = f"{platform.machine()}-unknown-linux-gnu"
NAME = f"ptc-gateway-{VERSION}-{TARGET}"
NOTICES = "THIRD-PARTY-NOTICES.txt"


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def artefact(pattern):
    found = list(DIST.glob(pattern))
    assert len(found) == 1, f"dist/ should hold one {pattern}: run release/build"
    return found[0]


def member(files, suffix):
    [content] = [content for name, content in files.items() if name.endswith(suffix)]
    return content


@pytest.fixture(scope="module")
def wheel():
    with zipfile.ZipFile(artefact("*.whl")) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def tarball():
    with tarfile.open(artefact(f"{NAME}.tar.gz")) as archive:
        return {entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()}


@pytest.fixture(scope="module")
def sbom():
    return json.loads(artefact(f"{NAME}.cdx.json").read_text())


@pytest.fixture(scope="module")
def crates(sbom):
    return {(c["name"], c["version"]) for c in sbom["components"] if c["purl"].startswith("pkg:cargo/")}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    output("tar", "-xzf", artefact("*.tar.gz"), cwd=folder)
    return folder / NAME


def test_the_installed_wheel_serves_a_run(api, tmp_path, monkeypatch):
    assert not tmp_path.is_relative_to(harness.ROOT)
    scripts = tmp_path / "venv/bin"
    output(sys.executable, "-m", "venv", scripts.parent)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(scripts))
    assert shutil.which("cargo") is None
    output("pip", "install", "--no-index", "--disable-pip-version-check", artefact("*.whl"))
    assert output("ptc-gateway", "--version") == f"ptc-gateway {VERSION}\n"

    monkeypatch.setattr(harness, "TARGET", scripts)
    with harness.gateway(api.url) as gateway, Anthropic(base_url=gateway.url, api_key=KEY) as client:
        assert Path(f"/proc/{gateway.process.child.pid}/exe").samefile(scripts / "ptc-gateway")
        assert converse(client, request()).content[-1].text == ANSWER
        assert_counted(gateway, api, {})
        assert gateway.outcomes() == {"ok": 3}


@pytest.mark.parametrize("libc", ["manylinux_2_17", "manylinux2014", "musllinux_1_1"])
def test_pip_takes_the_wheel_for_either_c_library(libc, tmp_path):
    flags = ["--no-index", "--no-deps", "--platform", f"{libc}_{platform.machine()}", "--target", tmp_path]
    output(sys.executable, "-m", "pip", "install", *flags, artefact("*.whl"))


def test_the_wheel_is_private_and_names_no_licence(wheel):
    headers = member(wheel, "/METADATA").decode().split("\n\n")[0].splitlines()
    assert {f"Version: {VERSION}", "Classifier: Private :: Do Not Upload"} <= set(headers)
    assert [header for header in headers if re.match("License|Classifier: License", header)] == []


def test_the_wheel_and_the_tarball_hold_the_same_files(wheel, tarball):
    files = [NOTICES, "README.md", "config/ptc-gateway.toml", "ptc-gateway"]
    assert list(tarball) == sorted(f"{NAME}/{file}" for file in files)
    assert member(tarball, "/ptc-gateway") == member(wheel, "/scripts/ptc-gateway")
    assert member(tarball, NOTICES) == member(wheel, NOTICES) == artefact(NOTICES).read_bytes()
    assert member(wheel, ".cdx.json") == artefact("*.cdx.json").read_bytes()


def test_the_tarball_tells_nothing_of_its_builder():
    with tarfile.open(artefact("*.tar.gz")) as archive:
        assert {(e.uid, e.gid, e.uname, e.gname) for e in archive} == {(0, 0, "", "")}
        assert {e.mtime for e in archive} == {int(os.environ.get("SOURCE_DATE_EPOCH", 315532800))}
    # gzip's own time.
    assert artefact("*.tar.gz").read_bytes()[4:8] == bytes(4)


def test_the_binary_is_static(unpacked):
    headers = output("readelf", "--program-headers", "--dynamic", unpacked / "ptc-gateway")
    assert "LOAD" in headers
    assert not re.search("INTERP|NEEDED", headers)


def test_the_binary_needs_no_library_and_no_name_service_of_the_host(api, unpacked, tmp_path):
    shutil.copy(unpacked / "ptc-gateway", tmp_path)
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/hosts").write_text("127.0.0.1 api.localhost\n")
    # A binary that obeyed this would not read the file above.
    (tmp_path / "etc/nsswitch.conf").write_text("hosts: myhostname\n")
    confined = ["unshare", "--map-root-user", f"--root={tmp_path}", "/ptc-gateway", "serve"]
    upstream = api.url.replace("127.0.0.1", "api.localhost")
    flags = ["--upstream", upstream, "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]
    with harness.running(*confined, *flags) as process:
        address = process.prints(r"listening listen=(\S+) ")[1]
        with Anthropic(base_url=f"http://{address}", api_key=KEY, max_retries=0) as client:
            assert converse(client, request()).content[-1].text == ANSWER


def test_the_binary_exports_spans(api, unpacked, monkeypatch):
    monkeypatch.setattr(harness, "TARGET", unpacked)
    with socket.create_server(("127.0.0.1", 0)) as collector:
        collector.settimeout(harness.PATIENCE_SECONDS)
        endpoint = f"http://127.0.0.1:{collector.getsockname()[1]}"
        with (
            harness.gateway(
                api.url, OTEL_EXPORTER_OTLP_ENDPOINT=endpoint, OTEL_BSP_SCHEDULE_DELAY="10"
            ) as gateway,
            Anthropic(base_url=gateway.url, api_key=KEY) as client,
        ):
            client.messages.create(**request())
            with collector.accept()[0] as connection, connection.makefile("rb") as received:
                assert received.readline().startswith(b"POST /v1/traces ")


def test_the_checksums_cover_every_file():
    report = output("sha256sum", "--strict", "-c", artefact("SHA256SUMS"), cwd=DIST, env={"LC_ALL": "C"})
    others = {f"{file.name}: OK" for file in DIST.iterdir() if file.name != "SHA256SUMS"}
    assert set(report.splitlines()) == others


def test_the_sbom_lists_the_crates_of_the_images_build(crates):
    [features] = re.findall(r"--features (\S+)", (harness.ROOT / "deploy/Dockerfile").read_text())
    flags = f"--locked --features {features} --target {TARGET} --edges normal,no-proc-macro --prefix none"
    tree = output("cargo", "tree", *flags.split(), cwd=harness.ROOT)
    assert crates == set(re.findall(r"(?m)^(\S+) v(\S+)", tree)) - {("ptc-gateway", VERSION)}
    assert not {name for name, _ in crates} & {"criterion", "insta", "proptest"}


def test_the_sbom_has_every_crate_that_the_binary_names(crates, tarball):
    named = {name.decode() for name in re.findall(rb"/crates/([\w.+-]+)/", member(tarball, "/ptc-gateway"))}
    assert len(named) > 20
    assert named <= {f"{name}-{version}" for name, version in crates}


def test_everything_in_the_sbom_is_a_dependency(sbom):
    needed = {ref for entry in sbom["dependencies"] for ref in entry["dependsOn"]}
    assert needed == {component["bom-ref"] for component in sbom["components"]}


def test_the_notices_have_a_text_for_everything_in_the_sbom(sbom):
    listing, *rest = re.split(r"\n=+\nText (\d+)\n=+\n", artefact(NOTICES).read_text())
    texts = dict(zip(rest[::2], rest[1::2], strict=True))
    terms = {
        title: "".join(texts[number] for number in numbers.split(", "))
        for title, numbers in re.findall(r"(?m)^(.+?): .* \[(.+)\]$", listing)
    }
    assert list(terms) == [f"{c['name']} {c.get('version', '')}".strip() for c in sbom["components"]]
    assert all(text.strip() for text in terms.values())
    by_name = {title.split()[0]: text for title, text in terms.items()}
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in by_name["glibc"]
    assert "The Rust Project Developers" in by_name["rust-std"]
    assert "disclaims copyright" in by_name["sqlite"]
    assert "Permission is hereby granted" in by_name["preact"]


def test_nothing_holds_a_path_or_a_registry_of_the_builder(wheel, tarball):
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    registries = [folder.name for folder in cargo_home.glob("registry/src/*")]
    sysroot = output("rustc", "--print", "sysroot").strip()
    # A registry's folder is named after its host, with a hash appended.
    traces = [
        f"{harness.ROOT}/",
        f"{cargo_home}/",
        sysroot,
        *(name.rpartition("-")[0] for name in registries),
    ]
    files = wheel | tarball | {file.name: file.read_bytes() for file in DIST.iterdir()}
    assert [(name, trace) for name in files for trace in traces if trace.encode() in files[name]] == []


@pytest.mark.parametrize(
    ("licence", "file", "expected"),
    [
        ("", "LICENSE", "Its own terms"),
        ('license-file = "TERMS"', "TERMS", "Its own terms"),
        ('license = "Apache-2.0/Unheard-Of"', None, "Apache License"),
        ('license = "Apache-2.0"', "NOTICE", "Apache License"),
        ("", None, None),
        ("", "NOTICE", None),
        ('license = "Unheard-Of"', None, None),
        ('license = "MIT AND Unheard-Of"', None, None),
    ],
)
def test_a_crate_needs_a_licence_text_or_a_known_licence(licence, file, expected, tmp_path):
    for folder, name, rest in [
        (tmp_path, "app", '[dependencies]\npart.path = "part"'),
        (tmp_path / "part", "part", licence),
    ]:
        (folder / "src").mkdir(parents=True)
        (folder / "src/lib.rs").touch()
        (folder / "Cargo.toml").write_text(f'[package]\nname = "{name}"\nversion = "1.0.0"\n{rest}\n')
    if file:
        (tmp_path / "part" / file).write_text("Its own terms")
    output("cargo", "generate-lockfile", "--offline", cwd=tmp_path)

    flags = ["--target", TARGET, "--features=", "--sbom=sbom", "--notices=notices"]
    command = [sys.executable, harness.ROOT / "release/describe.py", *flags]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    if expected:
        notices = (tmp_path / "notices").read_text()
        [last] = re.findall(r"(?m)^part 1.0.0: .*(\d+)\]$", notices)
        assert expected in notices.split("\nText ")[int(last)]
    else:
        assert result.returncode == 1
        assert "part 1.0.0 has no licence text" in result.stderr

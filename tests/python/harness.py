"""The gateway and the stand-in for the API as child processes, on loopback ports of their own choosing."""

import json
import os
import re
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from prometheus_client.parser import text_string_to_metric_families

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("PTC_GATEWAY_TARGET", ROOT / "target/debug")).resolve()
# Only a failing test waits this long.
PATIENCE_SECONDS = 60

T = TypeVar("T")


def forget_outside_settings() -> None:
    """Keeps a developer's own key, proxy, collector or history away from the clients and the gateway."""
    for name in list(os.environ):
        if re.match(
            r"(ANTHROPIC|AWS|LANGCHAIN|LANGSMITH|OPENAI|OTEL|ROTEL|PTC_GATEWAY_)_|.*_PROXY$", name.upper()
        ):
            del os.environ[name]
    os.environ["PTC_GATEWAY__HISTORY__URL"] = "memory"
    # Nor may anything find their AWS credentials, or ask a metadata address for some.
    os.environ["AWS_CONFIG_FILE"] = os.environ["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def eventually(probe: Callable[[], T | None], what: str) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return found


def fetch(url: str, body: bytes | None = None) -> str:
    with urllib.request.urlopen(url, body, timeout=PATIENCE_SECONDS) as response:
        return str(response.read(), "utf-8")


@contextmanager
def reserved_address() -> Iterator[str]:
    """For a program that must be told its port. It can listen there, and the system gives it to no other."""
    with socket.create_server(("127.0.0.1", 0)) as far_end, socket.socket() as near_end:
        near_end.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        near_end.bind(("127.0.0.1", 0))
        near_end.connect(far_end.getsockname())
        yield f"127.0.0.1:{near_end.getsockname()[1]}"


@dataclass
class Process:
    child: subprocess.Popen[bytes]
    log: Path

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def prints(self, pattern: str) -> re.Match[str]:
        def search() -> re.Match[str] | None:
            assert self.child.poll() is None, f"{self.child.args!r} has ended"
            return re.search(pattern, self.output())

        return eventually(search, pattern)

    def terminate(self) -> int:
        self.child.terminate()
        return self.child.wait(PATIENCE_SECONDS)


@contextmanager
def running(*command: str | Path, env: Mapping[str, str] | None = None) -> Iterator[Process]:
    with tempfile.NamedTemporaryFile() as log:
        child = subprocess.Popen(command, env={**os.environ, **(env or {})}, stdout=log, stderr=log)
        process = Process(child, Path(log.name))
        try:
            yield process
        finally:
            child.kill()
            child.wait()
            # pytest shows this beside a failure.
            print(process.output())


@dataclass
class StandIn:
    url: str

    def tally(self, name: str) -> int:
        return int(json.loads(fetch(f"{self.url}/tally")).get(name, 0))

    def forget_threads(self) -> None:
        fetch(f"{self.url}/forget-threads", b"")


@contextmanager
def stand_in() -> Iterator[StandIn]:
    with running(TARGET / "examples/stand_in") as process:
        yield StandIn(process.prints(r"(http://\S+)\n")[1])


@dataclass
class Gateway:
    process: Process
    url: str
    admin: str

    def counts(self, name: str, *labels: str) -> dict[str, float]:
        """A metric's values above zero, added up by the labels' values, which `=` joins."""
        # A client can have its last byte before the gateway has counted the exchange.
        eventually(lambda: "\nptc_requests_in_flight 0\n" in fetch(f"{self.admin}/metrics"), "no traffic")
        families = text_string_to_metric_families(fetch(f"{self.admin}/metrics"))
        counts: dict[str, float] = {}
        for sample in (sample for family in families for sample in family.samples):
            if sample.name == name and sample.value:
                key = "=".join(sample.labels[label] for label in labels)
                counts[key] = counts.get(key, 0) + sample.value
        return counts

    def total(self, name: str) -> float:
        return sum(self.counts(name).values())

    def findings(self) -> dict[str, float]:
        return self.counts("ptc_findings_total", "rule", "action")

    def outcomes(self) -> dict[str, float]:
        return self.counts("ptc_requests_total", "outcome")


def earlier_clock(seconds: float) -> dict[str, str]:
    """The variables that put a program's clock back, by libfaketime."""
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
    flags = {"FAKETIME_DONT_FAKE_MONOTONIC": "1", "FAKETIME_FORCE_MONOTONIC_FIX": "0"}
    return {"LD_PRELOAD": str(library), "FAKETIME": f"-{seconds:.0f}", **flags}


@contextmanager
def gateway(upstream: str, admin: str = "127.0.0.1:0", config: str = "", **env: str) -> Iterator[Gateway]:
    flags = ["--upstream", upstream, "--listen", "127.0.0.1:0", "--admin-listen", admin]
    flags += ["--config", config] if config else []
    with running(TARGET / "ptc-gateway", "serve", *flags, env=env) as process:
        found = process.prints(r"listening listen=(\S+) admin=(\S+) (tls=)?.*\n")
        scheme = "https" if found[3] else "http"
        yield Gateway(process, f"{scheme}://{found[1]}", f"http://{found[2]}")

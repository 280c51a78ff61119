"""Claude Platform on AWS: the stand-in, behind a server that has botocore verify every signature."""

import hashlib
import http.client
import json
import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from harness import StandIn

REGION = "us-west-2"
SERVICE = "aws-external-anthropic"
WORKSPACE = "wrkspc_made_up"
CREDENTIALS = Credentials("ASIAMADEUP", "secret-access-key", "secret-session-token")
AUTHORIZATION = re.compile(r"AWS4-HMAC-SHA256 Credential=(\S+), SignedHeaders=(\S+), Signature=(\w+)")


@dataclass
class Platform:
    url: str = ""
    accepted: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


def fault(received: BaseHTTPRequestHandler, body: bytes) -> str | None:
    """Why AWS would refuse this request's signature."""
    headers = received.headers
    found = AUTHORIZATION.fullmatch(headers.get("authorization", ""))
    if not found or "x-api-key" in headers:
        return "expected a signature, and no other credential"
    names = found[2].split(";")
    if {"host", *(name.lower() for name in headers if name.lower().startswith("x-amz-"))} - {*names}:
        return "a header that must be signed is not"
    if headers["x-amz-security-token"] != CREDENTIALS.token:
        return "wrong session token"
    # botocore takes this header's word for the body.
    digest = hashlib.sha256(body).hexdigest()
    if headers.get("x-amz-content-sha256", digest) != digest:
        return "wrong payload hash"

    url = f"http://{headers['host']}{received.path}"
    request = AWSRequest(received.command, url, {name: headers.get(name, "") for name in names}, body)
    request.context["timestamp"] = headers["x-amz-date"]
    auth = SigV4Auth(CREDENTIALS, SERVICE, REGION)
    signature = auth.signature(auth.string_to_sign(request, auth.canonical_request(request)), request)
    return None if (found[1], found[3]) == (auth.scope(request), signature) else "wrong signature"


@contextmanager
def platform(api: StandIn) -> Iterator[Platform]:
    seen = Platform()

    class Verifier(BaseHTTPRequestHandler):
        def answer(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            if problem := fault(self, body):
                seen.refused.append(problem)
                error = {"type": "error", "error": {"type": "permission_error", "message": problem}}
                return self.reply(403, "application/json", json.dumps(error).encode())
            seen.accepted.append(f"{self.command} {self.path}")
            with closing(http.client.HTTPConnection(api.url.removeprefix("http://"))) as connection:
                # The stand-in knows accounts by their key.
                connection.request(self.command, self.path, body, {**self.headers, "x-api-key": "account"})
                response = connection.getresponse()
                self.reply(response.status, response.getheader("content-type", ""), response.read())

        def reply(self, status: int, content_type: str, body: bytes) -> None:
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_DELETE = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Verifier) as server:
        seen.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield seen
        finally:
            server.shutdown()

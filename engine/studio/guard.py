"""Let in only the page that the studio itself served, on this machine."""

from secrets import compare_digest

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

ADDRESS = "127.0.0.1"
MAX_BYTES = 100_000_000  # of one request
_LOCAL_NAMES = (ADDRESS, "localhost")
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"same-origin"),  # the address holds the token
    (b"x-content-type-options", b"nosniff"),
]


def content_policy(nonce: str) -> str:
    """The page runs only its own scripts, talks only to the studio and cannot be framed."""
    return (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; "
        "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    )


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    def _refusal(self, request: HTTPConnection) -> tuple[int, str] | None:
        headers = request.headers
        host, length = headers.get("host", ""), headers.get("content-length", "0")
        # Another site's name can be made to stand for this machine, so the name is checked too.
        if host.partition(":")[0] not in _LOCAL_NAMES:
            return 403, "the studio answers only at the address that it printed"
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "the studio answers only its own page"
        if not compare_digest(request.query_params.get("token", "").encode(), self._token.encode()):
            return 403, "open the whole address that 'spellplan studio' printed, with its token"
        if "transfer-encoding" in headers or not length.isdecimal():
            return 411, "a request must state its length"
        if int(length) > MAX_BYTES:
            return 413, f"that is larger than the limit of {MAX_BYTES // 10**6} MB"
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        app = self._app
        if scope["type"] == "http" and (refusal := self._refusal(HTTPConnection(scope))):
            status, reason = refusal
            app = JSONResponse({"error": reason}, status)
        await app(scope, receive, with_headers)

"""The token, and the web pages that may use the service."""

import hmac
from dataclasses import dataclass
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from ..errors import UsageError
from .limits import Refusal

_USUAL_PORTS = {"http": ":80", "https": ":443"}


def is_local(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def as_origin(address: str) -> str:
    """As a browser writes it, given a page's address."""
    try:
        parts = urlsplit(address.lower())
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in _USUAL_PORTS or not parts.netloc:
        raise UsageError(f"{address} is not an origin; write it as in https://shop.example.com")
    return f"{parts.scheme}://{parts.netloc.removesuffix(_USUAL_PORTS[parts.scheme])}"


@dataclass(frozen=True)
class Access:
    token: str = ""
    origins: tuple[str, ...] = ()

    def check(self, connection: HTTPConnection) -> None:
        host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
        if origin is not None and origin not in (
            *self.origins,
            f"http://{host}",
            f"https://{host}",
        ):
            message = "this page's origin is not allowed; name it with 'serve --origin'"
            raise Refusal(HTTPStatus.FORBIDDEN, message)
        if self.token:
            self._check_token(connection)
        elif not is_local(_without_port(host)):
            # Any site can point a name of its own at this machine, and a proxy makes it public.
            message = "with no token, the service answers only as localhost or 127.0.0.1"
            raise Refusal(HTTPStatus.FORBIDDEN, message)

    def _check_token(self, connection: HTTPConnection) -> None:
        scheme, _, given = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            given = connection.query_params.get("token", "")
        if not hmac.compare_digest(given.strip().encode(), self.token.encode()):
            message = "the token is missing or wrong; send 'Authorization: Bearer TOKEN' or ?token="
            raise Refusal(HTTPStatus.UNAUTHORIZED, message)


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]

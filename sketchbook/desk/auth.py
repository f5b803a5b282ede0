"""Where the desk listens, and whom it lets in."""

import errno
import secrets
import socket
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from sketchbook.errors import SketchbookError

LOOPBACK = "127.0.0.1"


class Auth:
    """A listening socket and two tokens: one to play the show, one only to see it."""

    def __init__(self, address: str) -> None:
        self._name, port = _parse(address)
        self.socket = _listen(self._name, port)
        bound, port = self.socket.getsockname()[:2]
        self._local = ip_address(bound).is_loopback
        host = _own_address(self.socket.family) if ip_address(bound).is_unspecified else self._name
        self.base = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        self.tokens = {role: secrets.token_hex(16) for role in ("desk", "picture")}

    def role(self, token: str) -> str | None:
        offered = token.encode(errors="replace")
        for role, known in self.tokens.items():
            if secrets.compare_digest(offered, known.encode()):
                return role
        return None

    def admits(self, host: str, origin: str | None) -> bool:
        """Judge a request's Host and Origin. Any port will do, since SSH forwards from any."""
        if origin not in (None, f"http://{host}"):
            return False
        try:
            name = urlsplit(f"//{host}").hostname or ""
            # A stranger's name can be pointed at this machine; a bare address cannot.
            return (
                name in ("localhost", self._name) or ip_address(name).is_loopback or not self._local
            )
        except ValueError:
            return False


def _parse(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        place = address if ":" in address else f":{address or 0}"
        parts = urlsplit(f"//{place}")
        if parts.port is not None and parts.netloc == place and "@" not in place:
            return parts.hostname or LOOPBACK, parts.port
    raise SketchbookError(
        f"{address[:60]!r} is not an address for the desk. "
        "Give a port up to 65535, such as 8000, or HOST:PORT, such as 0.0.0.0:8000."
    )


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise SketchbookError(
                f"Port {port} is in use, so the desk cannot open there. "
                "Choose another, or leave the port out to get a free one."
            ) from None
        raise SketchbookError(
            f"The desk cannot listen on {host}:{port}: {error}.\n"
            "Give one of this machine's own addresses and a port above 1023."
        ) from None


def _own_address(family: socket.AddressFamily) -> str:
    """What to print for a desk that listens everywhere: 0.0.0.0 opens in no browser."""
    with suppress(OSError):
        for *_, place in socket.getaddrinfo(socket.gethostname(), None, family):
            found = ip_address(place[0])
            if not (found.is_loopback or found.is_link_local):
                return str(found)
    return "::1" if family == socket.AF_INET6 else LOOPBACK

"""The names of live pictures, which go wherever a picture's file does."""

import re

_LIVE = re.compile(r"camera(:.*)?|(udp|rtsps?|ndi)://.*", re.IGNORECASE | re.DOTALL)
_LOGIN = re.compile(r"(?<=://)(?!@).+@")
_SECRET = re.compile(r"(?i)((?:pass\w*|pwd|pw|token|key|auth\w*|secret|sig\w*)=)[^&;/]+")
HIDDEN = "***"

logins: dict[str, str] = {}
"""The whole of each address that this process has hidden a part of."""


def is_live(name: object) -> bool:
    return isinstance(name, str) and bool(_LIVE.fullmatch(name))


def without_login(address: str) -> str:
    """As takes, recipes, the desk and messages have it. Anything but a camera's URL stays as it is."""
    if not address.lower().startswith(("rtsp://", "rtsps://")):
        return address
    public = _SECRET.sub(rf"\g<1>{HIDDEN}", _LOGIN.sub(f"{HIDDEN}@", address))
    if public != address:
        logins[public] = address
    return public

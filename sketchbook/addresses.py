"""The names of live pictures, which go wherever a picture's file does."""

import re

_LIVE = re.compile(r"camera(:.*)?|(udp|rtsps?|ndi)://.*", re.IGNORECASE | re.DOTALL)
_LOGIN = re.compile(r"(?<=://)(?!@).+@")
_SECRET = re.compile(r"(?i)((?:pass\w*|pwd|pw|token|key|auth\w*|secret|sig\w*)=)[^&;/]+")
HIDDEN = "***"

logins: dict[str, str] = {}
"""Each address that has been given as a picture: the whole of it, by its public form."""


def is_live(name: object) -> bool:
    return isinstance(name, str) and bool(_LIVE.fullmatch(name))


def without_login(address: str) -> str:
    """As takes, recipes, the desk and messages have it. A file's name stays as it is."""
    public = address
    if may_have_login(address):
        public = _SECRET.sub(rf"\g<1>{HIDDEN}", _LOGIN.sub(f"{HIDDEN}@", address))
    if is_live(address) and (public != address or HIDDEN not in address):
        logins[public] = address
    return public


def may_have_login(name: object) -> bool:
    return isinstance(name, str) and name.lower().startswith(("rtsp://", "rtsps://"))

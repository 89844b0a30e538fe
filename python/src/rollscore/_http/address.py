"""Where a server is, and who is calling it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlencode, urlsplit

from .._errors import ConfigError


@dataclass(frozen=True)
class Address:
    url: str
    """Without credentials, and so fit for messages."""
    secure: bool
    host: str
    port: int
    prefix: str
    run: str | None
    token: str | None = field(repr=False)

    def target(self, route: str, **query: str | None) -> str:
        given = {key: value for key, value in {"run": self.run, **query}.items() if value is not None}
        return self.prefix + route + (f"?{urlencode(given)}" if given else "")

    def without_token(self, text: str) -> str:
        return text.replace(self.token, "[token]") if self.token else text


def resolve_address(url: str | None, token: str | None, run: str | None) -> Address:
    """Errors never quote the URL or the token, since either may hold the secret."""
    url = url or os.environ.get("ROLLSCORE_URL")
    if not url:
        raise ConfigError("no server is named: pass url, or set ROLLSCORE_URL")
    try:
        parts = urlsplit(url.strip())
        host, port, secure = parts.hostname, parts.port, parts.scheme == "https"
    except ValueError:
        host = None
    if not host or parts.scheme not in ("http", "https") or re.search(r"[^!-~]|@", host + parts.path):
        raise ConfigError("the URL must look like http://HOST:PORT")
    if parts.query or parts.fragment:
        raise ConfigError("the URL takes no query; pass a run's name as run")

    token = token or unquote(parts.password or parts.username or "") or os.environ.get("ROLLSCORE_TOKEN") or None
    if token is not None and not re.fullmatch(r"[ -~]+", token):
        raise ConfigError("the token must be printable ASCII; does it end with a line break?")
    prefix = parts.path.rstrip("/")
    shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{prefix}"
    run = run or os.environ.get("ROLLSCORE_RUN") or None
    return Address(shown, secure, host, port or (443 if secure else 80), prefix, run, token)

"""Which proxy the environment names for an address. Every client that honours one asks here."""

from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from inputs.errors import BadInput

SCHEMES = ("http", "https", "socks5", "socks5h")


class BadProxy(BadInput):
    """Its message never holds the variable's value, in which there may be a password."""


def proxy_for(url: str) -> str | None:
    """The proxy's address, or None to go direct. A variable that does not apply is not read."""
    parts = urlsplit(url)
    named = {} if _is_this_machine(parts.hostname or "") else getproxies()
    kind = next((kind for kind in (parts.scheme, "all") if named.get(kind)), None)
    if kind is None or _is_exempt(parts.hostname or "", parts.netloc, named.get("no", "")):
        return None
    scheme, _, place = named[kind].strip().rpartition("://")
    # Desktop settings write `socks://`, which is no client's name for it.
    scheme = {"": "http", "socks": "socks5h"}.get(scheme.lower(), scheme.lower())
    proxy = f"{scheme}://{place}"
    with suppress(ValueError):
        if scheme in SCHEMES and urlsplit(proxy).hostname and urlsplit(proxy).port != 0:
            return proxy
    raise BadProxy(
        f"{kind.upper()}_PROXY is not the address of an HTTP or SOCKS5 proxy, such as "
        f"http://proxy.example.com:3128. Correct it, or add {parts.hostname} to NO_PROXY."
    )


@lru_cache(maxsize=64)
def _is_this_machine(host: str) -> bool:
    """A proxy cannot reach its servers."""
    with suppress(ValueError):
        return (address := ip_address(host)).is_loopback or address.is_unspecified
    return host == "localhost"


def _is_exempt(host: str, with_port: str, exempt: str) -> bool:
    """NO_PROXY may also list networks."""
    for entry in exempt.split(","):
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry.strip(), strict=False):
                return True
    return bool(proxy_bypass(with_port))

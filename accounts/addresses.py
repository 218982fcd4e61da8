"""Where a request comes from."""

import re
from ipaddress import IPv6Address, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest

WITH_A_PORT = re.compile(r"\[(.+)\](?::\d+)?|([\d.]+):\d+")


def address_of(request: HttpRequest) -> str:
    """The caller's address, as our first proxy added it. Anyone can write the entries before it."""
    peer = str(request.META.get("REMOTE_ADDR", ""))
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), peer]
    claimed = hops[-settings.KEEPSET_PROXIES - 1 :][0].strip()
    if parts := WITH_A_PORT.fullmatch(claimed):
        claimed = parts[1] or parts[2]
    try:
        address = ip_address(claimed.partition("%")[0])
    except ValueError:
        return peer
    return str((isinstance(address, IPv6Address) and address.ipv4_mapped) or address)


def network_of(request: HttpRequest) -> str:
    """The caller's address, or in IPv6 its /64, which one subscriber has to choose from."""
    address = address_of(request)
    return str(ip_network(f"{address.partition('%')[0]}/64", False)) if ":" in address else address

"""Whether a host is this machine, for the server that we run and for those that we call."""

import ipaddress


def is_loopback(host: str) -> bool:
    # Other names are not looked up: what one resolves to can change before the request.
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

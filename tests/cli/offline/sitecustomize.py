"""Stops any use of the network before it happens. Python runs this at start, in workers too."""

import os
import sys

LOOKUPS = {"getaddrinfo", "gethostbyname", "gethostbyaddr", "getnameinfo"}
SENDINGS = {"connect", "sendto", "sendmsg"}


def refuse(event, arguments):
    call = event.removeprefix("socket.")
    if call in LOOKUPS:
        allowed = arguments[0] == "127.0.0.1"
    elif call in SENDINGS:
        allowed = arguments[1] == ("127.0.0.1", int(os.environ["ALLOWED_PORT"]))
    else:
        return
    if not allowed:
        # To a file and out at once, because a library may swallow any exception.
        with open(os.environ["NETWORK_LOG"], "a") as log:  # noqa: PTH123
            print(event, arguments, file=log)
        os._exit(99)


sys.addaudithook(refuse)

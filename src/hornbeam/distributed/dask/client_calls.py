"""Calls on a Dask client that end if it is closed, where its own may wait for ever."""

import asyncio
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from typing import Any

_POLL_SECONDS = 0.5


def require_open(client: Any) -> None:
    if client.status in ("closing", "closed"):
        raise RuntimeError("the Dask client was closed during the fit")


def call(
    method: Callable[..., Any], *arguments: Any, check: Callable[[], None] = lambda: None
) -> Any:
    """Runs one of a client's methods in its event loop, which may stop before it gets to it.

    While it waits, it calls `check` now and then, which may raise to end the wait.
    """
    client = method.__self__  # type: ignore[attr-defined]

    async def run() -> Any:
        return await method(*arguments)  # there, it gives a coroutine

    require_open(client)
    reply = asyncio.run_coroutine_threadsafe(run(), client.loop.asyncio_loop)
    try:
        while not wait([reply], _POLL_SECONDS).done:
            require_open(client)
            check()
    except BaseException:
        with suppress(RuntimeError):  # the loop may be closed
            reply.cancel()
        raise
    return reply.result()

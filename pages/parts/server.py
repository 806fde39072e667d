"""What happens outside any page: starting up, giving a browser its key, and clearing the store."""

import gc
import math
import re
import secrets
import threading
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import config

from core.notes import InputError
from core.settings import settings
from core.storage.storage import hosts_storage
from core.workspace.locker import sweep

COOKIE = "fitboard_workspace"
COOKIE_SECONDS = 365 * 86_400  # it is only a key: the store decides how long the work lasts
SWEEP_SECONDS = 600
OBJECTS_PER_COLLECTION = 10_000  # by default Python looks for garbage in nearly every run, and finds little


def key_in(cookies: Mapping[str, str]) -> str | None:
    key = str(cookies.get(COOKIE))
    return key if re.fullmatch(r"[0-9a-f]{64}", key) else None


class BrowserKey:
    """Sets the cookie along with the page itself, so that it is there when the page's WebSocket opens."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope) if scope["type"] == "http" else None
        if request is None or "text/html" not in request.headers.get("accept", "") or not _keeps_work():
            return await self._app(scope, receive, send)

        async def with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("set-cookie", _cookie(request))
                headers["cache-control"] = "private, no-cache"  # a proxy must not hand the key to others
            await send(message)

        return await self._app(scope, receive, with_cookie)


def _keeps_work() -> bool:
    return settings().workspace_days > 0


def _cookie(request: HTTPConnection) -> str:
    key = key_in(request.cookies) or secrets.token_hex(32)
    path = "/" + str(st.get_option("server.baseUrlPath")).strip("/")
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    return (
        f"{COOKIE}={key}; Max-Age={COOKIE_SECONDS}; Path={path}; HttpOnly; SameSite=Lax" + "; Secure" * secure
    )


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    """Reads the settings, and sees that what has expired is deleted even if nobody visits."""
    st.secrets.load_if_toml_exists()  # which copies them into the environment
    config.set_option("server.maxUploadSize", math.ceil(settings().max_upload_mb))
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    stopped = threading.Event()

    def keep_sweeping() -> None:
        while not stopped.is_set():
            with suppress(InputError):  # it is in the log, and the next sweep tries again
                sweep(hosts_storage())
            stopped.wait(SWEEP_SECONDS)

    threading.Thread(target=keep_sweeping, daemon=True).start()
    yield
    stopped.set()

"""A visitor without a browser: it speaks Streamlit's protocol to a server that it starts on loopback."""

import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

from pages.parts.server import COOKIE

PATIENCE = 120
OPTIONS = ["--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false"]


@contextmanager
def serving(script: str, cwd: str, **environment: str) -> Iterator[tuple[int, int]]:
    """Yields the port and the process id."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # The client is no browser, so it has no cookie to prove that an upload is its own.
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        script,
        *OPTIONS,
        f"--server.port={port}",
        "--server.enableXsrfProtection=false",
    ]
    process = subprocess.Popen(
        command, cwd=cwd, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        for _ in range(PATIENCE):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        yield port, process.pid
    finally:
        process.kill()
        process.wait()


@contextmanager
def visiting(port: int, query: str = "", page: str = "", is_kept: bool = False) -> Iterator["Client"]:
    """With `is_kept` it has a key, as a browser does, so the server stores its work."""
    with connect(
        f"ws://127.0.0.1:{port}/_stcore/stream",
        additional_headers={"Cookie": f"{COOKIE}={secrets.token_hex(32)}"} if is_kept else None,
        max_size=None,
        proxy=None,
        ping_interval=None,
        open_timeout=PATIENCE,
    ) as link:
        client = Client(link, port, query, page)
        client.rerun()
        yield client


class Client:
    def __init__(self, link: Any, port: int, query: str, page: str) -> None:
        self._link, self._port, self._query, self._page = link, port, query, page
        self._session = self._page_hash = ""
        self.ids: dict[str, str] = {}  # of the widgets and tabs on the page, by label
        self.charts = 0

    def rerun(self, *changed: WidgetState) -> float:
        """Seconds until the page is complete. An error on the page raises."""
        message, start = BackMsg(), time.perf_counter()
        request = message.rerun_script
        request.query_string, request.page_name, request.page_script_hash = (
            self._query,
            self._page,
            self._page_hash,
        )
        request.widget_states.widgets.extend(changed)
        self._link.send(message.SerializeToString())
        self.charts = 0
        while (reply := self._receive()).WhichOneof("type") != "script_finished" or reply.script_finished:
            self._note(reply)
        return time.perf_counter() - start

    def choose_features(self, names: list[str]) -> float:
        state = WidgetState(id=self.ids["Features"])
        state.string_array_value.data.extend(names)
        return self.rerun(state)

    def upload(self, name: str, content: bytes) -> float:
        message = BackMsg()
        message.file_urls_request.request_id, message.file_urls_request.session_id = "1", self._session
        message.file_urls_request.file_names.append(name)
        self._link.send(message.SerializeToString())
        while not (reply := self._receive()).HasField("file_urls_response"):
            pass
        urls = reply.file_urls_response.file_urls[0]
        with requests.Session() as http:
            http.trust_env = False
            http.put(
                f"http://127.0.0.1:{self._port}{urls.upload_url}", files={"file": (name, content)}
            ).raise_for_status()
        state = WidgetState(id=self.ids["Or upload your own"])
        state.file_uploader_state_value.uploaded_file_info.add(
            name=name, size=len(content), file_id=urls.file_id, file_urls=urls
        )
        return self.rerun(state)

    def _receive(self) -> ForwardMsg:
        reply = ForwardMsg()
        reply.ParseFromString(self._link.recv(PATIENCE))
        return reply

    def _note(self, reply: ForwardMsg) -> None:
        if reply.HasField("new_session"):
            self._session = reply.new_session.initialize.session_id
        elif reply.HasField("navigation"):
            self._page_hash = reply.navigation.page_script_hash
        elif reply.HasField("page_info_changed"):
            self._query = reply.page_info_changed.query_string
        elif reply.delta.add_block.HasField("tab_container"):
            self.ids["tabs"] = reply.delta.add_block.tab_container.id
        elif kind := reply.delta.new_element.WhichOneof("type"):
            element = getattr(reply.delta.new_element, kind)
            if kind == "exception" or (kind == "alert" and element.format == element.ERROR):
                raise RuntimeError(f"The page shows an error: {element}")
            self.charts += kind == "plotly_chart"
            if kind in ("multiselect", "file_uploader", "button"):
                self.ids[element.label] = element.id

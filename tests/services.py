"""Servers that the tests start on loopback, and stop again."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest

from tests.helpers import ROOT

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def program(*names):
    """Skips the test if the program is missing, except under CI, where that is a failure."""
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH")
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, ready_url, environment=None, cwd=ROOT, gently=False):
    own = {name: value for name, value in os.environ.items() if not name.startswith(("FITBOARD_", "AWS_"))}
    process = subprocess.Popen(command, env=own | (environment or {}), cwd=cwd, stdout=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 120
        while not _answers(ready_url):
            assert process.poll() is None and time.monotonic() < deadline, f"{command} did not start"
            time.sleep(0.2)
        yield process
    finally:
        process.terminate() if gently else process.kill()
        process.wait()


def _answers(url):
    try:
        DIRECT.open(url, timeout=5).close()
    except OSError:
        return False
    return True


@contextmanager
def dashboard(environment, port=None, command=(sys.executable, "-m", "fitboard"), cwd=ROOT):
    port = port or free_port()
    url = f"http://127.0.0.1:{port}/{environment.get('STREAMLIT_SERVER_BASE_URL_PATH', '')}".rstrip("/") + "/"
    arguments = [*command, "--host", "127.0.0.1", "--port", str(port)]
    with running(arguments, f"{url}_stcore/health", environment | {"STREAMLIT_SERVER_HEADLESS": "true"}, cwd):
        yield url


def s3_settings(port):
    return {
        "FITBOARD_STORE": "s3://shares/fitboard",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_MAX_ATTEMPTS": "1",
    }


@contextmanager
def s3_server():
    """Yields the settings for a fresh bucket."""
    port = free_port()
    with running(
        [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)], f"http://127.0.0.1:{port}/"
    ):
        DIRECT.open(urllib.request.Request(f"http://127.0.0.1:{port}/shares", method="PUT")).close()
        yield s3_settings(port)

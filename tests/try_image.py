"""Builds the image, runs it without privileges, and sees that work and a share outlast the container.

`python -m tests.try_image [BASE]` needs podman and Chromium. BASE stands in for the Dockerfile's base image.
"""

import secrets
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

from playwright.sync_api import sync_playwright

from tests.browser.conftest import launch
from tests.browser.restart import work_and_a_share_outlast_a_restart
from tests.browser.visitor import Visitor
from tests.helpers import ROOT
from tests.services import free_port, running

IMAGE = "localhost/fitboard-trial"
# By default podman asks for a million open files and processes, which is more than some machines allow.
MODEST = ["--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"]
CONFINED = ["--read-only", "--cap-drop=all", "--security-opt=no-new-privileges", *MODEST]


def podman(*arguments):
    return subprocess.check_output(["podman", *arguments], text=True).strip()


@contextmanager
def container(name, port):
    """Each is new, so all that it knows of the last one is in the volume of the same name."""
    options = [f"--name={name}", f"--volume={name}:/data", f"--publish=127.0.0.1:{port}:8501", *CONFINED]
    url = f"http://127.0.0.1:{port}/"
    with running(["podman", "run", "--rm", *options, IMAGE], f"{url}_stcore/health", gently=True):
        podman("healthcheck", "run", name)
        assert podman("exec", name, "id", "-u") != "0"
        yield url


def main(base):
    origin = [f"--from={image}" for image in base]
    # Only Docker's format keeps the health check.
    build = ["build", "--format=docker", "--network=host", *MODEST, *origin, f"--tag={IMAGE}", str(ROOT)]
    subprocess.run(["podman", *build], check=True)
    name = podman("volume", "create", f"fitboard-trial-{secrets.token_hex(4)}")
    try:
        with sync_playwright() as playwright:
            browser = launch(playwright)
            work_and_a_share_outlast_a_restart(
                lambda url: Visitor(browser.new_page(), url), partial(container, name, free_port())
            )
    finally:
        podman("volume", "rm", "--force", name)
    print("A new container opened the share and the workspace, with the same score.")


if __name__ == "__main__":
    main(sys.argv[1:])

import json
import re
import subprocess
import sys
from base64 import b64encode
from contextlib import ExitStack
from functools import partial
from urllib.error import HTTPError
from urllib.request import Request

import pytest
from playwright.sync_api import expect

from tests.browser.restart import work_and_a_share_outlast_a_restart
from tests.helpers import FIXTURES, HOSTILE, ROOT, houses
from tests.services import DIRECT, dashboard, free_port, program, running, s3_server

HOUSES = houses().to_csv(index=False).encode()
LOGIN = {"username": "sender", "password": "secret"}


def nginx_configuration(folder, port, replicas, more=""):
    """The documented file, with this test's ports and users, and `more` rules for the proxy."""
    site = (ROOT / "deploy" / "nginx.conf").read_text()
    for old, new in zip((":8080", ":8501", ":8502"), (port, *replicas), strict=True):
        site = re.sub(rf"{old}\b", f":{new}", site)
    site = site.replace("proxy_pass ", f"{more} proxy_pass ")
    (folder / "users").write_text("sender:{PLAIN}secret\n")
    site = site.replace("/etc/nginx/fitboard.htpasswd", str(folder / "users"))
    site = site.replace(
        "    location /fitboard/", "    location /ready { return 200; }\n    location /fitboard/"
    )
    paths = "".join(
        f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    text = (
        f"daemon off; master_process off; pid {folder}/pid; "
        f"events {{}} http {{ access_log off; {paths}\n{site} }}"
    )
    (folder / "nginx.conf").write_text(text)
    return str(folder / "nginx.conf")


def test_work_and_shares_move_between_replicas_behind_nginx_with_s3(visit, tmp_path):
    nginx, port, replicas = program("nginx"), free_port(), (free_port(), free_port())
    url = f"http://127.0.0.1:{port}/fitboard/"
    with ExitStack() as stack:
        settings = stack.enter_context(s3_server()) | {
            "STREAMLIT_SERVER_BASE_URL_PATH": "fitboard",
            "STREAMLIT_SERVER_COOKIE_SECRET": "the same on both",
            "FITBOARD_VISITOR_HEADER": "X-Fitboard-Visitor",
            "FITBOARD_SHARES_PER_VISITOR": "1",
        }
        command = [nginx, "-e", "stderr", "-c", nginx_configuration(tmp_path, port, replicas)]
        stack.enter_context(running(command, f"http://127.0.0.1:{port}/ready", gently=True))
        with pytest.raises(HTTPError, match="401"):
            DIRECT.open(url)
        logged_in = Request(url, headers={"Authorization": f"Basic {b64encode(b'sender:secret').decode()}"})
        with pytest.raises(HTTPError, match="502"):
            DIRECT.open(logged_in)
        # One replica runs at a time, so that it is certain which one answers.
        with dashboard(settings, replicas[0]):
            assert DIRECT.open(logged_in).status == 200  # at once, though it refused a moment ago
            subprocess.run(
                [sys.executable, ROOT / "deploy" / "health.py", str(replicas[0])], env=settings, check=True
            )
            sender = visit(url, http_credentials=LOGIN).upload("houses.csv", HOUSES).features("area")
            score, link = sender.card("rmse").inner_text(), sender.share()
            sender.settle()
        assert link.startswith(url + "?share=")
        with dashboard(settings, replicas[1]):
            recipient = visit(link, http_credentials=LOGIN)
            expect(recipient.card("rmse")).to_have_text(score)
            recipient.go("Share").page.get_by_test_id("stMain").get_by_role(
                "button", name="Share"
            ).first.click()
            recipient.sees("which is the limit")
            sender.press("Delete this share").sees("The share is deleted")
            visit(link, http_credentials=LOGIN).sees("no such share")
            expect(sender.go("Fit").reload().card("rmse")).to_have_text(score)


def test_behind_a_proxy_that_strips_our_cookie_the_visitor_is_told_and_can_save(visit, tmp_path):
    nginx, port, replicas = program("nginx"), free_port(), (free_port(), free_port())
    # Streamlit's own cookie gets through, as it must for an upload.
    stripping = 'proxy_set_header Cookie "_streamlit_xsrf=$cookie__streamlit_xsrf";'
    command = [nginx, "-e", "stderr", "-c", nginx_configuration(tmp_path, port, replicas, stripping)]
    settings = {"STREAMLIT_SERVER_BASE_URL_PATH": "fitboard", "FITBOARD_STORE": str(tmp_path / "store")}
    with running(command, f"http://127.0.0.1:{port}/ready", gently=True), dashboard(settings, replicas[0]):
        url = f"http://127.0.0.1:{port}/fitboard/"
        visitor = visit(url, http_credentials=LOGIN).sees("Cookies do not reach this server")
        assert "Save your work" not in visitor.text()
        score = visitor.upload("houses.csv", HOUSES).features("area").card("rmse").inner_text()
        kept, link = visitor.download("Save your work"), visitor.share()
        visitor.page.goto(url)
        visitor.sees("Cookies do not reach this server").settle()
        expect(visitor.data).not_to_have_value("houses.csv")
        file = {"name": "analysis.fitboard", "mimeType": "application/zip", "buffer": kept}
        visitor.page.get_by_test_id("stSidebar").locator("input[type=file]").set_input_files(file)
        expect(visitor.card("rmse")).to_have_text(score)
        expect(visit(link, http_credentials=LOGIN).card("rmse")).to_have_text(score)


def test_the_steps_that_try_the_image_pass_on_a_plain_server(visit, tmp_path):
    work_and_a_share_outlast_a_restart(
        visit, partial(dashboard, {"FITBOARD_STORE": str(tmp_path)}, free_port())
    )


def test_two_visitors_with_files_of_one_name_never_see_each_others(server, visit):
    first = visit(server).upload(
        "data.csv", houses().rename(columns={"area": "mine"}).to_csv(index=False).encode()
    )
    score = first.card("rmse").inner_text()
    second = visit(server).upload(
        "data.csv", houses(seed=1).rename(columns={"area": "yours"}).to_csv(index=False).encode()
    )
    assert second.card("rmse").inner_text() != score
    expect(first.go("Data").go("Fit").card("rmse")).to_have_text(score)
    assert "mine" in first.text() and "yours" not in first.text()
    assert "yours" in second.text() and "mine" not in second.text()
    assert "data.csv" not in visit(first.page.url).page.content()


def rendered_markup(page):
    """Elements that would exist only if the hostile text had been read as markup."""
    return page.evaluate(
        """() => [...document.querySelectorAll('img, a, b, em, .katex, .js-plotly-plot tspan[style*=bold]')]
            .filter(e => /x\\.png|probe/.test(e.src || e.href || '') || /^(b|c|a+)$/.test(e.textContent))
            .map(e => e.outerHTML)"""
    )


@pytest.mark.parametrize("model", ["Least squares", "Logistic"])
def test_a_hostile_name_is_shown_literally_everywhere(server, visit, tmp_path, model):
    hostile = f"{HOSTILE} {server}x.png"
    frame = (
        houses()
        .replace({"north": hostile + " level"})
        .rename(columns={"price": hostile, "area": hostile + " area"})
    )
    frame = frame.drop(columns="noise")
    visitor = visit(server).upload("<b>b<b> *c*.csv", frame.to_csv(index=False).encode()).model(model)
    title = f"Predicting {'whether ' * (model == 'Logistic')}{hostile}"
    visitor.sees(title)
    for page in ("Fit", "Data", "Features", "Compare", "Diagnose", "Predict", "Share"):
        for tab in visitor.go(page).tabs() or [None]:
            if tab:
                visitor.tab(tab)
            assert rendered_markup(visitor.page) == [], (page, tab)
            assert "😄" not in visitor.text() and "&#" not in visitor.text(), (page, tab)
    visitor.tab("The whole analysis")
    for name in ("Coefficients", "Predictions"):
        assert b"'=cmd" in (content := visitor.download(name))
        assert not re.search(rb'(^|[,\n])"?=cmd', content)
    compile(visitor.download("Python script"), "analysis.py", "exec")
    (tmp_path / "report.html").write_bytes(visitor.download("Report"))
    assert not [
        url
        for url in visitor.requests
        if not url.startswith((server, "blob:", "data:")) or re.search(r"x\.png|probe", url)
    ]

    report = visitor.page.context.new_page()
    requests = []
    report.on("request", lambda request: requests.append(request.url))
    report.goto((tmp_path / "report.html").as_uri())
    expect(report.locator("h1")).to_contain_text(title)
    expect(report.locator(".scatterlayer .point").first).to_be_attached()
    assert rendered_markup(report) == []
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [report.url]


def test_links_and_shares_of_version_1_open_with_their_numbers(visit, tmp_path):
    folder = FIXTURES / "release-1"
    cases = [
        case for case in json.loads((folder / "expected.json").read_text(encoding="utf-8")) if "link" in case
    ]
    with dashboard({"FITBOARD_STORE": str(tmp_path)}) as url:
        visitor = visit(url)
        for at, case in enumerate(cases):
            (tmp_path / f"{at:032x}.99999999999.{0:016x}.fitboard").write_bytes(
                (folder / case["file"]).read_bytes()
            )
            key = "r2" if "r2" in case["metrics"] else "auc"
            for query in (f"s={case['link']}", f"share={at:032x}"):
                visitor.page.goto(f"{url}?{query}")
                expect(visitor.whole_card(key)).to_contain_text(f"{case['metrics'][key]:.3f}")
                assert "numbers differ" not in visitor.settle().text()

"""The dashboard works from a wheel, outside the checkout."""

import os
import re
import signal
import subprocess
import sys

import durable_streams
import httpx
from support.needs import ROOT, need

# The package index's settings may live in the real home, which the scratch one hides.
INSTALL_ENVIRONMENT = dict(os.environ)


def test_pages_live_ingest_and_the_report_work_from_a_wheel(home, repo, tmp_path):
    need(os.environ.get("CI") or os.environ.get("AX_TEST_INSTALL"), "a package index; set AX_TEST_INSTALL=1")
    target = tmp_path / "installed"
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", target, ROOT]
    subprocess.run(install, check=True, env=INSTALL_ENVIRONMENT)
    session = home.session(repo).user("Hello").say("It is **installed**.")
    environment = os.environ | {"PYTHONPATH": str(target)}
    where = subprocess.check_output([sys.executable, "-c", "import axctl; print(axctl.__file__)"], env=environment)
    assert where.decode().startswith(str(target))
    ax = [sys.executable, target / "bin/ax"]

    with subprocess.Popen([*ax, "serve", "--port=0"], env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                with durable_streams.stream(client.post("/api/ingest").json()["stream"], live="sse") as events:
                    assert list(events.iter_json())[-1]["status"] == "completed"
                page = client.get(f"/sessions/{session.id}").text
                assert "<strong>installed</strong>" in page
                assert {client.get(asset).status_code for asset in re.findall(r'"(/static/[^"]+)"', page)} == {200}
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
    assert "sessions: 1," in subprocess.check_output([*ax, "report"], env=environment, text=True)

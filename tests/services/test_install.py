"""The demo works where nothing of the checkout is at hand."""

import site
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.services
ROOT = Path(__file__).parents[2]


def run(*words, cwd):
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_demo(tmp_path, source):
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=tmp_path)
        (target,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run("venv/bin/python", "-m", "pip", "install", "--no-deps", target, cwd=tmp_path)
    # Borrow the dependencies. A folder added so does not bring its own .pth files, and so not the checkout.
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    assert str(packages) in run("venv/bin/python", "-c", "import crawl_pipeline as c; print(c.__file__)", cwd=tmp_path)
    assert "Became an error" in run("venv/bin/crawl-pipeline", "demo", cwd=tmp_path)

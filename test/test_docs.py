"""Runs what README.md and docs/ show, in a folder that holds the files that they name.

That is every Python block, every `olnt` line of a shell block, and every parameter file. A block
that needs more, such as a running robot, has `<!-- not run -->` on the line before it.
"""

import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from olnt_ros.settings.files import read_settings

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^(<!-- not run -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SAVED = re.compile(r"Save this as `([\w.]+)`:\n+```yaml\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def steps(page):
    for exempt, language, text in BLOCK.findall(page.read_text()):
        if exempt:
            continue
        if language == "python" or (language == "yaml" and "ros__parameters" in text):
            yield language, text
        elif language in ("bash", "sh"):
            for line in text.replace("\\\n", " ").splitlines():
                if line.startswith("olnt "):
                    yield "olnt", line


@pytest.mark.parametrize("page", [p for p in PAGES if any(steps(p))], ids=lambda page: page.name)
def test_what_a_page_shows_runs(page, olnt, samples, tmp_path):
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "config", tmp_path / "config")
    names = {"__name__": "__main__"}
    saved = {text: name for name, text in SAVED.findall(page.read_text())}
    for kind, text in steps(page):
        if not find_spec("trackeval") and re.match("olnt eval|.*score_many", text, re.DOTALL):
            continue
        if kind == "python":
            exec(compile(text, str(page), "exec"), names)
        elif kind == "yaml":
            shown = Path(saved.get(text, "shown.yaml"))
            shown.write_text(text)
            for namespace in re.findall(r"^(/\w+)/tracker:", text, re.MULTILINE) or [None]:
                read_settings(shown, namespace)
        else:
            olnt(*shlex.split(text, comments=True)[1:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []

import inspect
import re
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{page.name}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
    if "rclpy" not in code  # test/ros runs those.
]


@pytest.mark.usefixtures("_shared_engine")
@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_finds_the_cat(code):
    exec(code, names := {})
    assert names["result"].classes[0].name == "cat"


def headings(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        assert (target := page.parent / (file or page.name)).exists()
        assert not heading or heading in headings(target), f"{file}#{heading}"


def test_the_signatures_in_the_manual_are_those_of_the_code():
    rows = re.findall(r"(?m)^\| `([\w.]+)\((.*?)\)", (ROOT / "docs/python.md").read_text())
    assert len(rows) > 20
    for name, arguments in rows:
        for home in "pipeline.", "spatial.", "":
            with suppress(AttributeError, ImportError):
                parameters = inspect.signature(resolve_name(f"vfss_ros.{home}{name}")).parameters
                break
        else:
            pytest.fail(f"there is no {name}")
        given = re.findall(r"(?:^|, )(\w+)", arguments)
        assert given == [each for each in parameters if each != "self"][: len(given)], name


def test_the_paths_in_the_guide_exist():
    table = (ROOT / "CONTRIBUTING.md").read_text().partition("| Path |")[2].partition("\n\n")[0]
    paths = re.findall(r"`(.*?)`", "".join(re.findall(r"(?m)^\|(.*?)\|", table)))
    listed = {path.partition("/")[0] for path in paths} | {"errors.py"}
    assert all((ROOT / "vfss_ros" / path).exists() for path in paths)
    assert listed == {path.name for path in (ROOT / "vfss_ros").glob("[!_]*")}

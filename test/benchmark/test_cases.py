import pytest

from vfss_ros.benchmark.cases import CASES, select
from vfss_ros.errors import VfssError
from vfss_ros.settings import Settings


def test_patterns_choose_and_skip():
    assert list(select(["still", "*-640x480"], ["node-*", "cli-*"])) == ["python-640x480", "still"]


@pytest.mark.parametrize(
    ("wanted", "skipped", "cause"),
    [(["nod"], [], "'nod'.*node-idle"), (["*"], ["nod"], "'nod'"), (["still"], ["*"], "skipped")],
)
def test_a_pattern_that_leaves_nothing_is_refused(wanted, skipped, cause):
    with pytest.raises(VfssError, match=cause):
        select(wanted, skipped)


@pytest.mark.parametrize("count", [5, 50, 250])
def test_a_case_lists_distinct_names_and_keeps_the_other_settings(count):
    settings = CASES[f"node-{count}-names"].settings(Settings(tag_rate=2))
    assert (len(set(settings.classes)), settings.tag_rate) == (count, 2)

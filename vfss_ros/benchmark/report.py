"""A run's figures as ratios and as tables."""

from collections.abc import Mapping

from vfss_ros.benchmark.cases import INTERFACES, NAME_COUNTS, PEERS
from vfss_ros.benchmark.timing import Figures
from vfss_ros.evaluation.reports.tables import Table

_COLUMNS = {
    "Speed": {
        "rate": "masks/s",
        "planner_rate": "plans/s",
        "median_ms": "median ms",
        "p95_ms": "p95 ms",
        "cpu_ms": "CPU ms",
        "core_ms": "CPU/cores",
        "keyframes": "keyframes",
        "start_s": "start s",
        "peak_mb": "peak MB",
    },
    "Idle, % of a core": {
        "no_frames_percent": "no frames",
        "no_subscriber_percent": "no subscriber",
    },
    "A new thing's wait for its name": {
        "median_s": "median s",
        "worst_s": "worst s",
        "misses": "misses",
        "trials": "trials",
    },
    "Agreement with fp32 on the CPU": {
        "same_name_percent": "same name, %",
        "named_percent": "named at all, %",
    },
}
_BREAKDOWNS = {"stage_ms": "Stages, median ms", "export_ms": "Peers' exports, median ms"}


def ratios(results: Mapping[str, Figures]) -> dict[str, float]:
    """Divide the figures that are meant to be compared, wherever this run has both."""
    few, *_, many = NAME_COUNTS
    pairs = [
        (f"{kind}-{many}-names", "cpu_ms", f"{kind}-{few}-names", "cpu_ms") for kind in INTERFACES
    ] + [
        (f"{kind}-640x480", ours, f"peer-{peer}", theirs)
        for peer in PEERS
        for kind in ("node", "python")
        for ours, theirs in (("core_ms", "median_ms"), ("cpu_ms", "cpu_ms"))
    ]
    return {
        f"{top} {above} / {bottom} {below}": results[top][above] / results[bottom][below]
        for top, above, bottom, below in pairs
        if above in results.get(top, ()) and results.get(bottom, {}).get(below)
    }


def tables(results: Mapping[str, Figures]) -> list[Table]:
    """Return the tables that have a row."""
    found = [_table(title, columns, results) for title, columns in _COLUMNS.items()]
    for key, title in _BREAKDOWNS.items():
        parts = {name: figures[key] for name, figures in results.items() if key in figures}
        found.append(_table(title, {part: part for each in parts.values() for part in each}, parts))
    rows = [[name, f"{ratio:.3f}"] for name, ratio in ratios(results).items()]
    return [table for table in (*found, Table("Ratios", ["of", "ratio"], rows)) if table.rows]


def _table(title: str, columns: Mapping[str, str], results: Mapping[str, Figures]) -> Table:
    rows = [
        [name, *(_cell(figures.get(key, "-")) for key in columns)]
        for name, figures in results.items()
        if columns.keys() & figures.keys()
    ]
    return Table(title, ["case", *columns.values()], rows)


def _cell(value: object) -> str:
    match value:
        case None:
            return "miss"
        case list():
            return str(len(value))
        case float():
            return f"{value:.{2 if value < 10 else 1 if value < 1000 else 0}f}"
    return str(value)

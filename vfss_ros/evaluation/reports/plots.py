"""Plots, as PNG."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from vfss_ros.evaluation.experiments import Result
from vfss_ros.evaluation.summary import Summary

_as_typed = rc_context({"text.parse_math": False})


@_as_typed
def plot_sweep(lines: Mapping[str, Summary]) -> bytes:
    """Plot soft mIoU against the assignment threshold, as in the paper's Figure 5."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, summary in lines.items():
        axes.plot(list(summary.sweep), np.array([*summary.sweep.values()], float), "o-", label=name)
    axes.set(xlabel="assignment threshold (Sentence-BERT cosine)", ylabel="soft mIoU")
    return _finish(figure)


@_as_typed
def plot_errors(results: Sequence[Result]) -> bytes:
    """Plot mIoU against the classes dropped and added, as in the paper's Figure 4."""
    figure = Figure(figsize=(9, 4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    for variant, runs in _by_variant(results).items():
        dropping = [run for run in runs if not run.mode.added]
        adding = [run for run in runs if not run.mode.dropped]
        left.plot([100 * run.mode.dropped for run in dropping], _mious(dropping), "o-")
        right.plot([run.mode.added for run in adding], _mious(adding), "o-", label=variant)
    left.set(xlabel="true classes dropped, %", ylabel="mIoU", ylim=(0, None))
    right.set(xlabel="wrong classes added", xticks=sorted({run.mode.added for run in results}))
    return _finish(figure)


@_as_typed
def plot_bars(results: Sequence[Result]) -> bytes:
    """Plot each variant's soft mIoU in each mode."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    variants = _by_variant(results)
    for index, (variant, runs) in enumerate(variants.items()):
        groups = np.arange(len(runs)) * (len(variants) + 1)
        axes.bar_label(axes.bar(groups + index, _mious(runs), label=variant), fmt="%.1f")
    axes.set_xticks(groups + (len(variants) - 1) / 2, [str(run.mode) for run in runs])
    axes.set(xlabel="names at inference", ylabel="soft mIoU", axisbelow=True, ymargin=0.1)
    return _finish(figure)


def _by_variant(results: Sequence[Result]) -> dict[str, list[Result]]:
    return {a.variant: [b for b in results if b.variant == a.variant] for a in results}


def _mious(results: Sequence[Result]) -> list[float]:
    return [result.whole.soft.miou or 0.0 for result in results]


def _finish(figure: Figure) -> bytes:
    for axes in figure.axes:
        axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(png := io.BytesIO(), format="png")
    return png.getvalue()

"""The figures of both papers, as PNG data."""

import io
import math
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from ...core.base.channels import CHANNELS
from ...core.base.timing import seconds_to_frames
from ...core.base.track import Track


class GmmForm(StrEnum):
    """How a GMM generates its estimate."""

    PAPER = "paper"
    TRAJECTORY = "trajectory"


_FORM_TITLES = {
    GmmForm.PAPER: "Frame by frame, as in the paper",
    GmmForm.TRAJECTORY: "Trajectory form",
}
# A speaker's name is plain text, even if it contains a dollar sign.
_RC_PARAMS: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
_EXCERPT_SECONDS, _LEAD_IN_SECONDS = 2.0, 0.1
# The second paper plots only rounding. The opening shows the closures that its network misses.
_LIP_CHANNEL_TITLES = {"LU_z": "Lip rounding", "La": "Lip opening"}


@rc_context(_RC_PARAMS)
def plot_errors_by_mixture_count(rows: Sequence[Mapping[str, Any]]) -> bytes:
    """Plot RMS error against mixture count for each held-out group (first paper, figure 4)."""
    figure = Figure((9, 3.6), layout="constrained")
    subplots = figure.subplots(1, len(GmmForm), sharey=True, squeeze=False)[0]
    mixture_counts = sorted({row["mixtures"] for row in rows})
    for axes, (form, title) in zip(subplots, _FORM_TITLES.items(), strict=True):
        for index, group in enumerate(dict.fromkeys(row["held_out"] for row in rows)):
            series = [row for row in rows if (row["form"], row["held_out"]) == (form, group)]
            counts, errors = ([row[key] for row in series] for key in ("mixtures", "rmse"))
            axes.plot(counts, errors, marker="os^Dv"[index % 5], label=group)
        axes.set_xscale("log", base=2)
        axes.set_xticks(mixture_counts, [str(count) for count in mixture_counts])
        axes.set(title=title, xlabel="Gaussian mixtures")
        axes.grid(axis="y", alpha=0.3)
    subplots[0].set_ylabel("Mean RMS error of the DRD features")
    figure.legend(
        handles=subplots[0].lines, title="Held out", loc="outside right upper", frameon=False
    )
    return _encode_png(figure)


@rc_context(_RC_PARAMS)
def plot_estimated_channels(
    title: str, measured: Track, estimates: Mapping[GmmForm, Track]
) -> bytes:
    """Plot each measured channel with its estimates (first paper, figure 5)."""
    channel_count = len(measured.channels)
    row_count = math.ceil(channel_count / 2)
    figure = Figure((9, 0.9 + 1.15 * row_count), layout="constrained")
    subplots = figure.subplots(row_count, 2, sharex=True, squeeze=False).ravel()
    lines = {}
    for axes, name in zip(subplots, measured.channels, strict=False):
        (lines["Measured"],) = axes.plot(measured.times, measured[name], "k", linewidth=1.8)
        for form, track in estimates.items():
            if name in track.channels:
                (lines[_FORM_TITLES[form]],) = axes.plot(track.times, track[name], linewidth=1.1)
        axes.set_title(f"{CHANNELS[name].label} ({name})", loc="left", fontsize=9, pad=2)
    for axes in subplots[channel_count:]:
        axes.remove()
    for axes in subplots[:channel_count][-2:]:
        axes.set_xlabel("Seconds")
        axes.tick_params(labelbottom=True)
    figure.suptitle(title)
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=3, frameon=False)
    return _encode_png(figure)


def plot_lip_trajectories(target: Track, estimates: Mapping[str, Track]) -> bytes:
    """Plot two seconds of `target` with two methods' `estimates` (second paper, figure 3)."""
    start = max(round(seconds_to_frames(target.phones[0].start - _LEAD_IN_SECONDS)), 0)
    stop = start + round(seconds_to_frames(_EXCERPT_SECONDS))
    target = target.cut(start, stop)
    times_ms = 1000 * target.times
    figure = Figure((9, 4.6), layout="constrained")
    subplots = figure.subplots(len(_LIP_CHANNEL_TITLES), sharex=True, squeeze=False)[:, 0]
    for axes, (name, title) in zip(subplots, _LIP_CHANNEL_TITLES.items(), strict=True):
        axes.plot(times_ms, target[name], "0.75", linewidth=5, label="Target")
        for (method, track), line_style in zip(estimates.items(), ("-", "--"), strict=True):
            axes.plot(times_ms, track[name][start:stop], line_style, label=method.upper())
        axes.set_ylabel(f"{title} ({name}),\n{CHANNELS[name].unit}")
        axes.margins(x=0)
    phone_axis = subplots[0].secondary_xaxis("top")
    midpoints_ms = [500 * (phone.start + phone.end) for phone in target.phones]
    phone_axis.set_xticks(midpoints_ms, [phone.text for phone in target.phones])
    phone_axis.tick_params(length=0)
    subplots[-1].set_xlabel("Milliseconds")
    figure.legend(handles=subplots[0].lines, loc="outside lower center", ncols=3, frameon=False)
    return _encode_png(figure)


def _encode_png(figure: Figure) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=100)
    return buffer.getvalue()

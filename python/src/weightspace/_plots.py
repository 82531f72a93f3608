"""The main view of each question, in matplotlib. The colours are the engine's."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.lines import Line2D

from . import _engine
from ._errors import ModelError

MOST_WEIGHTS = 4
LEGEND_ROWS = 8
# An axis is logarithmic if its values span this ratio.
WIDE = 30
# The share of a distribution that may lie beyond each end of its axis.
TAIL = 1e-3
BAND = 0.18
# For methods, where the colours tell something else apart.
DASHES = ("-", "--", ":", "-.")
# Trials that end this many times above the median have run away, and would flatten the rest.
RUNAWAY = 1e3


@cache
def _looks() -> Any:
    return _engine.call("looks").value


def _style(name: str, **changes: Any) -> dict[str, Any]:
    """Of a method, or of a form of schedule."""
    look = (_looks()["methods"] | _looks()["schedules"])[name]
    dashes = (0, [float(length) / 1.5 for length in look["dash"].split()]) if "dash" in look else "-"
    return {"color": look["colour"], "linestyle": dashes, "label": name, **changes}


def _colours(count: int) -> list[Any]:
    """For lines that differ in something other than their method."""
    ours = [look["colour"] for look in _looks()["methods"].values()]
    return ours[:count] if count <= len(ours) else list(colormaps["viridis"](np.linspace(0, 0.9, count)))


def _scale(values: Any, wide: float = WIDE) -> str:
    known = np.asarray(values, float)
    known = known[np.isfinite(known)]
    return "log" if known.size > 0 and known.min() > 0 and known.max() >= wide * known.min() else "linear"


def _bounded(error: Any) -> Any:
    return np.where(np.isfinite(error), error, np.nan)


def _choice(y: str | None, choices: list[str]) -> str:
    if y is not None and y not in choices:
        raise ModelError(f"There is no {y!r} to plot. Choose from: {', '.join(choices[:20])}.")
    return y or choices[0]


def _band(ax: Axes, x: Any, middle: Any, half: Any, style: dict[str, Any]) -> None:
    if len(x) == 1:
        ax.errorbar(x, middle, _bounded(half), marker="o", markersize=4, capsize=3, **style)
        ax.set_xticks(x)
        return
    ax.plot(x, middle, **style)
    ax.fill_between(x, middle - _bounded(half), middle + _bounded(half), color=style["color"], alpha=BAND, linewidth=0)


def _drawn(ax: Axes) -> list[float]:
    return [value for line in ax.lines for value in np.asarray(line.get_ydata(), float)]


def _in_decibels(values: Any, errors: Any) -> tuple[Any, Any]:
    with np.errstate(all="ignore"):
        return 10 * np.log10(values), 10 * np.log10(1 + errors / np.abs(values))


def _evolve(ax: Axes, result: Any, y: str | None) -> None:
    weights, steps = result.model.weights, result.steps
    has_cost = any(answer.cost is not None for answer in result.results.values())
    chosen = _choice(y, [*result.settings["expect"], *(["cost"] if has_cost else []), *weights])
    ax.set_xlabel("step")
    # Steps that crowd at the start were spaced for a logarithmic axis.
    if 10 * np.median(steps) < steps[-1]:
        scale: dict[str, Any] = {"value": "log"} if steps[0] > 0 else {"value": "symlog", "linthresh": steps[1]}
        ax.set_xscale(**scale)
    if chosen in weights and (y is not None or not result.settings["expect"]):
        _weights_over_time(ax, result, weights if y is None else [y])
    else:
        _mean_over_time(ax, result, chosen)


def _weights_over_time(ax: Axes, result: Any, weights: list[str]) -> None:
    shown = weights[:MOST_WEIGHTS]
    for (method, answer), dashes in zip(result.results.items(), cycle(DASHES)):
        for weight, colour in zip(shown, _colours(len(shown)), strict=True):
            label = weight if len(result.results) == 1 else f"{weight}, {method}"
            style = {"color": colour, "linestyle": dashes, "label": label} if len(shown) > 1 else _style(method)
            _band(ax, answer.steps, answer.mean[weight].value, np.sqrt(answer.variance[weight].value), style)
    several = "weights" if shown == weights else f"first {len(shown)} weights"
    ax.set_ylabel(f"{shown[0] if len(shown) == 1 else several}: mean ± standard deviation")


def _mean_over_time(ax: Axes, result: Any, chosen: str) -> None:
    decibels = result.settings.get("decibels")
    for method, answer in result.results.items():
        curves = {method: answer.expect.get(chosen) or (answer.cost and answer.cost.mean)}
        if chosen == "cost" and answer.cost is not None and "test" in answer.cost:
            curves[f"{method}, test rows"] = answer.cost.test
        for label, curve in curves.items():
            if curve is not None:
                style = _style(method) if label == method else _style(method, label=label, linestyle=":")
                middle, half = _in_decibels(*curve) if decibels else curve
                _band(ax, answer.steps, middle, half, style)
    ax.set(ylabel=f"mean of {chosen}{' (dB)' if decibels else ''}", yscale="linear" if decibels else _scale(_drawn(ax)))


def _spreads(ax: Axes, result: Any, weights: list[str]) -> None:
    for k, (method, answer) in enumerate(result.results.items()):
        means, variances = (
            np.array([np.nan if part[weight] is None else part[weight].value for weight in weights])
            for part in (answer.mean, answer.variance)
        )
        places = np.arange(len(weights)) + 0.15 * (k - (len(result.results) - 1) / 2)
        style = _style(method, linestyle="none")
        ax.errorbar(places, means, _bounded(np.sqrt(variances)), marker="o", markersize=4, capsize=3, **style)
    ticks = range(0, len(weights), -(-len(weights) // 10))
    ax.set_xticks(ticks, [weights[k] for k in ticks])
    ax.set(xlabel="weight", ylabel="mean ± standard deviation")


def _equilibrium(ax: Axes, result: Any, y: str | None) -> None:
    weights = result.model.weights
    weight = _choice(y, weights)
    answers = result.results.items()
    marginals = {method: answer.marginals[weight] for method, answer in answers if weight in (answer.marginals or {})}
    if not marginals or (y is None and len(weights) > 2):
        return _spreads(ax, result, weights if y is None else [y])
    joints = {method: answer.joint for method, answer in answers if answer.joint is not None}
    if y is None and joints:
        for method, joint in joints.items():
            density, style = joint.values.reshape(len(joint.x), len(joint.y)).T, _style(method)
            ax.contour(
                joint.x, joint.y, density, density.max() * np.array([0.03, 0.2, 0.5, 0.8]), colors=style["color"]
            )
            ax.add_line(Line2D([], [], color=style["color"], label=method))
        ax.set(xlabel=weights[0], ylabel=weights[1])
        ax.set_ylim(_extent(result[method].marginals[weights[1]] for method in joints))
    else:
        # Masses and densities share no scale, but both have a distribution function.
        has_atoms = any(marginal.kind == "masses" for marginal in marginals.values())
        for method, marginal in marginals.items():
            steps = "steps-post" if marginal.kind == "masses" else "default"
            marker = "o" if len(marginal.x) == 1 else ""
            values = marginal.cumulative if has_atoms else marginal.y
            ax.plot(marginal.x, values, drawstyle=steps, marker=marker, **_style(method))
        ax.set(xlabel=weight, ylabel="cumulative probability" if has_atoms else "density")
        ax.set_ylim(bottom=0)
    low, high = _extent(marginals.values())
    if low < high:
        ax.set_xlim(low, high)
    return None


def _extent(marginals: Iterable[Any]) -> tuple[float, float]:
    ends = np.array([np.interp([TAIL, 1 - TAIL], marginal.cumulative, marginal.x) for marginal in marginals])
    margin = 0.1 * np.ptp(ends)
    return ends.min() - margin, ends.max() + margin


def _passage(ax: Axes, result: Any, y: str | None) -> None:
    _choice(y, ["arrived"])
    spans = []
    for method, answer in result.results.items():
        style, curve = _style(method), answer.curve
        if curve is not None and curve.arrived[-1] > 0:
            ax.plot(curve.steps, curve.arrived, **style)
            ends = np.searchsorted(curve.arrived, curve.arrived[-1] * np.array([10 * TAIL, 1 - TAIL]))
            spans += [max(curve.steps[max(ends[0] - 1, 0)], 1), max(curve.steps[ends[1]], 2)]
        if answer.mean is not None and np.isfinite(answer.mean.value):
            ax.axvline(answer.mean.value, color=style["color"], linewidth=1, linestyle=":", label=f"{method}, mean")
            spans.append(max(answer.mean.value, 1))
    ax.set(xlabel="step n", ylabel="P(T ≤ n)", xscale=_scale(spans))
    ax.set_ylim(bottom=0)
    if spans:
        ax.set_xlim(min(spans) / 1.2, max(spans) * 1.2)


def _inspect(ax: Axes, result: Any, y: str | None) -> None:
    if not result.sections:
        return
    weight = _choice(y, [name for section in result.sections for name in section.weights])
    section = next(section for section in result.sections if weight in section.weights)
    colour, optima = _style("exact")["color"], np.array([optimum.at for optimum in result.optima or []])
    if len(section.weights) == 1:
        ax.axhline(0, color=_looks()["cost"], linewidth=1)
        ax.plot(section.axes[0], section.drift[0], color=colour, label="drift ⟨H⟩")
        ax.plot(section.axes[0], np.sqrt(section.diffusion[0, 0]), **_style("simulation", label="size √⟨H²⟩"))
        ax.set(xlabel=weight, ylabel="update H")
        optima = np.c_[optima, 0 * optima] if len(result.model.weights) == 1 else optima[:0]
    else:
        first, second = section.axes
        if "cost" in section:
            cost = np.ma.masked_invalid(section.cost.reshape(len(first), len(second)).T)
            levels = np.unique(np.quantile(cost.compressed(), np.linspace(0.02, 0.95, 12)))
            ax.contour(first, second, cost, levels, colors=_looks()["cost"], linewidths=0.8)
            ax.add_line(Line2D([], [], color=_looks()["cost"], label="cost"))
        drift = np.ma.masked_invalid(section.drift.reshape(2, len(first), len(second)))
        ax.streamplot(first, second, drift[0].T, drift[1].T, color=colour, linewidth=0.7, density=0.7)
        ax.add_line(Line2D([], [], color=colour, label="drift"))
        ax.set(xlabel=section.weights[0], ylabel=section.weights[1])
    if len(optima) > 0:
        ax.plot(*optima.T, "o", color=_looks()["ink"], label="optima")


def _report(ax: Axes, result: Any, y: str | None) -> None:
    part = result.evolve or result.passage or result.equilibrium or result.inspect
    VIEWS[part.command](ax, part, y)


def _sweep(ax: Axes, result: Any, y: str | None) -> None:
    columns = result._columns()
    measures = [name for name in columns if f"{name}.error" in columns]
    if not measures:
        return
    leading = ("mean.T",) if result.question == "passage" else ("expect.", "cost", "variance.")
    ranked = [name for start in leading for name in measures if name.startswith(start)]
    measure = _choice(y, list(dict.fromkeys(ranked + measures)))
    along, *others = list(columns)[: len(result.settings["over"])]
    in_decibels = result.settings.get("decibels") and measure.startswith(("expect.", "cost"))
    numbers = columns[measure], columns[f"{measure}.error"]
    values, errors = _in_decibels(*numbers) if in_decibels else numbers
    is_shown, name = np.isfinite(values), f"{measure}{' (dB)' if in_decibels else ''}"
    if result.question == "evolve":
        last = columns["step"].max()
        is_shown, name = is_shown & (columns["step"] == last), f"{name} at step {last:.0f}"
    lines: dict[tuple[Any, ...], list[int]] = {}
    for row in np.flatnonzero(is_shown):
        lines.setdefault((columns["method"][row], *(columns[other][row] for other in others)), []).append(int(row))
    places = dict.fromkeys(key[1:] for key in lines)
    colours = dict(zip(places, _colours(len(places)), strict=True))
    dashes = dict(zip(dict.fromkeys(key[0] for key in lines), cycle(DASHES)))
    for key, rows in lines.items():
        style = _style(key[0])
        if others:
            place = [f"{other} = {value:g}" for other, value in zip(others, key[1:], strict=True)]
            label = ", ".join(place if len(dashes) == 1 else [*place, key[0]])
            style = {"color": colours[key[1:]], "linestyle": dashes[key[0]], "label": label}
        rows.sort(key=lambda row: columns[along][row])
        ax.errorbar(columns[along][rows], values[rows], _bounded(errors[rows]), marker="o", markersize=4, **style)
    yscale = "linear" if in_decibels else _scale(values[is_shown])
    ax.set(xlabel=along, ylabel=name, xscale=_scale(columns[along], 10), yscale=yscale)


def _tune(ax: Axes, result: Any, y: str | None) -> None:
    best, ink = result.best, _looks()["ink"]
    objective = f"mean of {result.settings.get('minimize') or result.settings['maximize']}"
    if best.schedule is None:
        name, trials = _choice(y, list(best.settings)), result.trials
        style = _style(result.search.method, linestyle="none", label="trials")
        ax.errorbar(trials.settings[name], trials.values, _bounded(trials.errors), marker=".", **style)
        if best.objective is not None:
            setting = best.settings[name]
            ax.errorbar(setting.value, best.objective.value, xerr=setting.error, fmt="o", color=ink, label="best")
        ax.set(xlabel=name, ylabel=objective, xscale=_scale(trials.settings[name]), yscale=_scale(trials.values))
        known = trials.values[np.isfinite(trials.values)]
        if "minimize" in result.settings and _scale(known) == "log" and known.max() > RUNAWAY * np.median(known):
            ax.set_ylim(known.min() / 1.2, WIDE * np.median(known))
        return
    shows_rates = _choice(y, ["rate", "objective"]) == "rate"
    for name, tuned in {**(result.baselines or {}), "free": best}.items():
        line = _style(name, linewidth=2 if tuned is best else 1.2)
        if shows_rates and tuned is best:
            ax.plot(best.schedule, **line)
        elif tuned.curve is not None:
            ax.plot(tuned.curve.steps, tuned.curve.rates if shows_rates else tuned.curve.objective, **line)
    drawn = _drawn(ax)
    # The forms keep their shapes on a linear axis, unless most of the rates would lie along its floor.
    is_linear = shows_rates and 10 * np.nanmedian(drawn) > np.nanmax(drawn)
    ax.set(xlabel="step", ylabel="rate" if shows_rates else objective, yscale="linear" if is_linear else _scale(drawn))


VIEWS: dict[str, Callable[[Axes, Any, str | None], None]] = {
    "evolve": _evolve,
    "equilibrium": _equilibrium,
    "passage": _passage,
    "inspect": _inspect,
    "report": _report,
    "sweep": _sweep,
    "tune": _tune,
}


def _tell_apart(artists: list[Any], label: str | None, color: Any) -> None:
    named = [artist for artist in artists if (artist.get_label() or "_")[0] != "_"]
    for artist in named if label is not None else []:
        artist.set_label(label if len(named) == 1 else f"{label}: {artist.get_label()}")
    for artist in artists if color is not None else []:
        if isinstance(artist, Line2D):
            artist.set(color=color, markeredgecolor=color)
        elif isinstance(artist, Collection) and len(artist.get_facecolor()) == 0:
            artist.set_edgecolor(color)
        elif hasattr(artist, "set_color"):
            artist.set_color(color)


def draw(result: Any, ax: Axes | None, y: str | None, label: str | None, color: Any) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    earlier = {id(artist) for artist in [*ax.get_children(), *ax.containers]}
    VIEWS[result.command](ax, result, y)
    _tell_apart([artist for artist in [*ax.get_children(), *ax.containers] if id(artist) not in earlier], label, color)
    if "name" in result.model and not ax.get_title():
        ax.set_title(result.model.name, parse_math=False)
    if not np.isfinite(ax.dataLim.intervalx).all():
        note = "No numbers to draw. See the result's warnings."
        ax.text(0.5, 0.5, note, transform=ax.transAxes, ha="center", color=_looks()["faintInk"])
    if entries := len(ax.get_legend_handles_labels()[0]):
        # Matplotlib's search for room does not see streamlines, and would cover the optimum that they leave clear.
        place: Any = "upper right" if result.command == "inspect" and ax.patches else "best"
        ax.legend(fontsize="small", loc=place, ncols=-(-entries // LEGEND_ROWS))
    return ax

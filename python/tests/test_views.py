import base64
import re

import numpy as np
import pytest
from matplotlib.figure import Figure

import weightspace as ws
from weightspace import _progress

EXACT_BLUE = "#0072b2"


@pytest.fixture
def ax():
    return Figure().subplots()


def test_users_text_stays_text(ax):
    text = "<script>alert(1)</script> $\\oops$"
    model = ws.Model(
        name=text, description=text, weights={"w": 0}, data={"x": "normal(0, 1)"}, loss="(x-w)^2", rate=0.1
    )
    moved = model.evolve(method="moments", at=[1, 2], expect="w^2")
    for html in (model._repr_html_(), moved._repr_html_()):
        assert "<script" not in html
        assert "&#60;script" in html
    [picture] = re.findall('src="data:image/svg\\+xml;base64,(.*?)"', html)
    assert base64.b64decode(picture).startswith(b"<svg")
    assert "<table" in html
    moved.plot(ax).figure.draw_without_rendering()
    assert ax.get_title() == text


def test_reprs(averager):
    assert repr(averager) == "<Model weights: w; loss: (x - w)^2 / 2; rate: 0.1>"
    assert "0.0526" in repr(averager.equilibrium(method="moments"))
    assert "\n    mean={'w': 1 ± " in repr(averager.equilibrium(method="moments")["moments"])
    assert repr(ws.Estimate(305.912345, 0.21)) == "305.91 ± 0.21"
    assert repr(ws.Estimate(1234.5, 123)) == "1230 ± 120"
    assert repr(ws.Estimate(-1e-9, 0.3)) == "0 ± 0.3"
    assert repr(ws.Estimate(1.04364e16, 4.01e13)) == "1.0436e+16 ± 4e+13"
    assert f"{ws.Estimate(1.2345, 0.1):.2f}" == "1.23 ± 0.10"


def test_evolve_plots_the_mean(averager, ax):
    assert averager.evolve(method="moments", at=range(5)).plot(ax=ax) is ax
    assert ax.lines[0].get_ydata() == pytest.approx(1 - 0.9 ** np.arange(5))


def test_results_share_axes(averager, ax):
    for rate, color in [(0.1, "red"), (0.2, "green")]:
        moved = averager.evolve(method="moments", at=[1, 10, 100, 1000], set={"rate": rate})
        moved.plot(ax, label=f"rate {rate}", color=color)
    assert [text.get_text() for text in ax.get_legend().texts] == ["rate 0.1", "rate 0.2"]
    assert [line.get_color() for line in ax.lines] == ["red", "green"]
    assert ax.get_xscale() == "log"


def test_a_single_step_shows_its_spread(averager, ax):
    """After one step, w = μx."""
    [bars] = averager.evolve(method="moments", at=1).plot(ax).collections
    assert bars.get_segments()[0] == pytest.approx(np.array([[1, 0], [1, 0.2]]))


def test_equilibrium_plots_the_density(averager, ax):
    settled = averager.equilibrium(method="exact", threads=1)
    [line] = settled.plot(ax).lines
    x, variance = line.get_xdata(), 0.1 / 1.9
    normal = np.exp(-((x - 1) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)
    assert line.get_ydata() == pytest.approx(normal, abs=0.02)
    assert line.get_color() == EXACT_BLUE
    with pytest.raises(ws.ModelError, match="Choose from: w"):
        settled.plot(ax, y="v")


def test_a_report_has_a_result_and_a_plot_for_each_question(averager):
    report = averager.report(method="simulation", walkers=2000, threads=1, at=[10, 20])
    labels = [getattr(report, part).plot(Figure().subplots()).get_ylabel() for part in ("inspect", "passage")]
    assert labels == ["update H", "P(T ≤ n)"]
    assert report.plot(Figure().subplots()).get_xlabel() == "step"
    assert report.equilibrium.mean["w"].value == pytest.approx(1, abs=0.05)


def test_sweep_plots_a_line_for_each_other_setting(averager, ax):
    swept = averager.sweep("equilibrium", over={"rate": [0.2, 0.1], "m": [3, 4]}, method="moments", threads=1)
    assert swept.plot(ax, y="mean.w").get_legend_handles_labels()[1] == ["m = 3", "m = 4"]
    assert ax.lines[1].get_xydata() == pytest.approx(np.array([[0.1, 4], [0.2, 4]]))


def test_sweep_plots_decibels(averager, ax):
    """After one step, E[w²] = 2μ²."""
    swept = averager.sweep("evolve", over={"rate": [0.1, 1]}, at=1, expect="w^2", decibels=True, method="moments")
    assert swept.plot(ax).lines[0].get_ydata(orig=False) == pytest.approx(10 * np.log10([0.02, 2]))
    assert ax.get_ylabel() == "expect.w^2 (dB) at step 1"


def test_tune_plots_its_best(averager, ax):
    """After one step, E[(w − m)²] = (1 − μ)² + μ²."""
    tuned = averager.tune("evolve", at=1, minimize="(w - m)^2", over={"rate": (0.1, 1)}, method="moments", threads=1)
    assert tuned.plot(ax).lines[-1].get_xydata()[0].tolist() == pytest.approx([0.5, 0.5], abs=0.01)


def test_schedules_have_the_colours_of_the_saved_figure(averager, ax, tmp_path):
    tuned = averager.tune("evolve", at=3, minimize="(w - m)^2", schedule=(0, 1), method="moments", threads=1)
    *forms, free = tuned.plot(ax).lines
    assert free.get_ydata() == pytest.approx([1 / 2, 1 / 3, 1 / 4], rel=0.02)
    [path] = tuned.save(tmp_path / "tuned.svg")
    assert len({line.get_color() for line in forms if line.get_color() in path.read_text(encoding="utf-8")}) == 4


def test_a_plot_without_numbers_says_so(averager, ax):
    with pytest.warns(ws.WeightspaceWarning):
        settled = averager.equilibrium(method="moments", set={"rate": 3})
    assert "No numbers" in settled.plot(ax).texts[0].get_text()


def test_progress_and_provisional_results(averager, capsys, monkeypatch):
    monkeypatch.setattr(_progress, "QUIET", 0)
    done, shown = [], []
    options = {"method": "simulation", "at": 5, "walkers": 100, "threads": 1}
    averager.evolve(
        **options, on_progress=lambda report: done.append(report.done), on_result=lambda r: shown.append(repr(r))
    )
    assert done == sorted(done)
    assert done[-1] == 1
    assert "simulation" in shown[-1]
    assert "evolve by simulation" in capsys.readouterr().err
    averager.evolve(**options, progress=False)
    assert capsys.readouterr().err == ""

import json
import math
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import weightspace as ws


def test_equilibrium_of_a_regression_solves_its_lyapunov_equation(regression, rows):
    x, y = rows
    best = np.linalg.lstsq(x, y, rcond=None)[0]
    steps = np.eye(3) - 0.05 * x[:, :, None] * x[:, None, :]
    kicks = 0.05 * (y - x @ best)[:, None] * x
    carried = np.mean([np.kron(step, step) for step in steps], axis=0)
    covariance = np.linalg.solve(np.eye(9) - carried, (kicks.T @ kicks / len(y)).ravel()).reshape(3, 3)

    settled = regression.equilibrium(method="moments")
    assert settled.mean["w"].value == pytest.approx(best)
    assert settled.variance["w"].value == pytest.approx(np.diag(covariance))
    assert settled.covariance.value == pytest.approx(covariance)
    assert settled["moments"].mean["w[1]"].value == pytest.approx(best[1])
    assert list(settled.mean) == ["w"]
    with pytest.raises(KeyError, match="methods that answered: moments"):
        settled["exact"]


def test_covariance_over_time(regression, rows):
    """After one step from 0, the weights are rate · y · x."""
    x, y = rows
    covariance = regression.evolve(method="moments", at=[0, 1]).covariance.value
    assert covariance == pytest.approx(np.array([np.zeros((3, 3)), np.cov(0.05 * y * x.T, bias=True)]))


def test_a_matrix_keeps_its_shape_over_time():
    goal = np.arange(6.0).reshape(2, 3)
    model = ws.Model(weights={"W": np.zeros((2, 3))}, constants={"A": goal}, update={"W": "A - W"}, rate=0.5)
    moved = model.evolve(method="moments", at=range(3), start={"W": np.ones((2, 3))}, set={"A": 2 * goal})
    assert moved.steps.tolist() == [0, 1, 2]
    expected = np.array([2 * goal + (1 - 2 * goal) / 2**n for n in range(3)])
    assert moved.mean["W"].value == pytest.approx(expected)
    assert moved.snapshots[1].mean["W"].value == pytest.approx(expected[1])


def test_passage_of_a_coin_is_geometric():
    model = ws.Model(weights={"w": 0}, data={"x": "bernoulli(0.25)"}, update={"w": "x"}, rate=1, target="w > 0.5")
    escape = model.passage(method=["exact", "simulation"], at=np.array([2]), walkers=2000, threads=1)
    assert escape.mean.value == pytest.approx(4)
    assert escape.within[2].value == pytest.approx(1 - 0.75**2)
    assert escape.quantiles[0.5].value == 3
    value, error = escape["simulation"].restricted_mean
    assert 0 < abs(value - 4) < 2 * error


def test_users_names_are_not_respelt():
    model = ws.Model(
        weights={"myW": 0, "my_w": 0, "value": 0, "error": 0},
        constants={"bigGoal": 1, "big_goal": 2},
        update={"myW": "bigGoal - myW", "my_w": "big_goal - my_w", "value": "3 - value", "error": "4 - error"},
        rate=1,
    )
    moved = model.evolve(method="moments", at=1, set={"big_goal": 5}, expect="myW + my_w")
    state = moved.snapshots[0]
    assert {name: mean.value for name, mean in state.mean.items()} == {"myW": 1, "my_w": 5, "value": 3, "error": 4}
    assert state.expect["myW + my_w"].value == pytest.approx(6)
    assert model.evolve(**moved.settings).expect["myW + my_w"].value == pytest.approx([6])
    table = model.sweep("evolve", over={"bigGoal": [1, 2]}, method="moments", at=1).to_pandas()
    assert table["bigGoal"].tolist() == table["mean.myW"].tolist() == [1, 2]


def test_sweep_to_pandas(averager, tmp_path):
    rates = np.geomspace(0.01, 0.1, 3)
    swept = averager.sweep("equilibrium", over={"rate": rates}, method="moments", threads=1, store=tmp_path / "store")
    table = swept.to_pandas()
    assert table["variance.w"].to_numpy() == pytest.approx(rates / (2 - rates))
    assert swept.points[1].settings == {"rate": rates[1]}
    assert swept.points[1].mean["w"].value == pytest.approx(1)
    pd.testing.assert_frame_equal(ws.load_result(tmp_path / "store").to_pandas(), table)


def test_tune_finds_the_running_mean(averager, tmp_path):
    """Without a bias, the best rates for a start at the distance d are 1 / (n + 1 + 1 / d²)."""
    tuned = averager.tune("evolve", at=8, minimize="(w - m)^2", schedule=(0, 1), method="moments", threads=1)
    assert tuned.best.schedule == pytest.approx(1 / (np.arange(8) + 2), rel=0.02)
    assert tuned.best.objective.value == pytest.approx(1 / 9, rel=1e-3)
    assert tuned.baselines["constant"].objective.value > tuned.best.objective.value
    [path] = tuned.save(tmp_path / "tuned.yaml")
    again = ws.load(path).evolve(method="moments", at=8, expect="(w - m)^2")
    assert again.expect["(w - m)^2"].value == pytest.approx([tuned.best.objective.value])


def test_inspect_and_the_small_questions(averager):
    assert averager.inspect().stability.mean_square == pytest.approx(2)
    assert [term.moment for term in averager.kramers_moyal(order=2).terms] == pytest.approx([1, 2])
    ground = averager.landscape(range=[(0, 2)])
    assert ground.cost == pytest.approx(((ground.axes[0] - 1) ** 2 + 1) / 2)
    assert averager.refusals("passage")["exact"] is None
    assert averager.describe().scalars["m"] == 1
    assert "double-well" in ws.examples()


def mean_of(table):
    model = ws.Model(weights={"w": 0}, table=table, update={"w": "x - w"}, rate=1)
    return model.evolve(method="moments", at=1).mean["w"].value[0]


@pytest.mark.parametrize(
    "table",
    [
        {"x": [1, 2, 6]},
        {"x": np.array([1, 9, 2, 9, 6], ">i2")[::2], "columns": [0, 0, 0], "file": np.array([True, False, True])},
        np.array([(1,), (2,), (6,)], [("x", "f4")]),
        pd.DataFrame({"x": [1, 2, 6]}, index=[7, 8, 9]),
        {"columns": pd.DataFrame({"x": pd.array([1, None, 2, 6], "Int64")}), "missing": "drop"},
        {"columns": pd.DataFrame({"x": [1, pd.NA, 2, 6], "t": [True, None, False, True]}), "missing": "drop"},
        {"columns": np.array([(1,), (2,), (6,)], [("x", "f4")]), "order": "random"},
        {"x": pd.Series([1, 2, 6], dtype="category"), "y": pd.Series([0, 0, 0], index=[7, 8, 9])},
        {"columns": {"x": np.ma.masked_equal([1, 2, 99, 6], 99)}, "missing": "drop"},
        {"columns": {"x": [1, 2, 6]}, "test": pd.DataFrame({"x": [50.0]})},
        {"columns": ["x"], "rows": np.array([[1], [2], [6]])},
        {"file": "rows.csv", "columns": {"x": "height"}},
    ],
)
def test_every_form_of_table(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("height\n1\n2\n6\n")
    assert mean_of(table) == pytest.approx(3)


def test_a_matrix_column_in_fortran_order():
    x = np.asfortranarray([[1.0, 10], [3, 30]])
    for column in (x, pd.DataFrame(x)):
        model = ws.Model(weights={"w": [0, 0]}, table={"x": column}, update={"w": "x - w"}, rate=1)
        assert model.evolve(method="moments", at=1).mean["w"].value[0] == pytest.approx([2, 20])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"x": [1, np.nan]}, r"x\[1\]: this value is missing"),
        ({"x": [1, np.inf]}, "finite number"),
        ({"x": [1, 2], "y": [1]}, "of one length"),
        ({"x": np.zeros(0)}, "empty"),
        ({"x": [[1, 2], [3]]}, "list of 2"),
        ({"x": np.zeros((3, 2, 2))}, "list of 2 finite numbers"),
        ({"x": np.array([[1, 2], [3, np.inf]])}, r"x\[1\]: this should be a list of 2"),
        (np.zeros((3, 2)), "names its columns"),
        ({"x": np.array([1j])}, r"x\[0\]: this should be a finite number"),
        ({"x": [1, "two"]}, r"x\[1\]: this should be a finite number"),
        ({"x": np.array([b"1"])}, "finite number"),
        ({"x": np.array([1], "m8[ns]")}, "finite number"),
        ({"x": [1, 2], "order": "shuffle"}, "Options go beside the columns"),
        ({"x": pd.Series([1, 2]), "y": pd.Series([4, 3]).sort_values()}, "same index in different orders"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "2 columns called 'x'"),
        (pd.DataFrame({"x": [1], "kind": ["a"]}), "(?s)kind.*choose and name columns"),
        (pd.DataFrame({"x": [1], "width (cm)": [2]}), "(?s)cannot be a name.*choose and name columns"),
        (pd.DataFrame({"x": pd.to_datetime(["2020-01-01"])}), r"columns\.x"),
    ],
)
def test_bad_tables_are_refused(table, message):
    with pytest.raises(ws.ModelError, match=message):
        mean_of(table)


def test_a_mask_counts_as_ones_and_zeros():
    mask = np.array([True, False])
    weights = {"w": {"start": [0, 0], "range": (0, 0.5), "clip": np.True_}}
    model = ws.Model(weights=weights, constants={"a": mask}, update={"w": "a - w"}, rate=1)
    assert model.evolve(method="descent", at=1).mean["w"].value[0] == pytest.approx([0.5, 0])
    assert model.evolve(method="descent", at=1, set={"a": ~mask}).mean["w"].value[0] == pytest.approx([0, 0.5])


def test_a_range_of_steps(averager):
    assert averager.evolve(method="moments", at=range(9, 2, -3)).steps.tolist() == [3, 6, 9]


def test_lms_of_one_weight_has_the_exact_variance():
    """It is μσ² / (2 − 3μr)."""
    one = ws.lms(rate=0.005, noise_variance=1, correlation=4)
    v, width = np.linspace(-1, 1, 2001, retstep=True)
    assert (one.density(v) * v ** np.array([[0], [2]])).sum(axis=1) * width == pytest.approx([1, 0.005 / 1.94])
    assert one.drift(0.5) == -2
    assert one.diffusion([[0], [1]]).tolist() == [[4], [52]]


def test_lms_of_two_weights_takes_them_along_the_last_axis():
    R, v = np.array([[2, 0.5], [0.5, 1]]), np.arange(12.0).reshape(3, 2, 2)
    two = ws.lms(rate=0.01, noise_variance=0.3, correlation=R)
    assert two.drift(v) == pytest.approx(-v @ R)
    assert two.diffusion([0, 0]) == pytest.approx(0.3 * R)
    assert two.gaussian_density(v).shape == (3, 2)
    with pytest.raises(ws.ModelError, match="one number for each weight"):
        two.drift([1, 2, 3])
    with pytest.raises(ws.ModelError, match="positive definite"):
        ws.lms(rate=0.01, noise_variance=0.3, correlation=-R)


def test_a_mistake_has_its_caret_and_place(averager):
    with pytest.raises(ws.ModelError) as caught:
        ws.parse("weights: {w: 0}\nloss: sigmod(w)\nrate: 0.1\n")
    assert str(caught.value).endswith("  2 | loss: sigmod(w)\n    |       ^^^^^^")
    assert pickle.loads(pickle.dumps(caught.value)).position == ws.Position(line=2, column=7, length=6)
    with pytest.raises(ws.ModelError, match='Did you mean "rate"'):
        ws.Model(weights={"w": 0}, loss="w^2", lr=0.1)
    with pytest.raises(ws.ModelError, match='Did you mean "walkers"'):
        averager.evolve(walker=10)


def test_a_warning_points_at_the_call(averager):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        settled = averager.equilibrium(method="moments", set={"rate": 3})
    assert {(each.category, each.filename) for each in caught} == {(ws.WeightspaceWarning, __file__)}
    assert "diverges" in [each.message.code for each in caught]
    assert settled.exists is False
    assert settled.mean["w"] is None


def test_results_save_load_and_pickle(averager, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    settled = averager.equilibrium(method="exact", threads=1)
    settled.save("~/settled.json")
    assert json.loads((tmp_path / "settled.json").read_text())["results"]["exact"]["tailIndex"]["value"] == "Infinity"
    for copy in (ws.load_result("settled.json"), pickle.loads(pickle.dumps(settled))):
        assert copy.variance["w"] == settled.variance["w"]
        assert copy.covariance == settled.covariance
        assert copy.tail_index.value == math.inf
        assert np.array_equal(copy.marginals["w"].y, settled.marginals["w"].y)
        assert repr(copy) == repr(settled)
    with pytest.raises(ws.ModelError, match="must end in"):
        settled.save("settled.txt")


def test_a_saved_figure_has_the_chosen_scales(averager, tmp_path):
    moved = averager.evolve(method="moments", at=range(1, 6), expect="w^2")
    [path] = moved.save(tmp_path / "moved.svg", x_scale="log", y_scale="log")
    assert "step n (log scale)" in path.read_text(encoding="utf-8")
    assert "mean over all learners (log scale)" in path.read_text(encoding="utf-8")
    with pytest.raises(ws.ModelError, match='"linear" or "log"'):
        moved.save(path, y_scale="logarithmic")


def test_saving_spares_the_models_data(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("x\n1\n2\n")
    model = ws.Model(weights={"w": 0}, table={"file": str(path), "columns": {"x": "x"}}, loss="(x - w)^2", rate=0.1)
    with pytest.raises(ws.ModelError, match="the model's data file"):
        model.evolve(method="moments", at=1).save(path)

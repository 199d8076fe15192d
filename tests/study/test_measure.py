"""`sample` and `measure` on a generated pile, whose true shares are known."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import jaxsocial
from jaxsocial.cli.main import main
from jaxsocial.errors import InputError
from jaxsocial.estimators.ensemble.cross_fitting import cross_fitted_predictions
from jaxsocial.estimators.ensemble.features import Features
from tests.helpers import read, two_camps

_ROWS, _PAIRS = two_camps(posts=1200, seed=2)
TRUE = pd.DataFrame(_ROWS).drop(columns="split")
# One camp writes more, and one forum is small and has more of the other.
TRUE = TRUE[(TRUE.label == "normal") | (TRUE.index < 600)].reset_index(drop=True)
TRUE["forum"] = np.where(
    (TRUE.index < 100) | (TRUE.label == "hateful") & (TRUE.index < 200), "a", "b"
)
PILE, EDGES = TRUE.drop(columns="label"), pd.DataFrame(_PAIRS, columns=["source", "target"])


def filled(true=TRUE, **settings):
    sheet = pd.DataFrame(jaxsocial.sample(true.drop(columns="label"), **settings))
    return sheet.assign(label=sheet.id.map(true.set_index("id").label))


@pytest.fixture
def measure(tmp_path):
    def hateful(labelled, pile=PILE, **settings):
        settings = {"edges": EDGES, "workdir": tmp_path / "w", **settings}
        found = jaxsocial.measure(pile, labelled=labelled, **settings)
        rows = pd.DataFrame(found.rows).query("label == 'hateful'").set_index("group")
        return rows.iloc[0] if len(rows) == 1 else rows, " ".join(found.notes)

    return hateful


def holds(row, truth=1 / 3):
    return np.all((row.low <= truth) & (truth <= row.high))


def test_the_network_narrows_the_interval_and_the_files_agree(measure, tmp_path):
    row, _ = measure(sheet := filled(size=150))
    assert (sheet.chance.round(4) == 0.1667).all() and holds(row) and row.high - row.low < 0.08
    outcomes = pd.read_csv(tmp_path / "w" / "outcomes.csv")
    assert outcomes.outcome_hateful.mean() == pytest.approx(row.share, abs=1e-4)
    drawn = outcomes.dropna(subset="chance")
    errors = (drawn.label == "hateful") - drawn.p_hateful
    expected = drawn.p_hateful + errors / drawn.chance
    np.testing.assert_allclose(drawn.outcome_hateful, expected, atol=1e-4)
    page = (tmp_path / "w" / "report.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("are worth about", "would halve", "<img", "PPI++"))


def test_no_post_is_predicted_from_its_own_label():
    rng = np.random.default_rng(0)
    features = [Features.of(rng.normal(size=(200, 30)) / 5), Features.of(np.eye(200))]
    labels = np.eye(2)[rng.integers(2, size=200)] * (np.arange(200) < 60)[:, None]
    labels[:60] = np.eye(2)[1 * (features[0].rows(np.arange(60))[:, [0]].toarray()[:, 0] > 0)]
    before = cross_fitted_predictions(features, labels, np.arange(200) % 100)[0]
    labels[7] = 1 - labels[7]
    after = cross_fitted_predictions(features, labels, np.arange(200) % 100)[0]
    assert (
        np.allclose(before[7::100], after[7::100], atol=1e-6)
        and (before[60:100] != after[60:100]).all()
    )


def test_strata_get_equal_parts_and_their_shares_and_difference(measure, tmp_path):
    sheet = filled(size=120, group_by="forum", keep_columns="forum")
    assert sheet.forum.value_counts().tolist() == [60, 60]
    truth = (TRUE.label == "hateful").groupby(TRUE.forum).mean()
    assert holds(measure(sheet)[0]) and holds(measure(sheet, group_by="Forum")[0], truth)
    differences = pd.read_csv(tmp_path / "w" / "differences.csv").query("label == 'hateful'")
    assert holds(differences, truth.b - truth.a) and (differences.high < 0).all()


def test_authors_are_drawn_and_counted_once_each(measure):
    true = TRUE.dropna(subset="author")
    sheet = filled(true, size=80, unit="author")
    row, _ = measure(sheet, true.drop(columns="label"), unit="author")
    assert sheet.author.is_unique and holds(row, 0.5) and not holds(row)


def test_a_second_sheet_adds_to_the_first(measure, tmp_path):
    first = filled(size=30)
    both = pd.concat([first, second := filled(size=120, labelled=first)])
    assert both.id.is_unique and holds(measure(both)[0])
    chances = pd.read_csv(tmp_path / "w" / "outcomes.csv").chance.dropna()
    np.testing.assert_allclose(chances, 150 / 900, rtol=0.15)
    with pytest.raises(InputError, match="Give all earlier sheets"):
        measure(second)


def test_a_pile_that_has_grown_needs_one_more_sheet(measure):
    first = filled(TRUE[:600], size=100)
    assert holds(measure(pd.concat([first, filled(size=100, labelled=first)]))[0])


def test_a_pile_that_has_moved_on_or_shifted_its_rows_is_refused(measure):
    with pytest.raises(InputError, match="no post has its id"):
        measure(filled(TRUE[:600], size=100), PILE[320:])
    unnamed = PILE.drop(columns="id")
    sheet = pd.DataFrame(jaxsocial.sample(unnamed, size=100)).assign(label="normal")
    with pytest.raises(InputError, match="in the same order"):
        measure(sheet, unnamed.drop(index=300), task="hate")


def test_a_sheet_whose_columns_were_sorted_apart_or_cut_misleads_nobody(measure):
    sheet, shown = filled(size=120, group_by="forum"), ["id", "text", "author", "label"]
    with pytest.raises(InputError, match="only some columns sorted"):
        measure(sheet.assign(**sheet[shown].sort_values("id").reset_index(drop=True)))
    trimmed = sheet.drop(columns=["chance", "draw"])
    with pytest.raises(InputError, match="no label has a known chance"):
        measure(trimmed)
    assert measure(pd.concat([sheet, trimmed]))[0].equals(measure(sheet)[0])
    coders = sheet.assign(ann=sheet.label, bo=sheet.label, label=None)
    assert measure(coders, label_column="ann,bo")[0].equals(measure(sheet)[0])


def test_a_sheet_of_all_posts_may_be_left_half_done(measure):
    sheet = filled(size=900)
    row, _ = measure(sheet.assign(label=sheet.label[:100]), assume="random_sample")
    assert holds(row) and row.high - row.low < 0.15


def test_a_sheet_must_fit_its_pile_and_keep_its_rows(measure):
    sheet = filled(size=100)
    with pytest.raises(InputError, match="The others had no chance"):
        measure(filled(TRUE[:600], size=100))
    with pytest.raises(InputError, match="no post has its id"):
        measure(sheet, PILE.assign(text=PILE.text + "!"))
    with pytest.raises(InputError, match="90 of the 100 rows"):
        measure(sheet[:90])
    row, notes = measure(sheet, PILE[:600])
    assert holds(row, 0.5) and "from a larger pile" in notes
    by_hand = sheet.drop(columns=["draw", "chosen_by"])
    assert measure(by_hand)[0].equals(measure(sheet)[0])
    with pytest.raises(InputError, match="The others had no chance"):
        measure(by_hand[:50])


def test_blank_rows_widen_the_interval_unless_they_are_random(measure):
    sheet = filled(size=150)
    sheet.loc[sheet.index[sheet.label == "hateful"][:30], "label"] = None
    row, notes = measure(sheet, edges=None)
    assert holds(row) and "30 blank rows could move a share by" in notes
    assert measure(sheet, edges=None, assume="random_sample")[0].high < row.high - 0.05


def test_coders_vote_and_a_third_settles_their_ties(measure, tmp_path):
    sheet, folder = filled(size=150), tmp_path / "sheets"
    folder.mkdir()
    sheet.to_csv(folder / "ann.csv", index=False)
    doubted = sheet.index[sheet.label == "hateful"][:20]
    sheet.assign(label=sheet.label.mask(sheet.index.isin(doubted), "normal")).to_excel(
        folder / "bo.xlsx"
    )
    row, notes = measure(folder)
    assert holds(row) and row.share == pytest.approx(1 / 3 - 10 / 150, abs=0.03)
    assert "20 ties count for each side" in notes and "agreement is 86.7%" in notes
    ties = pd.read_csv(tmp_path / "w" / "ties.csv")
    assert {*ties.id} == {*sheet.id[doubted]}
    ties.assign(label="hateful").to_csv(folder / "ties.csv", index=False)
    assert measure(folder)[0].equals(measure(sheet)[0])
    assert not (tmp_path / "w" / "ties.csv").exists()


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_sheet_survives_a_spreadsheet(measure, tmp_path, suffix):
    starts = np.resize(["=1+", "'tis ", "@al ", "-é "], 900)
    ids = [f"{10**18 + n}" if n % 2 else f"00{n}" for n in range(900)]
    true = TRUE.assign(id=ids, text=starts + TRUE.text)
    (pile := true.drop(columns="label")).to_json(tmp_path / "p.jsonl", orient="records", lines=True)
    file = tmp_path / f"s.{suffix}"
    flags = f"--data={tmp_path}/p.jsonl", "--task=hate", "--size=60", f"--output={file}"
    assert main(["sample", *flags]) == 0
    sheet = {"csv": pd.read_csv, "xlsx": pd.read_excel}[suffix](file, dtype=str)
    clean = filled(true, size=60)
    assert sheet.id.tolist() == clean.id.tolist()
    sheet = sheet.assign(
        id=[f"{float(one):.5E}" if len(one) > 15 else int(one) for one in sheet.id],
        text=sheet.text.str.lstrip("'").mask(sheet.text.str.contains("="), "#NAME?"),
        chance=sheet.chance.str.replace(".", ","),
        label=clean.label.str.title(),
    )
    sheet.sort_values("label").to_csv(back := tmp_path / "back.csv", sep=";", index=False)
    assert measure(back, pile)[0].equals(measure(clean, pile)[0])
    assert {post.id for post in read(pile, labelled=back)[0].posts} == {*clean.id}


def test_a_workbook_offers_the_classes_and_runs_no_formula(tmp_path):
    jaxsocial.sample(PILE.assign(text="=A1\x07"), output=tmp_path / "s.xlsx", classes="=yes,no")
    posts, choices = openpyxl.load_workbook(tmp_path / "s.xlsx")
    (rule,) = posts.data_validations.dataValidation
    assert (str(rule.sqref), rule.formula1) == ("D2:D201", "choices!$A$1:$A$2")
    assert {posts["B2"].data_type, choices["A1"].data_type} == {"s"}


def test_another_models_labels_predict_and_are_never_the_truth(measure):
    biased = TRUE.assign(label=TRUE.label.mask(TRUE.index % 8 == 0, "hateful"))
    anonymous = PILE.assign(author=None)
    sheet = filled(TRUE.assign(author=None), size=150)
    alone = measure(sheet, anonymous, edges=None)[0]
    refusing = biased.assign(label=biased.label.mask(biased.index == 3, "I cannot say"))
    helped = measure(sheet, anonymous, edges=None, baseline=refusing[["id", "label"]])[0]
    assert holds(helped) and helped.high - helped.low < 0.9 * (alone.high - alone.low)
    in_pile = biased.assign(author=None, label=biased.label.mask(biased.index == 3))
    assert measure(sheet, in_pile, edges=None)[0].equals(alone)
    assert jaxsocial.sample(in_pile)[0]["draw"].startswith("200 of 900")


def test_labels_of_no_known_chance_give_no_interval(measure):
    pile = TRUE.assign(label=TRUE.label.where((TRUE.label == "hateful") & (TRUE.index < 200)))
    with pytest.raises(InputError, match="jaxsocial sample"):
        measure(None, pile)
    sheet = pd.DataFrame(jaxsocial.sample(pile, size=100))
    sheet["label"] = sheet.id.map(TRUE.set_index("id").label)
    assert not {*sheet.id} & {*pile.dropna(subset="label").id} and holds(measure(sheet, pile)[0])
    sheet.loc[90:, "label"] = None
    assert holds(measure(sheet, pile, assume="random_sample")[0]), "the flag is about the blanks"
    more = TRUE.assign(label=TRUE.label.where(TRUE.label == "hateful"))
    assert holds(measure(sheet[:90], more, assume="random_sample")[0]), "labels added since"

import base64
import itertools
import json
import os
import re
import shutil
import subprocess
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from tensorboardX.proto.event_pb2 import Event

import jaxsocial
from jaxsocial.cli.main import main
from jaxsocial.report.markup import as_latex, as_markdown
from jaxsocial.report.page import sections_of
from jaxsocial.report.text import ReportTable
from tests.helpers import read_predictions, read_results
from tests.jobs import EDGES, POSTS, job

ATTACK = "<script>document.title='run'</script>"
LABELS = {"normal": "=1+1", "hateful": r"<b>$\input{x}$"}


def named(user):
    return user and f"<i>{user}"


@pytest.fixture(scope="module")
def workdir(tmp_path_factory):
    posts = [
        post
        | {
            "id": f"<u>{post['id']}",
            "text": f"{post['text']} {ATTACK}",
            "author": named(post["author"]),
        }
        | {"label": LABELS[post["label"]], "Region": ("north", ATTACK)[n % 2]}
        for n, post in enumerate(POSTS)
    ]
    edges = [tuple(map(named, edge)) for edge in EDGES]
    flags = "--task=custom", "--encoder=ling,gat", "--report", "--verdict", "--seeds=2"
    return job("run", tmp_path_factory.mktemp("page"), *flags, posts=posts, edges=edges)[0]


def with_pictures(page):
    html = page.read_text(encoding="utf-8")
    pictures = re.findall(r"base64,([^\"]+)", html)
    return re.sub(r"base64,[^\"]+", "", html) + "".join(
        base64.b64decode(p).decode() for p in pictures
    )


def test_users_text_stays_text(workdir):
    page = with_pictures(jaxsocial.write_report(workdir, anonymous=False))
    assert not re.search("<(script|b|i|u)>", page)
    assert "&lt;script&gt;" in page and "&lt;i&gt;u" in page
    assert r"\textbackslash{}input\{x\}" in (workdir / "tables.tex").read_text(encoding="utf-8")
    assert "'=1+1" in read_predictions(workdir)["gat", 0].values()


def test_in_a_browser(workdir, tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    quiet = "background-networking", "component-update", "sync", "gpu", "quic"
    flags = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]
    flags += [f"--user-data-dir={tmp_path}", *["--no-sandbox"] * (os.geteuid() == 0)]
    command = [
        browser,
        *flags,
        "--dump-dom",
        jaxsocial.write_report(workdir, anonymous=False).as_uri(),
    ]
    dom = subprocess.run(
        command, capture_output=True, encoding="utf-8", check=True, timeout=60
    ).stdout
    assert "<title>camps: jaxsocial report</title>" in dom and "<script" not in dom
    assert re.search(r"<body>\s*<header[^>]*>\s*<h1>The network.{1,5}s models bring a gain", dom)
    assert re.findall(r'(?:src|href)="(\w+)', dom) == ["data"] * 8


def test_a_report_has_no_id_and_no_text_unless_it_is_a_separate_page(workdir, tmp_path):
    jaxsocial.write_report(workdir, group_by="author", output=tmp_path / "shared.html")
    files = [workdir / "report.html", *workdir.glob("tables.*"), *tmp_path.glob("shared*.*")]
    pages = "".join(map(with_pictures, files))
    assert len(files) == 7 and "user 1" in pages and not re.search(r"&lt;[iu]&gt;|hint\d", pages)
    with pytest.raises(jaxsocial.InputError, match="always anonymous"):
        jaxsocial.write_report(workdir, anonymous=False, output=workdir / "report.html")


def test_error_rates_by_a_column(workdir, tmp_path):
    jaxsocial.write_report(workdir, group_by="region", output=tmp_path / "r.html")
    north = {f"<u>{p['id']}": LABELS[p["label"]] for p in POSTS[::2] if p["split"] == "test"}
    runs = [read_predictions(workdir)["ling", seed] for seed in (0, 1)]
    wrong = [run[post].lstrip("'") != label for run in runs for post, label in north.items()]
    expected = f"| north | {len(north)} | {sum(wrong) / len(wrong):.1%} |"
    assert expected in (tmp_path / "r-tables.md").read_text(encoding="utf-8")
    answers = pd.read_csv(workdir / "verdict.csv").query("id in @north")
    others = answers[answers.label != LABELS["hateful"]]
    alarms = f"| north | The text | {np.mean(others.text == LABELS['hateful']):.1%} ("
    assert alarms in (tmp_path / "r-tables.md").read_text(encoding="utf-8")
    with pytest.raises(jaxsocial.InputError, match=r"no such column.*region"):
        jaxsocial.write_report(workdir, group_by="county")
    others = [{"id": f"<u>{post['id']}", "text": "another", "region": ""} for post in POSTS]
    with pytest.raises(jaxsocial.InputError, match="not the study's post"):
        jaxsocial.write_report(workdir, group_by="region", data=others)
    with pytest.raises(jaxsocial.InputError, match="is not an earlier output"):
        jaxsocial.write_report(workdir, output=workdir.parent / "camps" / "posts.jsonl")


def test_the_analyses_cover_every_test_post(workdir):
    analysis = json.loads((workdir / "analysis.json").read_bytes())
    for key in ("by_degree", "by_neighbours"):
        assert sum(group["posts"] for group in analysis[key]) == 60
    assert analysis["by_neighbours"][0]["group"] == "Most share the label"
    assert analysis["changed"]["fixed"]["count"] > analysis["changed"]["broken"]["count"]


def test_markdown_and_latex():
    tables = [
        ReportTable(
            "50% of A_b", [["[x] | <y>", "0.5 ± 0.1 *"], ["--a\nb", "#{~}"]], ["A", "B"], key="a b"
        )
    ]
    assert as_markdown(tables).splitlines()[4] == r"| \[x\] \| &lt;y&gt; | 0.5 ± 0.1 \* |"
    assert [as_latex(tables).splitlines()[n] for n in (2, 3, 10)] == [
        r"\caption{50\% of A\_b.}",
        r"\label{tab:a-b}",
        r"{[}x{]} \textbar{} \textless{}y\textgreater{} & 0.5 $\pm$ 0.1 {*} \\",
    ]


@pytest.mark.parametrize(
    "values", [("<i>u1", "<i>u2"), ("@zq1", "@zq2"), ("['zq1']", "[]"), ("<i>u1;zq", "zq")]
)
def test_a_column_of_users_gets_pseudonyms(workdir, tmp_path, values):
    posts = pd.read_json(workdir.parent / "camps/posts.jsonl", lines=True, dtype=False)
    posts = posts.assign(answers=[values[n % 2] for n in range(len(posts))])
    jaxsocial.write_report(workdir, group_by="answers", data=posts, output=tmp_path / "r.html")
    assert not re.search("zq|&lt;i", (tmp_path / "r-tables.md").read_text(encoding="utf-8"))


def test_tables_and_figures_are_numbered_in_order_and_each_figure_is_a_pdf(workdir):
    page = (workdir / "report.html").read_text(encoding="utf-8")
    for pattern in (r"<h3>Table (\d+)\.", r"<figcaption>Figure (\d+)\."):
        numbers = list(map(int, re.findall(pattern, page)))
        assert numbers == list(range(1, len(numbers) + 1)) and len(numbers) > 5
    assert page.index("<h1>") < page.index("Figure 1. The rungs") < page.index("Table 1.")
    assert [one.read_bytes()[:4] for one in workdir.glob("figures/*.pdf")] == [b"%PDF"] * len(
        numbers
    )
    methods = (workdir / "methods.txt").read_text(encoding="utf-8")
    assert "2 heads of 4 units" in methods and "Graph attention networks. ICLR" in methods
    assert "Maslov" not in methods and "Del Tredici, M." in methods


def test_no_two_labels_of_a_figure_overlap(workdir):
    analysis = json.loads((workdir / "analysis.json").read_bytes())
    for section in sections_of(read_results(workdir), analysis, []):
        for picture in section.pictures:
            drawn, draw = {}, Text.draw

            def record(text, renderer, drawn=drawn, draw=draw):
                draw(text, renderer)
                if text.get_visible() and text.get_text().strip():
                    drawn[text] = Text.get_window_extent(text, renderer).padded(-1)

            with mock.patch.object(Text, "draw", record):
                picture.rendered("svg")
            assert drawn and not any(
                a.overlaps(b) for a, b in itertools.combinations(drawn.values(), 2)
            ), picture.name


def test_the_latex_compiles_and_numbers_itself(workdir, tmp_path):
    tables = (workdir / "tables.tex").read_text(encoding="utf-8")
    assert not re.search(r"(Table|Figure)s? \d", tables) and r"\label{tab:rungs}" in tables
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    start = r"\documentclass{article}\usepackage{graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(start + tables + r"\end{document}", encoding="utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True, timeout=60)
    assert "Overfull" not in (tmp_path / "paper.log").read_text(errors="replace")


def test_tensorboard_gets_each_seeds_curves(workdir):
    content, found = (workdir / "tensorboard/gat/seed-1/events.out.tfevents.0").read_bytes(), {}
    while content:  # a record is its length, a checksum, the event, and another checksum
        end = 12 + int.from_bytes(content[:8], "little")
        for value in Event.FromString(content[12:end]).summary.value:
            found.setdefault(value.tag, []).append(value.simple_value)
        content = content[end + 4 :]
    record = read_results(workdir)["models"]["gat"]
    assert found["score/validation"] == pytest.approx(record["validation_curves"][1])
    assert found["loss/training"] == pytest.approx(record["training_losses"][1])
    assert 0.4 < found["loss/training"][0] < 0.8 and found["loss/training"][-1] < 0.45


def test_several_workdirs_stand_side_by_side(workdir, tmp_path):
    other = job("run", tmp_path / "a,b", "--encoder=linear")[0]
    flags = f"--workdir={workdir}", f"--workdir={other}", f"--output={tmp_path / 'both.html'}"
    assert main(["report", *flags]) == 0
    score = read_results(other)["models"]["linear"]["test"][0]
    table = (tmp_path / "both-tables.md").read_text(encoding="utf-8")
    assert f"| Linear |  | {score:.3f} ± 0.000 |" in table and re.search(
        r"With the network . [.\d]{5} .  .", table
    )

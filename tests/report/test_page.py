import base64
import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest

import jaxsocial
from jaxsocial.report.markup import as_latex, as_markdown
from jaxsocial.report.text import Table
from tests.helpers import read_predictions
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
    flags = "--task=custom", "--encoder=ling,gat", "--report", "--seeds=2"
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
    assert re.search(r"<body>\s*<header[^>]*>\s*<h1>Knowing the authors brings a gain", dom)
    assert re.findall(r'(?:src|href)="(\w+)', dom) == ["data"] * 6


def test_a_report_has_no_id_and_no_text_unless_it_is_a_separate_page(workdir, tmp_path):
    jaxsocial.write_report(workdir, group_by="author", output=tmp_path / "shared.html")
    files = [workdir / "report.html", *workdir.glob("tables.*"), *tmp_path.glob("shared*")]
    pages = "".join(map(with_pictures, files))
    assert len(files) == 6 and "user 1" in pages and not re.search(r"&lt;[iu]&gt;|hint\d", pages)
    with pytest.raises(jaxsocial.InputError, match="always anonymous"):
        jaxsocial.write_report(workdir, anonymous=False, output=workdir / "report.html")


def test_error_rates_by_a_column(workdir, tmp_path):
    jaxsocial.write_report(workdir, group_by="region", output=tmp_path / "r.html")
    north = {f"<u>{p['id']}": LABELS[p["label"]] for p in POSTS[::2] if p["split"] == "test"}
    runs = [read_predictions(workdir)["ling", seed] for seed in (0, 1)]
    wrong = [run[post].lstrip("'") != label for run in runs for post, label in north.items()]
    expected = f"| north | {len(north)} | {sum(wrong) / len(wrong):.1%} |"
    assert expected in (tmp_path / "r-tables.md").read_text(encoding="utf-8")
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
    tables = [Table("50% of A_b", [["[x] | <y>", "0.5 ± 0.1 *"], ["--a\nb", "#{~}"]], ["A", "B"])]
    assert as_markdown(tables).splitlines()[4] == r"| \[x\] \| &lt;y&gt; | 0.5 ± 0.1 \* |"
    assert as_latex(tables).splitlines()[2:9:5] == [
        r"\caption{50\% of A\_b.}",
        r"{[}x{]} \textbar{} \textless{}y\textgreater{} & 0.5 $\pm$ 0.1 {*} \\",
    ]


@pytest.mark.parametrize("values", [("<i>u1", "<i>u2"), ("@zq1", "@zq2")])
def test_a_column_of_users_gets_pseudonyms(workdir, tmp_path, values):
    posts = pd.read_json(workdir.parent / "camps/posts.jsonl", lines=True, dtype=False)
    posts = posts.assign(answers=[values[n % 2] for n in range(len(posts))])
    jaxsocial.write_report(workdir, group_by="answers", data=posts, output=tmp_path / "r.html")
    assert not re.search("zq|&lt;i", (tmp_path / "r-tables.md").read_text(encoding="utf-8"))

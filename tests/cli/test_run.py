import os
import subprocess
import sys
from pathlib import Path

import pytest

from jaxsocial.cli.run import main
from jaxsocial.study.config import StudyConfig
from tests.helpers import read_results, two_camps, write_corpus

SCRIPT = Path(__file__).parents[2] / "experiments" / "run.py"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_default_data_is_called_simulated_in_every_output(tmp_path):
    command = [sys.executable, SCRIPT, "--task=Stance", "--encoder=frequency", "--noreport"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    titles = [line for line in done.stdout.splitlines() if line.startswith("Table")]
    assert len(titles) == 3 and all("SIMULATED" in title for title in titles)
    (workdir,) = (tmp_path / "runs").iterdir()
    assert workdir.name.startswith("simulated") and read_results(workdir)["data"]["simulated"]
    rows = (workdir / "predictions.csv").read_text().splitlines()
    assert rows[0] == "id,model,seed,label,prediction" and rows[1].startswith("simulated")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--encodr=gat", "Did you mean: encoder"),
        ("--encoder=gcn", "--encoder=gcn is not one of"),
        ("--seeds=0", "--seeds=0 must be between"),
        ("--seeds=ten", "--seeds=ten"),
        ("--dropout=nan", "--dropout=nan must be"),
        ("hate", "unexpected argument 'hate'"),
        ("--grid_l2=0,1", "--grid_l2 needs --search"),
        ("--search=grid", "needs values to try"),
        ("--search=paper --dropout=0.2", "--grid_dropout=0.2 fixes it"),
        ("--search=paper --search_trials=5", "needs --search=budget"),
        ("--processes=2", "go together"),
        ("--coordinator=h --processes=2 --process=0", "must be HOST:PORT"),
        ("--coordinator=h:1 --processes=2 --process=2", "must be below"),
        ("--task=custom", "--task=custom needs --data"),
        ("--data=nowhere", "no such folder or file"),
        ("--data=camps --task=stance", "unknown label 'normal'"),
        ("--data=camps --encoder=gat", "the corpus has no edges"),
        ("--data=camps --metric=f1:spam", "--metric=f1:spam"),
        ("--data=camps --homophily=0", "cannot go with --data"),
        ("--data=camps --word_vectors=none.txt", "none.txt: no such file"),
    ],
)
def test_a_mistake_gets_one_message_before_training(tmp_path, capsys, flags, message):
    write_corpus(tmp_path / "camps", two_camps()[0])
    assert main(flags.split()) == 1
    printed = capsys.readouterr()
    assert printed.out == "" and message in printed.err.splitlines()[-1]
    assert not (tmp_path / "runs").exists()


def test_help_lists_the_flags_without_loading_jax():
    program = "import sys, jaxsocial.cli.run as r; r.main(['--help']); print('jax' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", program], encoding="utf-8")
    assert "--batch_size=32" in printed and printed.endswith("False\n")
    _, examples, first, *groups = printed.split("\n\n")
    assert examples.count("jaxsocial run") == 2 and first.count("\n  --") == 12
    assert len(groups) > 8 and printed.count("\n  --") == len(StudyConfig.flags())


def test_a_closed_pipe_ends_a_command_quietly():
    closed, pipe = os.pipe()
    os.close(closed)
    command = [sys.executable, "-m", "jaxsocial", "run", "--help"]
    ended = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
    assert (ended.returncode, ended.stderr) == (141, b"")

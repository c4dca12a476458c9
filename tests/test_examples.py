"""The walk-throughs run, and show what they set out to show."""

import re
import runpy
from pathlib import Path

import pytest
from support import ROOT


@pytest.fixture
def output_of(capsys):
    def run(name):
        runpy.run_path(ROOT / "examples" / name)
        return capsys.readouterr().out

    return run


def test_each_user_is_offered_films_of_their_genre(output_of):
    offers = re.findall(r"who likes (\w+):\n.*?\n.*?\n(.*?)5 rows", output_of("recommend.py"), re.DOTALL)
    assert len(offers) == 3
    assert all(films.count(genre) == 5 for genre, films in offers)


def test_every_algorithm_beats_the_baseline(output_of):
    *scores, baseline = map(float, re.findall(r"(?m)^\w+ +(\d\.\d\d)", output_of("classify.py")))
    assert len(scores) == 6
    assert min(scores) > baseline + 0.3
    assert "algebra 0" in Path("topics.html").read_text("utf-8")


def test_vectors_find_links_that_common_neighbours_miss(output_of):
    output = output_of("predict_links.py")
    auc, baseline = map(float, re.findall(r"AUC.* (\S+)", output))
    assert auc > max(0.9, baseline)
    proposed = [int(door) for door in re.findall(r"(?m)^door (\d+)", output)]
    assert len(proposed) == 5
    assert all(0 < abs(door - 500) <= 30 for door in proposed)

"""Maps: the layout, the picture, and the page in a real browser."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait
from support import cliques, graph, run

import graphalgo
from benchmarks.datasets import Dataset
from graphalgo.formats.maps import picture
from graphalgo.formats.maps.colouring import Colouring
from graphalgo.kernels import layout

MARKUP = [
    "</script><script>document.title='run'</script>",
    "<img src=x onerror=\"document.title='run'\">",
    "<!--<script>",
    "&lt;b&gt; $data ${script} \\u003c 東京",
]


def agreement(points, labels):
    """The share of points whose nearest other point has their label."""
    distances = np.square(points[:, None] - points).sum(axis=2)
    np.fill_diagonal(distances, np.inf)
    return np.mean(np.asarray(labels)[distances.argmin(axis=1)] == labels)


def blobs(count, kinds=12, dimension=32):
    rng = np.random.default_rng(0)
    labels = rng.integers(kinds, size=count)
    vectors = rng.standard_normal((kinds, dimension))[labels] + 0.6 * rng.standard_normal((count, dimension))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32), labels


def lay_out(units, seed=0, threads=2, **more):
    return layout.lay_out(units, np.arange(len(units), dtype=np.int32), seed, threads, lambda done: None, **more)


@pytest.mark.parametrize("sample", [2000, 400])
def test_clusters_stay_apart_on_any_number_of_threads(sample):
    units, labels = blobs(2000)
    points = lay_out(units, sample=sample)
    assert agreement(points, labels) > 0.98
    assert points.tobytes() == lay_out(units, threads=1, sample=sample).tobytes()
    assert points.tobytes() != lay_out(units, seed=1, sample=sample).tobytes()


def test_a_step_follows_the_gradient_of_the_objective():
    points = np.random.default_rng(0).normal(0, 2, (6, 2)).astype(np.float32)
    neighbours = np.array([[1], [2], [0], [4], [5], [3]], np.int32)

    def loss(moved):
        near = np.log1p(np.square(moved - moved[neighbours[:, 0]]).sum(axis=1)).sum()
        squares = np.square(moved[:, None] - points).sum(axis=2)[~np.eye(6, dtype=bool)]
        soft = layout._SOFTENING
        far = np.log((1 + squares) / (soft + squares)).sum() / (1 - soft)
        return (near + far * layout._REPULSION * layout._NEGATIVES / 6) / 2

    nudges = 1e-5 * np.eye(12).reshape(12, 6, 2)
    gradient = np.array([loss(points + nudge) - loss(points - nudge) for nudge in nudges]) / 2e-5
    rate, steps = 1e-4, []
    for key in range(4000):
        moved = points.copy()
        layout._epoch(moved, neighbours, rate, key)
        steps.append((moved - points) / rate)
    np.testing.assert_allclose(np.mean(steps, axis=0).ravel(), -gradient, atol=0.02 * np.abs(gradient).max())


@pytest.mark.parametrize("units", [np.ones((1, 1)), np.ones((2, 1)), np.ones((50, 4)) / 2, np.eye(3)])
def test_few_or_equal_vectors_get_places_of_their_own(units):
    points = lay_out(units.astype(np.float32))
    assert np.isfinite(points).all()
    assert len(np.unique(points, axis=0)) == len(units)


def test_cora_falls_into_its_topics(db, data):
    cora = Dataset(data / "cora")
    db.load_edges(cora.edges)
    db.algo("netmf").write(db={"property": "vector"})
    drawn = db.plot()
    assert agreement(drawn.points, [min(cora.labels[id_]) for id_ in drawn.ids]) > 0.65


@pytest.mark.parametrize(
    ("values", "legend"),
    [
        ([*range(1990, 2006)], [f"{year} to {year + 1}" for year in range(1990, 2006, 2)]),
        ([*range(14)] * 20, [*map(str, range(12)), "2 more"]),
        ([0.0] * 200 + [*range(1, 14), np.inf, None], ["0 to inf", "no value"]),
        ([[], None], ["no value"]),
    ],
)
def test_the_legend(values, legend):
    colouring = Colouring.by("x", values)
    assert [group.name for group in colouring.groups] == legend
    assert [group.size for group in colouring.groups] == np.bincount(colouring.group_of).tolist()


@pytest.fixture
def clubs():
    with graph(cliques(), nodes="alone", path="g.db") as db:
        db.load_nodes([{"_id": f"{side}{at}", "the club": f"$\\{side}^$ 東"} for side in "ab" for at in range(10)])
        db.algo("netmf").params(dimension=4).write(db={"property": "vector"})
        db.algo("netmf").params(dimension=4).write(db={"property": "packed", "type": "float[]"})
        db.load_nodes(["new"])
        yield db


def test_either_type_gives_one_map_without_the_nodes_that_have_no_direction(clubs):
    drawn = clubs.plot("vector")
    assert drawn.points.tobytes() == clubs.plot("packed").points.tobytes()
    assert agreement(drawn.points, [id_[0] for id_ in drawn.ids]) == 1
    assert len(drawn.ids) == 20
    assert len(drawn.notices) == 2


def test_the_schema_can_give_the_colour(clubs):
    assert [(group.name, group.size) for group in clubs.plot(color="_schema").colouring.groups] == [("default", 20)]


def test_the_picture_has_each_colour(clubs):
    done = run("plot", "g.db", "--property", "vector", "--color", "the club", "-o", "map.png")
    assert done.stderr.endswith("wrote a map of 20 nodes to map.png\n")
    assert "Warning" not in done.stderr
    pixels = imread("map.png")[:, :, :3].reshape(-1, 3)
    red, _, blue = pixels.T
    assert min(np.count_nonzero(red - blue > 0.5), np.count_nonzero(blue - red > 0.5)) > 400  # more than the legend has
    assert clubs.plot(color="the club")._repr_png_() == Path("map.png").read_bytes()


def test_a_character_that_the_usual_font_lacks_comes_from_another():
    assert len(picture._families("plain")) == 1
    assert len(picture._families("\N{MATHEMATICAL SCRIPT CAPITAL A}")) == 2  # matplotlib brings STIX, which has it


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"property": "vectr"}, "did you mean 'vector'"),
        ({"property": "the club"}, "vector|number"),
        ({"color": "the clb"}, "did you mean 'the club'"),
        ({"output": "map.jpg"}, r"must end in \.png or \.html"),
        ({"output": "no/map.html"}, "its folder does not exist"),
    ],
)
def test_mistakes(clubs, given, message):
    with pytest.raises(graphalgo.Error, match=message):
        clubs.plot(**given)
    assert [path.name for path in Path().glob("map*")] == []


@pytest.fixture
def browser(tmp_path):
    program, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("the page is tested in Chromium; put chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", "disable-dev-shm-usage", "window-size=1100,800"]:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as started:
        yield started


def test_the_page_shows_markup_as_text(browser):
    db = graph(cliques())
    db.load_edges([(id_, f"a{at}") for at, id_ in enumerate(MARKUP)], mode="append")
    db.load_nodes([{"_id": id_, "<i>kind</i>": id_} for id_ in MARKUP])
    db.algo("netmf").write(db={"property": "<b>v</b>"})
    db.plot("<b>v</b>", color="<i>kind</i>", output="map.html")
    browser.get(Path("map.html").absolute().as_uri())
    search, tip, marks = (browser.find_element(By.ID, name) for name in ("search", "tip", "marks"))

    def eventually(condition):
        WebDriverWait(browser, 120, 0.02).until(lambda _: condition())

    def names(parent):
        return [name.text for name in browser.find_elements(By.CSS_SELECTOR, f"#{parent} .name")]

    def middle():
        script = (
            "const c = arguments[0]; return [...c.getContext('2d').getImageData(c.width / 2, c.height / 2, 1, 1).data]"
        )
        return browser.execute_script(script, browser.find_element(By.ID, "points"))[:3]

    assert names("legend") == [*MARKUP, "no value"]
    for id_ in MARKUP:
        search.send_keys(Keys.CONTROL, "a")
        search.send_keys(id_, Keys.ENTER)
        assert names("matches") == [id_]
        search.send_keys(Keys.CONTROL, "a")
        search.send_keys(Keys.BACKSPACE)
        eventually(lambda: not tip.is_displayed() and middle() != [255, 255, 255])
        webdriver.ActionChains(browser).move_to_element(marks).perform()  # the search left the node in the middle
        eventually(lambda id_=id_: tip.text == f"{id_}\n<i>kind</i>: {id_}")
        webdriver.ActionChains(browser).move_to_element(search).perform()
    search.send_keys("B")
    assert browser.find_element(By.ID, "found").text == "11 matches"
    assert browser.title == "'<b>v</b>' of 24 nodes"
    assert len(browser.find_elements(By.CSS_SELECTOR, "script, img, b, i")) == 2
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from vfss_ros.errors import VfssError

RED, GREEN, BLUE = range(3)
VECTORS = {"red": (1, 0, 0), "green": (0, 1, 0), "<b>blue": (0, 0, 1)}
VECTORS |= {"lime": (0, 0.75, -0.66), "blue": (-0.66, 0, 0.75)}


def add_sample(name, colour, label, size=40):
    Image.fromarray(np.full((size, size, 3), 255 * np.eye(3)[colour], np.uint8)).save(
        f"images/{name}.png"
    )
    Image.new("L", (size, size), label).save(f"labels/{name}.png")


@pytest.fixture
def evaluate(vfss, channel_pipeline, monkeypatch):  # noqa: ARG001
    """Four images, of which the last is green but labelled red."""
    monkeypatch.setattr(
        "vfss_ros.evaluation.matching.load_sentence_model",
        lambda: lambda names: np.array([VECTORS[name] for name in names]),
    )
    Path("images").mkdir()
    Path("labels").mkdir()
    Path("classes.txt").write_text("red\ngreen\n<b>blue\n")
    for name, colour, label in [("a", RED, RED), ("b", RED, RED), ("c", GREEN, GREEN)]:
        add_sample(name, colour, label)
    add_sample("d<i>", GREEN, RED)
    return lambda *options: vfss("evaluate", "folder", ".", "--out", "out", *options)


def results():
    listed = json.loads(Path("out/report.json").read_text())["results"]
    return {(result["play"], result["mode"], result["part"]): result for result in listed}


def test_each_mode_and_half_is_scored_from_one_run(evaluate):
    code, printed, _ = evaluate()
    mious = {key[1:]: (r["hard"]["miou"], r["soft"]["miou"]) for key, r in results().items()}
    assert (code, len(mious)) == (0, 9)
    assert mious["own", "all"] == pytest.approx((100 / 3, 175 / 3))
    assert mious["own", "tuning"] == (50, 100)
    assert mious["own", "held-out"] == (50, 50)
    assert mious["list", "all"] == pytest.approx((175 / 3, 175 / 3))
    assert mious["true", "all"] == (100, 100)
    assert "stills own all 4 33.3 58.3" in " ".join(printed.split())


def test_the_sweep_the_tagger_and_unseen_classes_are_reported(evaluate):
    Path("seen.txt").write_text("red")
    evaluate("--modes", "own", "--seen-classes", "seen.txt")
    result = results()["stills", "own", "all"]
    assert (result["sweep"]["0.7"], result["sweep"]["0.8"]) == pytest.approx((175 / 3, 100 / 3))
    assert result["hard"]["tagger"] == {
        "recall": 75,
        "false_positives": 2.25,
        "false_negatives": 0.25,
    }
    assert (result["soft"]["seen_miou"], result["soft"]["unseen_miou"]) == pytest.approx(
        (200 / 3, 50)
    )


def test_the_page_escapes_text_and_shows_the_worst_image_first(evaluate):
    add_sample("e", BLUE, BLUE)
    evaluate("--modes", "own")
    page = Path("out/report.html").read_text()
    assert "<td>&lt;b&gt;blue</td>" in page
    assert page.partition("<figcaption>")[2].startswith("d&lt;i&gt;.png: 0.0%")
    assert Path("out/sweep.png").read_bytes().startswith(b"\x89PNG")


def test_a_rate_plays_the_images_as_a_stream_and_live(evaluate):
    code, printed, _ = evaluate("--fps", "100", "--modes", "list", "--limit", "3")
    assert (code, {key[0] for key in results()}) == (0, {"stream", "live"})
    assert results()["stream", "list", "all"]["hard"]["miou"] == 100
    assert results()["live", "list", "all"]["images"] == 3
    assert "clock starts" in printed


def test_a_half_with_no_scored_pixel_has_no_score(evaluate):
    add_sample("a", RED, 255)
    assert evaluate("--limit", "2")[0] == 0
    assert results()["stills", "own", "tuning"]["soft"]["miou"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--play", "live"], "need --fps"),
        (["--compare", "vlm"], "needs --experiment"),
        (["--fps", "10"], "e.png: the frames of a sequence must have one size"),
        (["--first-id", "1"], "a.png: the value 0 is neither"),
        (["--ignore", "0", "1"], "every pixel is ignored"),
        (["--class-names", "absent.txt"], "absent.txt: No such file"),
    ],
)
def test_a_run_that_cannot_work_says_why(evaluate, options, message):
    add_sample("e", RED, RED, size=50)
    code, _, error = evaluate(*options)
    assert code == 1
    assert message in error
    assert not Path("out/report.json").exists()


@pytest.fixture
def experiment(evaluate, channel_pipeline, monkeypatch):
    """The tagger `cased` is right, `ram` has no weights, and the model `poor` knows one name."""
    segment = channel_pipeline.segment

    def varied(self, image, classes):
        if self.settings.tagger == "ram":
            raise VfssError("no weights")
        run.calls.append(self.settings)
        if self.settings.tagger == "cased":
            classes = classes or ("red", "green")
        return segment(self, image, ["red"] if "poor" in self.settings.catseg_model else classes)

    def run(name, *options):
        code, printed, error = evaluate("--experiment", name, *options)
        return code, " ".join((printed + error).split())

    run.calls = []
    monkeypatch.setattr(channel_pipeline, "segment", varied)
    return run


def report():
    return json.loads(Path("out/report.json").read_text())


def test_taggers_are_scored_side_by_side(experiment):
    code, printed = experiment("taggers", "--compare", "lexicon", "cased=words")
    assert code == 0
    assert "lexicon own 4 33.3 58.3" in printed
    assert "cased own 4 58.3 58.3" in printed
    assert "lexicon none 75.0 2.2 0.2 lexicon Sentence-BERT 100.0 2.0 0.0" in printed
    assert "0.7 58.3 58.3 0.8 33.3 58.3" in printed
    assert report()["variants"]["cased"]["cased_database"] == "words"
    assert "<caption>Table 6" in Path("out/report.html").read_text()
    assert Path("out/taggers.png").read_bytes().startswith(b"\x89PNG")


def test_each_model_is_scored_with_the_list_the_true_classes_and_its_own(experiment):
    assert experiment("labels", "--compare", "dense", "true=poor")[0] == 0
    mious = {
        (r["variant"], r["mode"]["source"]): round(r["parts"][0]["soft"]["miou"], 1)
        for r in report()["results"]
    }
    assert mious == {("dense", "list"): 58.3, ("dense", "true"): 100, ("dense", "own"): 58.3} | {
        ("true", source): 37.5 for source in ("list", "true", "own")
    }


def test_each_text_runs_with_its_model_and_the_other_settings(experiment):
    _, printed = experiment("text", "--compare", "plain", "caption=poor", "--cores", "1")
    assert "plain true 4 100.0" in printed
    assert "caption true 4 37.5" in printed
    assert {(s.text, s.chosen_segmenter, s.catseg_model, s.cores) for s in experiment.calls} == {
        ("plain", "dense", "", 1),
        ("caption", "catseg", "poor", 1),
    }


def test_variants_of_one_name_are_told_apart_by_text_that_stays_text(experiment):
    assert experiment("text", "--compare", "plain=$<b>\\x$", "plain=poor")[0] == 0
    assert list(report()["variants"]) == ["plain=$<b>\\x$", "plain=poor"]
    assert "<td>plain=$&lt;b&gt;" in Path("out/report.html").read_text()


def test_an_image_that_loses_all_its_classes_is_wrong_and_discovers_nothing(experiment):
    assert experiment("errors")[0] == 0
    scores = {r["parts"][0]["mode"]: r["parts"][0] for r in report()["results"]}
    worst = scores["true, 80% dropped"]
    assert scores["true"]["hard"]["miou"] == 100
    assert worst["hard"]["tagger"]["false_positives"] == 0
    assert 0 < 100 * worst["hard"]["tagger"]["false_negatives"] == worst["unlabelled"]
    assert scores["true, 1 added"]["hard"]["tagger"]["false_positives"] == 1
    assert scores["true, 20 added"]["hard"]["miou"] == pytest.approx(175 / 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["taggers", "--compare", "lexicon", "ram"], "no weights"),
        (["taggers", "--compare", "blip"], "one of lexicon, ram, cased, vlm (got 'blip')"),
        (["text", "--compare", "poem"], "text: Input should be 'plain'"),
        (["labels", "--compare", "all="], "NAME or NAME=MODEL"),
        (["errors", "--modes", "own"], "takes no --modes"),
        (["text", "--fps", "10"], "runs on stills"),
    ],
)
def test_an_experiment_that_cannot_work_stops_before_any_run(experiment, options, message):
    code, printed = experiment(*options)
    assert (code, experiment.calls) == (1, [])
    assert message in printed

"""The people here are invented."""

import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podsum.errors import BadSetting
from podsum.evaluation import baselines
from podsum.evaluation.baselines import BASELINES, centrality, find_baselines, first_minute
from podsum.evaluation.cases import sample, turns
from podsum.spoken import Cue

BEES = (
    Cue("Welcome to Hive Mind. My guest is the beekeeper Imogen Tarrow.", speaker="Olu"),
    Cue("Bees survive the winter by huddling around their queen and eating honey.", speaker="Im"),
)


@given(st.integers(1, 6), st.integers(0, 3), st.permutations(range(12)))
def test_the_sample_is_each_shows_lowest_hashes_in_any_order(make_case, count, skip, numbers):
    entries = [make_case(id=str(n), show="AB"[n % 2]).entry for n in numbers]
    ranked = sorted(range(12), key=lambda n: hashlib.sha256(str(n).encode()).hexdigest())
    shows = ([n for n in ranked if n % 2 == show] for show in (0, 1))
    expected = [n for own in shows for n in own[skip : skip + count]]
    assert [int(entry.episode.id) for entry in sample(entries, count, skip)] == expected


@given(
    st.lists(st.tuples(st.integers(0, 9), st.sampled_from(["A", "B", None]))), st.integers(1, 30)
)
def test_an_opening_has_as_many_spoken_words_as_asked(sizes, words):
    cues = [Cue("w " * size, speaker=speaker) for size, speaker in sizes]
    assert " ".join(turns(cues, words)).count("w") == min(words, sum(size for size, _ in sizes))


@pytest.mark.parametrize(
    ("times", "words"),
    [
        ([(None, None), (None, None)], 160),
        ([(0, 60), (60, 120)], 100),
        ([(90, 130), (130, 170)], 150),
        ([(0, None), (240, None)], 25),
    ],
)
def test_the_first_minute_follows_the_times_where_there_are_any(make_case, times, words):
    case = make_case(*(Cue("word " * 100, start, end) for start, end in times))
    assert len(first_minute(case).split()) == words


def test_lexrank_prefers_the_sentence_that_the_others_echo():
    texts = ["Bees sting.", "Honey sells.", "Bees store honey in winter.", "Winter bites.", "So."]
    ranks = centrality(texts)
    assert (ranks.argmax(), ranks.argmin()) == (2, 4)
    assert np.isfinite(centrality(["So.", "It is."])).all()


def test_the_plain_prompt_holds_the_opening_and_nothing_of_the_creators(make_case):
    cues = (*BEES, Cue("more " * 1200 + "LATE"))
    case = make_case(*cues, description="SECRET", people=["SECRET"], show="Hive", title="Cold")
    prompt = baselines.plain_prompt(case)
    assert "Show: Hive\nTitle: Cold" in prompt
    assert "Olu: Welcome" in prompt
    assert "SECRET" not in prompt
    assert "LATE" not in prompt


@pytest.mark.parametrize("name", ["bart", "plain-prompt"])
def test_the_model_baselines_write_about_the_episode(make_case, models, monkeypatch, name):
    monkeypatch.setattr(baselines, "CHAT", "HuggingFaceTB/SmolLM2-135M-Instruct")
    monkeypatch.setattr(baselines, "REPLY_TOKENS", 60)
    [output] = BASELINES[name].load(models)([make_case(*BEES, title="Bees in winter")])
    assert "bee" in output.text.lower()


def test_baselines_are_all_some_or_none():
    assert len(find_baselines([])) == 4
    assert [system.name for system in find_baselines(["LexRank"])] == ["lexrank"]
    assert find_baselines(["none"]) == []
    with pytest.raises(BadSetting, match="first-minute"):
        find_baselines(["textrank"])

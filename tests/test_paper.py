"""Conformance with the paper. Its pooling and trailer rule are pinned beside their own code."""

import numpy as np
import pytest
import torch

from podsum.audio.frames import Frames
from podsum.briefing import brief
from podsum.episode import Episode
from podsum.errors import BadSetting
from podsum.features import feature_rows
from podsum.models.library import Models
from podsum.models.seq2seq import encoder_inputs, load_seq2seq
from podsum.pipeline import summarize
from podsum.reading import read
from podsum.recipe import BART, MPNET, RECIPES
from podsum.spoken import Sentence, Span, count_words
from podsum.staging import stage

RUNS = {
    "25_32-128": (25, 32),
    "50_32-128": (50, 32),
    "50_64-128": (50, 64),
    "100_32-128": (100, 32),
}
BEST = RECIPES["50_64-128"]


@pytest.fixture(scope="module")
def models():
    """Its own, so that LED's memory is given back."""
    return Models()


@pytest.fixture(scope="module")
def staged(models, demo_audio, demo_transcript):
    return stage(
        Episode(id="a", audio=str(demo_audio), transcript=str(demo_transcript)), BEST, models
    )


@pytest.mark.parametrize("name", RUNS)
def test_a_run_differs_from_the_others_only_as_its_name_says(name):
    recipe = RECIPES[name]
    assert (recipe.top_sentences, recipe.min_words, recipe.max_words) == (*RUNS[name], 128)
    varied = {"name", "top_sentences", "min_words"}
    assert recipe.model_dump(exclude=varied) == BEST.model_dump(exclude=varied)
    assert recipe.encoder == MPNET


def test_the_network_has_the_papers_layers(models):
    scorer = models.scorer(BEST)
    assert [(layer.in_features, layer.out_features) for layer in scorer.hidden] == [
        *[(1120, 1120)] * 3,
        (1120, 768),
        *[(768, 768)] * 3,
    ]
    assert (scorer.output.in_features, scorer.output.out_features) == (768, 1)


def test_a_row_is_768_values_of_text_and_352_of_sound():
    frames = Frames(np.arange(2.0), 1.0, np.repeat([[1], [3]], 88, axis=1).astype(np.float32))
    text = np.full((1, 768), 7, np.float32)
    (row,) = feature_rows([Sentence("a", Span(0, 2))], text, frames, text[0], context=False)
    assert row.tolist() == [7] * 768 + [2] * 88 + [1] * 88 + [1] * 88 + [3] * 88


@pytest.mark.parametrize("name", ["default", "multilingual", "50_64-128"])
def test_shipped_scorers_hold_no_weight_learned_from_opensmile(models, name):
    assert not models.scorer(RECIPES[name]).acoustic_weights.any()


def test_a_scorer_for_another_encoder_is_refused_at_start_up(models):
    with pytest.raises(BadSetting, match="has encoder"):
        models.load(BEST.model_copy(update={"scorer": "podsum:scorer"}), "stage")


def test_every_sentence_has_frames(staged):
    assert all(len(rows) for rows in staged.frames.during([s.span for s in staged.sentences]))


def test_the_generator_reads_exactly_the_top_sentences(staged, models):
    recipe = RECIPES["25_32-128"]
    reading = read(staged, recipe, models)
    top = sorted(np.argsort(-reading.scores)[:25])
    prompt = brief(reading, recipe, (), lambda _: False)
    assert prompt == " ".join(staged.sentences[index].text for index in top)


def test_the_best_run_keeps_its_word_range_and_fills_a_minute(staged, models, tmp_path):
    result = summarize(staged, BEST, models, tmp_path)
    assert result.provenance.summary == "abstractive"
    assert 64 <= count_words(result.summary.text) <= 128
    assert 59.5 <= result.trailer.duration_s <= 60
    starts = [clip.start for clip in result.trailer.clips]
    assert starts == sorted(starts)


def test_led_starts_as_bart_and_reads_a_hundred_long_sentences_whole(tiny_bart):
    bart, tokenizer = load_seq2seq(str(tiny_bart), torch.float32)
    led, _ = load_seq2seq(f"led:{tiny_bart}", torch.float32)
    short = ["The orchard keeps old apples alive."]
    labels = tokenizer(short, return_tensors="pt").input_ids
    logits = [m(**encoder_inputs(m, tokenizer, short), labels=labels).logits for m in (bart, led)]
    torch.testing.assert_close(*logits, atol=1e-4, rtol=1e-4)

    long = " ".join(["Some sentences run on and on, to sixty words. " * 7] * 100)
    read_in = encoder_inputs(led, tokenizer, [long])["input_ids"][0]
    assert tokenizer.decode(read_in, skip_special_tokens=True) == long
    assert f"led:{BART}" == BEST.generator

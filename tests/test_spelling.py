import pytest
from hypothesis import given
from hypothesis import strategies as st

from podsum.recipe import MINILM
from podsum.spelling import coined_spellings, respell
from podsum.topics import keywords_and_chapters


@pytest.mark.parametrize(
    ("title", "heard", "wanted"),
    [
        ("Inside Hyvewatch", "We built Hivewatch for bees.", "We built Hyvewatch for bees."),
        ("Meet BeeLine", "Our app is bee line.", "Our app is BeeLine."),
        ("Two Hyvewatches", "It is a Hyvewatch.", "It is a Hyvewatch."),
        ("Winter Storms", "It is a Winner.", "It is a Winner."),
    ],
)
def test_only_a_coined_name_takes_the_titles_spelling(title, heard, wanted):
    assert respell(heard, coined_spellings(title, heard, "en")) == wanted


@given(st.text(max_size=20))
def test_a_spelling_stays_text(typed):
    assert respell("Ask Ada Lynd.", {"Ada Lynd": typed}) == f"Ask {typed}."


def test_a_word_that_all_talk_holds_is_no_keyword_beside_a_rare_one(read_script, models):
    talk = "We spoke about life. We think about the tides.\n"
    keywords, _ = keywords_and_chapters(read_script(talk * 6), models.encoder(MINILM))
    assert keywords[0] == "tides"

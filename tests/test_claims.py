import pytest
from hypothesis import given
from hypothesis import strategies as st

from podsum.claims import listed, split_gloss, subject_of, topics_of, without_descriptors


@pytest.mark.parametrize(
    "topics",
    [
        ["tides", "storms", "the cost of fuel"],
        ["salt and pepper"],
        ["tides", "storms", "the need to train and equip crews"],
        ["how seals, otters and gulls feed", "what they eat"],
        ["the difference between ebb and flow", "the role of wind"],
        ["finding the rarest apple, the Lantern, behind a shed"],
        ["Kew, a garden in London", "the cost of seeds"],
        ["Kew, a garden for ferns, palms and cacti", "the cost of seeds"],
    ],
)
def test_a_list_is_split_only_between_its_topics(topics):
    assert topics_of(f"They cover {listed(topics)}.") == ("They cover ", topics)


@given(
    st.lists(st.sampled_from(["how", "the", "a", "Kew", "seals", "in", ",", "and"]), max_size=12)
)
def test_splitting_a_list_loses_no_word_but_its_joints(words):
    text = " ".join(["bees", *words]).replace(" ,", ",")
    _, topics = topics_of(f"They cover {text}.")
    kept = " ".join(topics).replace(",", " ").split()
    assert [word for word in kept if word != "and"] == ["bees"] + [
        word for word in words if word not in (",", "and")
    ]


def test_an_opening_parts_into_its_subject_and_what_it_says_of_that():
    core, gloss = split_gloss("Ada talks with Bo, a pilot, about Kew, a garden for ferns.")
    assert (core, gloss) == ("Ada talks with Bo, a pilot, about Kew.", "a garden for ferns")
    assert subject_of(core) == "Kew"
    assert split_gloss(core) == (core, "")


def test_a_description_is_cut_only_where_a_sentence_remains():
    text = "Ada talks with Bo, a maker of Hive, a tool that is quick, small and free."
    mentions = [("Ada", 0, 3), ("Bo", 15, 17)]
    assert without_descriptors(text, mentions) == "Ada talks with Bo."
    assert (
        without_descriptors("Bo, a pilot, explains tides.", [("Bo", 0, 2)]) == "Bo explains tides."
    )

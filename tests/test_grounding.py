from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podsum.editing import Editor
from podsum.first_words import fresh_starts, recast, with_named_subject
from podsum.grounding import Verifier
from podsum.recipe import MINILM, RECIPES
from podsum.terms import Terms
from podsum.writing import write_summary

OPENER = (
    "Mara Quill talks with Tobias Renn, a marine biologist at the Skerry Institute, about seals."
)
COUNT = "Renn explains how drones photograph the colony without frightening the pups."
NETS = "They cover why abandoned fishing nets are a danger to young seals."
WRONG = "They counted 900 seals on the sandbanks."


@pytest.fixture(scope="module")
def verifier(interview, models):
    verifier = Verifier(interview, models.encoder(MINILM))
    verifier.meet(["Helga Strand", "Ivan Moss"])
    return verifier


@pytest.mark.parametrize(
    ("sentence", "evidence"),
    [
        (OPENER, "marine biologist"),
        (COUNT, "Drones"),
        (NETS, "fishing nets"),
        ("Volunteers have cleaned 12 beaches.", "twelve beaches"),
        ("Helga Strand, a vet, invented the harness.", "harness"),
        ("Quill recalls being stranded in a lighthouse.", "lighthouse"),
    ],
)
def test_a_true_sentence_passes_with_its_evidence(verifier, interview, sentence, evidence):
    verdict = verifier.check(sentence)
    assert verdict.fault is None
    assert any(evidence in found.text for found in interview.evidence(verdict.evidence))


@pytest.mark.parametrize(
    ("sentence", "fault"),
    [
        ("Marine biologist Mara Quill talks about seals.", "calls Mara Quill"),
        ("Tobias Renn, a reporter, talks about seals.", "calls Tobias Renn"),
        ("Tobias Renn, a vet, talks about seals.", "calls Tobias Renn"),
        ("Tobias Renn, a pilot, talks about drones.", "calls Tobias Renn"),
        ("Tobias Renn interviews Mara Quill about seals.", "makes Tobias Renn a host"),
        ("Mara Quill talks with Helga Strand about seals.", "only talked about"),
        ("Renn recalls being stranded in a lighthouse.", "someone else"),
        ("Mara Quill talks with Ivan Moss about seals.", "names Ivan"),
        ("Mara Renn talks about seals.", "names Mara Renn"),
        ("Mara Quill and a co-host talk with Tobias Renn about seals.", "nobody introduced"),
        (WRONG, "number 900"),
        ("Volunteers have cleaned 340 beaches.", "number 340"),
        ("They also cover mortgage rates and inflation.", "says what the episode does not"),
        ("Subscribe for more about seals.", "promotes"),
    ],
)
def test_a_planted_error_is_caught_and_named(verifier, sentence, fault):
    assert fault in verifier.check(sentence).fault


@pytest.fixture
def written_from(interview, models, monkeypatch):
    """The summary that comes of a generator's faulty drafts, one list of them for each try."""

    def written(*tries, keeps_wording=True):
        openings = []

        def write(requests):
            openings.append(requests[0].opening)
            return [tries[min(len(openings), len(tries)) - 1]]

        faulty = SimpleNamespace(fits=lambda _: True, write=write, keeps_wording=keeps_wording)
        monkeypatch.setattr(models, "generator", lambda _: faulty)
        return write_summary(interview, RECIPES["default"], models), openings

    return written


def test_a_failed_sentence_is_replaced_from_another_draft(written_from):
    first = f"{OPENER} {WRONG} {COUNT} Headline: Counting 900 seals"
    written, _ = written_from([first, f"{OPENER} {WRONG} {NETS}"])
    assert [s.text for s in written.summary.sentences] == [OPENER, COUNT, NETS]
    assert (written.kind, written.rejected) == ("abstractive", 1)
    assert written.summary.headline == "Counting seals"


def test_a_failed_opening_is_written_again_from_the_people(written_from):
    wrong = f"Tobias Renn interviews Mara Quill. {COUNT}"
    written, openings = written_from([wrong], [f"{OPENER} {COUNT} {NETS}"])
    assert openings == ["", "Mara Quill talks with Tobias Renn about"]
    assert written.summary.sentences[0].text == OPENER


def test_a_second_opening_casts_nobody_as_a_host_who_may_be_a_guest(read_script):
    talk = "The river rose two metres in a single night, and the lower fields were all lost."
    lines = ["Ada Lind: Welcome to the show. My guest is Cy Moor.", f"Bo Kerr: {talk}"]
    reading = read_script("\n".join([*lines, f"Cy Moor: {talk}", f"Ada Lind: {talk}"]))
    assert fresh_starts(reading, [])[0] == "Ada Lind, Bo Kerr and Cy Moor discuss"


def test_an_invented_job_gives_way_to_the_one_that_the_episode_states(written_from):
    wrong = "Mara Quill talks with Tobias Renn, a pilot, about the seals in the bay."
    written, _ = written_from([f"{wrong} {COUNT} {NETS}"])
    assert written.summary.sentences[0].text == wrong.replace(
        "a pilot", "a marine biologist at the Skerry Institute"
    )


def test_wrong_people_are_mended_without_another_draft(written_from):
    wrong = "Mara Quill and her co-host talk with Helga Strand about seals."
    written, openings = written_from([f"{wrong} {COUNT} {NETS}"])
    assert (openings, written.summary.text) == ([""], f"{OPENER} {COUNT} {NETS}")


def test_a_subject_that_leans_on_the_dropped_words_is_not_reused(interview):
    assert recast("Mara Quill talks with the head of Skerry about its origins.", interview) == ""


@pytest.mark.parametrize("keeps_wording", [True, False])
def test_only_a_generator_that_copies_is_held_to_the_episodes_words(written_from, keeps_wording):
    opener = OPENER.replace("seals.", "seals, a shy and rare species of the bay.")
    loose = "Discarded fishing nets can drown or strangle young seals."
    written, _ = written_from([f"{opener} {COUNT} {loose} {NETS}"], keeps_wording=keeps_wording)
    expected = f"{OPENER} {COUNT} {NETS}" if keeps_wording else f"{opener} {COUNT} {loose}"
    assert written.summary.text.startswith(expected)


def test_a_company_without_a_name_takes_the_titles_or_fails(read_script):
    talk = "Skerry counts the seals on the sandbanks every winter, from boats and with drones.\n"
    vague = "Ada talks with Bo about the company's drones."
    titled, untitled = (read_script(talk * 5, title=title) for title in ("Inside Skerry", "Seals"))
    assert with_named_subject(vague, titled, ["Skerry"]) == vague.replace("the company", "Skerry")
    assert with_named_subject(vague, untitled, ["Skerry"]) == ""


def test_true_words_from_two_places_do_not_make_a_topic(written_from):
    joined = NETS.replace("cover ", "cover how drones lift porridge and ")
    written, _ = written_from([f"{OPENER} {COUNT} {joined}"])
    assert written.summary.text == f"{OPENER} {COUNT} {NETS}"


def test_two_lists_of_topics_become_one(written_from):
    lists = "They cover abandoned fishing nets. They also cover beaches cleaned by volunteers."
    written, _ = written_from([f"{OPENER} {COUNT} {lists}"])
    ending = "They cover abandoned fishing nets and beaches cleaned by volunteers."
    assert written.summary.text == f"{OPENER} {COUNT} {ending}"


def test_an_opening_without_a_subject_is_started_from_the_chief_keyword(interview, models):
    editor = Editor(interview, RECIPES["default"], models, ["seals"])
    for opening in ("", "Mara Quill talks with Tobias Renn about"):
        editor.take([f"Mara Quill talks with Tobias Renn. {COUNT}"], opening)
    assert editor.next_opening(32) == "Mara Quill talks with Tobias Renn about seals"


def test_a_short_summary_names_the_show_to_reach_its_length(written_from):
    written, openings = written_from([f"{OPENER} {COUNT}"])
    assert written.summary.text == f"In this episode of Low Tide, {OPENER} {COUNT}"
    assert (openings, written.notes) == ([""], ())


def test_a_summary_that_stays_short_is_continued_once_and_says_so(written_from):
    written, openings = written_from([OPENER])
    assert written.kind == "abstractive"
    assert openings == ["", f"{written.summary.text} The episode covers"]
    assert "shorter than asked" in written.notes[0]


def test_a_continued_summary_repeats_no_topic(written_from):
    short = "Mara Quill and Tobias Renn discuss seals. They cover the pups."
    more = "Other topics include the beaches that volunteers have cleaned."
    written, _ = written_from([short], [f"{short} {more}"])
    assert written.summary.sentences[-1].text == (
        "They cover the pups and the beaches that volunteers have cleaned."
    )


def test_with_too_little_left_the_summary_is_quoted_and_says_so(written_from):
    written, _ = written_from([WRONG])
    assert written.kind == "extractive"
    assert "extractive" in written.notes[0]
    assert all(s.text == s.evidence[0].text for s in written.summary.sentences)


def test_a_summary_ends_on_a_whole_sentence_and_says_nothing_twice(written_from):
    written, _ = written_from([f"{OPENER} {COUNT} {NETS} {COUNT} They also cover the"])
    assert written.summary.text == f"{OPENER} {COUNT} {NETS}"


UNITS = ["", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


@given(st.integers(0, 9), st.integers(1, 9), st.integers(2, 9), st.integers(0, 9))
def test_a_number_in_words_is_the_number_in_digits(thousands, hundreds, tens, units):
    words = f"{UNITS[hundreds]} hundred and {TENS[tens]} {UNITS[units]}"
    spoken = f"{UNITS[thousands]} thousand {words}" if thousands else words
    value = 1000 * thousands + 100 * hundreds + 10 * tens + units
    assert Terms("en")(spoken) == Terms("en")(f"{value:,}") == [str(value)]


def test_a_year_in_words_is_the_year_in_digits():
    assert Terms("en")("eighteen ninety-six, or twenty twenty-four") == ["1896", "2024"]

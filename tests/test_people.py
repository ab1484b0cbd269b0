"""Everyone named here is invented."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podsum.people.jobs import job_phrase
from podsum.people.names import is_name, likeness

TALK = """
The river rose two metres in a single night, and the lower fields were lost.
Farmers moved their cattle to the ridge and waited for the water to fall.
By morning the bridge had gone, and the village was cut off for a week.
Nobody was hurt, but the harvest rotted in the ground.
"""


def roles(reading):
    return {person.name: person.role for person in reading.people()}


def test_hosts_and_guests_come_with_their_own_job_and_evidence(interview):
    host, guest = interview.people()
    assert (host.name, host.role, host.bio) == (
        "Mara Quill",
        "host",
        "a reporter on the north coast",
    )
    assert (guest.name, guest.role) == ("Tobias Renn", "guest")
    assert guest.bio == "a marine biologist at the Skerry Institute"
    assert "My guest is Tobias Renn" in guest.evidence[0].text
    assert guest.evidence[0].start == 10


def test_introductions_are_enough_without_speaker_labels(read_script):
    opening = "I'm your host, Anna Berg. Today I'm talking with the hydrologist Peter Okafor."
    assert roles(read_script(opening + TALK)) == {"Anna Berg": "host", "Peter Okafor": "guest"}


def test_someone_who_is_only_mentioned_is_not_a_guest(read_script):
    opening = "Welcome to the story of Edith Moore. Edith Moore was a farmer, said John Hale."
    assert roles(read_script(opening + TALK, title="Edith Moore and the flood")) == {}


def test_a_listener_who_is_greeted_does_not_take_part(read_script):
    letter = "We got a letter. Hello, Deborah. Thank you for writing, Deborah."
    assert roles(read_script(TALK.strip() + TALK * 5 + letter)) == {}


def test_a_character_who_gives_her_name_is_not_a_speaker(read_script):
    assert roles(read_script('"I am Clara Wood," said the miller.' + TALK)) == {}


@pytest.mark.parametrize(
    "facts", [{"people": ["Katharina Meier"]}, {"title": "Floods, with Katharina Meier"}]
)
def test_a_misheard_name_takes_the_spelling_of_the_metadata(read_script, facts):
    reading = read_script("My guest today is Katarina Meyer." + TALK, **facts)
    assert roles(reading) == {"Katharina Meier": "guest"}
    assert reading.respelled(0) == "My guest today is Katharina Meier."


def test_two_mishearings_of_one_guest_are_one_person(read_script):
    opening = "I'm your host, Anna Berg. Raveen, welcome to the show."
    closing = "Our guest in this episode was Ravine Kumar. Goodbye, Raveen Kumar."
    assert list(roles(read_script(opening + TALK + closing)).values()) == ["host", "guest"]


def test_the_fullest_of_a_persons_labels_names_them(read_script):
    first, second, third = TALK.strip().splitlines()[:3]
    reading = read_script(f"Dan: {first}\nDan: {second}\nDan Okafor: {third}" + TALK)
    assert list(roles(reading)) == ["Dan Okafor"]


def test_the_job_of_someone_who_is_talked_about_goes_to_nobody_present(read_script):
    lines = """
        Ada Lind: Welcome to the show.
        Bo Kerr: Thanks for having me.
        Ada Lind: Bo, last week we talked to Edith Moore. She is a hydrologist at the council.
        Bo Kerr: Edith Moore, who is a farmer too, saved our cattle.
    """
    assert [person.bio for person in read_script(lines.strip() + TALK).people()] == [None, None]


def test_a_numbered_voice_takes_the_name_that_it_gives(read_script):
    reading = read_script("Speaker 1: Welcome to the show, my name is Omar Haddad." + TALK)
    assert roles(reading) == {"Omar Haddad": "host"}
    assert reading.cast.speaker(0) == "Omar Haddad"


def test_two_labels_that_look_alike_stay_two_people(read_script):
    first, second = TALK.strip().splitlines()[:2]
    reading = read_script(f"Daniel: {first}\nDanielle: {second}" + TALK)
    assert set(roles(reading)) == {"Daniel", "Danielle"}


@pytest.mark.parametrize("label", ["SPEAKER_01", "spk_0", "2", "A", "Unknown", "Host", "JB"])
def test_a_placeholder_is_not_a_name(label):
    assert not is_name(label)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Dr. Ana B. Núñez, PhD", "Ana Nunez", True),
        ("Chris Vale", "Christopher Vale", True),
        ("John Smith", "Jane Smith", False),
        ("Maria", "Mario", False),
        ("Anna Berg", "Anna Okafor", False),
    ],
)
def test_spellings_match_only_for_one_person(one, other, same):
    assert bool(likeness(one, other)) == same


@given(st.text(max_size=30), st.text(max_size=30))
def test_likeness_is_a_percentage_for_any_text(one, other):
    assert 0 <= likeness(one, other) <= 100


@pytest.mark.parametrize("text", ["a big fan of boats", "not a doctor", "your host"])
def test_small_talk_is_not_a_job(text):
    assert job_phrase(text) is None

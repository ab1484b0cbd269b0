"""English words for what a person does, and the phrases that say so."""

import re

_LISTED = """
accountant activist actor actress administrator adviser advisor advocate agent ambassador analyst
anchor animator apprentice architect astronaut astronomer athlete attorney author baker banker
barber barrister beekeeper blogger boss brewer broadcaster builder butcher candidate captain
carpenter CEO CFO chair chairman chairwoman champion chancellor chaplain chef chief CIO CISO clerk
CMO coach collector columnist comedian commentator commissioner composer conductor consultant
contractor contributor COO cook coordinator correspondent councillor counsellor counselor creator
critic CTO curator dancer dean designer detective developer diplomat director diver doctor driver
drummer editor educator engineer entrepreneur evangelist executive expert explorer farmer fellow
filmmaker firefighter fisherman founder gardener goalkeeper governor graduate grower guide head
historian illustrator imam inspector instructor intern interpreter inventor investigator investor
judge keeper lawyer lead leader lecturer librarian maintainer maker manager mayor mechanic mediator
mentor midwife minister monk nun nurse officer organiser organizer owner painter paramedic partner
pastor philosopher photographer pilot planner player plumber podcaster poet postdoc potter
practitioner president priest principal producer professor programmer prosecutor publisher rabbi
ranger referee reporter researcher runner sailor scholar sculptor secretary senator singer soldier
solicitor songwriter spokesman spokesperson spokeswoman student supervisor surgeon swimmer tailor
teacher trader trainer translator tutor vet veteran veterinarian volunteer VP worker writer
"""
_BY_ENDING = (
    r"[a-z]{2,}(?:ologist|[aeiou][bcdlmnprtvy]{1,3}ist|ician|titian|ographer|smith|wright|surgeon"
    r"|keeper|maker)"
)
JOB = rf"(?:(?:co-?)?(?:{'|'.join(_LISTED.split())})|artist|{_BY_ENDING})s?\b"

_JOB_PHRASE = re.compile(
    rf"""(?ix)
    (?: who \s (?:is|was) \s )? (?: (?:now|currently|actually|also|still) ,? \s )?
    (?P<phrase> (?: (?:an?|the|one\sof\sthe|our) \s )?
        (?: (?!(?:not|no|so|and|s?he|you|is|this|it|who|to|of|for|with|in|on|at|that|if
               |like|about|by|\w+ing\s(?:an?|the))\b)
            [\w'’.&/-]+ ,? \s ){{0,4}}? {JOB} (?!['’]) [^,;:.?!—]{{0,120}} )
    """
)
_RUN_ON = re.compile(
    r"(?i) (?:(?:and|but|so|where|which) (?:I|we|he|she|they|you|today|also|it)\b|but\b|so\b"
    r"|which\b|because\b|to (?:talk|discuss|tell|chat)|(?:is|joins) (?:here|us|me)|--)"
)
_PERSONAL = re.compile(r"(?i)\b(I|me|my|we|us|your?|hosts?|guests?)\b")


def job_phrase(text: str) -> str | None:
    """The description that `text` opens with, such as "a botanist who runs an orchard"."""
    match = _JOB_PHRASE.match(text)
    if not match:
        return None
    phrase = re.sub(
        r"(?: (?:and|now|too|as well|of|at))+$", "", _RUN_ON.split(match["phrase"])[0].strip()
    )
    if len(phrase.split()) > 14 or _PERSONAL.search(phrase):
        phrase = re.split(r" (?:who|that|and|where) ", phrase)[0]
    whole = len(phrase.split()) <= 14 and re.search(rf"(?i)\b{JOB}", phrase)
    return phrase if whole and not _PERSONAL.search(phrase) else None

"""What an English summary sentence claims, piece by piece."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from podsum.people.jobs import JOB
from podsum.people.names import HONORIFIC

Mentions = Sequence[tuple[str, int, int]]

# Words with which a summary speaks about an episode, and which the episode need not use.
REPORTING = """
about add address admit advice advise answer argue ask believe bulletin caller chat close cohost
co-host compare consider continue conversation cover debate demonstrate describe detail discuss
discussion dive episode examine example explain explainer explore focus follow give guest hear
host include interview introduce join lesson list listener look mention narrate narrator note
offer open outline panel podcast present presenter question quote range read recall recap
recommend recount reflect report review roundup say session share show solo span speak speaker
story suggest summarize talk tell think topic touch trace turn view walk weigh welcome
"""

# Words that frame a topic ("the benefits of …") and add no fact to it.
FRAMING = """
advantage approach basic benefit challenge choose difference drawback effect experience help idea
impact importance important let matter mean need people possibility role use work
"""

# Next to a name, a noun with a doer's ending is taken for a job even where the list lacks it.
DOER = (
    rf"(?:{JOB}|(?!(?:after|over|under|whether|together|other|later|former|senior|junior|cover"
    r"|consider|remember|answer|offer|present|listener|caller|speaker|presenter|narrator)s?\b)"
    r"(?-i:[A-Za-z][a-z]{2,})(?:er|or|ist|ian|ant|eur)\b)"
)

_CLAUSE = re.compile(r"[,;:](?!\d)|\b(?:and|but|while|as well as|including|then|plus)\b")
_LISTED = re.compile(rf"(?i),? (?:and|&) (?:{HONORIFIC}\.? |guest |co-?host )?|, ")
_ROLE_BEFORE = re.compile(r"(?i)\b(?:co-?)?(host|guest)s?,? $")
_COMPANY_BEFORE = re.compile(
    r"\b(?:(?:talks?|speaks?|chats?|sits? down|catch(?:es)? up) (?:with|to)|interviews?|joins?"
    r"|welcomes?|joined by)(?: (?!about |to )[^\s,;]+){0,8} $"
)
_ASIDE = r"(?:,[^,]+,| (?:of|from|at)(?: the)?(?: [A-Z][\w.&'’-]*)+)?"
_LEADS = re.compile(rf"{_ASIDE} (?:interviews?|welcomes?|hosts?|(?:is|are) joined by)\b")
_CONVERSES = re.compile(
    rf"{_ASIDE} (?:joins?|(?:talks?|speaks?|chats?|sits? down) (?:with|to|about)|discuss(?:es)?"
    r"|asks(?= .+ about ))\b"
)
_JOB_BEFORE = re.compile(
    r"(?i)((?:\b(?!(?:with|to|and|by|from|of|for|that|how|why|\w+[^s]s)\b)[\w'’.&/-]+ ){0,4}"
    rf"\b{DOER}(?: and (?:[\w-]+ ){{0,2}}{DOER})?) (?:{HONORIFIC}\.? )?$"
)
_APPOSITIVE = re.compile(
    r"(?:, (?:who (?:is|was|works as) )?| (?:is|was|works as) )"
    rf"((?:(?:an?|the|one of) |(?i:(?=(?:[\w'’-]+ ){{0,3}}{JOB})))[^,.;]+)|, who ([^,.;]+)"
)
_AFFILIATION = re.compile(r" (?:of|from|at) ((?:the )?(?:[A-Z][\w'’.&-]* ?)+)")
_LIST_LEAD = re.compile(
    r"(?:[\w'’-]+ ){1,5}?(?:also )?(?:discuss(?:es)?|covers?|talks? about|explains?|describes?"
    r"|explores?|includes?|shares?|(?<![Tt]he )shows?|touch(?:es)? on|go(?:es)? through|looks? at) "
)
_LIST_JOINT = re.compile(r"(, and |, | and )")
_ASKS = re.compile(r"\b(?:how|why|what|whether|when|where|that)\b")
_LEANS = re.compile(
    r"(?:which|who|including|such as|like|especially|from|with|without|in|on|at|to|for|by|as|of"
    r"|after|before|behind|during|while|through|away|but|or|then|is|are|was|were)\s"
)
_OPENS_ITEM = re.compile(rf"{_ASKS.pattern}|(?:the|an?) \w+ \w")
_OPEN_ASIDE = re.compile(r", an? (?!.* and ).* (?:for|of|on|in) ")
_DESCRIBED = re.compile(r"^, (?:an?|the|who|one of) .*?(,(?= about | to | and )|,(?= \w+s )|\.$)")
_IDLE = re.compile(r", (?:an?|the) (?:returning )?guest(?: (?:on|of) [^,]+)?,(?= )")
_BEFORE_SUBJECT = re.compile(r" (?:about|discuss(?:es)?|explains?|covers?|explores?) ")
_GLOSS = re.compile(r",? from where .*|, (?:an?|the|which|who|whose|with|where|as|one of) .*")
_ABOUT = re.compile(r" (?:about|on (?:how|why|what)|to (?:discuss|talk)) ")


def clauses(text: str) -> list[str]:
    return [part.strip() for part in _CLAUSE.split(text) if part.strip()]


def roles_claimed(
    text: str, mentions: Mentions
) -> Iterator[tuple[str, Literal["host", "guest"] | None]]:
    """Who is said to take part, with their role where the wording implies one."""
    for names, before, after in _groups(text, mentions):
        stated = _ROLE_BEFORE.search(before)
        invited = _COMPANY_BEFORE.search(before)
        if stated:
            yield names[0], "guest" if stated[1].lower() == "guest" else "host"
        elif _LEADS.match(after):
            yield from ((name, "host") for name in names)
        elif invited:
            asked = invited[0].startswith(("interview", "welcome"))
            yield from ((name, "guest" if asked else None) for name in names)
        elif (verb := _CONVERSES.match(after)) and len(mentions) > len(names):
            yield from ((name, "guest" if "join" in verb[0] else None) for name in names)


def descriptors(text: str, mentions: Mentions) -> Iterator[tuple[str, str]]:
    """Who each person is said to be: "botanist A", "A, a botanist", "A of Kew"."""
    for at, (name, start, end) in enumerate(mentions):
        before = text[mentions[at - 1][2] if at else 0 : start]
        after = text[end : mentions[at + 1][1] if at + 1 < len(mentions) else None]
        if job := _JOB_BEFORE.search(before):
            yield name, job[1].strip()
        if said := _AFFILIATION.match(after) or _APPOSITIVE.match(after):
            yield name, _ABOUT.split(said[said.lastindex or 0])[0].strip()


def statements(text: str, mentions: Mentions) -> Iterator[tuple[str, str]]:
    """What is put in one person's mouth or at their door, beyond taking part in a conversation."""
    groups = list(_groups(text, mentions))
    for at, (names, before, after) in enumerate(groups):
        together = _LEADS.match(after) or _CONVERSES.match(after) or _COMPANY_BEFORE.search(before)
        is_object = at > 0 and not re.search(r"(?:,|\b(?:and|while|but|how|why|that)) $", before)
        is_object = is_object or before.endswith(" with ")
        if len(names) == 1 and not together and not is_object:
            # "A quotes B on tides" gives the tides to A too.
            rest = " ".join(later for _, _, later in groups[at + 1 :]) if len(after) < 25 else ""
            yield names[0], f"{before if at == 0 else ''} {after} {rest}"


def _groups(text: str, mentions: Mentions) -> Iterator[tuple[list[str], str, str]]:
    """Each "A, B and C", with the words back to the previous group and up to the next."""
    names: list[str] = []
    before = text[: mentions[0][1]] if mentions else ""
    for at, (name, _, end) in enumerate(mentions):
        names.append(name)
        after = text[end : mentions[at + 1][1] if at + 1 < len(mentions) else None]
        job = _JOB_BEFORE.search(after)
        between = after[: job.start()] if job else after
        if at + 1 == len(mentions) or not _LISTED.fullmatch(between):
            yield names, before, after
            names, before = [], after


def without_descriptors(text: str, mentions: Mentions) -> str:
    """The sentence with its people named, but not described."""
    for _, _, end in reversed(mentions):
        text = text[:end] + _DESCRIBED.sub(lambda m: "." if m[1] == "." else "", text[end:], 1)
    return text


def without_idle_words(text: str) -> str:
    """To call a guest "a guest on the show" tells nothing."""
    return _IDLE.sub("", text)


def split_gloss(text: str) -> tuple[str, str]:
    """Part "They discuss Kew, a garden for ferns." from what it goes on to say of its subject."""
    lead = _BEFORE_SUBJECT.search(text)
    gloss = _GLOSS.search(text, lead.end()) if lead else None
    return (f"{text[: gloss.start()]}.", gloss[0].strip(",. ")) if gloss else (text, "")


def subject_of(text: str) -> str:
    """The "bees" of "A talks with B about bees."."""
    lead = _BEFORE_SUBJECT.search(text)
    return text[lead.end() :].removesuffix(".") if lead else ""


def interviewers(text: str, mentions: Mentions) -> list[str]:
    """The A and B of "A and B talk with C", which casts them both as hosts."""
    groups = _groups(text, mentions)
    return next((n for n, _, after in groups if n[1:] and after.startswith(" talk with")), [])


def topics_of(text: str) -> tuple[str, list[str]] | None:
    """Split "They cover A, B and C." into its lead and its items, if it is such a list."""
    lead = _LIST_LEAD.match(text)
    if not lead:
        return None
    first, *rest = _LIST_JOINT.split(text[lead.end() :].rstrip("."))
    items = [first]
    joints = rest[::2]
    for at, (joint, piece) in enumerate(zip(joints, rest[1::2], strict=True)):
        # "how A, B and C differ" is one item, and so is "salt and pepper".
        is_pair = "," not in joint and (len(items) == 1 or re.search(r" to [a-z]+$", items[-1]))
        in_clause = _ASKS.search(items[-1]) or is_pair
        unfinished = "between" in items[-1] and " and " not in items[-1]
        # A comma with no "and" to come sets off an aside, as does "Kew, a garden".
        aside = not any("and" in later for later in joints[at:]) or (
            joint == ", "
            and piece.startswith(("a ", "an "))
            and items[-1].rpartition(" ")[2].istitle()
        )
        # "Kew, a garden for ferns, palms and cacti" goes on to the end of its own list.
        unfinished |= bool(_OPEN_ASIDE.search(items[-1])) and " " not in piece
        if (
            unfinished
            or aside
            or _LEANS.match(piece)
            or (in_clause and not _OPENS_ITEM.match(piece))
        ):
            items[-1] += joint + piece
        else:
            items.append(piece)
    return lead[0], items


def asserts(topic: str) -> bool:
    """To say "how bees dance" is to say that they do. "How to dance" asserts nothing."""
    return bool(re.match(r"(?:how|why|that) (?!(?:not )?to |much |many |long |well |far )", topic))


def listed(items: Sequence[str]) -> str:
    joint = ", and " if any(" and " in item or "," in item for item in items) else " and "
    return joint.join(filter(None, [", ".join(items[:-1]), *items[-1:]]))

"""The ways that English speakers introduce themselves and each other."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from podsum.people.jobs import JOB
from podsum.people.names import HONORIFIC

Way = Literal["self", "host", "guest", "company", "addressed", "mentioned"]

# Only sentences with one of these go to the name tagger.
CUE = re.compile(
    r"(?i)\b(I['’]m|I am|my name|this is|host\w*|guests?|join\w*|welcom\w+|with (me|us)|here with"
    r"|is (here|back)|thank\w*|introduc\w+|interview\w*|(talk|speak|chat)\w* (to|with)|down with"
    r"|discuss|(we|I)(['’]ve| have) (got|[A-Z])|to have|hi|hello|hey|reports?|correspondent)\b"
)

_TITLE = rf"(?:{HONORIFIC}\.? )?"
# What may stand between the words that introduce and the name: "the head of the lab, ".
_WHO = rf"(?:[^.?!]{{0,90}}(?:[,:]|\b(?:is|are|was|friend|colleague|{JOB})) |\s*){_TITLE}$"
_TO_COME = r"(?:(?:I|we)(?:['’](?:m|re|ll)| am| are| will)?|to) (?:\w+ ){0,4}"


def _compiled(patterns: dict[Way, str]) -> dict[Way, re.Pattern[str]]:
    return {way: re.compile(pattern, re.IGNORECASE) for way, pattern in patterns.items()}


_BEFORE = _compiled(
    {
        "host": rf"\b(?:hosted by|(?:your|my|our|fellow|guest|^) ?(?:\w+ )?(?:co-? ?)?hosts?"
        rf"(?: today| this week| for \w+)?(?: is| are| named)?[,:]?(?: as always,?)?) {_TITLE}$",
        "self": rf"\b(?:I['’]m|I am|my name(?:['’]s| is)|with me,(?<=with me,)),? {_TITLE}$",
        "guest": rf"\b(?:guests?\b|welcom(?:e|ing)(?! to\b)(?: back)?|welcome (?:back )?to the \w+,"
        rf"|introduce|{_TO_COME}(?:interview(?:ing)?|(?:talk|speak|chat)(?:ting|ing)? (?:to|with)"
        rf"|sit(?:ting)? down with|discuss (?:\w+ ){{0,4}}with)"
        r"|thanks? (?:you )?(?:\w+ ){0,3}for (?:joining|coming|being))" + _WHO,
        "company": r"\b(?:joined (?:\w+,? ){0,4}by|joining (?:me|us)|here (?:\w+ )?with"
        r"|with (?:me|us)\b|(?:we|I)(?:['’]ve| have) got|(?:today|week|episode),? (?:we|I) have"
        r"|we have(?= [A-Z])|(?:glad|happy|excited|pleasure|thrilled|delighted|honou?red) to have)"
        + _WHO,
    }
)
_AFTER = _compiled(
    {
        "guest": r"[,.]? (?:welcome\b|(?:is|are) (?:our|my) guests?|thanks? (?:you )?(?:\w+ ){0,3}"
        r"for (?:joining|coming|being|talking|speaking))",
        "company": r"(?:,[^,.]{3,100},)? (?:joins (?:me|us)|(?:is|are) (?:here (?:to|with|today)"
        r"|back (?:on|with|for)|with (?:me|us)|joining (?:me|us))"
        r"|(?:here )?(?:on the (?:show|podcast)"
        r"|with (?:me|us)) today)",
    }
)
_SIGNING_ON = re.compile(
    rf"(?i)(?:^|\b(?:hi|hello|hey)\b[\w ]*,? |, )(?:this is|it['’]s) {_TITLE}$"
)
_BYLINE = re.compile(r" here\b[,.!]|,? reporting\b|, (?:for )?(?:[A-Z]\w+ )+[A-Z]\w+(?:[.,]|$)")
_GREETING = re.compile(r"(?i)\b(?:hi|hey|hello|good (?:morning|evening)),? $")
_REGULAR = re.compile(r"(?i)\b(as (always|usual|ever)|co-? ?hosts?)\b")
_QUOTED = re.compile(r"[\"“”]|\b(said|cried|whispered|replied|asked|shouted|answered)\b")
_BETWEEN_NAMES = re.compile(rf"(?i),? (?:and|&) {_TITLE}|, ")


@dataclass(frozen=True, slots=True)
class Mention:
    """`company` is "joined by" and its like, which is said of guests and of fellow hosts."""

    name: str
    sentence: int
    way: Way


def mentions_in(
    text: str, sentence: int, names: Sequence[tuple[int, int]], at_an_end: bool
) -> Iterator[Mention]:
    """How a sentence brings up each name. `at_an_end` is true of the first and last lines."""
    way: Way = "mentioned"
    previous_end = None
    for start, end in names:
        listed = previous_end and _BETWEEN_NAMES.fullmatch(text[previous_end:start])
        found = _way(text[:start], text[end:], at_an_end)
        way = way if listed and way != "self" and found in ("mentioned", "addressed") else found
        previous_end = end
        yield Mention(text[start:end], sentence, way)


def _way(before: str, after: str, at_an_end: bool) -> Way:
    if _QUOTED.search(before + after) or after.startswith(("'s", "’s")):
        return "mentioned"
    ways = [way for way, pattern in _BEFORE.items() if pattern.search(before)]
    ways += [way for way, pattern in _AFTER.items() if pattern.match(after)]
    if ways:
        return "host" if ways[0] == "company" and _REGULAR.search(before[-70:]) else ways[0]
    set_off = not before.strip() or before.endswith(", ")
    if at_an_end and (_SIGNING_ON.search(before) or (set_off and _BYLINE.match(after))):
        return "self"
    if after[:1] not in ",.?!":
        return "mentioned"
    return "company" if _GREETING.search(before) else "addressed" if set_off else "mentioned"

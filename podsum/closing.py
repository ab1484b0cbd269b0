"""A summary's last sentence: of the drafted topics, those that the episode dwells on most."""

from collections.abc import Callable, Sequence

FEWEST_TOPICS, USUAL_TOPICS, MOST_TOPICS = 2, 4, 7

# Of `Verifier.prominence`. A lesser topic is taken only where the list or the summary is short.
MAIN_TOPIC = 0.44
LEAST_TOPIC = 0.33
LATER_TOPIC = 0.02  # off for each place in a draft, which begins with what it is surest of


def chosen_topics(
    drafted: Sequence[str],
    prominence: Callable[[str], float],
    adds: Callable[[str, list[str]], bool],
    is_enough: Callable[[list[str]], bool],
) -> list[str]:
    """In the drafts' order. `adds` is asked about a topic and those that are chosen so far."""
    worth = {t: prominence(t) - LATER_TOPIC * at for at, t in enumerate(dict.fromkeys(drafted))}
    chosen: list[str] = []
    for topic in sorted(worth, key=worth.__getitem__, reverse=True):
        wanted = USUAL_TOPICS if worth[topic] >= MAIN_TOPIC else FEWEST_TOPICS
        is_done = len(chosen) == MOST_TOPICS or (len(chosen) >= wanted and is_enough(chosen))
        if is_done or worth[topic] < LEAST_TOPIC:
            break
        if adds(topic, chosen):
            chosen = [other for other in worth if other == topic or other in chosen]
    return chosen

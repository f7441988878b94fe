"""A counterbalanced order of documents."""


def counterbalanced_order(documents: int, participant: int) -> list[int]:
    """Return places from 0: the row of a balanced Latin square (Williams 1949) for a participant.

    Participants count from 1. Over `documents` of them (twice as many if that is odd), each
    document comes equally often in each position and directly after each other document.
    """
    cycle, shift = divmod(participant - 1, documents)
    first_row = [(step + 1) // 2 if step % 2 else -(step // 2) for step in range(documents)]
    row = [(place + shift) % documents for place in first_row]
    return row[::-1] if documents % 2 and cycle % 2 else row

from benchmarks import held_out
from benchmarks.locomo import Conversation


def conversation(asked):
    """By keywords alone, fifteen turns match the hard question better than its answer does."""
    said = [("Al", f"I like plum number {n}") for n in range(15)] + [("Bo", "Plums!")]
    turns = [
        {"id": f"t{n}", "session": f"s{n}", "speaker": who, "occurred_at": "2023-05-08", "content": words}
        for n, (who, words) in enumerate(said)
    ]
    return Conversation(turns=turns, questions=[{"question": asked, "evidence": ["t15"]}])


def fitted_row(*asked):
    row = held_out.measure([*map(conversation, asked)])["held-out"].splitlines()[3]
    return [float(cell) for cell in row.split("|")[3:-1]]


def test_a_conversation_gains_from_what_the_others_teach_and_not_from_its_own_questions():
    hard, easy = "Which plum number does Bo like?", "Plums"
    assert fitted_row(hard, hard) == [1, 1]
    assert fitted_row(hard, easy)[0] == 0

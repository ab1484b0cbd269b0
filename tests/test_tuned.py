"""The tuned generator's machinery, on a small real chat model."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM

from podsum.errors import BadSetting
from podsum.models.checkpoint import write_card
from podsum.models.decoder import Decoder
from podsum.models.device import Device
from podsum.models.drafting import Request, description_words
from podsum.models.generator import load_generator
from podsum.models.hub import locate
from podsum.models.int8 import Int8Linear
from podsum.models.tuned import Tuned
from podsum.training.chat_pupil import ChatPupil
from podsum.training.loop import Schedule, fit
from podsum.training.pupil import Example

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FLOATS = Device("cpu", torch.float32)
SEALS = "Mara Quill: Today we count the seals in the bay, with drones."
BEES = "Title: Bees\n- Welcome. This week is about keeping bees alive through a long, cold winter."


@pytest.fixture(scope="module")
def tuned(models):
    return Tuned(locate(SMALL), {}, models.device)


def test_reading_in_pieces_gives_the_stock_models_scores():
    tokens = list(range(1000, 1300))
    stock = AutoModelForCausalLM.from_pretrained(locate(SMALL), dtype=torch.float32)
    decoder = Decoder(locate(SMALL), FLOATS, exact=True)
    with torch.no_grad():
        memories = [decoder.read(tokens[:297], 8), decoder.read(tokens[:40], 8)]
        scores = decoder.logits(decoder.extend(memories, [tokens[297:], tokens[40:41]]))
        wanted = stock(torch.tensor([tokens])).logits[0, [297, 298, 299, 40]]
    torch.testing.assert_close(scores, wanted, atol=0.01, rtol=0)


@pytest.mark.parametrize("vnni", [True, False])
@settings(max_examples=10, deadline=None)
@given(seed=st.integers(0, 1000), rows=st.integers(1, 5))
def test_eight_bits_keep_small_values_beside_a_huge_one(vnni, seed, rows):
    torch.manual_seed(seed)
    weight, bias, inputs = torch.randn(96, 256), torch.randn(96), torch.randn(rows, 256)
    inputs[:, 7], weight[:, 7] = 100, 0
    with pytest.MonkeyPatch.context() as patch:
        has_it = vnni and torch.cpu._is_vnni_supported()
        patch.setattr(torch.cpu, "_is_vnni_supported", lambda: has_it)
        got = Int8Linear(weight, bias, torch.float32)(inputs)
    wanted = inputs @ weight.T + bias
    assert (got - wanted).norm() < 0.15 * wanted.norm()  # plain rounding errs by 0.23, or 0.46


def test_a_batch_gives_the_drafts_of_one_at_a_time(tuned):
    requests = [Request(SEALS, 4, 12), Request(BEES, 4, 10, "The host"), Request(SEALS, 4, 12)]
    assert tuned.write(requests) == [tuned.write([request])[0] for request in requests]


def test_guessing_saves_steps_and_changes_no_draft(monkeypatch):
    monkeypatch.setattr("podsum.models.decoder.quantize", lambda *_: None)
    exact, steps = Tuned(locate(SMALL), {}, FLOATS), []
    extend = Decoder.extend
    monkeypatch.setattr(Decoder, "extend", lambda *given: steps.append(1) or extend(*given))
    request = Request(f"Repeat this twice: {BEES}", 4, 16, "This week is about")
    guessed, with_guesses = exact.write([request]), len(steps)
    monkeypatch.setattr("podsum.models.tuned.guess", lambda *_: [])
    assert exact.write([request]) == guessed
    assert with_guesses < len(steps) - with_guesses


def test_a_second_try_is_not_swayed_by_the_first(tuned):
    first = tuned.write([Request(BEES, 4, 10)])
    (second,), again = tuned.write([Request(BEES, 4, 10, "Winter is"), Request(BEES, 4, 10)])
    assert second.startswith("Winter is")
    assert [again] == first


def test_a_draft_keeps_to_its_word_range(tuned):
    ((draft,),) = tuned.write([Request("Say only the word yes.", 20, 24)])
    assert 20 <= description_words(draft) <= 25


def test_an_adapter_learns_and_is_loaded_by_its_folder(models, tmp_path):
    example = Example("", SEALS, "Quill counts seals from the air. Headline: Seals")
    torch.manual_seed(0)
    pupil = ChatPupil(SMALL, 4, models.device)
    fit(
        pupil.model,
        1,
        lambda _: pupil.loss([example]),
        Schedule(12, 1, 5e-3),
        models.device,
        tmp_path,
        "",
    )
    write_card(tmp_path, "generator", {"base": pupil.save(tmp_path)})
    generator = load_generator(str(tmp_path), models.device, None)
    assert generator.write([Request(SEALS, 1, 20)]) == [[example.target]]
    with torch.no_grad():  # and learning goes on from it
        assert ChatPupil(str(tmp_path), 4, models.device).loss([example]) < 0.5


def test_a_chat_model_is_not_tuned_in_full(models):
    with pytest.raises(BadSetting, match="only an adapter"):
        ChatPupil(SMALL, None, models.device)

"""The paper's equations, on cases small enough to work out by hand."""

import dataclasses
import math

import pytest
import torch
from torch.nn import functional

from vindex.eatr import losses
from vindex.eatr.config import LossConfig, ModelConfig
from vindex.eatr.decoder import DecoderLayer, Fusion, Memory
from vindex.eatr.events import SlotAttention, boundary_scores, pseudo_events
from vindex.eatr.layers import sine
from vindex.eatr.model import EaTR, Prediction
from vindex.eatr.spans import generalized_iou, to_edges

TINY = ModelConfig(2, 2, width=2, heads=1, feedforward=2, slots=2, iterations=1, dropout=0)
PAPER = LossConfig()
T = torch.tensor


def with_identities(module):
    for layer in module.modules():
        if isinstance(layer, torch.nn.Linear):
            torch.nn.init.eye_(layer.weight)
            if layer.bias is not None:
                torch.nn.init.zeros_(layer.bias)
    return module.requires_grad_(False)


def blocks(*lengths):
    return torch.block_diag(*(torch.ones(length, length) for length in lengths))


def test_eq_3_is_a_hinge_on_the_gap_between_mean_saliencies():
    inside = T([[True, True, False, False]] * 2)
    saliency = T([[0.5, 0.3, 0.4, 0.3], [2.0, 2.0, 0.0, 0.0]])
    assert losses.saliency_loss(saliency, inside, ~inside, 0.2) == pytest.approx(
        (0.2 + 0.35 - 0.4 + 0) / 2
    )


def test_eqs_4_to_6_make_slots_compete_for_frames():
    frames, slots = T([[[3.0, 0], [0, 1], [9, 9]]]), T([[[1.0, 0], [0, 1]]])
    result = with_identities(SlotAttention(TINY))(slots, frames, T([[True, True, False]]))
    own = 1 / (1 + math.exp(-4 / math.sqrt(2)))  # Normalised, a frame scores 2 or -2.
    update = T([[3 * own + 1, 1 - own], [3 * (1 - own), own + 1]])
    assert torch.allclose(result[0], update + T([[1, -1], [-1, 1]]), atol=1e-3)


def test_eq_7_projects_each_slot_to_a_centre_and_a_width():
    model = with_identities(EaTR(TINY))
    model.first_spans.zero_()
    assert torch.allclose(model.event_spans(T([[0.0, math.log(3)]] * 2)), T([[0.5, 0.75]] * 2))


def test_generalized_iou_of_overlapping_and_of_separate_spans():
    assert generalized_iou(T([0.3, 0.4]), T([0.5, 0.4])) == pytest.approx(1 / 3)
    assert generalized_iou(T([0.1, 0.2]), T([0.9, 0.2])) == pytest.approx(-0.6)


def test_eqs_8_and_9_take_the_cheapest_assignment_not_the_greedy_one():
    spans, truth = T([[[0.4, 0.2], [0.1, 0.2]]]), T([[0.3, 0.2], [0.6, 0.2]])
    pairs = losses.match(spans, truth[None], PAPER)
    assert torch.equal(pairs.truth[pairs.slot.argsort()], truth.flip(0))
    assert losses.span_loss(spans, pairs, PAPER) == pytest.approx(10 * 0.2 + 1, abs=1e-5)


def test_eq_10_encodes_centre_and_width_side_by_side():
    turn = 2 * math.pi * 0.25
    expected = [
        math.sin(turn),
        math.sin(turn / 100),
        math.cos(turn),
        math.cos(turn / 100),
        0,
        0,
        1,
        1,
    ]
    assert torch.allclose(sine(T([0.25, 0.0]), 4, aligned=False).flatten(), T(expected), atol=1e-6)


def test_eq_11_attends_over_the_sum_of_content_and_position():
    layer, seen = with_identities(DecoderLayer(TINY, fuses=False)), []
    layer.among_slots.register_forward_hook(lambda _, __, output: seen.append(output))
    memory = Memory(torch.zeros(1, 1, 2), torch.zeros(1, 1, 2), torch.zeros(1, 1), T([[True]]))
    layer(
        T([[[1.0, 0], [0, 0]]]), T([[[0.0, 0], [0, 1]]]), torch.full((1, 2, 2), 0.5), None, memory
    )
    own = 1 / (1 + math.exp(-1 / math.sqrt(2)))
    assert torch.allclose(seen[0][0], T([[own, 1 - own], [1 - own, own]]))


def test_eqs_12_to_14_gate_each_slot_by_its_fit_to_the_sentence():
    fusion = with_identities(Fusion(dataclasses.replace(TINY, width=3)))
    slots, sentence = T([[[1.0, 0, 0], [-1, 0, 1]]]), T([[[2.0, 1, 0]] * 2])
    assert torch.equal(fusion.read(sentence), sentence)
    gates = T([[1 / (1 + math.exp(-2))], [1 / (1 + math.exp(2))]])
    assert torch.allclose(fusion.gate(slots, sentence)[0], gates)
    joined = T([[3.0, 1, 0], [1, 1, 1]])
    mixed = (T([[10.0, 4], [4, 3]]) / math.sqrt(3)).softmax(dim=-1) @ joined
    assert torch.allclose(
        fusion(slots, sentence), functional.layer_norm(gates * mixed + slots, [3]), atol=1e-5
    )


def test_eq_15_lets_confidence_outweigh_a_slightly_better_span():
    spans, truth = T([[[0.5, 0.2], [0.52, 0.2]]]), T([[[0.5, 0.2]]])
    assert losses.match(spans, truth, PAPER).slot.tolist() == [0]
    assert losses.match(spans, truth, PAPER, confidence=T([[-2.0, 2.0]])).slot.tolist() == [1]


def test_eqs_16_and_17_add_up():
    spans, inside = T([[[0.5, 0.4], [0.9, 0.1]]]), T([[True, False]])
    targets = losses.Targets(T([[[0.5, 0.2]]]), T([[[0.9, 0.2]]]), inside, ~inside)
    prediction = Prediction(spans, spans[None], torch.zeros(1, 1, 2), torch.zeros(1, 2), None)
    moment = 4 * (1 + 0.1) * math.log(2) / 2 + 10 * 0.2 + 0.5
    event = 10 * 0.1 + 0.5
    assert sum(losses.named_losses(prediction, targets, PAPER).values()) == pytest.approx(
        moment + 1 * 0.2 + 3 * event
    )


def test_the_contrastive_kernel_peaks_at_a_boundary():
    assert boundary_scores(blocks(4, 4)).tolist() == [0, 0, 2, 8, 8, 2, 0, 0]


@pytest.mark.parametrize(
    ("lengths", "edges"), [((4, 6, 5), [0, 4, 10, 15]), ((7,), [0, 7]), ((1,), [0, 1])]
)
def test_pseudo_events_are_the_blocks_of_the_similarity_matrix(lengths, edges):
    found = to_edges(pseudo_events(blocks(*lengths))) * sum(lengths)
    assert torch.allclose(found, T(edges).float().unfold(0, 2, 1), atol=1e-5)

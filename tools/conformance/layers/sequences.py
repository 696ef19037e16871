"""The twins of sequences.cpp."""
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from twin import Twin, tracked


def recurrent(name: str, module: nn.Module, inputs: list[Tensor]) -> Twin:
    """The inputs are x, and perhaps h, the lengths and c."""
    def run(x: Tensor, *rest: Tensor) -> list[Tensor]:
        if rest:
            packed = pack_padded_sequence(x, rest[1], enforce_sorted=False)
            outputs, state = module(packed, rest[::2] if len(rest) == 3 else rest[0])
            outputs = pad_packed_sequence(outputs, total_length=len(x))[0]
        else:
            outputs, state = module(x)
        return [outputs, state] if isinstance(state, Tensor) else [outputs, *state]

    return Twin(name, module, inputs, run)


def twins() -> Iterator[Twin]:
    step, x = [tracked(3, 4), tracked(3, 5)], tracked(6, 3, 4)
    ragged = [x, tracked(4, 3, 5), torch.tensor([2, 6, 1])]
    yield Twin("RNNCell", nn.RNNCell(4, 5), step)
    yield Twin("RNNCell/relu", nn.RNNCell(4, 5, bias=False, nonlinearity="relu"), step)
    yield Twin("GRUCell", nn.GRUCell(4, 5), step)
    cell = nn.LSTMCell(4, 5)
    yield Twin("LSTMCell", cell, [*step, tracked(3, 5)], lambda x, h, c: cell(x, (h, c)))
    yield recurrent("RNN", nn.RNN(4, 5), [x])
    yield recurrent("RNN/options", nn.RNN(4, 5, 2, nonlinearity="relu", bidirectional=True), ragged)
    yield recurrent("GRU", nn.GRU(4, 9), [x])
    yield recurrent("GRU/batch_first", nn.GRU(4, 5, 2, bias=False, batch_first=True), [x])
    yield recurrent("GRU/ragged", nn.GRU(4, 5, 2, bidirectional=True), ragged)
    yield recurrent("LSTM", nn.LSTM(4, 9), [x])
    yield recurrent("LSTM/unbatched", nn.LSTM(4, 5, bidirectional=True), [tracked(6, 4)])
    yield recurrent("LSTM/ragged", nn.LSTM(4, 5, 2, bidirectional=True), [*ragged, tracked(4, 3, 5)])

    padding, later = torch.arange(6) >= torch.tensor([[2], [6], [1]]), torch.ones(6, 6).triu(1) > 0
    plain, causal = nn.MultiheadAttention(4, 2), nn.MultiheadAttention(4, 2)
    cross = nn.MultiheadAttention(4, 2, bias=False, kdim=3, vdim=5, batch_first=True)
    yield Twin("MultiheadAttention", plain, [x], lambda x: plain(x, x, x))
    yield Twin("MultiheadAttention/causal", causal, [x, padding],
               lambda x, mask: causal(x, x, x, mask, False, later, is_causal=True)[0])
    yield Twin("MultiheadAttention/cross", cross, [x, tracked(6, 2, 3), tracked(6, 2, 5), tracked(12, 3, 2)],
               lambda q, k, v, mask: cross(q, k, v, attn_mask=mask, average_attn_weights=False))
    yield Twin("TransformerEncoderLayer", nn.TransformerEncoderLayer(4, 2, 7, 0), [x])
    block = nn.TransformerEncoderLayer(4, 1, 7, 0, "gelu", 0.01, batch_first=True, norm_first=True)
    yield Twin("TransformerEncoderLayer/options", block, [tracked(3, 6, 4), later, padding])

"""The twins of graphs.cpp."""
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from twin import Twin, tracked


def weighted(name: str, module: nn.Module, inputs: list[Tensor]) -> Twin:
    return Twin(name, module, [*inputs, tracked(inputs[1].shape[1])], lambda x, edges, w: module(x, edges, w.exp()))


def twins() -> Iterator[Twin]:
    try:
        from torch_geometric.nn import GATConv, GCNConv, SimpleConv
    except ImportError as error:
        print(f"The graph layers are left out, since they need conda-forge's pytorch_geometric: {error}")
        return
    # Node 0 has a loop, the edge from 1 to 2 comes twice, nothing reaches node 4, and node 5 is alone.
    inputs = [tracked(6, 4), torch.tensor([[0, 0, 1, 1, 2, 3, 4, 4], [0, 1, 2, 2, 0, 2, 3, 1]])]
    yield Twin("GCNConv", GCNConv(4, 3), inputs)
    yield weighted("GCNConv/weights", GCNConv(4, 3), inputs)
    yield Twin("GCNConv/no_loops", GCNConv(4, 3, add_self_loops=False), inputs)
    yield weighted("GCNConv/bare", GCNConv(4, 3, normalize=False, bias=False), inputs)
    yield Twin("GATConv", GATConv(4, 3), inputs)
    yield Twin("GATConv/heads", GATConv(4, 3, heads=2, negative_slope=0.1), inputs)
    yield Twin("GATConv/bare", GATConv(4, 3, heads=2, concat=False, add_self_loops=False, bias=False), inputs)
    yield Twin("MessagePassing/sum", SimpleConv(), inputs)
    yield weighted("MessagePassing/mean", SimpleConv("mean"), inputs)
    yield Twin("MessagePassing/max", SimpleConv("max"), inputs)

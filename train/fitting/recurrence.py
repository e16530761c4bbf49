"""A GRU layer's pass over time, with its gradient written out.

On a CPU, nn.GRU spends most of its time starting small operations, some thirty a step. This gives
the same numbers with nine.
"""

from typing import Any

import torch
from torch import Tensor, nn


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, from_input: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        steps, batch, units = *from_input.shape[:2], weights.shape[1]
        states, from_state = (
            from_input.new_zeros(steps + 1, batch, units),
            torch.empty_like(from_input),
        )
        # Apart, because sigmoid and tanh are vectorised only on contiguous memory.
        gates, candidates = (part.clone() for part in torch.split(from_input, 2 * units, dim=-1))
        (resets, updates), transposed = gates.chunk(2, dim=-1), weights.T.contiguous()
        for before, after, product, to_gates, to_candidate, gate, reset, update, candidate in zip(
            *(states[:-1], states[1:], from_state, *torch.split(from_state, 2 * units, dim=-1)),
            *(gates, resets, updates, candidates),
            strict=True,
        ):
            torch.addmm(bias, before, transposed, out=product)
            gate.add_(to_gates).sigmoid_()
            candidate.addcmul_(reset, to_candidate).tanh_()
            torch.lerp(candidate, before, update, out=after)
        context.save_for_backward(weights, states, gates, candidates, from_state[..., 2 * units :])
        return states[1:]

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        weights, states, gates, candidates, to_candidates = context.saved_tensors
        (resets, updates), (at_reset, at_update) = (
            gates.chunk(2, -1),
            (gates * (1 - gates)).chunk(2, -1),
        )
        # How a state moves with each gate's input, for all steps at once.
        by_candidate = (1 - updates) * (1 - candidates * candidates)
        by_reset, by_update = (
            by_candidate * to_candidates * at_reset,
            (states[:-1] - candidates) * at_update,
        )
        of_gates = torch.stack([by_reset, by_update, by_candidate * resets], dim=2)
        of_states, flat = gradients[0].clone(), of_gates.flatten(2)
        own, spread = of_states.unbind(), of_states[:, :, None].unbind()
        for step, of_gate, of_product, update in reversed(
            list(zip(range(len(own)), of_gates, flat, updates, strict=True))
        ):
            of_gate.mul_(spread[step])
            if step:
                own[step - 1].addcmul_(own[step], update).addmm_(of_product, weights)
        of_weights, of_bias = flat.flatten(0, 1).T @ states[:-1].flatten(0, 1), flat.sum(dim=(0, 1))
        of_gates[:, :, 2] = of_states * by_candidate
        return flat, of_weights, of_bias


def run_gru(layer: nn.GRU, values: Tensor) -> Tensor:
    """The states of a one-layer GRU, for [steps, batch, n]."""
    input_weights, weights, input_bias, bias = layer.parameters()
    states: Tensor
    if values.is_cuda:  # cuDNN has its own fused kernel
        states, _ = layer(values)
    else:
        from_input = nn.functional.linear(values, input_weights, input_bias)
        states = _Recurrence.apply(from_input, weights, bias)  # type: ignore[no-untyped-call]
    return states

import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from steerwake.train.fitting.recurrence import run_gru


@settings(max_examples=30)
@given(st.lists(st.integers(1, 9), min_size=4, max_size=4))
def test_states_and_gradients_are_those_of_torchs_gru(sizes):
    steps, batch, inputs, units = sizes
    torch.manual_seed(0)
    layer = torch.nn.GRU(inputs, units).double()
    values = torch.randn(steps, batch, inputs, dtype=torch.double, requires_grad=True)
    direction = torch.randn(steps, batch, units, dtype=torch.double)
    ours, theirs = (
        (states, *torch.autograd.grad(states, [values, *layer.parameters()], direction))
        for states in (run_gru(layer, values), layer(values)[0])
    )
    torch.testing.assert_close(ours, theirs)

"""The recurrent operations follow their formulas, over seeded sizes and optional parts."""

import numpy as np
import pytest

from NNAPI.nnapi_trials import FLOATS, activate, sigmoid

pytestmark = pytest.mark.parametrize("kind", FLOATS)
ACTIVATIONS = 0, 1, 2, 3, 4, 6


def values_of(tensor, otherwise=0):
    return otherwise if tensor is None else tensor.values


def project(rows, weights):
    return 0 if weights is None else rows @ weights.values.T


def clip(x, bound):
    return np.clip(x, -bound, bound) if bound else x


class Rnn:
    def __init__(self, trial, batch, width, aux_width, activation):
        units, self.activation = trial.size(1, 6), activation
        shapes = (units, width), (units, units), (units,)
        self.weights = [trial.uniform(*shape, bound=0.4) for shape in shapes]
        self.aux = [trial.uniform(units, aux_width, bound=0.4) if aux_width else None]
        self.state = [trial.uniform(batch, units)]

    def step(self, x, aux, output):
        weights, recurrent, bias = self.weights
        sums = project(x, weights) + project(aux, *self.aux) + project(output, recurrent)
        return [activate(sums + bias.values, self.activation)]


class Lstm:
    def __init__(self, trial, batch, width, aux_width, settings):
        self.activation, self.cell_clip, self.projection_clip = settings
        units, projects = trial.size(3, 7), trial.flag()
        outputs = trial.size(1, 5) if projects else units
        gates = [trial.flag(), True, True, True]

        def draw(shape, is_wanted=True, present=gates):
            return [
                trial.uniform(*shape, bound=0.4) if is_wanted and each else None for each in present
            ]

        self.weights = [
            *draw((units, width)),
            *draw((units, outputs)),
            *draw((units,), trial.flag(), gates[:3]),
            *draw((units,)),
            *draw((outputs, units), projects, [True]),
            *draw((outputs,), projects, [trial.flag()]),
        ]
        self.aux, self.norms = draw((units, aux_width), aux_width), draw((units,), trial.flag())
        self.state = [trial.uniform(batch, outputs), trial.uniform(batch, units)]

    def step(self, x, aux, output, cell):
        def gate(index, peephole=None, seen=0):
            z = project(x, self.weights[index]) + project(output, self.weights[4 + index])
            z = z + project(aux, self.aux[index]) + values_of(peephole) * seen
            if norm := self.norms[index]:
                z = (z - z.mean(1, keepdims=True)) / np.sqrt(z.var(1, keepdims=True) + 1e-8)
                z *= norm.values
            return z + self.weights[11 + index].values

        peepholes, (projection, shift) = self.weights[8:11], self.weights[15:]
        kept = sigmoid(gate(1, peepholes[1], cell))
        taken = sigmoid(gate(0, peepholes[0], cell)) if self.weights[0] else 1 - kept
        cell = clip(kept * cell + taken * activate(gate(2), self.activation), self.cell_clip)
        output = sigmoid(gate(3, peepholes[2], cell)) * activate(cell, self.activation)
        if projection:
            output = clip(project(output, projection) + values_of(shift), self.projection_clip)
        return [output, cell]


def draw_settings(trial, layer):
    activation = trial.choose(*ACTIVATIONS)
    if layer is Rnn:
        return activation, [activation]
    settings = [activation, trial.choose(0.0, 0.5), trial.choose(0.0, 0.25)]
    return settings, settings


def run(layer, x, aux, is_time_major, is_reversed=False):
    """The output of each step, and the last state."""
    axis = int(not is_time_major)
    state, outputs = [each.values for each in layer.state], {}
    for time in range(x.values.shape[axis])[:: -1 if is_reversed else 1]:
        state = layer.step(x.values.take(time, axis), aux and aux.values.take(time, axis), *state)
        outputs[time] = state[0]
    return np.stack([outputs[time] for time in sorted(outputs)], axis), state


def draw_sequence(trial, steps, batch, width, is_time_major):
    return trial.uniform(*((steps, batch) if is_time_major else (batch, steps)), width)


@pytest.mark.parametrize("layer", [Rnn, Lstm])
def test_one_direction(trial, layer):
    steps, batch, width, is_time_major = trial.size(1, 12), *trial.size(1, 5, 2), trial.flag()
    settings, parameters = draw_settings(trial, layer)
    cell = layer(trial, batch, width, 0, settings)
    x = draw_sequence(trial, steps, batch, width, is_time_major)
    outputs, state = run(cell, x, None, is_time_major)
    inputs = [x, *cell.weights, *cell.state, *parameters]
    inputs += [int(is_time_major)] if layer is Rnn else [is_time_major, *cell.norms]
    operation = f"UNIDIRECTIONAL_SEQUENCE_{layer.__name__.upper()}"
    trial.check(operation, inputs, [outputs, *state * trial.flag()])


@pytest.mark.parametrize("layer", [Rnn, Lstm])
@pytest.mark.parametrize("aux_use", ["none", "added", "backward"])
def test_both_directions(trial, layer, aux_use):
    steps, batch, width = trial.size(1, 12), *trial.size(1, 5, 2)
    is_time_major, merges = trial.flag(), trial.flag()
    settings, parameters = draw_settings(trial, layer)
    aux_width = trial.size(1, 5) * (aux_use == "added")
    first, second = (layer(trial, batch, width, aux_width, settings) for _ in range(2))
    x, aux = draw_sequence(trial, steps, batch, width, is_time_major), None
    if aux_use != "none":
        aux = draw_sequence(trial, steps, batch, aux_width or width, is_time_major)
    forward, first_state = run(first, x, aux, is_time_major)
    backward, second_state = run(
        second, aux if aux_use == "backward" else x, aux, is_time_major, is_reversed=True
    )
    shared = [aux, *first.aux, *second.aux, *parameters]
    if layer is Rnn:
        inputs = [*first.weights, *first.state, *second.weights, *second.state, *shared]
        inputs += [is_time_major, merges]
    else:
        inputs = [*first.weights, *second.weights, *first.state, *second.state, *shared]
        inputs += [merges, is_time_major, *first.norms, *second.norms]
    expected = [np.concatenate([forward, backward], 2)] if merges else [forward, backward]
    expected += (first_state + second_state) * trial.flag()
    trial.check(f"BIDIRECTIONAL_SEQUENCE_{layer.__name__.upper()}", [x, *inputs], expected)


def test_svdf(trial):
    batch, width, units, rank, memory = trial.size(1, 4, 5)
    x, features = trial.uniform(batch, width), trial.uniform(units * rank, width)
    times, state = trial.uniform(units * rank, memory), trial.uniform(batch, units * rank * memory)
    bias, activation = trial.uniform(units) if trial.flag() else None, trial.choose(*ACTIVATIONS)
    slots = state.values.reshape(batch, -1, memory).copy()
    slots[..., -1] = project(x.values, features)
    sums = (slots * times.values).reshape(batch, units, -1).sum(2) + values_of(bias)
    shifted = np.pad(slots[..., 1:], [(0, 0), (0, 0), (0, 1)]).reshape(batch, -1)
    inputs = [x, features, times, bias, state, rank, activation]
    trial.check("SVDF", inputs, [shifted, activate(sums, activation)])

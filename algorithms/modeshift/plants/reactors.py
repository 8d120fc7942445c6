"""Two stirred-tank reactors that are classic tests of order selection. Their equations count time in hours."""

from collections.abc import Callable

import numpy as np

from modeshift.data.recording import Array, Recording

SETTLING = 50
MMA_REST = np.array([5.506774, 0.132906, 0.0019752, 49.38182])
"""The steady state at an initiator flow of 0.016783 m³/h."""
VAN_DER_VUSSE_REST = np.array([2.1402, 1.0903, 114.19])
"""The steady state at a dilution rate of 14.19 1/h."""


def mma_reactor(rows: int = 500, seed: int = 0) -> Recording:
    """Methyl methacrylate polymerising at 335 K, under a random initiator flow. Its orders are about (1, 2)."""
    flow = np.random.default_rng(seed).uniform(0.007, 0.015, SETTLING + rows)
    states = integrate(mma_rates, MMA_REST, flow, hours=0.2, substeps=20)
    signals = {"initiator_flow": (flow, "m³/h"), "molecular_weight": (states[:, 3] / states[:, 2], "kg/kmol")}
    return _recording("MMA reactor", signals, hours=0.2)


def van_der_vusse_reactor(rows: int = 1000, seed: int = 0) -> Recording:
    """A → B → C and 2A → D with constant cooling, under a random dilution rate. Its orders are about (2, 2)."""
    dilution = np.random.default_rng(seed).uniform(5, 35, SETTLING + rows)
    states = integrate(van_der_vusse_rates, VAN_DER_VUSSE_REST, dilution, hours=0.02, substeps=5)
    signals = {"dilution_rate": (dilution, "1/h"), "concentration_B": (states[:, 1], "mol/L")}
    return _recording("Van der Vusse reactor", signals, hours=0.02)


def mma_rates(state: Array, flow: float) -> Array:
    monomer, initiator, chains, mass = state.tolist()
    growth = monomer * initiator**0.5
    return np.array(
        [
            10 * (6 - monomer) - 2.4568 * growth,
            80 * flow - 10.1022 * initiator,
            0.0024121 * growth + 0.112191 * initiator - 10 * chains,
            245.978 * growth - 10 * mass,
        ]
    )


def van_der_vusse_rates(state: Array, dilution: float) -> Array:
    a, b, celsius = state.tolist()
    main = 1.287e12 * np.exp(-9758.3 / (celsius + 273.15))
    side = 9.043e9 * np.exp(-8560 / (celsius + 273.15)) * a**2
    heat = 11 * main * b + 41.85 * side - 4.2 * main * a - 1113.5 / 10.01  # kJ/(L h)
    return np.array(
        [
            dilution * (5.1 - a) - main * a - side,
            main * (a - b) - dilution * b,
            dilution * (104.9 - celsius) + heat / (0.9342 * 3.01),
        ]
    )


def integrate(rates: Callable[[Array, float], Array], state: Array, u: Array, *, hours: float, substeps: int) -> Array:
    """The state just before each input is applied and held, by fourth-order Runge–Kutta."""
    states, h = np.empty((len(u), len(state))), hours / substeps
    for k, held in enumerate(u):
        states[k] = state
        for _ in range(substeps):
            k1 = rates(state, held)
            k2 = rates(state + h / 2 * k1, held)
            k3 = rates(state + h / 2 * k2, held)
            state = state + h / 6 * (k1 + 2 * k2 + 2 * k3 + rates(state + h * k3, held))
    return states


def _recording(name: str, signals: dict[str, tuple[Array, str]], hours: float) -> Recording:
    columns = {signal: values[SETTLING:] for signal, (values, _) in signals.items()}
    units = {signal: unit for signal, (_, unit) in signals.items()}
    data = Recording.from_arrays(columns, sample_time=3600 * hours, units=units, name=name, simulated=True)
    return data.select(data.names[:1], data.names[1:])

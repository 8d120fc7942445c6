"""A simulated continuous wind tunnel, held at eight Mach numbers while the model's angle of attack is swept.

The signals, set values and record lengths are those of "A Novel Model Prediction and Migration Method for Multi-Mode
Nonlinear Time-Delay Processes". That paper's data is not public, so the dynamics are a stand-in.
"""

import numpy as np

from modeshift.data.recording import Recording

MODES = {
    1: (0.6, 1261),
    2: (0.7, 2717),
    3: (0.75, 1989),
    4: (0.8, 985),
    5: (0.85, 2113),
    6: (0.9, 1451),
    7: (0.95, 1455),
    8: (1.0, 965),
}
"""Each mode's Mach number and rows."""
INPUTS = ("P0", "Sp", "Att")
OUTPUTS = ("Ma",)
UNITS = {"P0": "kPa", "Sp": "r/s", "Att": "°"}
SETTLING = 200


def wind_tunnel(mode: int, seed: int = 0) -> Recording:
    """One sweep from -4° to 10°. Gain, dead time, speed and damping all change with the mode."""
    mach, rows = MODES[mode]
    rng = np.random.default_rng([seed, mode])
    total = SETTLING + rows
    compressibility = (1.1 - mach**2) ** -0.5
    delay, period, damping = round(3 / mach), 3 + 8 * mach**2, 1.1 - 0.6 * mach
    gain = mach * (1.3 - 0.8 * mach**2)

    angle = np.r_[np.full(SETTLING, -4.0), np.linspace(-4, 10, rows)]
    load = compressibility * (angle / 10) ** 2
    blockage = 6e-4 * (load + 0.15 * compressibility * np.log1p(np.exp(angle - 12 + 8 * mach)))
    holds = total // 20 + 1
    trim = np.repeat(rng.uniform(-0.0015, 0.0015, holds), rng.integers(20, 61, holds))
    noise = rng.standard_normal((6, total))

    speed, pressure, turbulence, flow = np.zeros((4, total))
    flow[:], rate = -blockage[0], 0.0
    for k in range(delay, total):
        speed[k] = 0.7 * speed[k - 1] + 0.3 * trim[k]
        pressure[k] = 0.95 * pressure[k - 1] + 1.5e-4 * noise[0, k]
        turbulence[k] = 0.9 * turbulence[k - 1] + 2e-5 * noise[1, k]
        fan = 0.002 * gain * np.tanh(speed[k - delay] / 0.002) * (1 - 0.1 * load[k - 1])
        drive = fan + 0.5 * mach * pressure[k - 2] - blockage[k - 1]
        rate += (drive - flow[k - 1]) / period**2 - 2 * damping * rate / period
        flow[k] = flow[k - 1] + rate

    readings = {
        "P0": 100 * (1 + pressure) + 0.003 * noise[2],
        "Sp": (10 + 40 * mach) * (1 + speed) + 0.002 * noise[3],
        "Att": angle + 0.005 * noise[4],
        "Ma": mach + flow + turbulence + 1e-4 * noise[5],
    }
    columns = {name: column[SETTLING:] for name, column in readings.items()}
    recording = Recording.from_arrays(
        columns, units=UNITS, name=f"Mach {mach:g}", conditions={"Ma": mach}, simulated=True
    )
    return recording.select(INPUTS, OUTPUTS)

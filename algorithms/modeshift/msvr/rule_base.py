"""A field model's rules, in words and as shapes along the body."""

import numpy as np

from modeshift.core.profile import Channel
from modeshift.core.result import Figure, Table
from modeshift.data.recording import Array
from modeshift.evaluation.figures import text
from modeshift.msvr.field import Rules
from modeshift.msvr.figures import Body, along_body

SHOWN = 20
LEVELS = ("very low", "low", "medium", "high", "very high")


def strongest(body: Body) -> Rules:
    rules = body.model.rules()
    order = np.argsort(-np.abs(body.changes(rules.effect)).max(axis=1), kind="stable")[:SHOWN]
    return Rules(*(part[order] for part in rules))


def rule_table(body: Body) -> Table:
    model = body.model
    inputs, sensors, count = model.profile.inputs, model.profile.outputs, model.tally["rules"]
    rows = [["Base", "always", f"start from {model.base_rule}"]]
    for number, (u, y, effect) in enumerate(zip(*strongest(body), strict=True), 1):
        deviations = (np.r_[u, y] - model.centre) / model.scale
        conditions = [
            f"{channel.name} is {_level(deviation)} ({_amount(value, channel)})"
            for channel, value, deviation in zip(inputs, u, deviations, strict=False)
            if channel.std
        ]
        field = deviations[len(u) :]
        conditions.append(f"the field is {_level(field.mean())}")
        if _level(field[odd := np.abs(field - field.mean()).argmax()]) != _level(field.mean()):
            conditions[-1] += f", but {_level(field[odd])} at {sensors[odd].name}"
        peak = np.abs(body.changes(effect)).argmax()
        then = f"add its shape, which peaks at {sensors[peak].name} ({_amount(effect[peak], sensors[peak], '+.2')})"
        rows.append([str(number), " and ".join(conditions), then if effect.any() else "add nothing yet"])
    caption = "A rule fires in part when the previous sample is near its condition. Levels compare with training."
    caption += f" These are the {SHOWN} strongest of {count:,}." * (count > SHOWN)
    return Table(title="The rule base", columns=["Rule", "If", "Then"], rows=rows, caption=caption)


def rule_figures(body: Body) -> list[Figure]:
    figures, effects = [], body.changes(strongest(body).effect)
    if shapes := _input_shapes(body):
        caption = "The change two samples after one input rises by its training deviation, from the training mean."
        figures.append(along_body(body, "Where each input acts", "Change", shapes, caption))
    if effects.any():
        names, bar = [f"Rule {n + 1}" for n in range(len(effects))], {"title": {"text": text(body.unit)}}
        trace = {"type": "heatmap", "x": body.points, "y": names, "z": body.spread(effects), "ygap": 2}
        figures.append(
            Figure(
                title="Each rule's spatial shape",
                data=[trace | {"colorscale": "RdBu", "zmid": 0, "colorbar": bar | {"thickness": 12}}],
                layout={"xaxis": body.axis, "yaxis": {"autorange": "reversed"}, "height": 160 + 18 * len(names)}
                | {"margin": {"t": 16}},
                caption="What each rule adds when it fires fully, before any mixing with linear predictions.",
            )
        )
    return figures


def _input_shapes(body: Body) -> dict[str, Array]:
    model = body.model
    u, y = np.split(model.centre, [len(model.inputs)])

    def after(change: Array) -> Array:
        return model.run(model.rest(u, y), np.tile(u + change, (3, 1)))[1][-1]

    steps = zip(model.profile.inputs, np.eye(len(u)), strict=True)
    return {c.name: body.changes(after(c.std * step) - after(0 * step)) for c, step in steps if c.std}


def _level(deviations: float) -> str:
    return LEVELS[int(np.clip(np.round(deviations), -2, 2)) + 2]


def _amount(value: float, channel: Channel, digits: str = ".4") -> str:
    return f"{value:{digits}g} {channel.unit or ''}".strip()

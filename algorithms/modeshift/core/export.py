"""Exporting one step of a model to ONNX."""

import json

from onnx import TensorProto, checker, helper

from modeshift.core.graph import Graph, Tensor
from modeshift.core.model import Model
from modeshift.core.modelfile import reference_run

OPSET = 18
IR_VERSION = 8  # The oldest that holds this opset, so that older runtimes load the file.


def export(model: Model) -> dict[str, bytes]:
    """`model.onnx`, and `check.json` with a run that the deployed model should reproduce."""
    graph = Graph()
    next_state, y = model.onnx_step(graph, Tensor(graph, "state"), Tensor(graph, "u"))
    for name, tensor in {"next_state": next_state, "y": y}.items():
        graph.nodes.append(helper.make_node("Identity", [tensor.name], [name]))

    state, u, expected = reference_run(model, rows=200)
    sizes = {"state": len(state), "u": len(model.inputs), "next_state": len(state), "y": len(model.outputs)}
    ports = [helper.make_tensor_value_info(name, TensorProto.DOUBLE, [size]) for name, size in sizes.items()]
    onnx = helper.make_model(
        helper.make_graph(graph.nodes, "step", ports[:2], ports[2:], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="modeshift",
    )
    about = {
        "inputs": [{"name": c.name, "unit": c.unit} for c in model.profile.inputs],
        "outputs": [{"name": c.name, "unit": c.unit} for c in model.profile.outputs],
        "sample_time_s": model.profile.sample_time,
        "checksum": model.checksum,
    }
    helper.set_model_props(onnx, {key: json.dumps(value) for key, value in about.items()})
    checker.check_model(onnx)
    check = about | {"state": state.tolist(), "u": u.tolist(), "y": expected.tolist()}
    return {"model.onnx": onnx.SerializeToString(), "check.json": json.dumps(check).encode()}

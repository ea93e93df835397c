import json
import re

from support import tools


def test_a_profile_accounts_for_the_models_work(golden, compiled, tmp_path):
    model, trace = golden("vww_mobilenet_int8"), tmp_path / "trace.json"
    text = tools.tool(
        "nn-run", compiled(model.path, *tools.NATIVE), "--profile", "--trace", trace, "--repeat", 2
    )
    events = json.loads(trace.read_text())["traceEvents"]
    products = [event for event in events if re.match("conv|depthwise", event["name"])]
    counts = model.entry["ops"]
    assert (
        len(products) == counts["CONV_2D"] + counts["DEPTHWISE_CONV_2D"] + counts["FULLY_CONNECTED"]
    )
    operations = sum(event["args"]["gops"] * event["dur"] * 1e3 for event in products)
    assert abs(operations / (2 * model.entry["macs"]) - 1) < 0.01
    assert [event["ts"] for event in events] == sorted(event["ts"] for event in events)
    for event in products:
        assert event["args"]["node"].encode() in model.path.read_bytes()
        assert f"{event['name']}, {json.dumps(event['args']['node'])}" in text


def test_a_device_step_is_one_event(golden, tmp_path):
    trace = tmp_path / "trace.json"
    model = golden("resnet8_f32")
    run = tools.run_model(model.path, model.inputs, *tools.SPLIT, "--trace", trace)
    events = json.loads(trace.read_text())["traceEvents"]
    on_device = [step for step in run.report["steps"] if step["device"] != "cpu"]
    assert on_device
    for step in on_device:
        assert [event["name"] for event in events if event["args"]["step"] == step["index"]] == [
            step["device"]
        ]

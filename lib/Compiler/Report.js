// Draws Report.html. A model's text goes only into textContent and onto canvases.
"use strict";

const ROW = 24;
const CPU_COLOUR = "#7b8aa0";
const FAILURE_COLOUR = "#d03030";
const DEVICE_COLOURS = ["#e08a1e", "#2b9e6b", "#9467d6", "#1f8fd6", "#d6579b", "#a39b1a"];

let model, run, colours, chooseNode;

const $ = (selector) => document.querySelector(selector);
const round = (value) => String(Number(value.toPrecision(3)));
const formatTime = (us) => (us >= 1000 ? `${round(us / 1000)} ms` : `${round(us)} µs`);
const formatBytes = (n) =>
  n >= 1e6 ? `${round(n / 1e6)} MB` : n >= 1e3 ? `${round(n / 1e3)} kB` : `${Math.round(n)} B`;
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);
const count = (n, noun) => `${n} ${noun}${n == 1 ? "" : "s"}`;

function make(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function makeSvg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function makeRow(texts) {
  const row = make("div", "", "row");
  row.append(...texts.map((text) => Object.assign(make("span", text), { title: text })));
  return row;
}

// Only the rows in view exist. It returns the function that draws them again.
function showList(list, length, makeItem, makeOverlay = () => "") {
  const content = list.firstElementChild;
  content.style.height = `${length * ROW}px`;
  list.onscroll = () => {
    const first = Math.floor(list.scrollTop / ROW);
    const end = Math.min(length, first + 24);
    content.replaceChildren();
    for (let index = first; index < end; ++index) {
      const row = content.appendChild(makeItem(index));
      row.style.top = `${index * ROW}px`;
    }
    content.append(makeOverlay(first, end));
  };
  list.onscroll();
  return list.onscroll;
}

// A box has x, y, width, height, colour, text and perhaps a node. `marks` label the y axis.
function showChart(canvas, boxes, { pixels, height, marks, formatX }) {
  const LEFT = 80, TOP = 8, BOTTOM = 22;
  const whole = largest(boxes.map((box) => box.x + box.width)) || 1;
  let from = 0, span = whole;
  canvas.style.height = `${pixels + TOP + BOTTOM}px`;
  const width = () => canvas.clientWidth - LEFT - 8;
  const place = (box) => [
    LEFT + ((box.x - from) / span) * width(),
    TOP + (box.y / height) * pixels,
    Math.max(1, (box.width / span) * width() - 0.5),
    Math.max(1, (box.height / height) * pixels - 0.5),
  ];
  const draw = () => {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    for (const box of boxes) {
      const [x, y, w, h] = place(box);
      pen.fillStyle = box.colour;
      pen.fillRect(x, y, w, h);
      pen.fillStyle = "white";
      if (box.label && w > 30 && pen.measureText(box.label).width < w - 8)
        pen.fillText(box.label, x + 4, y + h / 2);
    }
    pen.clearRect(0, 0, LEFT, canvas.height);
    pen.fillStyle = "#5b6675";
    for (const [y, text] of marks) pen.fillText(text, 6, TOP + (y / height) * pixels, LEFT - 10);
    for (let tick = 0; tick <= 5; ++tick) {
      pen.textAlign = tick == 0 ? "left" : tick == 5 ? "right" : "center";
      pen.fillText(formatX(from + (span * tick) / 5), LEFT + (width() * tick) / 5, TOP + pixels + 12);
    }
  };
  const find = ({ offsetX, offsetY }) =>
    boxes.findLast((box) => {
      const [x, y, w, h] = place(box);
      return offsetX >= x && offsetX <= x + w + 1 && offsetY >= y && offsetY <= y + h + 1;
    });
  canvas.onmousemove = (event) => {
    const box = find(event);
    Object.assign($("#tip"), { hidden: !box, textContent: box?.text });
    $("#tip").style.left = `${Math.min(event.clientX + 12, innerWidth - $("#tip").offsetWidth - 20)}px`;
    $("#tip").style.top = `${event.clientY + 14}px`;
  };
  canvas.onmouseleave = () => ($("#tip").hidden = true);
  canvas.onclick = (event) => chooseNode(find(event)?.node);
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const share = (event.offsetX - LEFT) / width(), anchor = from + share * span;
    span = Math.min(whole, Math.max(whole / 1e6, span * (event.deltaY > 0 ? 1.5 : 1 / 1.5)));
    from = Math.max(0, Math.min(whole - span, anchor - share * span));
    draw();
  };
  canvas.onresize = draw;
  draw();
}

function predictSpans(plan) {
  let waveStart = 0, end = 0;
  return plan.steps.map((step) => {
    if (!step.overlaps) waveStart = end;
    end = Math.max(end, waveStart + step.predicted_us);
    const label = `step ${step.index}`;
    const text = `${label}: ${count(step.ops.length, "op")}, predicted ${formatTime(step.predicted_us)}`;
    return { device: step.device, x: waveStart, width: step.predicted_us, label, text, node: step.ops[0]?.node };
  });
}

function measureSpans(measured) {
  const spans = [];
  let end = 0, lastStep;
  for (const { name, ts, dur, args } of measured.trace.traceEvents) {
    const step = measured.summary.steps[args.step];
    const isOnDevice = name == step?.device && !args.node;
    // The time before its first kernel on the CPU went into the attempt that failed.
    if (step?.cause && step.device != "cpu" && !isOnDevice && args.step != lastStep) {
      const text = `step ${args.step} fell back: ${step.cause}`;
      spans.push({ device: step.device, x: end, width: Math.max(ts - end, 0), colour: FAILURE_COLOUR, label: "failed", text });
    }
    const label = isOnDevice ? `step ${args.step}` : name;
    const text = `step ${args.step}, ${name}: ${formatTime(dur)}\n${args.node}`;
    spans.push({ device: isOnDevice ? name : "cpu", x: ts, width: dur, label, text, node: args.node });
    end = Math.max(end, ts + dur);
    lastStep = args.step;
  }
  return spans;
}

function showTimeline(plan, measured) {
  const spans = measured ? measureSpans(measured) : predictSpans(plan);
  const lanes = [...new Set([...plan.steps, ...spans].map((each) => each.device))];
  const boxes = spans.map((span) => ({
    colour: colours.get(span.device), ...span, y: lanes.indexOf(span.device) + 0.1, height: 0.8,
  }));
  const marks = lanes.map((name, lane) => [lane + 0.5, name]);
  showChart($("#timeline"), boxes, { pixels: 32 * lanes.length, height: lanes.length, marks, formatX: formatTime });
  $("#timeline-hint").textContent =
    (measured ? "The last run, as measured." : "The steps, as predicted.") + " Ctrl and the wheel zoom.";

  const causes = (measured?.summary.steps ?? [])
    .filter((step) => step.cause)
    .map((step) => `Step ${step.index} (${step.device}) ran on ${step.ran_on}: ${step.cause}`);
  if (measured?.summary.cause) causes.unshift(`This plan ran without ${measured.summary.cause}`);
  $("#fallbacks").replaceChildren(...causes.map((cause) => make("li", cause)));
  $("#fallbacks").hidden = !causes.length;
}

// As in a log of commits: an op has a row, and its result keeps a lane until its last reader.
function assignLanes(ops) {
  ops.forEach((op, index) => {
    op.last = index;
    for (const source of op.reads) ops[source].last = index;
  });
  const busyUntil = [];
  ops.forEach((op, index) => {
    const free = busyUntil.findIndex((last) => last <= index);
    op.lane = free < 0 ? busyUntil.length : free;
    busyUntil[op.lane] = op.last;
  });
  return busyUntil.length;
}

function showGraph(plan) {
  const ops = plan.steps.flatMap((step) => step.ops.map((op) => ({ ...op, step })));
  const laneCount = assignLanes(ops), pitch = Math.min(14, 240 / laneCount);
  const width = 16 + pitch * laneCount, list = $("#graph .list");
  $("#graph").style.setProperty("--lanes", `${width}px`);
  let chosen;

  const describeShapes = (op) =>
    op.shapes.map((shape) => shape.map((size) => (size < 0 ? "?" : size)).join("×") || "scalar").join(", ");
  const makeItem = (index) => {
    const op = ops[index], { device, depth } = op.step;
    const row = makeRow(["", "› ".repeat(depth) + op.op, op.node, describeShapes(op), `${op.step.index} on ${device}`, op.reason]);
    row.style.background = colours.get(device) + (device == "cpu" ? "18" : "38");
    row.classList.toggle("chosen", index === chosen);
    row.onclick = () => choose(index);
    return row;
  };
  const makeEdges = (first, end) => {
    const svg = makeSvg("svg", { width, height: (end - first) * ROW });
    svg.style.top = `${first * ROW}px`;
    const x = (op) => 14 + op.lane * pitch, y = (index) => (index - first + 0.5) * ROW;
    let d = "";
    ops.forEach((op, index) => {
      for (const source of op.reads) {
        if (index < first || source >= end) continue;
        const from = x(ops[source]), bend = y(index) - ROW / 2;
        d += `M${from} ${y(source)}V${bend - ROW / 2}C${from} ${bend} ${x(op)} ${bend} ${x(op)} ${y(index)}`;
      }
    });
    svg.append(makeSvg("path", { d, fill: "none", stroke: "#5b6675" }));
    for (let index = first; index < end; ++index)
      svg.append(makeSvg("circle", { cx: x(ops[index]), cy: y(index), r: 5, fill: colours.get(ops[index].step.device) }));
    return svg;
  };
  const draw = showList(list, ops.length, makeItem, makeEdges);

  function choose(index) {
    if (index < 0) return;
    const op = ops[(chosen = index)];
    $("#detail").textContent = `${op.op} ${op.node}\nIn step ${op.step.index} on ${op.step.device}: ${op.reason}`;
    if (index * ROW < list.scrollTop || (index + 1) * ROW > list.scrollTop + list.clientHeight)
      list.scrollTop = (index - 8) * ROW;
    draw();
  }
  chooseNode = (node) => {
    if (!node) return;
    choose(ops.findIndex((op) => op.node == node));
    list.scrollIntoView({ block: "nearest" });
  };
  const search = (after) => {
    const wanted = $("#search").value.toLowerCase();
    const matches = [...ops.keys()].filter((index) => {
      const { op, node, reason } = ops[index];
      return wanted && `${op} ${node} ${reason}`.toLowerCase().includes(wanted);
    });
    $("#matches").textContent = wanted && `${matches.length} found. Enter goes to the next.`;
    choose(matches.find((index) => index > after) ?? matches[0] ?? -1);
  };
  $("#search").oninput = () => search(-1);
  $("#search").onkeydown = (event) => event.key == "Enter" && search(chosen);
}

function showKernels(measured) {
  $("#kernels").hidden = !measured;
  $("#kernels-hint").textContent = measured
    ? `Each one's least time in any run. Peak is ${round(measured.peak)} GOP/s in float32, which 8-bit kernels may pass.`
    : "nn-run --report measures them, for the plan that runs.";
  const kernels = measured?.kernels ?? [];
  const total = kernels.reduce((sum, each) => sum + each.us, 0);
  showList($("#kernels .list"), kernels.length, (index) => {
    const { kernel, node, us, calls, gops } = kernels[index];
    const [time, peak] = [(100 * us) / total, (100 * gops) / measured.peak];
    const rates = gops ? [round(gops), `${peak.toFixed(1)}%`] : ["", ""];
    const row = makeRow([us.toFixed(1), `${time.toFixed(1)}%`, calls, ...rates, kernel, node]);
    for (const [column, share] of [[1, time], [4, peak]])
      row.children[column].style.background = `linear-gradient(to right, #b9d4ee ${share}%, transparent 0)`;
    row.onclick = () => chooseNode(node);
    return row;
  });
}

function showArena(plan) {
  const boxes = [], starts = [0];
  const add = (x, end, y, height, colour, text, node) =>
    boxes.push({ x, width: end - x, y, height, colour, node, text: `${formatBytes(height)} at offset ${y}\n${text}` });
  plan.steps.forEach((step, index) => {
    const scratch = step.device == "cpu" ? model.scratch[plan.regions[index]] : null, start = starts[index];
    starts.push(start + (scratch?.nodes.length ?? 1));
    for (const [first, last, offset, bytes] of scratch?.buffers ?? []) {
      const node = scratch.nodes[first];
      add(start + first, start + last + 1, plan.arena_bytes + offset, bytes, CPU_COLOUR, node, node);
    }
  });
  for (const [first, last, offset, bytes] of plan.buffers)
    add(starts[first], starts[last + 1], offset, bytes, "#1f5fa8", `From step ${first} to step ${last}`);
  const size = largest(boxes.map((box) => box.y + box.height));
  for (const box of boxes) box.y = size - box.y - box.height;
  const marks = [0, 0.5, 1].map((share) => [size * (1 - share), formatBytes(size * share)]);
  $("#arena").hidden = !size;
  showChart($("#arena"), boxes, { pixels: 240, height: size, marks, formatX: (x) => `kernel ${Math.round(x)}` });
  $("#arena-hint").textContent =
    `${formatBytes(size)} at the most. Blue tensors pass between steps, and grey ones stay inside a step on the CPU. ` +
    "Inputs, outputs, tensors of dynamic size and devices' memory are not in it.";
}

const isRunOf = (plan) => plan.entry == run?.entry && plan.index == run.summary.plan;

function showPlan() {
  const plan = model.plans[$("#plan").selectedIndex], measured = isRunOf(plan) ? run : null;
  const opCounts = new Map();
  for (const { device, ops } of plan.steps) opCounts.set(device, (opCounts.get(device) ?? 0) + ops.length);
  $("#legend").replaceChildren(...[...opCounts].map(([device, ops]) => {
    const key = make("span", `${device}: ${count(ops, "op")}`, "key");
    key.style.borderColor = colours.get(device);
    return key;
  }));
  const facts = [count(plan.steps.length, "step"), `predicted ${formatTime(plan.predicted_us)}`];
  if (measured) {
    const { latency_ms, variant, threads, fallback } = measured.summary;
    facts.push(`measured ${formatTime(1000 * latency_ms.min)} (${variant}, ${count(threads, "thread")})`, `fallback: ${fallback}`);
  }
  $("#summary").textContent = facts.join(" · ");
  showTimeline(plan, measured);
  showGraph(plan);
  showKernels(measured);
  showArena(plan);
}

function showModel(data) {
  model = data;
  document.title = $("#title").textContent = model.title;
  colours = new Map([["cpu", CPU_COLOUR]]);
  for (const plan of model.plans) {
    const devices = new Set(plan.steps.map((step) => step.device));
    for (const device of devices)
      if (!colours.has(device)) colours.set(device, DEVICE_COLOURS[(colours.size - 1) % DEVICE_COLOURS.length]);
    $("#plan").append(make("option", `${plan.entry}, plan ${plan.index}: ${[...devices].join(", ")}`));
  }
  $("#plan").hidden = model.plans.length < 2;
  $("#plan").onchange = showPlan;
  onresize = () => document.querySelectorAll("canvas").forEach((canvas) => canvas.onresize());
  showPlan();
}

function showRun(data) {
  run = data;
  $("#plan").selectedIndex = Math.max(0, model.plans.findIndex(isRunOf));
  showPlan();
}

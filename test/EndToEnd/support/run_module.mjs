// Usage: node run_module.mjs MODULE JOB
// Reads input_N and writes output_N beside MODULE, and prints the outputs' types and shapes.
// With `peer` and `onnx`, the job runs onnxruntime-web from that folder in the module's place.
// With `seconds`, it goes on running for that long, and prints the median time too.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

const [module, job] = [process.argv[2], JSON.parse(process.argv[3])];
const beside = (name) => join(dirname(module), name);

const inputs = job.inputs.map(({ type, shape }, index) => {
  const stored = { bool: "uint8", float16: "uint16" }[type] ?? type;
  const name = stored[0].toUpperCase() + stored.slice(1) + "Array";
  const Elements = globalThis[name] ?? globalThis["Big" + name];
  return { type, shape, data: new Elements(Uint8Array.from(readFileSync(beside(`input_${index}`))).buffer) };
});

async function loadOurs() {
  const { load } = await import(pathToFileURL(beside("nn-mlir.js")));
  const model = await load(readFileSync(module));
  return () => model.run(...inputs).map((output, index) => ({ ...output, type: model.outputs[index].type }));
}

async function loadPeer() {
  const ort = await import(pathToFileURL(join(job.peer, "dist/ort.node.min.mjs")));
  ort.env.wasm.numThreads = 1;
  const session = await ort.InferenceSession.create(readFileSync(job.onnx), { logSeverityLevel: 3 });
  const feeds = Object.fromEntries(
    inputs.map(({ type, data, shape }, index) => [session.inputNames[index], new ort.Tensor(type, data, shape)]),
  );
  return async () => {
    const results = await session.run(feeds);
    return session.outputNames.map((name) => results[name]).map(({ type, data, dims }) => ({ type, data, shape: dims }));
  };
}

const run = await (job.peer ? loadPeer() : loadOurs());
const outputs = (await run()).map(({ type, shape, data }, index) => {
  writeFileSync(beside(`output_${index}`), data);
  return { type, shape };
});

// The engine optimises in the background, so the first half only warms up.
const times = [];
for (const end = performance.now() + 1000 * (job.seconds ?? 0); performance.now() < end; ) {
  const start = performance.now();
  await run();
  times.push(performance.now() - start);
}
const warm = times.slice(times.length / 2).sort((a, b) => a - b);
console.log(JSON.stringify({ outputs, median_ms: warm[warm.length >> 1] }));

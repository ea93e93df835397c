// Runs a model that was linked into a WebAssembly module. docs/targets/webassembly.md is the manual.

// By nn_dtype. float16 is given as its bits, and a complex element as two numbers.
const TYPES = [
  null,
  ["float32", Float32Array],
  ["float16", Uint16Array],
  ["float64", Float64Array],
  ["bool", Uint8Array],
  ["int8", Int8Array],
  ["uint8", Uint8Array],
  ["int16", Int16Array],
  ["uint16", Uint16Array],
  ["int32", Int32Array],
  ["uint32", Uint32Array],
  ["int64", BigInt64Array],
  ["uint64", BigUint64Array],
  ["complex64", Float32Array],
  ["complex128", Float64Array],
];
const ARRAYS = Object.fromEntries(TYPES.slice(1));

// The fields of runtime.h's structs, with 32-bit pointers.
const MODEL_INFO = { size: 40, inputs: 4, outputs: 8, entry: 28 };
const TENSOR_INFO = { size: 56, dtype: 4, rank: 8, dims: 12, bytes: 16, name: 24, scale: 32, zeroPoint: 40 };
const WASI_NOT_SUPPORTED = 52;

/** A block of the module's memory, which only grows. */
class Block {
  address = 0;
  capacity = -1;

  constructor(exports) {
    this.exports = exports;
  }

  reserve(bytes) {
    if (bytes > this.capacity) {
      this.exports.free(this.address);
      this.capacity = -1;
      this.address = this.exports.aligned_alloc(64, Math.ceil((bytes + 1) / 64) * 64) >>> 0;
      if (!this.address) throw new RangeError(`no memory for ${bytes} bytes`);
      this.capacity = bytes;
    }
    return this.address;
  }
}

/** The C API, and the one execution that a module's entries share. */
class Runtime {
  constructor(exports, model) {
    this.c = exports;
    this.scratch = new Block(exports);
    this.execution = this.receive((result) => exports.nn_execution_for_model(model, result));
    this.check(exports.nn_execution_hold_outputs(this.execution, 1));
  }

  // Growing the memory detaches every view of it, so none is kept.
  view(address) {
    return new DataView(this.c.memory.buffer, address >>> 0);
  }

  text(address) {
    const bytes = new Uint8Array(this.c.memory.buffer, address >>> 0);
    return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  check(status) {
    if (status) throw Object.assign(new Error(this.text(this.c.nn_last_error())), { status });
  }

  /** Copies a typed array into the block, and gives its address. */
  write(block, array) {
    const address = block.reserve(array.byteLength);
    new Uint8Array(this.c.memory.buffer, address).set(
      new Uint8Array(array.buffer, array.byteOffset, array.byteLength),
    );
    return address;
  }

  /** Calls a function that gives a pointer through its last argument. */
  receive(call) {
    const address = this.scratch.reserve(4);
    this.check(call(address));
    return this.view(address).getUint32(0, true);
  }

  /** Calls a function that fills a struct. */
  fill(layout, call) {
    const address = this.scratch.reserve(layout.size);
    this.view(address).setUint32(0, layout.size, true);
    this.check(call(address));
    return this.view(address);
  }

  describe(call) {
    const info = this.fill(TENSOR_INFO, call);
    const word = (field) => info.getUint32(TENSOR_INFO[field], true);
    return {
      name: this.text(word("name")),
      type: TYPES[word("dtype")][0],
      shape: Array.from(new BigInt64Array(info.buffer, word("dims"), word("rank")), Number),
      bytes: Number(info.getBigInt64(TENSOR_INFO.bytes, true)),
      scale: info.getFloat64(TENSOR_INFO.scale, true),
      zeroPoint: Number(info.getBigInt64(TENSOR_INFO.zeroPoint, true)),
    };
  }
}

export class Model {
  #runtime;
  #model;
  #name;
  #inputs;
  #outputs;

  constructor(runtime, model) {
    const { c } = (this.#runtime = runtime);
    this.#model = model;
    const info = runtime.fill(MODEL_INFO, (info) => c.nn_model_describe(model, info));
    const [inputs, outputs, name] = ["inputs", "outputs", "entry"].map((field) =>
      info.getUint32(MODEL_INFO[field], true),
    );
    const list = (length, describe) =>
      Array.from({ length }, (_, index) => runtime.describe((info) => describe(model, index, info)));
    this.#name = name;
    this.inputs = list(inputs, c.nn_model_describe_input);
    this.outputs = list(outputs, c.nn_model_describe_output);
    this.#inputs = this.inputs.map(() => new Block(c));
    this.#outputs = this.outputs.map(() => new Block(c));
  }

  entry(name) {
    const runtime = this.#runtime;
    const block = new Block(runtime.c);
    try {
      const text = runtime.write(block, new TextEncoder().encode(`${name}\0`));
      const find = (result) => runtime.c.nn_model_find_entry(this.#model, text, result);
      return new Model(runtime, runtime.receive(find));
    } finally {
      runtime.c.free(block.address);
    }
  }

  run(...inputs) {
    const runtime = this.#runtime;
    const { c, execution } = runtime;
    if (inputs.length !== this.inputs.length)
      throw new TypeError(`the model takes ${this.inputs.length} inputs, not ${inputs.length}`);
    runtime.check(c.nn_execution_set_entry(execution, this.#name));
    inputs.forEach((input, index) => this.#bindInput(index, input));
    this.#outputs.forEach((block, index) => {
      const address = block.reserve(Math.max(this.outputs[index].bytes, 0));
      runtime.check(c.nn_execution_set_output(execution, index, address, block.capacity));
    });
    runtime.check(c.nn_execution_run(execution));
    return this.outputs.map(({ type }, index) => {
      const { shape, bytes } = runtime.describe((info) => c.nn_execution_describe_output(execution, index, info));
      const address = runtime.receive((result) => c.nn_execution_get_output(execution, index, result));
      return { data: new ARRAYS[type](c.memory.buffer.slice(address, address + bytes)), shape };
    });
  }

  resetState() {
    this.#runtime.check(this.#runtime.c.nn_execution_reset_state(this.#runtime.execution));
  }

  #bindInput(index, input) {
    const runtime = this.#runtime;
    const { c, execution } = runtime;
    const { name, type } = this.inputs[index];
    const { data, shape = this.inputs[index].shape } = ArrayBuffer.isView(input) ? { data: input } : (input ?? {});
    if (!(data instanceof ARRAYS[type]))
      throw new TypeError(`input ${index} ('${name}') is ${type}, and needs a ${ARRAYS[type].name}`);
    if (shape.includes(-1))
      throw new TypeError(`input ${index} ('${name}') has a dynamic shape: give it as { data, shape }`);
    const dims = runtime.write(runtime.scratch, BigInt64Array.from(shape, BigInt));
    runtime.check(c.nn_execution_set_input_shape(execution, index, dims, shape.length));
    const address = runtime.write(this.#inputs[index], data);
    runtime.check(c.nn_execution_set_input(execution, index, address, data.byteLength));
  }
}

  async function compile(source) {
  source = await source;
  if (typeof source === "string" || source instanceof URL) source = await fetch(source);
  if (source instanceof Response) {
    if (!source.ok) throw new Error(`cannot fetch ${source.url}: status ${source.status}`);
    source = await source.arrayBuffer();
  }
  return source instanceof WebAssembly.Module ? source : WebAssembly.compile(source);
}

export async function load(source) {
  // The C library names more of WASI than the clock, but the runtime calls nothing else.
  const wasi = {
    clock_time_get(_clock, _precision, result) {
      const nanoseconds = BigInt(Math.round(performance.now() * 1e6));
      new DataView(exports.memory.buffer).setBigUint64(result >>> 0, nanoseconds, true);
      return 0;
    },
  };
  const { exports } = await WebAssembly.instantiate(await compile(source), {
    wasi_snapshot_preview1: new Proxy(wasi, { get: (known, name) => known[name] ?? (() => WASI_NOT_SUPPORTED) }),
  });
  const model = Object.values(exports).find((value) => value instanceof WebAssembly.Global);
  if (!model || !exports.nn_execution_run) throw new Error("the module holds no nn-mlir model");
  exports._initialize();
  return new Model(new Runtime(exports, model.value), model.value);
}

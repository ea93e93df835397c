export type ElementType =
  | "float16" | "float32" | "float64" | "complex64" | "complex128" | "bool"
  | "int8" | "int16" | "int32" | "int64" | "uint8" | "uint16" | "uint32" | "uint64";

/** bool is a Uint8Array, float16 a Uint16Array of its bits, and a complex element two floats. */
export type Elements =
  | Float32Array | Float64Array
  | Int8Array | Int16Array | Int32Array | BigInt64Array
  | Uint8Array | Uint16Array | Uint32Array | BigUint64Array;

/** Dense and row-major. */
export interface Tensor {
  data: Elements;
  shape: number[];
}

export interface TensorInfo {
  readonly name: string;
  readonly type: ElementType;
  /** -1 where a size is dynamic. */
  readonly shape: readonly number[];
  /** -1 if any size is dynamic. */
  readonly bytes: number;
  /** real = scale * (stored - zeroPoint). Zero if it is not quantised. */
  readonly scale: number;
  readonly zeroPoint: number;
}

export class Model {
  private constructor();
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  /** An input of fixed shape may be a bare array. The outputs are the caller's to keep. */
  run(...inputs: (Tensor | Elements)[]): Tensor[];
  /** Another function of the same module, which shares its state. */
  entry(name: string): Model;
  resetState(): void;
}

type Source = string | URL | Response | BufferSource | WebAssembly.Module;

/** Each call gives a model with memory and state of its own. */
export function load(source: Source | Promise<Source>): Promise<Model>;

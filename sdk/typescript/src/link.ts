// Calls from the SDK into netplay. netplay's cli/runtimes/bridge.h documents each code and its arguments.

export const VERSION = 2;
export const FIRST_VALUE = 8;

export const enum Call {
  Create,
  Destroy,
  AddPlayer,
  RemovePlayer,
  ApplyInput,
  Step,
  Save,
  Restore,
  Remove,
  Hit,
  Think,
  SaveWorld,
  LoadWorld,
  ListUndeclared,
}

export const enum Ask {
  Throw,
  Shoot,
  PlayEffect,
  Measure,
  Setting,
  TextSetting,
  Input,
  Kind,
  Field,
  Effect,
  Metric,
  Bot,
}

export type AskFunction = (name?: string, text?: string) => string | undefined;

export const shared = new Float64Array(1 << 20);
export const sharedBytes = new Uint8Array(shared.buffer, FIRST_VALUE * shared.BYTES_PER_ELEMENT);
let askNetplay: AskFunction;

export function link(to: AskFunction): void {
  askNetplay = to;
}

/** Sends a request, and returns netplay's text answer. A numeric answer is left in `shared[0]`. */
export function ask(code: Ask, numbers: readonly number[], name?: string, text = ""): string | undefined {
  shared[0] = code;
  for (let index = 0; index < numbers.length; index++) shared[1 + index] = numbers[index];
  return name === undefined ? askNetplay() : askNetplay(name, text);
}

import { Readable } from "node:stream";
import { presetFor, quirksOf } from "@/lib/providers/presets";
import { FORMATS, readStream } from "@/lib/providers/stream";
import { engineRig, payloads } from "./engine-rig";

export function endpointOf(api, { preset, ...more } = {}) {
  return {
    label: "Maker",
    api,
    base_url: "http://127.0.0.1:1/v1",
    quirks: quirksOf(presetFor(preset, "")),
    idleMs: 30_000,
    ...more,
  };
}

/** The body that an engine's request has in a wire format. */
export function bodyOf(api, request, { preset, images = new Map(), ...model } = {}) {
  const wire = { ...request, model: { ...request.model, ...model }, info: { id: "m" }, images };
  return JSON.parse(JSON.stringify(FORMATS[api].body(wire, endpointOf(api, { preset }).quirks)));
}

export const sse = (...events) =>
  events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join("");

export function splitAt(text, cuts) {
  const bytes = Buffer.from(text);
  const points = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return points.slice(1).map((end, index) => bytes.subarray(points[index], end));
}

/** Runs a response body through its adapter and the engine, and a second prompt after it. */
export async function replay(api, body, cuts = [], tools = undefined) {
  const rig = engineRig({
    async *llm() {
      if (rig.requests.length === 1) yield* readStream(endpointOf(api), Readable.from(splitAt(body, cuts)));
      else yield { type: "finish", reason: "stop" };
    },
  });
  if (tools) rig.ports.environment.describe = async () => ({ system_prompt: "", tools, workspace: "/w" });
  const stream = await rig.run("First");
  await rig.run("Second");
  const joined = (type) =>
    payloads(stream, type)
      .filter(({ notice, superseded }) => !notice && !superseded)
      .map((payload) => payload[type])
      .join("");
  const calls = payloads(stream, "tool_call").map((call) => ({
    name: call.name,
    arguments: call.stop_reason === "completed" ? JSON.parse(call.arguments) : null,
  }));
  const [end] = payloads(stream, "request_end");
  return {
    text: joined("text"),
    thinking: joined("thinking"),
    calls,
    end,
    usage: payloads(stream, "token_usage")[0],
    next: rig.requests[1],
    rig,
  };
}

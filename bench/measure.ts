import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import type { Server } from "@/lib/testing/server";

export function percentile(values: number[], share: number): number {
  return (
    Float64Array.from(values).sort()[Math.min(values.length - 1, Math.floor(values.length * share))] ??
    Number.NaN
  );
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of some runs, after one to warm up. */
export async function median(runs: number, measure: () => Promise<number>): Promise<number> {
  const values: number[] = [];
  for (let run = 0; run <= runs; run++) values.push(await measure());
  return percentile(values.slice(1), 0.5);
}

/** Medians of two measures that alternate, so that a slow moment of the machine hits both. The first half warms up. */
export async function compare(
  runs: number,
  large: () => Promise<number>,
  small: () => Promise<number>,
): Promise<string> {
  const [larges, smalls]: [number[], number[]] = [[], []];
  for (let run = 0; run < 2 * runs; run++) {
    larges.push(await large());
    smalls.push(await small());
  }
  return ratio(percentile(larges.slice(runs), 0.5), percentile(smalls.slice(runs), 0.5));
}

export function memoryMb(server: Server): number {
  return Number(execFileSync("ps", ["-o", "rss=", "-p", String(server.process?.pid)])) / 1024;
}

/** The CPU time of all the server's threads so far, where Linux tells it. */
export function cpuMs(server: Server): number {
  if (process.platform !== "linux") return Number.NaN;
  const [user = "", system = ""] = readFileSync(`/proc/${server.process?.pid}/stat`, "utf8")
    .split(" ")
    .slice(13);
  return (Number(user) + Number(system)) * 10;
}

export function folderMb(path: string): number {
  return Number.parseInt(execFileSync("du", ["-sm", path], { encoding: "utf8" }), 10);
}

/** The server's peak memory during the work where Linux tells it, and elsewhere its memory afterwards. */
export async function withPeakMemory<T>(server: Server, work: () => Promise<T>): Promise<[T, number]> {
  if (process.platform !== "linux") return [await work(), memoryMb(server)];
  const folder = `/proc/${server.process?.pid}`;
  writeFileSync(`${folder}/clear_refs`, "5");
  const result = await work();
  return [result, Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`${folder}/status`, "utf8"))?.[1]) / 1024];
}

/** The share of a core that a virtual machine's host withheld during the work, where Linux tells it. */
export async function withStolenShare<T>(work: () => Promise<T>): Promise<[T, number]> {
  const stolenMs = (): number =>
    process.platform === "linux" ? Number(readFileSync("/proc/stat", "utf8").split(/\s+/)[8]) * 10 : 0;
  const [before, start] = [stolenMs(), performance.now()];
  const result = await work();
  return [result, (stolenMs() - before) / (performance.now() - start)];
}

export function ratio(large: number, small: number, unit = "ms"): string {
  return `${(large / small).toFixed(2)}× (${large.toFixed(1)} against ${small.toFixed(1)} ${unit})`;
}

const table = new Map<string, { target: string; results: Map<string, string> }>();

export function record(work: string, target: string, column: string, result: string): void {
  const row = table.get(work) ?? { target, results: new Map() };
  table.set(work, row);
  row.results.set(column, result);
  console.error(`${column}: ${work}: ${result}`);
}

export function printTable(columns: string[]): void {
  const rows = [...table].map(([work, { target, results }]) => [
    work,
    target,
    ...columns.map((column) => results.get(column) ?? ""),
  ]);
  const header = ["Work", "Target", ...columns];
  console.log(
    [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n"),
  );
}

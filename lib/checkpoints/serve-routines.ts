import { parentPort } from "node:worker_threads";
import { describeError, errorCode } from "@/lib/common/text";
import { isRefused, type Refused } from "@/lib/protocol/errors";
import { Objects } from "./objects";

/** All that a thread can be asked to do. Each routine takes a store's objects and one plain value. */
export type RoutineTable = Record<string, (objects: Objects, input: never) => unknown>;

export interface RoutineRequest {
  folder: string;
  name: string;
  input: unknown;
}

export type RoutineReply<Result> =
  | { result: Result; addedBytes: number }
  | { refused: ConstructorParameters<typeof Refused> }
  | { error: string; code: string | undefined };

/** Makes this thread answer requests for those routines. */
export function serveRoutines(routines: RoutineTable): void {
  function perform({ folder, name, input }: RoutineRequest): RoutineReply<unknown> {
    const objects = new Objects(folder);
    try {
      const routine = routines[name];
      if (!routine) throw new Error(`There is no routine ${name}.`);
      const result: unknown = Reflect.apply(routine, undefined, [objects, input]);
      objects.commit();
      return { result, addedBytes: objects.addedBytes };
    } catch (error) {
      objects.discard();
      return isRefused(error)
        ? { refused: [error.status, error.code, error.message, error.details] }
        : { error: describeError(error), code: errorCode(error) };
    }
  }
  parentPort?.on("message", (request: RoutineRequest) => parentPort?.postMessage(perform(request)));
}

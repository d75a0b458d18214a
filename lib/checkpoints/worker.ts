import { parentPort } from "node:worker_threads";
import { describeError, errorCode } from "@/lib/common/text";
import { Objects } from "./objects";
import { ROUTINES, type RoutineReply, type RoutineRequest } from "./routines";

function perform({ folder, name, input }: RoutineRequest): RoutineReply<unknown> {
  const objects = new Objects(folder);
  try {
    const result: unknown = Reflect.apply(ROUTINES[name], undefined, [objects, input]);
    objects.commit();
    return { result, addedBytes: objects.addedBytes };
  } catch (error) {
    objects.discard();
    return { error: describeError(error), code: errorCode(error) };
  }
}

parentPort?.on("message", (request: RoutineRequest) => parentPort?.postMessage(perform(request)));

import { parentPort } from "node:worker_threads";
import { describeError, errorCode } from "@/lib/common/text";
import { JOBS, type JobReply, type JobRequest } from "./jobs";
import { Objects } from "./objects";

function perform({ folder, name, input }: JobRequest): JobReply<unknown> {
  const objects = new Objects(folder);
  try {
    const result: unknown = Reflect.apply(JOBS[name], undefined, [objects, input]);
    objects.commit();
    return { result, addedBytes: objects.addedBytes };
  } catch (error) {
    objects.discard();
    return { error: describeError(error), code: errorCode(error) };
  }
}

parentPort?.on("message", (request: JobRequest) => parentPort?.postMessage(perform(request)));

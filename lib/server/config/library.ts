import { homedir } from "node:os";
import type { Library } from "@/lib/tools/project/shelves";
import type { Config } from "./config";

export function libraryOf(
  { WEFT_DATA_DIR, WEFT_HOME_SKILLS }: Config,
  { isForMember }: { isForMember: boolean },
): Library {
  return {
    dataFolder: WEFT_DATA_DIR,
    home: WEFT_HOME_SKILLS === "on" && !isForMember ? homedir() : undefined,
  };
}

import { serveRoutines } from "@/lib/checkpoints/serve-routines";
import { ROUTINES } from "./routines";

serveRoutines(ROUTINES);

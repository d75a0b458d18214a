import { ROUTINES } from "./routines";
import { serveRoutines } from "./serve-routines";

serveRoutines(ROUTINES);

import { useEffect, useState } from "react";
import { api } from "@/lib/client/api";
import { tailOf } from "@/lib/common/text";

const POLL_MS = 500;
/** More would make each update slow to lay out. */
const SHOWN_CHARS = 100_000;

interface Followed {
  text: string;
  isCut: boolean;
}

/** The end of a job's output, followed until the job is over. */
export function useJobOutput(sessionId: string, jobId: string): Followed | undefined {
  const [followed, setFollowed] = useState<Followed>();
  useEffect(() => {
    let isShown = true;
    async function follow(): Promise<void> {
      let [text, isCut, after] = ["", false, 0];
      while (isShown) {
        const news = document.hidden
          ? undefined
          : await api("GET", "/api/sessions/{id}/jobs/{job_id}", {
              id: sessionId,
              job_id: jobId,
              query: { after },
            }).catch(() => undefined);
        if (news && isShown && (news.output || after === 0)) {
          const whole = news.skipped > 0 ? news.output : text + news.output;
          text = tailOf(whole, SHOWN_CHARS);
          isCut ||= news.skipped > 0 || text.length < whole.length;
          after = news.next;
          setFollowed({ text, isCut });
        }
        if (news?.job.state === "ended") return;
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      }
    }
    void follow();
    return () => {
      isShown = false;
    };
  }, [sessionId, jobId]);
  return followed;
}

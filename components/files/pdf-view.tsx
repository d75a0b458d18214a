import { GlobalWorkerOptions, getDocument, type PDFDocumentProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import { type ReactNode, useEffect, useState } from "react";
import { send } from "@/lib/client/api";
import { describeError } from "@/lib/common/text";
import { Empty, Loading } from "../ui/states";
import { useIsNear } from "../ui/use-is-near";

const SHOWN_PAGES = 100;
const MAX_BYTES = 50 * 2 ** 20;
const LONGER_SIDE_PX = 1800;

GlobalWorkerOptions.workerSrc = String(
  new URL("pdfjs-dist/legacy/build/pdf.worker.min.mjs", import.meta.url),
);

/** Each page is drawn as a picture, so nothing in the file runs or loads. */
export function PdfView({ from }: { from: string }): ReactNode {
  const [pdf, setPdf] = useState<PDFDocumentProxy | string>();
  useEffect(() => {
    const loading = send("GET", from)
      .then((response) => response.blob())
      .then(async (file) => {
        if (file.size > MAX_BYTES) throw new Error(`It is over ${MAX_BYTES / 2 ** 20} MB.`);
        return getDocument({ data: await file.arrayBuffer(), isEvalSupported: false, useWasm: false })
          .promise;
      });
    loading.then(setPdf, (error: unknown) => setPdf(describeError(error)));
    return () => void loading.then((loaded) => loaded.destroy()).catch(() => {});
  }, [from]);
  if (!pdf) return <Loading what="the PDF" />;
  if (typeof pdf === "string")
    return <Empty title="This PDF can't be shown" text={`${pdf} Download it to open it.`} />;
  const numbers = Array.from({ length: Math.min(pdf.numPages, SHOWN_PAGES) }, (_, index) => index + 1);
  return (
    <div className="space-y-3 pb-3">
      {numbers.map((number) => (
        <PdfPage key={number} pdf={pdf} number={number} />
      ))}
      {pdf.numPages > SHOWN_PAGES && (
        <p className="text-muted text-sm">This is only the start. Download the file for the rest.</p>
      )}
    </div>
  );
}

function PdfPage({ pdf, number }: { pdf: PDFDocumentProxy; number: number }): ReactNode {
  const [canvas, setCanvas] = useState<HTMLCanvasElement | null>(null);
  const isNear = useIsNear(canvas);
  useEffect(() => {
    if (!canvas || !isNear) return;
    const draw = async (): Promise<void> => {
      const page = await pdf.getPage(number);
      const { width, height } = page.getViewport({ scale: 1 });
      const viewport = page.getViewport({ scale: LONGER_SIDE_PX / Math.max(width, height) });
      Object.assign(canvas, { width: viewport.width, height: viewport.height });
      await page.render({ canvas, viewport }).promise;
    };
    // A page that is faulty, or closed meanwhile, stays blank.
    draw().catch(() => {});
  }, [pdf, number, canvas, isNear]);
  return (
    <canvas
      ref={setCanvas}
      role="img"
      aria-label={`Page ${number} of ${pdf.numPages}`}
      width={210}
      height={297}
      className="picture w-full"
    />
  );
}

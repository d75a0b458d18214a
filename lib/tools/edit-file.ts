import { z } from "zod";
import { applyChange, type Change, previewChange } from "./files/change";
import { encode } from "./files/encoding";
import { requireText, withLineFeeds } from "./files/read";
import { defineTool, filePath, type ToolRun } from "./tool";

const schema = z.object({
  file_path: filePath,
  old_string: z.string().min(1).describe("The exact text to replace, with enough around it to be unique"),
  new_string: z.string(),
  replace_all: z.boolean().optional().describe("Replace every occurrence"),
});

type Edit = z.infer<typeof schema>;

export const editFile = defineTool({
  name: "edit_file",
  description: "Replaces text in a file in the workspace. The file keeps its encoding and line endings.",
  schema,
  traits: ["files"],
  preview: (edit, context) => previewChange(edit.file_path, changeFor(edit), context),
  async *run(edit, context): ToolRun {
    await applyChange(edit.file_path, changeFor(edit), context);
    yield `Edited ${edit.file_path}.`;
    return undefined;
  },
});

function changeFor(edit: Edit): Change {
  return (current) => {
    const decoded = requireText(edit.file_path, current);
    return encode({ ...decoded, text: replaceIn(decoded.text, edit) });
  };
}

/** Matches with line endings levelled, then splices into the original, whose other bytes stay. */
function replaceIn(original: string, { file_path, old_string, new_string, replace_all }: Edit): string {
  const wanted = withLineFeeds(old_string);
  const between = withLineFeeds(original).split(wanted);
  const count = between.length - 1;
  if (count === 0)
    throw new Error(`old_string isn't in ${file_path}. Read the file, and copy the text exactly.`);
  if (count > 1 && !replace_all) {
    throw new Error(
      `old_string is in ${file_path} ${count} times. Add text around it to make it unique, or set replace_all.`,
    );
  }

  let position = 0;
  const take = (length: number): string => {
    const start = position;
    for (let taken = 0; taken < length; taken++) position += original.startsWith("\r\n", position) ? 2 : 1;
    return original.slice(start, position);
  };
  const usual = /\r\n?|\n/.exec(original)?.[0] ?? "\n";
  const replacement = withLineFeeds(new_string.toWellFormed());
  return between
    .map((kept, index) => {
      const before = take(kept.length);
      if (index === count) return before;
      const endings = take(wanted.length).match(/\r\n?|\n/g) ?? [];
      const last = endings.at(-1) ?? usual;
      return before + replacement.replaceAll("\n", () => endings.shift() ?? last);
    })
    .join("");
}

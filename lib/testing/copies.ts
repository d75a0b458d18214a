import { join } from "node:path";
import { chatIn } from "./chats";
import { bash, homeWith } from "./home";
import { asOperator } from "./runtime";
import { writeFiles } from "./tool-rig";

/** A repository below a new home folder, with these files committed. */
export function repositoryWith(files) {
  const root = writeFiles(join(homeWith(), "code/app"), files);
  bash(root, "git init -qb main; git add -A; git commit -qm first");
  return root;
}

/** A chat in its own copy of a project. `root` is where that lies. */
export async function chatInCopy(running, workspace, settings = {}, as = asOperator(running.weft)) {
  const chat = await chatIn(running, { workspace, isolation: "copy", ...settings }, as);
  return Object.assign(chat, {
    root: (await as.read(chat.id)).session.copy.path,
    apply: (more) => as.apply(chat.id, more),
    unapply: ({ apply_id }, more) => as.unapply(chat.id, { apply_id, ...more }),
    update: () => as.updateCopy(chat.id),
    branch: (name) => as.branch(chat.id, name),
    status: () => as.status(chat.id),
    lastOutput: async () => (await chat.outputs()).at(-1),
  });
}

/** The code and the paths of a refusal. */
export const refusalOf = (promise) =>
  promise.then(
    () => "not refused",
    ({ code, details }) => [code, ...(details?.paths ?? [])],
  );

export const listOf = ({ changes }) => changes.map(({ status, path }) => `${status} ${path}`);

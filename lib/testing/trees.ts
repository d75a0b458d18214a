import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Everything in a folder, byte for byte and with modes. Names are in Latin-1, so that any name has one. */
export function snapshot(root, folder = "") {
  const tree = {};
  const onDisk = (path) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);
  for (const name of readdirSync(onDisk(folder), "latin1")) {
    const path = folder ? `${folder}/${name}` : name;
    const stats = lstatSync(onDisk(path));
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) tree[path] = `link ${readlinkSync(onDisk(path), "latin1")}`;
    else if (stats.isDirectory()) Object.assign(tree, { [path]: `folder ${mode}` }, snapshot(root, path));
    else tree[path] = `file ${mode} ${stats.isFile() ? readFileSync(onDisk(path), "latin1") : ""}`;
  }
  return tree;
}

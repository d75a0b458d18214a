import type { Db } from "./connection";

/**
 * A statement whose text is built once. Drizzle takes longer to build one than the database takes
 * to run it, which counts for those that every task runs. A transaction builds its own again.
 */
export function prepared<Statement>(
  build: (db: Db) => { prepare(name: string): Statement },
): (db: Db) => Statement {
  const built = new WeakMap<Db, Statement>();
  return (db) => {
    const statement = built.get(db) ?? build(db).prepare("");
    built.set(db, statement);
    return statement;
  };
}

// Every operation of the API, by its id.
export * from "./accounts";
export * from "./bisections";
export * from "./changes";
export * from "./copies";
export * from "./files";
export * from "./git";
export * from "./jobs";
export * from "./network";
export * from "./projects";
export * from "./records";
export * from "./sessions";
export * from "./settings";
export * from "./shares";
export * from "./system";
export * from "./tasks";
export * from "./team";

#!/usr/bin/env node
process.setSourceMapsEnabled(true);
await import(new URL("../dist/cli.mjs", import.meta.url).href);

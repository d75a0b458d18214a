import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    include: ["{lib,db,bin}/**/*.test.ts"],
    globalSetup: "lib/testing/global-setup.ts",
    // The default leaves a core idle, which on two cores is half of them.
    maxWorkers: "100%",
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { requireAssertions: true, poll: { timeout: 15_000, interval: 20 } },
  },
});

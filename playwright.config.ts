import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "e2e",
  globalSetup: "./lib/testing/global-setup.ts",
  // Tests load the production build into their own process, as it is.
  build: { external: ["**/.next/**", "**/dist/**"] },
  forbidOnly: true,
  fullyParallel: true,
  // A third worker uses the time that the others spend waiting.
  workers: 3,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: {
    actionTimeout: 20_000,
    // Without a graphics card, every frame of a spinner is drawn by the CPU.
    reducedMotion: "reduce",
    screenshot: "only-on-failure",
    launchOptions: { executablePath: process.env.WEFT_CHROMIUM, args: ["--disable-background-networking"] },
  },
});

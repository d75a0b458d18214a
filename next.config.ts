import type { NextConfig } from "next";

const config: NextConfig = {
  poweredByHeader: false,
  devIndicators: false,
  // Loading every page at the start would cost memory that a server used by its API never needs.
  experimental: { preloadEntriesOnStart: false },
  images: { unoptimized: true },
  allowedDevOrigins: ["127.0.0.1"],
  // `npm run lint` checks the types; a person who starts Weft needn't wait for that.
  typescript: { ignoreBuildErrors: true },
};

export default config;

/** @type {import("next").NextConfig} */
const config = {
  poweredByHeader: false,
  devIndicators: false,
  images: { unoptimized: true },
  allowedDevOrigins: ["127.0.0.1"],
  // `npm run lint` checks the types; a person who starts Weft needn't wait for that.
  typescript: { ignoreBuildErrors: true },
};

export default config;

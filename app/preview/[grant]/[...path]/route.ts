export { servePreview as GET } from "@/lib/server/pages";

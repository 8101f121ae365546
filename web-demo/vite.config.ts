import { defineConfig } from "vite";
import { offlinePage, sitePolicy, withoutFullEngine } from "./packaging.ts";

export default defineConfig(({ mode }) => {
  const offline = mode === "offline";
  return {
    base: "./",
    plugins: offline ? [offlinePage("recordscope.html")] : [sitePolicy(), withoutFullEngine()],
    // A page opened from file:// can start only a classic worker, and only from a blob.
    worker: { format: "iife" },
    build: {
      outDir: offline ? "dist/offline" : "dist/site",
      assetsInlineLimit: () => offline,
      modulePreload: false,
      chunkSizeWarningLimit: offline ? Number.POSITIVE_INFINITY : 500,
      reportCompressedSize: false,
    },
  };
});

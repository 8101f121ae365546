import { defineConfig } from "vite";
import { offlinePage, sitePolicy } from "./packaging.ts";

export default defineConfig(({ mode }) => {
  const offline = mode === "offline";
  return {
    base: "./",
    plugins: offline ? [offlinePage("recordscope.html")] : [sitePolicy()],
    // A page opened from file:// can start only a classic worker, and only from a blob.
    worker: { format: "iife" },
    build: {
      // Older targets would have `light-dark()` rewritten, and then the theme could not be switched.
      cssTarget: ["chrome123", "firefox120", "safari17.5"],
      outDir: offline ? "dist/offline" : "dist/site",
      assetsInlineLimit: () => offline,
      modulePreload: false,
      chunkSizeWarningLimit: offline ? Number.POSITIVE_INFINITY : 500,
      reportCompressedSize: false,
    },
  };
});

/** The two forms of the page, each with its Content-Security-Policy. */

import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import type { Plugin } from "vite";

const POLICY_SLOT = "<!-- content security policy -->";

/** The worker comes from a blob in both forms, so it inherits this policy. */
function withPolicy(html: string, allow: { script: string; style: string; connect: string }) {
  const policy = [
    "default-src 'none'",
    `script-src ${allow.script} 'wasm-unsafe-eval'`,
    `style-src ${allow.style}`,
    `connect-src ${allow.connect}`,
    "worker-src blob:",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  const tag = `<meta http-equiv="Content-Security-Policy" content="${policy}" />`;
  return replaceOnce(html, POLICY_SLOT, tag);
}

/** Static files that work under any path. They run only each other, and may ask a registry. */
export function sitePolicy(): Plugin {
  return {
    name: "site-policy",
    apply: "build",
    transformIndexHtml: (html) =>
      withPolicy(html, { script: "'self'", style: "'self'", connect: "'self' http: https:" }),
  };
}

/** One file that holds everything and may load nothing. */
export function offlinePage(fileName: string): Plugin {
  return {
    name: "offline-page",
    enforce: "post",
    generateBundle(_options, bundle) {
      const take = (extension: string) => {
        const file = Object.values(bundle).find((file) => file.fileName.endsWith(extension));
        if (!file) throw new Error(`the build has no ${extension} file`);
        delete bundle[file.fileName];
        return file.type === "chunk" ? file.code : Buffer.from(file.source).toString();
      };
      const source = inline(take(".html"), withEnginePacked(take(".js")), take(".css"));
      const left = Object.keys(bundle);
      if (left.length > 0) this.error(`not inlined: ${left.join(", ")}`);
      this.emitFile({ type: "asset", fileName, source });
    },
  };
}

/** This makes the file a third of the size. `src/assets.ts` unpacks it. */
function withEnginePacked(code: string): string {
  const prefix = "data:application/wasm;base64,";
  const start = code.indexOf(prefix);
  if (start < 0) throw new Error("the build has no engine");
  const rest = code.slice(start + prefix.length);
  const length = rest.search(/["'`]/);
  const packed = gzipSync(Buffer.from(rest.slice(0, length), "base64")).toString("base64");
  return `${code.slice(0, start)}data:application/gzip;base64,${packed}${rest.slice(length)}`;
}

function inline(html: string, code: string, style: string): string {
  // Inside a script element, these two sequences would end it or change how it is parsed.
  const script = code.replace(/<(?=\/script|!--)/gi, "\\x3C");
  let page = withPolicy(html, { script: hash(script), style: hash(style), connect: "'none'" });
  page = replaceOnce(page, /<link rel="stylesheet"[^>]*>/, `<style>${style}</style>`);
  return replaceOnce(page, /<script [^>]*><\/script>/, `<script type="module">${script}</script>`);
}

function hash(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

function replaceOnce(html: string, pattern: string | RegExp, replacement: string): string {
  const replaced = html.replace(pattern, () => replacement);
  if (replaced === html) throw new Error(`index.html has no ${pattern}`);
  return replaced;
}

import { resolve } from 'node:path';
import { build } from 'vite';

/** Bundles code for a browser into page.js and page.css. Without an `input` it is the web page. */
export const bundlePage = (outDir, input) =>
  build({
    configFile: false,
    root: 'clients/web',
    logLevel: 'warn',
    build: {
      outDir: resolve(outDir),
      emptyOutDir: false,
      cssCodeSplit: false,
      modulePreload: false,
      reportCompressedSize: false,
      rolldownOptions: {
        input: input && resolve(input),
        output: { entryFileNames: 'page.js', assetFileNames: 'page.[ext]' },
      },
    },
  });

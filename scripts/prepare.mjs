import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// A global install from a git URL runs this without the devDependencies that the build needs.
if (!existsSync('node_modules/esbuild')) {
  // npm hands its flags down, and refuses this one in a project's own install.
  delete process.env.npm_config_allow_scripts;
  execSync('npm install --global=false --prefix=. --include=dev --ignore-scripts --no-save', { stdio: 'inherit' });
}
await import('./build.mjs');
// Only a package needs them, and they take longer than the rest of the build.
(await import('./build-sdk.mjs')).buildSdkTypes();

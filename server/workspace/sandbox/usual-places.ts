// Where people's tools keep what a command needs, and what it must not see.

/** Where version and package managers install. Each is named below the place where its manager keeps a login. */
export const TOOLCHAINS_IN_HOME = [
  ...['.nvm', '.fnm', '.volta', '.nodenv', '.bun', '.node-gyp', '.cache/node-gyp', 'Library/pnpm'],
  ...['.pyenv', '.virtualenvs', '.conda/envs', '.cache/pypoetry/virtualenvs', '.local/pipx', 'Library/Python'],
  ...['miniconda3', 'anaconda3', 'miniforge3', 'mambaforge', 'micromamba'],
  ...['.rustup', '.rbenv', '.rvm', '.rubies', '.gem/ruby', '.goenv', '.ghcup', '.opam', '.dotnet', '.julia/juliaup'],
  ...['.sdkman', '.jenv', '.jdks', '.m2/repository', '.m2/wrapper', 'Android/Sdk', 'Library/Android', 'Library/Java'],
  ...['.asdf', '.proto', '.nix-profile', '.local/lib', '.local/include', 'Library/Developer'],
  ...['.tool-versions', '.python-version', '.ruby-version', '.node-version', '.nvmrc', '.local/state/mise'],
  ...['.cache/ms-playwright', '.cache/puppeteer', '.cache/Cypress', 'Library/Caches/ms-playwright'],
  ...['fnm', 'pnpm', 'mise', 'pipx', 'uv/python', 'uv/tools', 'virtualenvs', 'gem/ruby', 'fonts'].map(
    (name) => `.local/share/${name}`,
  ),
];

/** Variables that name an installation, or certificates. */
export const TOOLCHAIN_VARIABLES = [
  ...['NVM_DIR', 'VOLTA_HOME', 'PYENV_ROOT', 'VIRTUAL_ENV', 'CONDA_PREFIX', 'RUSTUP_HOME', 'RBENV_ROOT', 'GEM_HOME'],
  ...['GEM_PATH', 'GOROOT', 'JAVA_HOME', 'ANDROID_HOME', 'DOTNET_ROOT', 'ASDF_DATA_DIR', 'MISE_DATA_DIR'],
  ...['PLAYWRIGHT_BROWSERS_PATH', 'LD_LIBRARY_PATH', 'PKG_CONFIG_PATH', 'LIBRARY_PATH', 'CPATH'],
  ...['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'SSL_CERT_DIR', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE'],
];

/** What Node, Python, Java, Homebrew, conda and their like put beside `bin`. All else there may be the person's own. */
export const PART_OF_INSTALLATION =
  /^(s?bin|condabin|lib\w*|include|share|etc|conf|boot|opt|ssl|jre|jmods|release|version|pyvenv\.cfg|Cellar|Homebrew|conda-meta|compiler_compat|\w+-\w+-linux-\w+)$/;

export const SECRETS_IN_INSTALLATION = ['.env', 'etc/npmrc', 'bin/postactivate'];

/** Each entry of these is an installation, on the PATH or not. */
export const INSTALLATIONS_IN_HOME = ['.virtualenvs', '.nvm/versions/node'];

/** Without these, tools would quietly take another mirror or another version. */
export const SETTINGS_IN_HOME = [
  ...['.config/pip/pip.conf', '.pip/pip.conf', '.config/uv/uv.toml', '.yarnrc', '.yarnrc.yml'],
  ...['.config/go/env', '.config/mise/config.toml', '.m2/settings.xml'],
];

/** These stay hidden where the home folder is in view, as when it is the workspace. */
export const CREDENTIALS_IN_HOME = [
  ...['.ssh', '.gnupg', '.password-store', '.local/share/keyrings', 'Library/Keychains', '.config/op', '.vault-token'],
  ...['.aws', '.azure', '.config/gcloud', '.kube', '.docker', '.config/containers/auth.json', '.oci'],
  ...['.netrc', '.git-credentials', '.config/git/credentials', '.config/gh', '.config/glab-cli', '.config/hub'],
  ...['.npmrc', '.pypirc', '.gem/credentials', '.cargo/credentials', '.cargo/credentials.toml'],
  ...['.pgpass', '.my.cnf', '.terraformrc', '.terraform.d/credentials.tfrc.json', '.config/rclone', '.config/sops'],
  ...['.dotnet/corefx', '.nvm/.npmrc'],
  ...['.spool', '.codex', '.claude', '.claude.json', '.cache/huggingface/token', '.bash_history', '.zsh_history'],
  ...['.mozilla', '.config/google-chrome', '.config/chromium', 'Library/Cookies'],
  ...['Library/Application Support/Google/Chrome', 'Library/Application Support/Firefox'],
];

/** This is where people export their keys. A command needs none of it, since it gets the caller's environment. */
export const SHELL_SETTINGS_IN_HOME = [
  ...['.profile', '.bashrc', '.bash_profile', '.zshrc', '.zshenv', '.zprofile', '.env', '.envrc'],
  ...['.config/fish/config.fish', '.config/fish/fish_variables', '.local/share/fish/fish_history'],
];

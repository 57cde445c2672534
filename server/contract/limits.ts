const MiB = 1024 * 1024;

/** What the daemon accepts. Past one of these, input is refused at once. */
export const limits = {
  bodyBytes: 32 * MiB,
  promptBytes: 4 * MiB,
  /** The strictest provider takes 10 MB of base64. */
  imageBytes: 7 * MiB,
  imageSidePixels: 8000,
  imagesPerMessage: 20,
  configFileBytes: 1 * MiB,
  /** Of one AGENTS.md, or one file of a skill. The model is told where it was cut. */
  guidanceCharacters: 64_000,
  skills: 200,
  schemaDepth: 100,
  listeners: 1000,
  openRunsPerSession: 1000,
} as const;

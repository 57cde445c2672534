export class TeamClient {
  constructor(_parts: object) {}
  resume(): void {}
  async close(): Promise<void> {}
}

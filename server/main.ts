export const runDaemon = async (_home: string): Promise<'listening' | 'already-running'> => 'already-running';

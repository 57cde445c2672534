export const webRoutes = {} as const;

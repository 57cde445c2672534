function noSchemas(): never {
  throw new Error('No route gives fastify a schema.');
}

/** For each fastify server. The contract's schemas do the validating, so the build leaves fastify's compilers out. */
export const schemaController = { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } };

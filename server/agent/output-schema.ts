import type { ValidateFunction } from 'ajv';
import type { JsonObject } from '../contract/common.ts';
import { messageOf, SpoolError } from '../contract/errors.ts';

/** Says what is wrong with a value, if anything. */
export type Validator = (value: unknown) => string | undefined;

/** `name` is how an error refers to the schema. */
export async function compileSchema(schema: JsonObject, name: string): Promise<Validator> {
  const { Ajv2020 } = await import('ajv/dist/2020.js');
  const ajv = new Ajv2020({ allErrors: true, strict: false, validateFormats: false, logger: false });
  let validate: ValidateFunction;
  try {
    // What people write for older drafts means the same in this one, and fetching a draft is out of the question.
    validate = ajv.compile({ ...schema, $schema: undefined, $async: undefined });
  } catch (error) {
    throw new SpoolError(
      'invalid_config',
      `${name} is not a valid JSON Schema: ${messageOf(error)}.`,
      'Correct the schema.',
    );
  }
  return (value) =>
    validate(value) ? undefined : ajv.errorsText(validate.errors?.slice(0, 10), { dataVar: 'answer' });
}

/** Models often put their JSON in a code fence, though told not to. */
export const withoutFence = (answer: string): string => answer.trim().match(/^```\w*\n([\s\S]*)\n```$/)?.[1] ?? answer;

export function checkJsonAnswer(answer: string, validate: Validator): string | undefined {
  let value: unknown;
  try {
    value = JSON.parse(withoutFence(answer));
  } catch (error) {
    return `it is not one JSON value (${messageOf(error)})`;
  }
  return validate(value);
}

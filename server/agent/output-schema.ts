import { runInNewContext } from 'node:vm';
import type { ValidateFunction } from 'ajv';
import type { JsonObject } from '../contract/common.ts';
import { messageOf, SpoolError } from '../contract/errors.ts';

/** Says what is wrong with a value, if anything. */
export type Validator = (value: unknown) => string | undefined;

/** A schema can come from a clone, and one of its patterns could keep the daemon busy for ever. */
const inTime = <Result>(work: () => Result): Result => runInNewContext('work()', { work }, { timeout: 1000 });

/** `name` is how an error refers to the schema. */
export async function compileSchema(schema: JsonObject, name: string): Promise<Validator> {
  const { Ajv2020 } = await import('ajv/dist/2020.js');
  const ajv = new Ajv2020({ allErrors: true, strict: false, validateFormats: false, logger: false });
  let validate: ValidateFunction;
  try {
    // What people write for older drafts means the same in this one, and fetching a draft is out of the question.
    validate = inTime(() => ajv.compile({ ...schema, $schema: undefined, $async: undefined }));
  } catch (error) {
    throw new SpoolError(
      'invalid_config',
      `${name} is not a valid JSON Schema: ${messageOf(error)}.`,
      'Correct the schema.',
    );
  }
  return (value) => {
    try {
      if (inTime(() => validate(value))) return undefined;
    } catch (error) {
      throw new SpoolError(
        'invalid_config',
        `${name} could not be applied: ${messageOf(error)}.`,
        'Simplify its patterns and references.',
      );
    }
    return ajv.errorsText(validate.errors?.slice(0, 10), { dataVar: 'answer' });
  };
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

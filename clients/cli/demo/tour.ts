import { Client } from '../../sdk/index.ts';
import { type Cli, exitCodes } from '../cli.ts';
import { Screen } from '../terminal/screen.ts';
import { plain } from '../terminal/text.ts';
import { crash } from './scenes/crash.ts';
import { order } from './scenes/order.ts';
import { question } from './scenes/question.ts';
import { review } from './scenes/review.ts';
import { Scratch } from './scratch.ts';
import { ScriptedModel } from './scripted-model.ts';
import { Stage } from './stage.ts';

const scenes = [review, question, order, crash];

const SCRIPTED = 'demo/scripted';
const SCRIPTED_NOTICE = `The model is a script, not an AI: a local server that makes fixed tool calls and words their results.
The daemon, its store and the tools are real. For a real model: spool demo --model PROVIDER/MODEL`;
const NEXT_STEPS = `The scratch folder and its daemon are gone. Now try it in a project of yours:
  spool review
  spool run "Where is the retry logic in this repo?"
  spool session send last "And what tests it?"`;

/** Plays every scene against a scratch daemon, and leaves nothing behind. */
export async function tour(cli: Cli, model: string | undefined): Promise<void> {
  const signal = interruption();
  const screen = cli.json ? undefined : new Screen(process.stdout);
  const script = Object.assign({}, ...scenes.map((scene) => scene.script));
  const scriptedModel = model === undefined ? new ScriptedModel(script, process.stdout.isTTY ? 35 : 0) : undefined;
  const scratch = new Scratch();
  const played: { title: string; checks: string[] }[] = [];
  try {
    if (model !== undefined) await scratch.furnishFrom(cli.daemon().home, model);
    else
      await scratch.furnish({
        model: SCRIPTED,
        providers: { demo: { wire: 'chat', base_url: await scriptedModel?.listen() } },
      });
    screen?.print(
      'title',
      `${screen.paint('bold', 'Spool demo')}, on a copy of an example project in ${plain(scratch.root)}`,
    );
    screen?.print('title', model ? `The model is ${plain(model)}, with your providers and keys.` : SCRIPTED_NOTICE);

    const client = new Client(scratch.daemon, await scratch.daemon.start());
    for (const [index, { title, play }] of scenes.entries()) {
      signal.throwIfAborted();
      screen?.print('scene', screen.paint(['bold', 'underline'], `${index + 1}. ${title}`));
      const stage = new Stage({ client, project: scratch.project, signal, screen, scriptedModel });
      await play(stage);
      played.push({ title, checks: stage.checks });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    screen?.close();
    scriptedModel?.close();
    await scratch.remove();
  }

  if (signal.aborted) {
    process.exitCode = exitCodes.interrupted;
    return cli.note('Interrupted. The scratch folder and its daemon are gone.');
  }
  await cli.print({ model: model ?? SCRIPTED, scripted: model === undefined, scenes: played }, () => `\n${NEXT_STEPS}`);
}

/** The daemon is detached, so whatever would end this process must let it clean up first. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => controller.abort());
  process.stdout.on('error', () => controller.abort());
  return controller.signal;
}

import { question } from '../provider/question.mjs';

/** Starts the program, and gives a session that has had one turn. */
export async function warmSession(peer, conversation) {
  await peer.start();
  const id = await peer.createSession();
  await peer.send(id, question(conversation, 'first'));
  return id;
}

export async function reopen(peer, id) {
  await peer.start();
  await peer.resume(id);
}

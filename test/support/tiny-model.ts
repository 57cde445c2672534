// A GGUF model that answers every prompt with "OK", so that a real llama-server runs with no download.
// One token is one character. The weights are a table of what comes next: anything, "O", "K", the end.

const WIDTH = 64;
const ALIGNMENT = 32;
const KINDS = { normal: 1, unknown: 2, control: 3, byte: 6 };
const END = '<|im_end|>';
const TEMPLATE = `{% if tools %}<|im_start|>system
{% for tool in tools %}{{ tool | tojson }}
{% endfor %}<|im_end|>
{% endif %}{% for m in messages %}<|im_start|>{{ m.role }}
{{ m.content }}{% for call in m.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}`;

const range = (from: number, to: number) => Array.from({ length: to - from }, (_, n) => from + n);
const ofKind = (kind: number, pieces: string[]) => pieces.map((piece) => ({ piece, kind }));
const bytePiece = (byte: number) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`;

const vocabulary = [
  ...ofKind(KINDS.unknown, ['<unk>']),
  ...ofKind(KINDS.control, ['<s>', END, '<|im_start|>']),
  ...ofKind(KINDS.byte, range(0, 256).map(bytePiece)),
  ...ofKind(KINDS.normal, ['\u2581', ...String.fromCharCode(...range(33, 127))]),
];
const tokenOf = (text: string) => vocabulary.findIndex(({ piece }) => piece === text);

const u32 = (n: number): Buffer => Buffer.from(Uint32Array.of(n).buffer);
const u64 = (n: number): Buffer => Buffer.from(BigUint64Array.of(BigInt(n)).buffer);
const f32 = (n: number): Buffer => Buffer.from(Float32Array.of(n).buffer);
const string = (text: string): Buffer => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);

// A value starts with the number of its type.
const integer = (n: number) => [u32(4), u32(n)];
const text = (value: string) => [u32(8), string(value)];
const perToken = (type: number, encode: (token: (typeof vocabulary)[number]) => Buffer) => [
  ...[u32(9), u32(type), u64(vocabulary.length)],
  ...vocabulary.map(encode),
];

const metadata = Object.entries({
  'general.architecture': text('llama'),
  'general.name': text('tiny'),
  'llama.context_length': integer(2 ** 20),
  'llama.embedding_length': integer(WIDTH),
  'llama.block_count': integer(1),
  'llama.feed_forward_length': integer(WIDTH),
  'llama.attention.head_count': integer(1),
  'llama.attention.layer_norm_rms_epsilon': [u32(6), f32(1e-5)],
  'tokenizer.ggml.model': text('llama'),
  'tokenizer.ggml.tokens': perToken(8, ({ piece }) => string(piece)),
  'tokenizer.ggml.scores': perToken(6, () => f32(0)),
  'tokenizer.ggml.token_type': perToken(5, ({ kind }) => u32(kind)),
  'tokenizer.ggml.bos_token_id': integer(tokenOf('<s>')),
  'tokenizer.ggml.eos_token_id': integer(tokenOf(END)),
  'tokenizer.chat_template': text(TEMPLATE),
});

function tensors() {
  const tensor = (name: string, ...shape: number[]) => ({
    name,
    shape,
    data: new Float32Array(shape.reduce((a, b) => a * b)),
  });
  const embedding = tensor('token_embd', WIDTH, vocabulary.length);
  for (const [token, { piece }] of vocabulary.entries()) {
    embedding.data[token * WIDTH + ['O', 'K'].indexOf(piece) + 1] = 1;
  }
  const output = tensor('output', WIDTH, vocabulary.length);
  for (const [state, piece] of ['O', 'K', END].entries()) output.data[tokenOf(piece) * WIDTH + state] = 10;
  const norms = ['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'].map((name) => tensor(name, WIDTH));
  for (const { data } of norms) data.fill(1);
  const zeros = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'];
  return [embedding, output, ...norms, ...zeros.map((name) => tensor(`blk.0.${name}`, WIDTH, WIDTH))];
}

export function tinyModel(): Buffer {
  const all = tensors();
  const header = [Buffer.from('GGUF'), u32(3), u64(all.length), u64(metadata.length)];
  for (const [key, value] of metadata) header.push(string(key), ...value);
  let offset = 0;
  for (const { name, shape, data } of all) {
    header.push(string(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0), u64(offset));
    offset += data.byteLength;
  }
  const length = Buffer.concat(header).length;
  const padded = Buffer.concat(header, Math.ceil(length / ALIGNMENT) * ALIGNMENT);
  return Buffer.concat([padded, ...all.map(({ data }) => Buffer.from(data.buffer))]);
}

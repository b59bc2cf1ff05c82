// A stand-in for Lynkr 9.14.1, with its contract and its bad habits, which the guard must cure.
// quirks.json in the working folder switches on faults, and names the servers of a test.
const fs = require('fs');
const http = require('http');
const net = require('net');
const path = require('path');
const { spawn } = require('child_process');
const tierByWords = require('stand-in-scorer');

for (const line of fs.readFileSync('.env', 'utf8').split('\n')) {
  const [, name, quoted, bare] = line.match(/^(\w+)=(?:'([^']*)'$|([^#]*))/) ?? [];
  if (name) process.env[name] ??= quoted ?? bare.trim();
}
const env = process.env;
const quirks = fs.existsSync('quirks.json') ? JSON.parse(fs.readFileSync('quirks.json')) : {};
const log = (msg, fields) => console.log(JSON.stringify({ level: 40, ...fields, msg }));
const post = (url, body, headers) => fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });

if (quirks.crash || env.NODE_ENV !== 'production' || !env.AZURE_ANTHROPIC_API_KEY) {
  throw new Error(`cannot start with key ${env.AZURE_ANTHROPIC_API_KEY}`);
}
let database = null;
try {
  database = require('better-sqlite3');
} catch {
  log('running without a database');
}
spawn('ollama', ['--version']).on('error', () => log('ollama is not installed'));
if (quirks.priceList) {
  const failed = (way) => () => log(`no price list by ${way}`);
  fetch(quirks.priceList).catch(failed('fetch'));
  http.get(quirks.priceList).on('error', failed('http'));
  net.connect(new URL(quirks.priceList).port, '127.0.0.1').on('error', failed('socket'));
}

const CLASSES = { trivial: ['SIMPLE', 10], substantive: ['MEDIUM', 45], heavyweight: ['COMPLEX', 68], frontier: ['REASONING', 85] };
let embeddingsWork = true;

async function embed(prompt) {
  if (!embeddingsWork) return null;
  try {
    const reply = await post(`${env.OLLAMA_ENDPOINT}/api/embeddings`, { model: env.OLLAMA_EMBEDDINGS_MODEL, prompt });
    if (!reply.ok) throw new Error('refused');
    const { embedding } = await reply.json();
    return embedding.length === 768 ? embedding : null;
  } catch {
    embeddingsWork = false; // until the next start
    return null;
  }
}

async function tierByEmbedding(text) {
  const vector = await embed(text);
  const file = path.join(__dirname, 'data', 'difficulty-anchors.json');
  if (!vector || !fs.existsSync(file)) return null;
  const anchors = JSON.parse(fs.readFileSync(file));
  const likeness = {};
  for (const name in CLASSES) {
    const anchor = await embed(anchors[name][0]);
    if (!anchor) return null;
    likeness[name] = anchor.reduce((sum, value, i) => sum + value * vector[i], 0);
  }
  return CLASSES[Object.keys(CLASSES).sort((a, b) => likeness[b] - likeness[a])[0]];
}

async function route(request, response) {
  const body = JSON.parse(Buffer.concat(await request.toArray()));
  const text = body.messages.at(-1).content;
  log('routing', { preview: text, headers: request.headers });
  database?.store(text);
  while (/\S{2000}|[^\s\x00-\x7f]{500}/u.test(text) || text === quirks.spinOn);
  const [tier, score] = (await tierByEmbedding(text)) ?? tierByWords(text);
  const model = env[`TIER_${tier}`].replace(/^azure-anthropic:/, '');
  if (!JSON.parse(env.MODEL_PRICE_OVERRIDES)[model].context) throw new Error('unknown model');
  const leg = await post(env.AZURE_ANTHROPIC_ENDPOINT, { ...body, model }, {
    'content-type': 'application/json, application/json',
    'x-api-key': env.AZURE_ANTHROPIC_API_KEY,
  });
  response.setHeader('X-Lynkr-Model', model); // throws outside Latin-1
  response.writeHead(leg.status, { 'X-Lynkr-Tier': tier, 'X-Lynkr-Complexity-Score': score });
  response.end(await leg.text());
}

const server = http.createServer((request, response) => {
  if (request.url === '/health/live') response.end('{"status":"alive"}');
  else if (request.url === '/v1/messages') route(request, response).catch(() => response.writeHead(500).end());
  else response.writeHead(404).end();
});
// The private method goes around the guard, as some later release of Node or Lynkr might.
if (quirks.evadeGuard) server._listen2('0.0.0.0', Number(env.PORT), 4, 511);
else server.listen(env.PORT);

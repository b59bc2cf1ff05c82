// Loaded before Lynkr with `node --require`. Stock Lynkr serves every interface without a password,
// calls the internet and keeps prompts in SQLite; it has no settings against any of that.
// This confines a well-meaning program. It is not a sandbox for a hostile one.
'use strict';

const childProcess = require('node:child_process');
const { timingSafeEqual } = require('node:crypto');
const fs = require('node:fs');
const http = require('node:http');
const Module = require('node:module');
const net = require('node:net');
const path = require('node:path');

const settings = Object.fromEntries(
  [...fs.readFileSync('.env', 'utf8').matchAll(/^(\w+)='(.*)'$/gm)].map((line) => line.slice(1)),
);
const token = settings.AZURE_ANTHROPIC_API_KEY;
const bridge = new URL(settings.OLLAMA_ENDPOINT);
const nodeFetch = globalThis.fetch;
const refusal = (what) => Object.assign(new Error(`Autovane blocks ${what}`), { code: 'EACCES' });

// Lynkr gives up on embeddings for good after one failure, and embeds its examples one at a time
// while a request waits. So it is never shown a failure or made to wait: it gets an empty vector,
// and scores that prompt by its words.
class Embeddings {
  static DIMENSIONS = 768; // the only size that Lynkr accepts
  static PROMPT_MS = 600;
  static EXAMPLES_MS = 60_000;
  static BATCH = 8;
  static REST_MS = 10_000;

  #examples = new Map();
  #complete = false;
  #loading = false;
  #restUntil = 0;

  constructor(model) {
    this.model = model;
  }

  get available() {
    return this.#complete && performance.now() >= this.#restUntil;
  }

  async loadExamples() {
    if (!this.model || this.#complete || this.#loading || performance.now() < this.#restUntil) return;
    this.#loading = true;
    const file = path.join(path.dirname(process.argv[1]), 'data', 'difficulty-anchors.json');
    const examples = Object.values(JSON.parse(fs.readFileSync(file, 'utf8'))).flat();
    const missing = examples.filter((text) => !this.#examples.has(text));
    while (missing.length) {
      const batch = missing.slice(0, Embeddings.BATCH);
      const vectors = await this.#request(batch, Embeddings.EXAMPLES_MS);
      if (!vectors) break;
      batch.forEach((text, index) => this.#examples.set(text, vectors[index]));
      missing.splice(0, batch.length);
    }
    this.#complete = missing.length === 0;
    this.#loading = false;
  }

  async vector(text) {
    this.loadExamples();
    if (this.#complete && this.#examples.has(text)) return this.#examples.get(text);
    if (!this.available) return [];
    return (await this.#request([text], Embeddings.PROMPT_MS))?.[0] ?? [];
  }

  async #request(input, patience) {
    try {
      const reply = await nodeFetch(`${bridge}/api/embed`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', 'x-api-key': token },
        body: JSON.stringify({ model: this.model, input }),
        signal: AbortSignal.timeout(patience),
      });
      const { embeddings } = await reply.json();
      // Zeros leave every cosine as it was; a longer vector loses only its last part.
      const resize = (vector) => Array.from({ length: Embeddings.DIMENSIONS }, (_, i) => vector[i] ?? 0);
      if (embeddings.length === input.length) return embeddings.map(resize);
    } catch {
      // Slow, absent and garbled all mean the same here.
    }
    this.#restUntil = performance.now() + Embeddings.REST_MS;
    return null;
  }
}

const embeddings = new Embeddings(settings.OLLAMA_EMBEDDINGS_MODEL);

function listenOnLoopbackOnly() {
  const listen = net.Server.prototype.listen;
  net.Server.prototype.listen = function (...args) {
    const port = Number(args[0]?.port ?? args[0]);
    return listen.call(this, { host: '127.0.0.1', port }, args.find((arg) => typeof arg === 'function'));
  };
}

function requireTheToken() {
  const expected = Buffer.from(token);
  const emit = http.Server.prototype.emit;
  http.Server.prototype.emit = function (event, ...args) {
    if (event === 'request') {
      const [request, response] = args;
      const given = Buffer.from(request.headers['x-sidecar-token'] ?? '');
      delete request.headers['x-sidecar-token']; // or Lynkr would log it and pass it on
      if (!token || given.length !== expected.length || !timingSafeEqual(given, expected)) {
        response.writeHead(401, { connection: 'close' }).end();
        return true;
      }
      if (embeddings.model) reportEmbeddings(response);
    }
    return emit.call(this, event, ...args);
  };
}

function reportEmbeddings(response) {
  const availableAtFirst = embeddings.available;
  const writeHead = response.writeHead;
  response.writeHead = function (...args) {
    const used = availableAtFirst && embeddings.available;
    this.setHeader('x-autovane-embeddings', used ? 'used' : 'unavailable');
    return writeHead.apply(this, args);
  };
}

function reachOnlyTheBridge() {
  // Under fetch, http, https and tls alike, and before any name is looked up.
  const connect = net.Socket.prototype.connect;
  net.Socket.prototype.connect = function (...args) {
    const [first, second] = Array.isArray(args[0]) ? args[0] : args;
    const target = typeof first === 'object' ? first : { port: first, host: second };
    if (!target.path && target.host === bridge.hostname && String(target.port) === bridge.port) {
      return connect.apply(this, args);
    }
    this.connecting = true; // so that early writes are queued, as on any new socket
    process.nextTick(() => this.destroy(refusal('connections to anything but the bridge')));
    return this;
  };
  globalThis.fetch = async (resource, options) => {
    const url = String(resource.url ?? resource);
    if (url === `${bridge}/api/embeddings`) {
      return Response.json({ embedding: await embeddings.vector(JSON.parse(options.body).prompt) });
    }
    if (url !== settings.AZURE_ANTHROPIC_ENDPOINT) throw refusal('calls to anything but the bridge');
    return nodeFetch(resource, options);
  };
}

// It runs `ollama` at start and warms a model there, and Node's folder may hold that program too.
function startNoPrograms() {
  const spawn = childProcess.ChildProcess.prototype.spawn;
  childProcess.ChildProcess.prototype.spawn = function (options) {
    return spawn.call(this, { ...options, file: path.join(__dirname, 'no-such-program') });
  };
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) {
    childProcess[name] = () => {
      throw refusal('other programs');
    };
  }
}

// These are not installed, but Node would also find them in any folder above, such as the home.
function storeNoPrompts() {
  const stores = new Set(['better-sqlite3', 'hnswlib-node']);
  const load = Module.prototype.require;
  Module.prototype.require = function (name) {
    if (stores.has(name)) throw Object.assign(refusal(name), { code: 'MODULE_NOT_FOUND' });
    return load.call(this, name);
  };
}

listenOnLoopbackOnly();
requireTheToken();
reachOnlyTheBridge();
startNoPrograms();
storeNoPrompts();
embeddings.loadExamples();
// Autovane holds the other end of stdin, so it closes however Autovane ends.
process.stdin.on('close', () => process.exit(0)).resume();

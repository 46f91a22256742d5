// SPDX-License-Identifier: MIT
// node engine.js FOLDER: serves the Perfetto UI's own trace processor on standard input and output,
// as `trace_processor_shell --stdiod` would. FOLDER holds engine_bundle.js, a web worker.
'use strict';
const fs = require('fs');
const path = require('path');

const read = (name) => fs.readFileSync(path.join(process.argv[2], name));
const nothing = () => {};
const worker = {location: {href: ''}};
const browser = {
  self: worker,
  importScripts: nothing,
  console: {log: nothing, warn: nothing, error: nothing},
  XMLHttpRequest: class {
    open(method, name) { this.response = read(name); }
    send() {}
  },
};
new Function(...Object.keys(browser), String(read('engine_bundle.js')))(...Object.values(browser));

// The worker finishes starting in a promise.
setImmediate(() => {
  const port = {postMessage: (reply) => process.stdout.write(Buffer.from(reply))};
  worker.onmessage({data: port});
  process.stdin.on('data', (data) => port.onmessage({data}));
});

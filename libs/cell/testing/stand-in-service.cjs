// Keeps a service's contract with its supervisor, and does nothing else.
const { existsSync, readFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { connect } = require('node:net');

const { ops, nats } = JSON.parse(readFileSync(process.argv[2], 'utf8'));

function exit(code, msg) {
  console.log(JSON.stringify({ msg }));
  process.exit(code);
}

if (existsSync('refuse')) exit(78, readFileSync('refuse', 'utf8'));
if (!existsSync('linger')) process.on('disconnect', () => process.exit(0));
process.on('SIGTERM', () => {
  const { hostname, port } = new URL(nats.servers[0]);
  connect(port, hostname)
    .on('connect', () => exit(0, 'drained while NATS was up'))
    .on('error', () => exit(0, 'NATS went first'));
});
createServer((_, response) => response.end('{"ready":true,"revision":3}')).listen(
  ops.port,
  ops.host,
);

// Git servers on loopback for the tests: node servers.js https|ssh FOLDER.
// Prints the ports on one line, and appends a line to FOLDER/requests for each HTTP request.
'use strict';

const {spawn} = require('child_process');
const fs = require('fs');
const http = require('http');
const https = require('https');
const net = require('net');
const path = require('path');

const [kind, folder] = process.argv.slice(2);
const inFolder = (name) => path.join(folder, name);
const note = (line) => fs.appendFileSync(inFolder('requests'), line + '\n');
const ignore = () => {};

function listen(server) {
  return new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve(server.address().port)));
}

function runBackend(request, response, repository, query) {
  const backend = spawn('git', ['http-backend'], {
    env: {
      ...process.env,
      GIT_PROJECT_ROOT: folder,
      GIT_HTTP_EXPORT_ALL: '1',
      PATH_INFO: repository,
      QUERY_STRING: query,
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'] || '',
    },
  });
  request.pipe(backend.stdin).on('error', ignore);
  const chunks = [];
  backend.stdout.on('data', (chunk) => chunks.push(chunk));
  backend.on('close', () => {
    const output = Buffer.concat(chunks);
    const end = output.indexOf('\r\n\r\n');
    const lines = output.subarray(0, end).toString().split('\r\n');
    const headers = Object.fromEntries(lines.map((line) => line.split(': ')));
    response.writeHead(parseInt(headers.Status || '200'), headers).end(output.subarray(end + 4));
  });
}

// The first part of the path picks the behaviour. All but /public want the password "secret".
function serveGit(request, response) {
  const url = new URL(request.url, 'https://' + request.headers.host);
  const [, area, rest] = url.pathname.match(/^\/([^/]*)(.*)$/);
  const login = Buffer.from((request.headers.authorization || '').replace('Basic ', ''), 'base64').toString();
  const redirect = (site) => response.writeHead(302, {Location: `${site}/private${rest}${url.search}`}).end();
  const serve = () => runBackend(request, response, rest, url.search.slice(1));
  note(`${request.method} ${url.hostname} ${login}`.trim());
  if (area !== 'public' && !login.endsWith(':secret')) {
    response.writeHead(401, {'WWW-Authenticate': 'Basic realm="git"'}).end();
  } else if (area === 'renamed') {
    redirect(url.origin);
  } else if (area === 'away') {
    redirect(`https://127.0.0.1:${url.port}`);
  } else if (area === 'slow') {
    setTimeout(serve, 300);
  } else {
    serve();
  }
}

// Whatever host is asked for, the tunnel leads to the git server.
function proxyTo(port) {
  return http.createServer().on('connect', (request, client) => {
    note(`CONNECT ${request.url}`);
    const server = net.connect(port, '127.0.0.1', () => {
      client.write('HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n');
      client.pipe(server).pipe(client);
    });
    for (const socket of [client, server]) socket.on('error', ignore);
  });
}

// One dropbear for each connection, which ends with it. nss_wrapper gives the user a home in the folder.
function serveSsh(socket) {
  spawn('dropbear', ['-i', '-s', '-j', '-k', '-r', inFolder('host_key')], {
    stdio: [socket, socket, 'ignore'],
    env: {
      PATH: `${process.env.PATH}:/usr/sbin`,
      LD_PRELOAD: 'libnss_wrapper.so',
      NSS_WRAPPER_PASSWD: inFolder('passwd'),
      NSS_WRAPPER_GROUP: inFolder('group'),
    },
  }).on('spawn', () => socket.destroy());
}

async function main() {
  const silent = await listen(net.createServer((socket) => socket.on('error', ignore).resume()));
  if (kind === 'ssh') {
    console.log(await listen(net.createServer({pauseOnConnect: true}, serveSsh)), silent);
  } else {
    const tls = {key: fs.readFileSync(inFolder('tls.key')), cert: fs.readFileSync(inFolder('tls.crt'))};
    const port = await listen(https.createServer(tls, serveGit));
    console.log(port, silent, await listen(proxyTo(port)));
  }
}

main();

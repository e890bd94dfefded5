// usage: node tls_front.js PORT
// Puts TLS in front of a local port, and an HTTP proxy in front of that, whatever host it is asked for.
// Prints the two ports, then a line for each tunnel and server name.
const fs = require('fs');
const http = require('http');
const net = require('net');
const tls = require('tls');

function join(client, port) {
  const server = net.connect(port, '127.0.0.1');
  client.on('error', () => server.destroy()).pipe(server);
  server.on('error', () => client.destroy()).pipe(client);
}

const front = tls.createServer({key: fs.readFileSync('key.pem'), cert: fs.readFileSync('cert.pem')}, (client) => {
  console.log(`name ${client.servername}`);
  join(client, Number(process.argv[2]));
});

const proxy = http.createServer().on('connect', (request, client) => {
  if (request.headers['proxy-authorization'] !== `Basic ${Buffer.from('me:p@ss').toString('base64')}`) {
    client.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    return;
  }
  console.log(`tunnel ${request.url}`);
  client.write('HTTP/1.1 200 OK\r\n\r\n');
  join(client, front.address().port);
});

front.listen(0, '127.0.0.1', () => {
  proxy.listen(0, '127.0.0.1', () => console.log(`${front.address().port} ${proxy.address().port}`));
});

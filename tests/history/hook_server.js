// Prints its address, and then each request as a line of JSON. It answers with the statuses given, and then with 200.
const http = require('node:http');

const statuses = process.argv.slice(2).map(Number);
const server = http.createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString();
  console.log(JSON.stringify({url: request.url, headers: request.headers, body}));
  response.writeHead(statuses.shift() ?? 200).end();
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));

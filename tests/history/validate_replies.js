// Checks replies against an OpenAPI description. Standard input has {description, replies: [{path, method, status, body}]}.
const fs = require('node:fs');
const Ajv = require('ajv/dist/2020');

const {description, replies} = JSON.parse(fs.readFileSync(0));
const ajv = new Ajv({strict: false, validateFormats: false});
for (const {path, method, status, body} of replies) {
  const response = description.paths[path][method].responses[status];
  const schema = response?.content?.['application/json']?.schema;
  if (!response) {
    console.log(`${method} ${path} gave ${status}: ${body}`);
  } else if (schema) {
    const reply = JSON.parse(body);
    const own = schema.$ref ? description.components.schemas[schema.$ref.split('/').pop()] : schema;
    const closed = own.properties ? {...own, additionalProperties: false} : own;
    if (!ajv.validate({...closed, components: description.components}, reply)) console.log(`${method} ${path}: ${ajv.errorsText()}`);
  }
}

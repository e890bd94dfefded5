runs: {using: node20, pre: a.js, main: b.js, post: c.js, post-if: success()}

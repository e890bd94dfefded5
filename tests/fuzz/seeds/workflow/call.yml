on:
  workflow_dispatch: {inputs: {c: {type: choice, options: [x, y], default: x}}}
  workflow_call: {inputs: {n: {type: number, default: 1}}, secrets: {s: {required: true}}}
jobs:
  a: {uses: o/r/.github/workflows/w.yml@v1, with: {n: 1}, secrets: inherit}
  b:
    needs: a
    runs-on: {group: g, labels: l}
    strategy: {matrix: '${{ fromJSON(''{"k": [1, [2]]}'') }}'}
    container: {image: i, ports: [80]}
    services: {db: {image: d}}
    environment: {name: e}
    steps: [{uses: actions/checkout@v4, with: {path: p}}]

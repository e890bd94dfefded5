name: c
inputs: {i: {description: d, default: "${{ github.ref }}", required: false}}
outputs: {o: {value: "${{ steps.s.outputs.o }}"}}
runs:
  using: composite
  steps: [{id: s, run: "echo ${{ inputs.i }}", shell: bash}, {uses: ./other}]

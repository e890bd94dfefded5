runs: {using: docker, image: "docker://i", entrypoint: e, args: ["${{ inputs.i }}"], env: {A: b}}

# A small build matrix in the shape of a real one: arch × Python × compiler × CUDA, and then tests of what was built.
#
#   weft run configs/demo.yml
#
# Its legs do real work with the compilers and Pythons that this machine has. Legs for a pool that is absent, such as
# ARM or GPU machines, are skipped and say so. On a machine with an NVIDIA GPU and nvcc, add `--labels gpu`.
name: Demo
on: [push, workflow_dispatch]

jobs:
  detect:
    runs-on: [self-hosted, linux]
    outputs:
      pythons: ${{ steps.find.outputs.pythons }}
      compilers: ${{ steps.find.outputs.compilers }}
    steps:
      - name: Find the Pythons and compilers here
        id: find
        run: |
          as_json() { printf '[%s]' "$(sed 's/.*/"&"/' | paste -sd,)"; }
          pythons=$(for minor in {8..20}; do "python3.$minor" -c "print('3.$minor')" 2>/dev/null || true; done | tail -n 2)
          compilers=$(for name in gcc clang; do command -v "$name" >/dev/null && echo "$name" || true; done)
          echo "pythons=$(as_json <<<"${pythons:-none}")" | tee -a "$GITHUB_OUTPUT"
          echo "compilers=$(as_json <<<"${compilers:-cc}")" | tee -a "$GITHUB_OUTPUT"

  build:
    needs: detect
    runs-on: [self-hosted, "${{ matrix.arch }}", "${{ matrix.cuda == 'cpu' && 'linux' || 'gpu' }}"]
    strategy: &matrix
      fail-fast: false
      matrix:
        arch: [x64, arm64]
        python: ${{ fromJSON(needs.detect.outputs.pythons) }}
        compiler: ${{ fromJSON(needs.detect.outputs.compilers) }}
        cuda: [cpu, "11.8", "12.4"]
        exclude:
          - {arch: arm64, cuda: "11.8"}
    env: &leg
      LEG: ${{ matrix.arch }}-py${{ matrix.python }}-${{ matrix.compiler }}-${{ matrix.cuda }}
    steps:
      - name: Write the kernel
        run: |
          cat > gemm.c <<'EOF'
          #include <stdlib.h>
          /* The sum of the entries of A x B, for two n x n matrices of small whole numbers. */
          long gemm(int n) {
            int *a = malloc(sizeof(int) * n * n), *b = malloc(sizeof(int) * n * n);
            long sum = 0;
            for (int i = 0; i < n * n; i++) a[i] = i % 7, b[i] = i % 5;
            for (int i = 0; i < n; i++)
              for (int j = 0; j < n; j++)
                for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
            free(a), free(b);
            return sum;
          }
          EOF
          cat > main.c <<'EOF'
          #include <stdio.h>
          #include <stdlib.h>
          long gemm(int n);
          int main(int argc, char** argv) { return argc != 2 || printf("%ld\n", gemm(atoi(argv[1]))) < 0; }
          EOF
      - name: Compile
        if: matrix.cuda == 'cpu'
        run: |
          ${{ matrix.compiler }} -O3 -funroll-loops -shared -fPIC gemm.c -o libgemm.so
          ${{ matrix.compiler }} -O3 main.c gemm.c -o gemm
      - name: Compile with nvcc
        if: matrix.cuda != 'cpu'
        run: |
          PATH=/usr/local/cuda-${{ matrix.cuda }}/bin:$PATH
          nvcc --version | grep -q 'release ${{ matrix.cuda }}' || echo '::warning::CUDA ${{ matrix.cuda }} is not here, so this uses the nvcc that is'
          nvcc -ccbin ${{ matrix.compiler }} -O3 -shared -Xcompiler -fPIC gemm.c -o libgemm.so
          nvcc -ccbin ${{ matrix.compiler }} -O3 main.c gemm.c -o gemm
      - uses: actions/upload-artifact@v4
        with:
          name: gemm-${{ env.LEG }}
          path: |
            gemm
            libgemm.so

  test:
    needs: [detect, build]
    runs-on: [self-hosted, "${{ matrix.arch }}", "${{ matrix.cuda == 'cpu' && 'linux' || 'gpu' }}"]
    strategy: *matrix
    env: *leg
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: gemm-${{ env.LEG }}
      - name: Multiply two large matrices
        run: test "$(./gemm 1400)" = 16464000000
      - name: Compare with Python
        if: matrix.python != 'none'
        run: |
          python${{ matrix.python }} - <<'EOF'
          import ctypes
          gemm = ctypes.CDLL("./libgemm.so").gemm
          gemm.restype = ctypes.c_long
          for n in (1, 17, 64, 180):
              wanted = sum((i * n + k) % 7 * ((k * n + j) % 5) for i in range(n) for j in range(n) for k in range(n))
              assert gemm(n) == wanted, f"{n} x {n}: got {gemm(n)}, wanted {wanted}"
              print(f"{n} x {n} agrees")
          EOF

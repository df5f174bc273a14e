# `make run` and `make test` need only Go and make. They use OpenBLAS where it
# is installed; `make TAGS=purego …` asks for the pure-Go build.

ifeq ($(origin TAGS),undefined)
  TAGS := $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && \
    echo 'char LAPACKE_dpotrf(), cblas_dgemm(); int main(void) { return LAPACKE_dpotrf() + cblas_dgemm(); }' | \
    $$(go env CC) -x c - -o /dev/null $$(pkg-config --libs openblas 2>/dev/null || echo -lno-openblas) -llapacke 2>/dev/null || echo purego)
  ifeq ($(TAGS),purego)
    $(info OpenBLAS was not found, so this is the pure-Go build; the README says how to install it.)
  endif
endif

GO_FLAGS := -tags '$(TAGS)'
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64
BENCHES := core 'lowrank dense' 'lowrank features' 'quad selection' 'sur stk' 'voi speed'

.PHONY: build run test bench dist clean $(PLATFORMS)

build:
	go build $(GO_FLAGS) -o bin/nestquad ./cmd/nestquad

run: build
	bin/nestquad run examples/option-shock.yaml

test:
	@test -f .tools/slurm/slurm.conf || echo "The loopback Slurm (.ci/slurm) is not running, so its tests are skipped."
	go test $(GO_FLAGS) ./...

# The peers must be on PATH; see docs/benchmarks.md. Both sides get the CPU's own kernel.
bench:
	for name in $(BENCHES); do \
	  echo "== $$name"; env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE go run $(GO_FLAGS) ./bench/$$name || exit 1; \
	done

dist: $(PLATFORMS)

$(PLATFORMS):
	rm -rf dist/nestquad-$@ && mkdir -p dist/nestquad-$@
	CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$@)) GOARCH=$(word 2,$(subst -, ,$@)) \
	  go build -trimpath -ldflags '-s -w' -o dist/nestquad-$@/ ./cmd/nestquad
	cp -R README.md LICENSE points/LICENSE-joe-kuo docs examples dist/nestquad-$@
	tar -C dist -czf dist/nestquad-$@.tar.gz nestquad-$@
	rm -r dist/nestquad-$@

clean:
	rm -rf bin dist

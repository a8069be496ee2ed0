# Only Go and make are needed. lint installs its own linter into bin/.

COMMIT   := $(shell git describe --always --dirty --abbrev=12 --exclude '*' 2>/dev/null)
PGO      ?= auto
BUILD    := CGO_ENABLED=0 go build -trimpath -pgo $(PGO) -ldflags "-s -w -X main.commit=$(COMMIT)"
SYSTEMS  := linux darwin windows
ARCHES   := amd64 arm64
LINTER   := v2.15.0
LINT     := bin/golangci-lint-$(LINTER)
FUZZTIME ?= 10s
SHA256   := $(shell command -v sha256sum || echo shasum -a 256)

# Optimising by cmd/furytool/default.pgo would have tests and linters compile everything twice.
test lint fuzz pgo: export GOFLAGS += -pgo=off

.PHONY: build test lint fuzz bench pgo dist clean

build:
	$(BUILD) -o bin/ ./cmd/furytool

# Tests that lack tshark, Chromium or FURYTOOL_SHARED are skipped, and listed at the end.
test:
	@mkdir -p bin && : > bin/skipped.txt
	FURYTOOL_SKIPPED="$(CURDIR)/bin/skipped.txt" go test -count=1 $(TESTFLAGS) ./...
	@sort -u bin/skipped.txt

lint: $(LINT)
	$(LINT) run
	for os in $(SYSTEMS); do GOOS=$$os go vet ./... || exit 1; done
	go mod tidy -diff

$(LINT):
	GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER)
	mv bin/golangci-lint $(LINT)

# Runs every fuzz target for FUZZTIME. Left alone, Go would spend a minute on minimising each new input.
fuzz:
	@for pkg in $$(go list ./...); do \
	  for target in $$(go test -list '^Fuzz' $$pkg | grep '^Fuzz'); do \
	    echo "$$pkg $$target"; \
	    go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x $$pkg || exit 1; \
	  done; \
	done

# Needs tcpdump, and takes about twenty minutes. For some parts only: make bench BENCHFLAGS="commands bots"
bench: build
	go run ./cmd/furytool/internal/bench $(BENCHFLAGS)

# Renews the profile by which every build is optimised; with PGO=off, build and dist take half as long.
pgo:
	go run ./cmd/furytool/internal/bench -keep bin/matches.pcap
	CGO_ENABLED=0 go test -c -trimpath -o bin/furytool.test ./cmd/furytool
	cd cmd/furytool && FURYTOOL_CAPTURE=../../bin/matches.pcap ../../bin/furytool.test -test.run '^$$' -test.bench . -test.benchtime 1x -test.cpuprofile ../../bin/cpu.pprof
	go tool pprof -proto -symbolize none -output cmd/furytool/default.pgo bin/furytool.test bin/cpu.pprof
	rm bin/matches.pcap

# Needs tar and zip.
dist:
	rm -rf dist
	for os in $(SYSTEMS); do for arch in $(ARCHES); do \
	  name=furytool-$$os-$$arch; \
	  mkdir -p dist/$$name && cp -R README.md docs corpus dist/$$name/ && rm dist/$$name/corpus/*.go && \
	  GOOS=$$os GOARCH=$$arch $(BUILD) -o dist/$$name/ ./cmd/furytool && \
	  (cd dist && if [ $$os = windows ]; then zip -qr $$name.zip $$name; else tar -czf $$name.tar.gz $$name; fi) && \
	  rm -r dist/$$name || exit 1; \
	done; done
	cd dist && $(SHA256) furytool-* > SHA256SUMS

clean:
	rm -rf bin dist

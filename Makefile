LINT_VERSION := 2.15.0
LINT := .cache/golangci-lint-$(LINT_VERSION)/golangci-lint
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64
NODE_MODULES := internal/fakes/testaws/node_modules
TESTFLAGS ?=
IMAGE ?= penstock
IMAGE_ARCH ?= $(shell go env GOARCH)
BUILDER ?= $(firstword $(shell command -v docker || command -v podman || command -v buildah) docker)
# The image trusts the authorities that this machine does.
CA_BUNDLE ?= $(firstword $(wildcard /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/cert.pem))
RELEASE_BUILD = go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
# The packages that start goroutines, and a suite that takes real loads through them.
CONCURRENT := ./shared/load/... ./shared/pipeline/... ./shared/state/... ./shared/source/... ./shared/operate/... \
	./shared/read/decode ./shared/warehouse/embedded ./shared/warehouse/redshift ./internal/suites/faults

# Tests reach no real AWS account, unless they are given a cluster to run on.
ifndef PENSTOCK_TEST_REDSHIFT_URL
TEST_ENV := AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_SESSION_TOKEN= AWS_PROFILE= \
	AWS_REGION=us-east-1 AWS_DEFAULT_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true AWS_ENDPOINT_URL=http://127.0.0.1:1
endif
TEST_ENV += CDK_DISABLE_CLI_TELEMETRY=true CDK_DISABLE_VERSION_CHECK=true

.PHONY: help build quick test race faults soak latency lint bench generate dist template image

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/penstock
	go build -o bin/ ./cmd/penstock

quick: ## Run the tests of the packages, but no big suite; it needs neither the CDK nor Node
	$(TEST_ENV) go test $(TESTFLAGS) ./shared/... ./functions/... ./internal/testkit/... ./internal/suites/style

test: $(NODE_MODULES) ## Run every test, on a real PostgreSQL that the tests start
	$(TEST_ENV) go test -timeout 30m $(TESTFLAGS) ./...

race: ## Run the tests of the concurrent packages under the race detector, which needs a C compiler
	$(TEST_ENV) CGO_ENABLED=1 go test -race -timeout 30m $(TESTFLAGS) $(CONCURRENT)

faults: ## Fail every store, source and SQL call in every way; `make test` runs a share of these
	$(TEST_ENV) go test -timeout 60m -count 1 ./internal/suites/faults -all

soak: ## Run 5 million records through kills and restarts; SOAK='-scale 0.1' is a tenth as long
	$(TEST_ENV) go test -tags soak -count 1 -v -run Soak ./internal/suites/soak $(SOAK)

latency: ## Time announcement to visible row, at 20,000 records a second; it takes SOAK too
	$(TEST_ENV) go test -tags soak -count 1 -v -run Latency ./internal/suites/soak $(SOAK)

lint: $(LINT) ## Check style and the import rules, and that the CLI builds for macOS and Windows
	$(LINT) run --allow-parallel-runners ./...
	go vet ./...
	GOOS=darwin go build -o /dev/null ./cmd/penstock
	GOOS=windows go build -o /dev/null ./cmd/penstock

bench: ## Time loads on a PostgreSQL of their own; BENCH='wide -runs 1' picks the mode and flags
	go run ./internal/tools/bench $(BENCH)

generate: ## Write the JSON Schema of penstock.yaml, and the golden SQL files
	go run ./internal/tools/schemagen > penstock.schema.json
	$(TEST_ENV) go test ./internal/suites/conformance -run Golden -update

dist: $(addprefix dist-,$(PLATFORMS)) ## Build an archive in dist/ for each platform

dist-%:
	CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		$(RELEASE_BUILD) -o dist/penstock-$*/ ./cmd/penstock
	cp LICENSE penstock.schema.json dist/penstock-$*/
	tar -C dist -czf dist/penstock-$(VERSION)-$*.tar.gz penstock-$*
	rm -r dist/penstock-$*

template: ## Write a plain CloudFormation template and zips to dist/template; TEMPLATE='-config other.yaml' takes flags
	rm -rf dist/template
	go run ./infra/app -plain dist/template $(TEMPLATE)

image: ## Build a container image for `penstock run`, with Docker, Podman or Buildah; it takes IMAGE and IMAGE_ARCH
	@test -f "$(CA_BUNDLE)" || { echo "Set CA_BUNDLE to a PEM file of certificate authorities." >&2; exit 1; }
	rm -rf dist/image
	mkdir -p dist/image/writable/tmp dist/image/writable/penstock
	CGO_ENABLED=0 GOOS=linux GOARCH=$(IMAGE_ARCH) $(RELEASE_BUILD) -o dist/image/ ./cmd/penstock
	cp "$(CA_BUNDLE)" dist/image/ca-certificates.crt
	cp LICENSE dist/image/
	chmod -R a+rX dist/image
	chmod 1777 dist/image/writable/*
	$(BUILDER) build --platform linux/$(IMAGE_ARCH) -f Dockerfile -t $(IMAGE) dist/image

$(NODE_MODULES): %node_modules: %package-lock.json
	cd ./$* && npm ci --no-audit --no-fund
	touch $@

$(LINT):
	GOBIN="$(CURDIR)/$(dir $@)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
FUZZTIME ?= 3m
BENCH ?= .

.PHONY: help build test race compose-test lint cross generate fuzz bench

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / {printf "%-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build ./snakeq
	go build -o snakeq ./cmd/snakeq

test: ## Run the tests; those that lack redis-server or Chromium skip
	go test ./...

race: ## Run them under the race detector, and the scanner without assembly
	go test -race -timeout 30m ./...
	go test -tags purego ./grid/...

compose-test: ## Test the Dockerfile and the compose file; needs Docker and redis-server
	go test -tags compose -count 1 -timeout 30m -run TestCompose -v ./e2e

lint: ## Run go vet and golangci-lint
	go vet -tags compose ./...
	go run $(GOLANGCI_LINT) run ./...
	cd internal/asmgen && go vet . && go run $(GOLANGCI_LINT) run .

cross: ## Check that it builds for arm64, macOS and Windows
	GOOS=linux GOARCH=arm64 go build ./...
	GOOS=darwin GOARCH=arm64 go build ./...
	GOOS=windows GOARCH=amd64 go build ./...

generate: ## Write the AVX2 kernel again
	go generate ./...

fuzz: ## Fuzz each parser for FUZZTIME
	set -e; for dir in ./grid ./grid/gridfile ./internal/task; do \
	  for target in $$(go test -list '^Fuzz' $$dir | grep '^Fuzz'); do \
	    go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$dir; \
	  done; \
	done

bench: ## Measure the figures of docs/performance.md; BENCH picks some
	go test -run '^$$' -bench '$(BENCH)' -timeout 60m ./bench

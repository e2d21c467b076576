CARGO ?= cargo
BLOOMLAB := $(CARGO) run --quiet --release --package bloomlab-cli --

.PHONY: help build experiments large peers commands bench interop test lint
.DEFAULT_GOAL := help
# Timings need the machine to themselves.
.NOTPARALLEL:

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 14

build: ## Build the bloomlab command
	$(CARGO) build --release --package bloomlab-cli

experiments: build ## Run experiments/ into results/, and write results/index.html
	$(BLOOMLAB) run experiments/*.toml --out results
	$(BLOOMLAB) report results

# A process for each spec, so that none inherits another's peak memory.
large: build ## Run experiments/large/: a billion keys, full-size scenarios, the advisor's check
	for spec in experiments/large/*.toml; do $(BLOOMLAB) run $$spec --out results/large || exit; done
	$(BLOOMLAB) report results

# Boost's headers and a recent clang come from conda-forge if micromamba is installed. Or else set
# BOOST_INCLUDE, and CXX for the newest compiler that you have.
ifeq ($(BOOST_INCLUDE),)
ifneq ($(shell command -v micromamba),)
BOOST_INCLUDE := $(CURDIR)/.boost/include
peers: export CXX := $(CURDIR)/.boost/bin/clang++
peers: .boost/bin/clang++
endif
endif

.boost/bin/clang++:
	micromamba create --yes --quiet --prefix $(CURDIR)/.boost --channel conda-forge 'libboost-headers>=1.90' clangxx

# The tunable gives the peers' allocations the huge pages that our tables ask for.
peers: build ## Time our filters beside other libraries' into results/peers/
	BOOST_INCLUDE='$(BOOST_INCLUDE)' GLIBC_TUNABLES=glibc.malloc.hugetlb=1 $(CARGO) run --profile peers \
		--package bloomlab-benches $(if $(BOOST_INCLUDE),--features boost) --bin peers -- --out results/peers
	$(BLOOMLAB) report results

commands: build ## Time build and query into results/commands.md (needs hyperfine)
	table=$$(bash benches/commands.sh $(or $(CARGO_TARGET_DIR),target)/release/bloomlab) && echo "$$table" | tee results/commands.md

bench: ## Run the criterion benches; FILTER=blocked picks some by name
	$(CARGO) bench -- $(FILTER)

interop: build ## Have real Spark load merged filters and prune a join (needs Python and Java 17)
	python3 -m venv .venv
	.venv/bin/pip install --quiet --requirement examples/spark/requirements.txt
	.venv/bin/python examples/spark/prune_join.py $(or $(CARGO_TARGET_DIR),target)/release/bloomlab

test: ## Run the tests
	$(CARGO) test --workspace --features bloomlab/serde

lint: ## Check formatting, and run clippy and rustdoc with warnings denied
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets --features bloomlab/serde -- -D warnings
	RUSTDOCFLAGS='-D warnings' $(CARGO) doc --no-deps --package bloomlab --all-features

# `make help` lists the targets; docs/make.md explains the variables.
MAKEFLAGS += --no-builtin-rules --no-print-directory
MAKEOVERRIDES =
.DEFAULT_GOAL := help

empty :=
space := $(empty) $(empty)
unzipped = $(if $(filter %.gz %.bz2 %.xz %.zst,$1),$(basename $1),$1)

# Settings, with their defaults. A config file overrides these, and the command line overrides both.
CONFIG = $(wildcard config.mk)
WORK = work
MODEL = $(WORK)/model
OUTPUT = $(WORK)/translation.txt
TABLES = $(WORK)/tables
SUBMISSION = $(WORK)/submission$(suffix $(call unzipped,$(lastword $(TESTSET))))
FILLED = $(WORK)/filled$(suffix $(patsubst %.pot,%.po,$(call unzipped,$(lastword $(FILE)))))
DECODER = embedded
IMAGE = moses-ext
PYTHON = python3
TORCH_INDEX = https://download.pytorch.org/whl/cpu
with_default := WORK MODEL OUTPUT TABLES SUBMISSION FILLED DECODER IMAGE PYTHON TORCH_INDEX MOSES_BIN
without_default := SRC_LANG TGT_LANG SRC TGT CORPUS ALIGNMENT MOSES_INI DEV_SRC DEV_REF INPUT REF BASELINE \
	TESTSET TEAM EXPERIMENT BENCH_CORPUS THREADS VENV FILE TRAIN_FLAGS TUNE_FLAGS TABLES_FLAGS TRANSLATE_FLAGS \
	FILL_FLAGS SERVE_FLAGS EVALUATE_FLAGS SUBMIT_FLAGS EXPERIMENT_FLAGS BENCH_FLAGS MOSES_FROM MOSES_SHA256 BASE_IMAGE DOCKER_FLAGS
settings := $(with_default) $(without_default)
# Names this common must not be picked up from the environment.
$(foreach name,$(without_default),$(eval $(name) =))

# A value from outside a makefile is text: make does not expand a $ in it, and `quote` keeps it from the shell.
as_text = $(if $(filter-out file undefined,$(origin $1)),$(eval override $1 := $$(value $1)))
$(foreach name,CONFIG $(settings),$(call as_text,$(name)))
config := $(subst $(space),\$(space),$(CONFIG))
include $(if $(config),$(if $(wildcard $(config)),$(config),$(error There is no config file $(CONFIG))))
$(foreach name,$(settings),$(if $(filter file,$(origin $(name))),$(eval $(name) := $$(strip $$($(name))))))
unexport CONFIG $(settings)
ifneq ($(MOSES_BIN),)
export MOSES_BIN
endif
$(foreach name,$(.VARIABLES),$(if $(findstring command line,$(origin $(name))),$(warning $(name) is not a setting here)))

quote = '$(subst ','\'',$1)'
# The variable's value as one word for the shell, where a leading ~/ is the home folder.
value_of = $(if $(filter ~/%,$(firstword $($1))),~/$(call quote,$(subst <start>~/,,<start>$($1))),$(call quote,$($1)))
words_of = $(foreach word,$($1),$(call quote,$(word)))
option = $(if $($2),$1 $(call value_of,$2))

bin = $(if $(VENV),$(call value_of,VENV),.venv)/bin
# -P keeps the checkout from hiding an installed copy, which has the compiled module.
python = $(bin)/python -P
step = $(python) -m moses_ext.cli.make_step $(if $1,--flags=$(call quote,$($1)))
model_step = $(call step,$1) --model $(call value_of,MODEL)
decoder = --decoder $(call value_of,DECODER) $(if $(filter docker,$(DECODER)),--image $(call value_of,IMAGE)) $(threads)
threads = $(call option,--threads,THREADS)
# A model is trained and tuned on the way only if there is data to do it with.
trained := environment $(if $(SRC)$(CORPUS),train)
holds_out = $(findstring --hold-out,$(TRAIN_FLAGS))
tuned := $(trained) $(if $(DEV_SRC)$(holds_out),tune)

# What is missing is reported before any step starts.
train.needs = SRC_LANG TGT_LANG $(if $(CORPUS),,SRC TGT)
tune.needs = $(if $(DEV_SRC)$(DEV_REF),DEV_SRC DEV_REF,$(if $(holds_out),,DEV_SRC DEV_REF)) \
	$(if $(SRC)$(CORPUS),$(train.needs))
tuned.needs = $(foreach target,$(tuned),$($(target).needs))
tables.needs = INPUT $(tuned.needs)
translate.needs = INPUT $(tuned.needs)
evaluate.needs = REF $(if $(INPUT),$(tuned.needs))
submission.needs = TESTSET TEAM $(tuned.needs)
fill.needs = FILE $(tuned.needs)
serve.needs = $(tuned.needs)
experiment.needs = EXPERIMENT
bench.needs = BENCH_CORPUS
$(foreach goal,$(MAKECMDGOALS),$(foreach name,$($(goal).needs),\
	$(if $($(name)),,$(error `make $(goal)` needs $(name)=..., on the command line or in a config file))))

.PHONY: help install test lint demo train tune tables translate evaluate submission fill serve experiment bench \
	docker-image docker-demo environment

help: ## List the targets
	@awk -F ':.*## ' 'NF == 2 && /^[a-z-]+:/ { printf "  %-13s %s\n", $$1, $$2 }' Makefile
	@echo
	@echo 'Give variables on the command line, in config.mk, or in the file CONFIG=...; see docs/make.md.'
	@echo 'DECODER=embedded|moses|docker picks the decoder. VENV=FOLDER uses an environment that you already have.'

install: $(if $(VENV),environment,.venv/.installed) ## Build moses-ext and install it in .venv

demo: environment ## Train, tune and compare two English-Spanish systems on a small real corpus
	@test -f $(call demo,corpus/test.domain) || $(python) examples/demo_corpus.py $(call demo,corpus)
	+@$(call demo_system,baseline) TRAIN_FLAGS='--context none'
	+@$(call demo_system,context)
	@$(call step) --stdout $(call demo,scores.txt) -- evaluate --metric bleu,chrf \
		--ref $(call demo,corpus/test.es) $(call demo,baseline.es) $(call demo,context.es)
	@paste $(foreach file,corpus/test.en corpus/test.es baseline.es context.es,$(call demo,$(file))) | awk -F '\t' \
		'$$3 != $$4 && shown++ < 5 { printf "\nsource     %s\nreference  %s\nbaseline   %s\ncontext    %s\n", $$1, $$2, $$3, $$4 }'
	@echo && cat $(call demo,scores.txt)

demo = $(call value_of,WORK)/demo/$1
demo_system = $(MAKE) translate CONFIG=examples/demo.mk WORK=$(call value_of,WORK)/demo \
	MODEL=$(call demo,$1) OUTPUT=$(call demo,$1.es) $(foreach name,DECODER IMAGE THREADS VENV,$(name)=$(call value_of,$(name)))

# The tests start hundreds of programs, which need cached bytecode. Each core has a worker, so each worker has one thread.
test: environment ## Run the tests
	PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(python) -m pytest --numprocesses auto --maxprocesses 8 --dist loadfile

lint: environment ## Check style, types and the imports between packages
	$(bin)/ruff check .
	$(bin)/ruff format --check .
	$(bin)/mypy
	$(bin)/lint-imports

train: environment ## Build MODEL from SRC and TGT (or CORPUS), in SRC_LANG and TGT_LANG; with MOSES_INI, attach to that system
	@$(call model_step,TRAIN_FLAGS) -- $(if $(MOSES_INI),attach,train) $(call option,--moses-ini,MOSES_INI) \
		$(call option,--src,SRC) $(call option,--tgt,TGT) $(call option,--corpus,CORPUS) \
		$(call option,--alignment,ALIGNMENT) $(call option,--src-lang,SRC_LANG) $(call option,--tgt-lang,TGT_LANG) \
		$(call option,--out,MODEL) $(threads)

tune: $(trained) ## Tune MODEL on DEV_SRC and DEV_REF, or on the pairs of --hold-out in TRAIN_FLAGS
	@$(call model_step,TUNE_FLAGS) -- tune $(call value_of,MODEL) \
		$(call option,--src,DEV_SRC) $(call option,--ref,DEV_REF) $(decoder)

tables: $(tuned) ## Write a table per line of INPUT, and a moses.ini, into TABLES
	@$(call model_step,TABLES_FLAGS) --output $(call value_of,TABLES) -- tables $(call value_of,MODEL) \
		$(call option,--input,INPUT) $(call option,--out,TABLES) $(threads)

translate: $(tuned) ## Translate INPUT into OUTPUT
	@$(call model_step,TRANSLATE_FLAGS) --stdout $(call value_of,OUTPUT) -- translate $(call value_of,MODEL) \
		$(call option,--input,INPUT) $(decoder)

evaluate: environment $(if $(INPUT),translate) ## Score OUTPUT against REF, and test it against BASELINE if given
	@$(call step,EVALUATE_FLAGS) --stdout $(call value_of,OUTPUT).scores -- evaluate $(call option,--ref,REF) \
		$(call option,--tgt-lang,TGT_LANG) $(call option,,BASELINE) $(call value_of,OUTPUT) $(threads)
	@cat $(call value_of,OUTPUT).scores

submission: $(tuned) ## Translate the WMT file TESTSET into TEAM's SUBMISSION
	@$(call model_step,SUBMIT_FLAGS) --output $(call value_of,SUBMISSION) -- submit $(call value_of,MODEL) \
		$(call option,--testset,TESTSET) $(call option,--team,TEAM) $(call option,--out,SUBMISSION) $(decoder)

fill: $(tuned) ## Pre-translate the PO or XLIFF file FILE into FILLED
	@$(call model_step,FILL_FLAGS) --output $(call value_of,FILLED) -- fill $(call value_of,MODEL) \
		$(call value_of,FILE) $(call option,--out,FILLED) $(decoder)

serve: $(tuned) ## Serve MODEL over HTTP, on this machine's port 5000 unless SERVE_FLAGS says otherwise
	@$(call step,SERVE_FLAGS) -- serve $(call value_of,MODEL) $(decoder)

experiment: environment ## Take the file EXPERIMENT from corpora to a report
	@$(call step,EXPERIMENT_FLAGS) -- run $(call value_of,EXPERIMENT) $(decoder)

bench: environment ## Time moses-ext on the folder BENCH_CORPUS, beside the Moses in MOSES_BIN if there is one
	$(bin)/python benchmarks/against_moses.py --corpus $(call value_of,BENCH_CORPUS) $(call words_of,BENCH_FLAGS)

docker-image: ## Build the Docker image IMAGE, with the Moses of MOSES_FROM, of MOSES_BIN, or else of Release 4.0
	@$(call value_of,PYTHON) docker/build.py --image $(call value_of,IMAGE) --cache $(call value_of,WORK) \
		$(call option,--moses,$(if $(MOSES_FROM),MOSES_FROM,MOSES_BIN)) $(call option,--base-image,BASE_IMAGE) \
		$(call option,--sha256,MOSES_SHA256) --flags=$(call quote,$(DOCKER_FLAGS))

docker-demo: docker-image ## Run the demo with Moses in Docker as the decoder
	+@$(MAKE) demo DECODER=docker $(foreach name,WORK IMAGE THREADS VENV,$(name)=$(call value_of,$(name)))

# Unless told to install, make changes only an environment that it made itself.
environment: $(if $(VENV),,$(if $(wildcard .venv),$(if $(wildcard .venv/.managed),.venv/.installed),.venv/.installed))
	@$(python) -c 'import moses_ext' 2>/dev/null || { echo 'Error: moses-ext is not installed in' $(bin)'.' \
		'Install it there with pip, or run `make install` for one in .venv.' >&2; exit 1; }

pip_install = .venv/bin/python -m pip install --disable-pip-version-check
# Tried first with pip's own settings, which may name a mirror that has it.
install_cpu_torch = $(pip_install) --no-deps --retries 1 "$$(grep '^torch==' constraints.txt)+cpu"
native_sources := $(wildcard */native/*.cpp */native/*.h */native/*/*.cpp */native/*/*.h)
.venv/.installed: pyproject.toml constraints.txt CMakeLists.txt $(native_sources)
	@$(call value_of,PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "Name a Python from 3.11 to 3.14 with PYTHON=...")'
	@mkdir -p .venv && touch .venv/.managed
	test -x .venv/bin/pip || $(call value_of,PYTHON) -m venv .venv
	@if [ -n $(call value_of,TORCH_INDEX) ] && [ "$$(uname -s)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then \
		echo 'There is no GPU, so PyTorch is installed in its CPU build.'; \
		$(install_cpu_torch) 2>/dev/null || $(install_cpu_torch) --index-url $(call value_of,TORCH_INDEX) \
			|| echo 'The CPU build cannot be reached. pip will take the usual one, which is several GB.' >&2; \
	fi
	$(pip_install) -c constraints.txt -e '.[dev]'
	@touch $@

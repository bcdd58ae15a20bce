# Rules that train a grid of DATASETS, MODELS and SEEDS, and report on it. See gnnmill-make(7).
#
# Every step has a .cmd file that holds its command and its inputs' names. That file is rewritten
# when either changes or an input is newer, and the step's results depend on it alone. So a
# checkpoint that is found beside it belongs to this very command, and training may resume.

ifneq ($(filter 3.% 4.0 4.0.% 4.1 4.1.%,$(MAKE_VERSION)),)
$(error gnnmill.mk needs GNU make 4.2 or later)
endif
ifeq ($(and $(strip $(DATASETS)),$(strip $(MODELS))),)
$(error set DATASETS and MODELS before including gnnmill.mk; see gnnmill-make(7))
endif

SEEDS ?= 0
OUT ?= results

# Commands are found by their targets' names, from which make drops ./ and in which it expands ~.
gnn.out := $(patsubst ~/%,$(HOME)/%,$(patsubst ./%,%,$(strip $(OUT))))
gnn.seeds := $(or $(strip $(SEEDS)),0)

ifneq ($(words $(filter-out . / ./% ~%,$(gnn.out))) $(words $(gnn.out)),1 1)
$(error OUT is '$(OUT)'; name a directory for the results alone, without spaces)
endif

# $(call gnn.syntax_in,WORD) is those of its characters that make or the shell would act on.
gnn.syntax := = : ; % $$ \# ( ) ' " ` & | < > \$(strip )
gnn.syntax_in = $(strip $(foreach character,$(gnn.syntax),$(findstring $(character),$1)))

$(foreach name,$(gnn.out) $(DATASETS) $(MODELS) $(gnn.seeds),$(if $(call gnn.syntax_in,$(name)),\
	$(error the name $(name) holds $(call gnn.syntax_in,$(name)); use letters, digits and _+.-)))

.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: all datasets models clean gnn.changed gnn.located

gnn.datasets := $(gnn.out)/datasets
gnn.runs := $(foreach d,$(DATASETS),$(foreach m,$(MODELS),$(gnn.seeds:%=$(gnn.out)/runs/$d/$m/%)))

all: $(gnn.out)/report.md $(gnn.out)/report.svg $$(gnn.warn_if_late)
datasets: $$(foreach d,$$(DATASETS),$$(call gnn.prepared,$$d))
models: $(gnn.runs:=.log) $(gnn.runs:=.model)
clean::
	rm -rf $(gnn.datasets) $(gnn.out)/runs $(addprefix $(gnn.out)/report.,cmd md svg)

# Sharing the machine. Under a bare -j, the commands queue in as many lanes as there are cores.

ifdef GNN_THREADS
export GNN_THREADS
endif
ifdef GNN_MEMORY
export GNN_MEMORY
endif

gnn.limit = $(patsubst -j%,%,$(filter -j%,$(MAKEFLAGS)))
gnn.unlimited = $(filter -j,$(MAKEFLAGS))
gnn.cores = $(or $(GNN_THREADS),$(shell nproc))
gnn.allowed = $(if $(gnn.unlimited),$(gnn.cores),$(or $(gnn.limit),1))
gnn.jobs = $(words $(wordlist 1,$(gnn.allowed),$(gnn.runs)))
gnn.lane = $(eval gnn.started += .)$(gnn.datasets)/.lane$$(($(words $(gnn.started)) % $(gnn.jobs)))
gnn.run = GNN_JOBS=$(gnn.jobs) $(if $(gnn.unlimited),flock --no-fork $(gnn.lane))

# Remembering commands.

gnn.quote = '$(subst ','\'',$1)'
gnn.differ = $(subst x$1,,x$2)$(subst x$2,,x$1)
gnn.is_changed = $(call gnn.differ,$(strip $(file <$1)),$(strip $2))

# Nothing escapes = in a rule, but a wildcard matches it.
gnn.escape = $(subst =,?,$(subst :,\:,$(subst \:,:,$1)))

# $(call gnn.step,STEM,COMMAND,INPUTS) declares STEM.cmd. Its variables are read now.
define gnn.declare
$1.command := $$(strip $$2)
$1.record := $$($1.command) <- $$(strip $$3)
$1.cmd: $(call gnn.escape,$3) $(if $(call gnn.is_changed,$1.cmd,$2 <- $3),gnn.changed) | gnn.located
	@mkdir -p $$(@D) && rm -f $1.model.ckpt
	@printf '%s\n' $$(call gnn.quote,$$($1.record)) >$$@
endef
gnn.step = $(eval $(gnn.declare))

# A step's inputs. In the names under a directory, a wildcard stands for each awkward character.

gnn.raw = $(wildcard $(foreach suffix,npz csv tsv txt mtx el,$1.$(suffix) $1.$(suffix).gz) $1/.)
gnn.files = $(or $($1.files),$(patsubst %/.,%,$(firstword $(gnn.raw))),\
	$(error dataset $1 has no file: set $1.files))
gnn.find = find -L $1 -type f -print0 | LC_ALL=C tr -c '\0[:alnum:]\200-\377/._+,@%~-' '?' | tr '\0' ' '
gnn.contents = $(if $(wildcard $1/.),$(sort $(shell $(gnn.find))),$1)

# $(call gnn.words,OPTIONS) has --name=value as two words.
gnn.cut = $1 $(patsubst $1=%,%,$(filter $1=%,$2))
gnn.words = $(strip $(foreach word,$1,\
	$(if $(filter --%,$(word)),$(call gnn.cut,$(firstword $(subst =, ,$(word))),$(word)),$(word))))

# $(call gnn.named,OPTIONS) is the files among them. That of a file option need not exist yet, since
# a rule may make it; if none does, an empty rule leaves the complaint to the command.
gnn.file_options := --nodes --features --labels --positions --items --train --valid --test --init
gnn.values = $(foreach o,$(gnn.file_options),$(patsubst $o=%,%,$(filter $o=%,$(subst $o ,$o=,$1))))
gnn.is_awaited = $(and $(filter-out -,$(filter $1,$2)),$(if $(wildcard $1)$(call gnn.syntax_in,$1),,\
	$(eval $1:)yes))
gnn.is_file = $(or $($1.url),$(if $(wildcard $1/.),,$(wildcard $1)))
gnn.files_among = $(foreach word,$1,\
	$(if $(or $(call gnn.is_file,$(word)),$(call gnn.is_awaited,$(word),$2)),$(word)))
gnn.named = $(call gnn.files_among,$(call gnn.words,$1),$(call gnn.values,$(call gnn.words,$1)))

# An input that has a .url is downloaded, or copied from under DATA, and then checked.

gnn.downloads := $(patsubst %.url,%,$(filter %.url,$(.VARIABLES)))
gnn.local = $(or $(firstword $(wildcard $(DATA)/$1 $(DATA)/$(notdir $1))),\
	$(error $1 is not under $(DATA); put it there, or drop DATA= to download it))
gnn.fetch = $(if $(DATA),cp $(gnn.local) $1.part,curl -fsSL -o $1.part $(call gnn.quote,$($1.url)))

$(gnn.downloads):
	@mkdir -p $(@D)
	$(if $($@.sha256),,$(error $@ has a url, but no $@.sha256))$(call gnn.fetch,$@)
	@echo '$($@.sha256)  $@.part' | sha256sum --check --status || \
		{ echo '$@.part does not have the checksum in $@.sha256' >&2; exit 1; }
	@mv -f $@.part $@

# Datasets: import, split, partition, blocks. Each step saves the manifest that it prints.

gnn.imported = $(gnn.datasets)/$1.import.manifest
gnn.split = $(if $(filter none,$($1.split)),$(gnn.imported),$(gnn.datasets)/$1.split.manifest)
gnn.partitioned = $(if $($1.partition),$(gnn.datasets)/$1.partition.manifest,$(gnn.split))
gnn.prepared = $(if $($1.blocks),$(gnn.datasets)/$1.blocks.manifest,$(gnn.partitioned))

gnn.import_command = gnn-import -o $(gnn.datasets)/$1 $(IMPORT_FLAGS) $($1.import) $(gnn.files)
gnn.import_inputs = $(foreach input,$(gnn.files),$(call gnn.contents,$(input))) \
	$(call gnn.named,$(IMPORT_FLAGS) $($1.import))
gnn.split_flags = $(strip $(SPLIT_FLAGS) $($1.split))
gnn.split_command = gnn-split $(gnn.split_flags) $(gnn.imported)
gnn.partition_command = gnn-partition -o $(gnn.datasets)/$1.parts/$1 $($1.partition) $(gnn.split)

# Without options of its own, a dataset keeps the split that came with its files.
gnn.keep_given = $(if $(gnn.split_flags),,grep -q '^use split ' $(gnn.imported) && \
	cat $(gnn.imported) >$@.part ||)

# $(call gnn.unless_present,STEP,DATASET) repeats a step whose dataset was deleted.
gnn.unless_present = $(if $(wildcard $(gnn.datasets)/$2/manifest),,\
	$(eval $(gnn.datasets)/$1.cmd: gnn.changed))

# $(call gnn.follow,STEP,DATASET) corrects the path in a manifest, if the results have been moved or
# copied. The file keeps its time, so that nothing is trained again.
gnn.path_line = path $(subst \,\\,$(realpath $(gnn.datasets)/$2))
gnn.is_moved = $(and $(wildcard $1),$(realpath $(gnn.datasets)/$2),\
	$(if $(findstring $(strip $(gnn.path_line)) dataset ,$(strip $(file <$1))),,yes))
define gnn.relocate
$1.line := $$(gnn.path_line)
.PHONY: $1.moved
gnn.located: $1.moved
$1.moved:
	@{ head -n 1 $1 && printf '%s\n' $$(call gnn.quote,$$($1.line)) && tail -n +3 $1; } >$1.part
	@touch -r $1 $1.part && mv $1.part $1
endef
gnn.relocate_if_moved = $(if $(gnn.is_moved),$(eval $(gnn.relocate)))
gnn.follow = $(call gnn.relocate_if_moved,$(gnn.datasets)/$1.manifest,$2)

define gnn.prepare
$(call gnn.step,$(gnn.datasets)/$1.import,$(gnn.import_command),$(gnn.import_inputs))
$(call gnn.step,$(gnn.datasets)/$1.split,$(gnn.split_command),\
	$(gnn.imported) $(call gnn.named,$(gnn.split_flags)))
$(call gnn.step,$(gnn.datasets)/$1.partition,$(gnn.partition_command),$(gnn.split))
$(call gnn.step,$(gnn.datasets)/$1.blocks,gnn-blocks $(gnn.partitioned),$(gnn.partitioned))
$(call gnn.unless_present,$1.import,$1)
$(call gnn.unless_present,$1.partition,$1.parts/$1)
$(call gnn.follow,$1.import,$1)
$(call gnn.follow,$1.split,$1)
$(call gnn.follow,$1.partition,$1.parts/$1)
$(if $($1.blocks),$(call gnn.follow,$1.blocks,$(if $($1.partition),$1.parts/)$1))
endef

$(gnn.datasets)/%.split.manifest: $(gnn.datasets)/%.split.cmd
	$(call gnn.keep_given,$*) $(gnn.run) $($(<:.cmd=.command)) >$@.part
	@mv $@.part $@

$(gnn.datasets)/%.manifest: $(gnn.datasets)/%.cmd
	@$(if $(filter %.partition,$*),mkdir -p $(dir $(@:.partition.manifest=.parts)/$*))
	$(gnn.run) $($(<:.cmd=.command)) >$@.part
	@mv $@.part $@

# Runs. A model's name, up to any dash, is its --model unless its options have one.

gnn.train_flags = $(TRAIN_FLAGS) $($1.train) $($2.train) $($1.$2.train) $(EXTRA_FLAGS)
gnn.kind = $(if $(filter --model --model=%,$(gnn.train_flags)),,--model $(word 1,$(subst -, ,$2)))
gnn.stem = $(gnn.out)/runs/$1/$2/$3
gnn.train_command = gnn-train --json --profile --resume -o $(gnn.stem).model \
	$(gnn.kind) $(gnn.train_flags) --seed $3 $(gnn.prepared)
gnn.train = $(call gnn.step,$(gnn.stem),$(gnn.train_command),\
	$(gnn.prepared) $(call gnn.named,$(gnn.train_flags)))

# A log goes on with its checkpoint, less any line that a full disk cut short. With exec, a signal
# that make passes on reaches the trainer, which then writes its checkpoint.
$(gnn.out)/runs/%.log $(gnn.out)/runs/%.model: $(gnn.out)/runs/%.cmd
	@rm -f $(<:.cmd=.log) && { test -e $(<:.cmd=.model.ckpt) || rm -f $(<:.cmd=.part); }
	@test ! -e $(<:.cmd=.part) || sed -i '$${/}$$/!d;}' $(<:.cmd=.part)
	exec env $(gnn.run) $($(<:.cmd=.command)) >>$(<:.cmd=.part)
	@mv $(<:.cmd=.part) $(<:.cmd=.log)

# The report.

gnn.report_command = gnn-report --format markdown --plot $(gnn.out)/report.svg $(REPORT_FLAGS)

%/report.md %/report.svg: %/report.cmd $(gnn.runs:=.model)
	@$($(gnn.out)/report.command) $(gnn.runs:=.log) >$*/report.part
	@mv $*/report.part $*/report.md && cat $*/report.md

# Declaring the steps reads the variables, so one that is set later would be silently ignored.

gnn.settings = $(SEEDS) $(OUT) $(REPORT_FLAGS) $(IMPORT_FLAGS) $(SPLIT_FLAGS) \
	$(foreach d,$(DATASETS),$d $(foreach part,files import split partition blocks,$($d.$(part))) \
	$(foreach m,$(MODELS),$m $(call gnn.train_flags,$d,$m)))
gnn.declared := $(gnn.settings)
gnn.warn_if_late = $(if $(call gnn.differ,$(gnn.declared),$(gnn.settings)),\
	$(warning warning: variables that are set after including gnnmill.mk are ignored; move them up))

$(strip $(foreach d,$(DATASETS),$(call gnn.prepare,$d)))
$(strip $(foreach d,$(DATASETS),$(foreach m,$(MODELS),$(foreach s,$(gnn.seeds),\
	$(call gnn.train,$d,$m,$s)))))
$(call gnn.step,$(gnn.out)/report,$(gnn.report_command),$(gnn.runs:=.log))

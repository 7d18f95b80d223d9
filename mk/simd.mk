# The CPU plugins, the best first. A plugin's ukernels/ folders are built once for each of its ISAS,
# and any dot/ once for each of its DOT_ISAS. The code that chooses among them is built for the baseline.
CPU_PLUGINS := $(if $(filter x86_64,$(ARCH)),x86) $(if $(filter aarch64,$(ARCH)),neon) portable
CPU_PLUGIN := $(firstword $(CPU_PLUGINS))

ISAS_x86 := avx2 avx512
DOT_ISAS_x86 := avxvnni avx512vnni
ISAS_neon := armv8
DOT_ISAS_neon := dotprod i8mm
HALF_SOURCES := plugins/neon/ukernels/gemm_f16.c
# The micro-kernels for tensors of halves: neon's own, and those that it shares with float32.
OWN_HALF_TENSOR_SOURCES := $(patsubst %,plugins/neon/halves/%.c,eltwise gemm reduce)
HALF_TENSOR_SOURCES := $(OWN_HALF_TENSOR_SOURCES) plugins/neon/depthwise/floats.c \
	plugins/simd/ukernels/dwconv/depthwise.c plugins/simd/ukernels/move/blend.c
# Further builds of some matrix products, for particular Arm cores.
VARIANTS_neon := pairs paired a53 a55
PRODUCTS_pairs := dot/gemm_i8
PRODUCTS_paired := dot/gemm_i8
PRODUCTS_a53 := gemm_f32 gemm_i16
PRODUCTS_a55 := gemm_f32 dot/gemm_i8 dot/lowbit_i8
ISAS_portable := baseline $(if $(filter arm%,$(ARCH)),armv7)

FLAGS_avx2 := -mavx2 -mfma -mbmi -mbmi2
FLAGS_avxvnni := $(FLAGS_avx2) -mavxvnni
FLAGS_avx512 := $(FLAGS_avx2) -mavx512f -mavx512bw -mavx512dq -mavx512vl
FLAGS_avx512vnni := $(FLAGS_avx512) -mavx512vnni
FLAGS_armv8 := -march=armv8-a
FLAGS_dotprod := -march=armv8.2-a+dotprod
FLAGS_i8mm := -march=armv8.2-a+dotprod+i8mm -DNEON_MATRICES
FLAGS_fp16 := -march=armv8.2-a+fp16 -DNEON_HALVES
FLAGS_halves := -march=armv8.2-a+fp16 -DNEON_HALF_TENSORS
FLAGS_halves_a55 := $(FLAGS_halves) -mtune=cortex-a55 -DNEON_CORTEX_A55
FLAGS_pairs := $(FLAGS_armv8) -DNEON_PAIRS
FLAGS_paired := $(FLAGS_i8mm) -DNEON_PAIRED_ROWS
FLAGS_a53 := $(FLAGS_armv8) -mtune=cortex-a53 -DNEON_CORTEX_A53
FLAGS_a55 := $(FLAGS_dotprod) -mtune=cortex-a55 -DNEON_CORTEX_A55
# The x87 unit rounds twice, and alters integers that pass through it as floats.
FLAGS_baseline := $(if $(filter i%86,$(ARCH)),-msse2 -mfpmath=sse)
# gcc calls floats in NEON unsafe, since it flushes denormals, as plait does anyway. All else that the
# flag allows is forbidden again.
FLAGS_armv7 := -march=armv7-a -mfpu=neon $(if $(CLANG),,-funsafe-math-optimizations \
	-fno-associative-math -fno-reciprocal-math -fsigned-zeros -ftrapping-math)

# clang otherwise optimises a tile's loops before it inlines them and learns their bounds, which
# leaves the sums in memory and the kernels several times slower.
UKERNEL_FLAGS := $(if $(CLANG),-mllvm -enable-module-inliner)

CPU_BASE_SOURCES := $(addprefix base/,affinity.c core_mix.c pages.c system/cores.c)
ukernels_of =  $(call sources,plugins/simd/ukernels plugins/$(1)/ukernels)
in_dot = $(foreach file,$(1),$(if $(findstring /dot/,$(file)),$(file)))

# $(call ukernel_rules,PLUGIN,ISA,SOURCES)
define ukernel_rules
$(BUILD)/obj/plugins/%.$(2).o: plugins/%.c
	@mkdir -p $$(@D)
	$$(COMPILE) -Iplugins/$(1) -DISA=$(2) $(UKERNEL_FLAGS) $(FLAGS_$(2)) -c $$< -o $$@
OBJECTS_$(1) += $(patsubst %.c,$(BUILD)/obj/%.$(2).o,$(3))
endef

# $(call cpu_plugin_rules,PLUGIN,UKERNEL_SOURCES). Besides those, only the vtable is built for each.
define cpu_plugin_rules
$(foreach isa,$(ISAS_$(1)),$(eval $(call ukernel_rules,$(1),$(isa), \
	$(filter-out $(call in_dot,$(2)) $(HALF_SOURCES),$(2)))))
$(foreach isa,$(DOT_ISAS_$(1)),$(eval $(call ukernel_rules,$(1),$(isa),$(call in_dot,$(2)))))
$(BUILD)/obj/plugins/simd/plugin.$(1).o: plugins/simd/plugin.c
	@mkdir -p $$(@D)
	$$(COMPILE) -DCPU_PLUGIN='"$(1)"' \
		-DCPU_RANK=PLAIT_RANK_$(if $(filter portable,$(1)),PORTABLE,NATIVE) -c $$< -o $$@
OBJECTS_$(1) += $(BUILD)/obj/plugins/simd/plugin.$(1).o $(call objects,$(CPU_BASE_SOURCES) \
	$(filter-out $(2) $(OWN_HALF_TENSOR_SOURCES) plugins/simd/plugin.c, \
		$(call sources,plugins/simd plugins/$(1))))
$(call plugin,$(1)): $$(OBJECTS_$(1))
endef
$(eval $(call ukernel_rules,neon,fp16,$(HALF_SOURCES)))
$(eval $(call ukernel_rules,neon,halves,$(HALF_TENSOR_SOURCES)))
$(eval $(call ukernel_rules,neon,halves_a55,plugins/neon/halves/gemm.c))
$(foreach isa,$(VARIANTS_neon),$(eval $(call ukernel_rules,neon,$(isa), \
	$(PRODUCTS_$(isa):%=plugins/simd/ukernels/gemm/%.c))))
$(eval $(call ukernel_rules,neon,a53,plugins/neon/ukernels/gemm_nonzero.c))
$(foreach name,$(CPU_PLUGINS),$(eval $(call cpu_plugin_rules,$(name),$(call ukernels_of,$(name)))))
CPU_OBJECTS := $(OBJECTS_$(CPU_PLUGIN))

# These are called for each short row, and would otherwise read their arguments as vectors, which
# waits for the caller's stores.
$(foreach name,reduce/reduce move/move move/transpose,$(foreach isa,$(ISAS_x86) $(ISAS_neon), \
	$(BUILD)/obj/plugins/simd/ukernels/$(name).$(isa).o)): PART_FLAGS += -fno-tree-slp-vectorize
# One schedule serves every core, since those that run out of order hardly care.
$(BUILD)/obj/plugins/neon/depthwise/%.o: PART_FLAGS += -Iplugins/neon -mtune=cortex-a53 \
	$(if $(CLANG),,-fno-schedule-insns -fno-tree-ter)
$(BUILD)/obj/plugins/neon/depthwise/dots.o: PART_FLAGS += $(FLAGS_dotprod)
$(BUILD)/obj/plugins/x86/amx/%.o: PART_FLAGS += -Iplugins/x86 $(FLAGS_avx512vnni) -mamx-tile \
	-mamx-int8 -mamx-bf16
$(BUILD)/obj/plugins/portable/isa.o: PART_FLAGS += $(FLAGS_baseline)

# These only lower operators.
$(call objects,$(call sources,plugins/simd/builder plugins/simd/fusion) \
	$(addprefix plugins/simd/ops/,conv/table.c conv/transposed.c eltwise/collect.c eltwise/emit.c \
	eltwise/nodes.c norm/composite.c rnn/layer.c) $(addprefix plugins/simd/schedule/,compile.c lower.c memory.c)): PART_FLAGS += $(C_SMALL)

# Plain loops, which -O2 would not vectorise.
$(call objects,$(addprefix plugins/simd/ops/,eltwise/wide.c matmul/batch_matmul.c \
	move/accumulate.c move/slices.c) plugins/simd/matmul/long_sums.c): \
	PART_FLAGS += $(if $(SANITIZE),,-O3)

PLUGINS += $(CPU_PLUGINS)
all: $(CPU_PLUGINS:%=$(PLUGIN_DIR)/%.so)

# The suites in tests/plugins/common are for the best plugin. If that is not portable, files of the same
# names in tests/plugins/portable build them again.
CPU_SUITES := cpu_convolution_test.c cpu_products_test.c cpu_extents_test.c cpu_safety_test.c cpu_values_test.c \
	ukernels_test.c
ifeq ($(CPU_PLUGIN),portable)
TESTS_LEFT_OUT += $(CPU_SUITES:%=tests/plugins/common/%)
else ifdef CROSS
# These take a minute under an emulator.
TESTS_LEFT_OUT += $(addprefix tests/plugins/portable/,cpu_convolution_test.c cpu_extents_test.c \
	cpu_safety_test.c)
endif
$(BUILD)/obj/tests/plugins/portable/%.o: CPU_PLUGIN := portable
$(BUILD)/obj/tests/plugins/portable/vector_test.o: PART_FLAGS += -Iplugins/portable $(FLAGS_baseline)

UKERNEL_HARNESS := $(BUILD)/tests/plugins/common/ukernels_test
UKERNEL_CHECKS := $(call objects,$(call sources,tests/plugins/common/ukernels))
$(UKERNEL_HARNESS): $(CPU_OBJECTS) $(UKERNEL_CHECKS)
$(BUILD)/tests/plugins/neon/cores_test: $(CPU_OBJECTS)
$(BUILD)/tests/plugins/portable/ukernels_test: $(OBJECTS_portable) $(UKERNEL_CHECKS)

.PHONY: bench-kernels
bench-kernels: $(UKERNEL_HARNESS) ## Check and time each CPU kernel on operands in cache
	@KERNEL_TIMES=1 $(EMULATOR) $<

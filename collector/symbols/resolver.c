// SPDX-License-Identifier: MIT
/*
 * Builds a callstack from the inside out: the kernel's frames, and then the user's. Each address
 * is named once and has its CFI read once, and each list of addresses is built once. So where it
 * can, the quick unwinder first turns a copied stack into such a list.
 */
#include "symbols/resolver.h"

#include <stdlib.h>

#include "symbols/frames.h"
#include "symbols/unwind.h"

#define MAX_CACHED_STACKS 8192

/* What is known of one address in a file. */
struct user_frame {
	struct named_frame named;
	const struct rs_convention *abi; /* for which the rule was made; NULL until one has been */
	struct unwind_rule rule;
};

/* A callstack under construction. Frames come innermost first, and fill the array from its end. */
struct builder {
	struct resolver *resolver;
	struct frame *frames[MAX_FRAMES];
	size_t first; /* the index of the outermost frame so far */
	bool has_root; /* a user frame was a root, so nothing of interest is missing */
	const struct mapping *mapping; /* of the last user frame, and most often of the next too */
};

static void init_store(struct resolver *resolver)
{
	callstacks_init(&resolver->store);
	map_init(&resolver->kernel_frames);
	map_init(&resolver->user_frames);
	map_init(&resolver->stacks);
}

static void destroy_store(struct resolver *resolver)
{
	callstacks_destroy(&resolver->store);
	map_destroy_and_free(&resolver->kernel_frames);
	map_destroy_and_free(&resolver->user_frames);
	map_destroy(&resolver->stacks);
	quick_unwinder_clear(&resolver->quick);
}

void resolver_init(struct resolver *resolver, struct binaries *binaries, struct functions *kernel)
{
	*resolver = (struct resolver){ .binaries = binaries, .kernel = kernel };
	spaces_init(&resolver->spaces);
	init_store(resolver);
}

void resolver_destroy(struct resolver *resolver)
{
	destroy_store(resolver);
	spaces_destroy(&resolver->spaces);
}

void resolver_reset(struct resolver *resolver)
{
	destroy_store(resolver);
	init_store(resolver);
}

void resolver_take_late_tables(struct resolver *resolver)
{
	if (!resolver->binaries || resolver->late_loads == resolver->binaries->late_loads)
		return;
	resolver->late_loads = resolver->binaries->late_loads;
	map_destroy_and_free(&resolver->user_frames);
	map_destroy(&resolver->stacks);
	quick_unwinder_clear(&resolver->quick);
	map_init(&resolver->user_frames);
	map_init(&resolver->stacks);
}

static ALWAYS_INLINE const struct named_frame *kernel_frame(struct resolver *resolver,
							    uint64_t address)
{
	struct named_frame *named = map_get(&resolver->kernel_frames, MAX(address, 1),
					    sizeof(*named));

	if (unlikely(!named->frame))
		*named = name_kernel_frame(&resolver->store,
					   functions_caller(resolver->kernel, address)->name);
	return named;
}

static COLD struct user_frame *new_user_frame(struct resolver *resolver,
					      const struct mapping *mapping, uint64_t offset,
					      uint64_t key)
{
	struct user_frame *frame = map_get(&resolver->user_frames, key, sizeof(*frame));

	frame->named = name_user_frame(&resolver->store, binaries_load(resolver->binaries, mapping),
				       mapping, offset);
	return frame;
}

static ALWAYS_INLINE struct user_frame *user_frame(struct resolver *resolver,
						   const struct mapping *mapping, uint64_t address)
{
	const uint64_t offset = address - mapping->start + mapping->offset;
	const uint64_t key = (mapping->file->key ^ offset) | UINT64_C(1) << 63; /* never 0 */
	struct user_frame *frame = map_find(&resolver->user_frames, key)->pointer;

	if (likely(frame))
		return frame;
	return new_user_frame(resolver, mapping, offset, key);
}

/* It leaves the array of frames as it is, since clearing that would cost more than a stack. */
static void builder_init(struct builder *builder, struct resolver *resolver)
{
	static const struct mapping no_mapping;

	if (resolver->binaries)
		binaries_trim(resolver->binaries);
	builder->resolver = resolver;
	builder->first = MAX_FRAMES;
	builder->has_root = false;
	builder->mapping = &no_mapping;
}

static void add_frame(struct builder *builder, struct frame *frame)
{
	if (builder->first)
		builder->frames[--builder->first] = frame;
}

/* Adds a frame such as "[cut]", which stands for frames that we do not have. */
static void add_placeholder(struct builder *builder, const char *name)
{
	add_frame(builder, callstacks_plain_frame(&builder->resolver->store, NO_IMAGE, name));
}

static struct callstack *builder_finish(struct builder *builder)
{
	if (builder->first == MAX_FRAMES)
		add_placeholder(builder, FRAME_UNKNOWN);
	return callstacks_stack(&builder->resolver->store, builder->frames + builder->first,
				MAX_FRAMES - builder->first);
}

/* A 64-bit collector can read only its own vDSO, which is not that of a 32-bit process. */
static bool is_compat_vdso(const struct mapping *mapping)
{
	return UINTPTR_MAX > UINT32_MAX && mapping->end <= UINT32_MAX &&
	       !strcmp(mapping->file->path, VDSO_PATH);
}

/* Sets builder->mapping to that of @address. Returns the address without any signature, or 0. */
static NOINLINE uint64_t find_mapping(struct builder *builder, const struct space *space,
				      enum rs_abi abi, uint64_t address)
{
	static const uint8_t arm64_va_bits[] = { 48, 47, 42, 39 };
	const struct mapping *mapping = space_find(space, address);

	/* Pointer authentication signs the bits above the address, whose width we must guess. */
	for (size_t i = 0; !mapping && abi == RS_ABI_ARM64 && i < ARRAY_SIZE(arm64_va_bits); i++) {
		address &= (UINT64_C(1) << arm64_va_bits[i]) - 1;
		mapping = space_find(space, address);
	}
	if (!mapping || is_compat_vdso(mapping))
		return 0;
	builder->mapping = mapping;
	return address;
}

/*
 * Adds the frame at *@pc, and turns that into an address within the frame's instruction. Returns
 * NULL, having added nothing, if no known file is mapped there.
 */
static ALWAYS_INLINE struct user_frame *add_user_frame(struct builder *builder,
						       const struct space *space, enum rs_abi abi,
						       uint64_t *pc, bool is_exact)
{
	struct user_frame *frame;

	if (abi == RS_ABI_ARM)
		*pc &= ~UINT64_C(1); /* the Thumb bit */
	/* A return address may lie in the next function, but the byte before it is in the call. */
	if (!is_exact)
		--*pc;
	if (unlikely(*pc < builder->mapping->start || *pc >= builder->mapping->end)) {
		*pc = find_mapping(builder, space, abi, *pc);
		if (!*pc)
			return NULL;
	}
	frame = user_frame(builder->resolver, builder->mapping, *pc);
	add_frame(builder, frame->named.frame);
	builder->has_root |= frame->named.is_root;
	return frame;
}

/* Adds the frames that the module found by frame pointers. Returns whether those are all. */
static bool add_listed_frames(struct builder *builder, const struct raw_stack *raw,
			      const struct space *space)
{
	const rs_u64 *frames = raw->words + raw->fields.kernel_count;

	for (size_t i = 0; i < raw->fields.user_count; i++) {
		const bool is_innermost = i == 0;
		uint64_t pc = frames[i];

		if (add_user_frame(builder, space, raw->fields.abi, &pc, is_innermost))
			continue;
		/* A return address of 0 is the proper end. Any other unknown one is garbage. */
		if (!is_innermost)
			return frames[i] == 0;
		/* Code from a JIT has no file, but its frame pointer may still lead on. */
		add_placeholder(builder, FRAME_UNKNOWN);
	}
	return !(raw->fields.flags & RS_USER_STACK_IS_CUT);
}

static bool is_user_probe(const struct raw_stack *raw)
{
	return raw->fields.kind == RS_STACK_PROBE && !raw->fields.kernel_count;
}

/* Returns the rule of @frame, which has just been added, and whose instruction is at @pc. */
static ALWAYS_INLINE const struct unwind_rule *rule_of(const struct builder *builder,
						       struct user_frame *frame, uint64_t pc,
						       const struct rs_convention *abi)
{
	if (unlikely(frame->abi != abi)) {
		frame->rule = unwind_rule_at(builder->resolver->binaries, builder->mapping, pc,
					     abi);
		frame->abi = abi;
	}
	return &frame->rule;
}

/* Steps out of that @frame. */
static ALWAYS_INLINE enum unwind_result step(const struct builder *builder,
					     const struct space *space, struct user_frame *frame,
					     uint64_t pc, struct unwind_state *state)
{
	const enum unwind_result result = unwind_by_rule(rule_of(builder, frame, pc, state->abi),
							 state);

	if (likely(result != UNWIND_NO_RULE))
		return result;
	return unwind_by_binary(builder->resolver->binaries, space, builder->mapping, pc, state);
}

/* Unwinds the copied stack, and adds its frames. Returns whether it reached the outermost. */
static NOINLINE bool add_unwound_frames(struct builder *builder, const struct raw_stack *raw,
					const struct space *space)
{
	const rs_u64 *words = raw->words + raw->fields.kernel_count;
	const enum rs_abi abi = raw->fields.abi;
	struct unwind_state state = {
		.abi = rs_convention(abi),
		.pc = words[0],
		.pc_is_exact = true,
		.stack = raw->copy,
		.stack_size = raw->fields.copied,
	};
	bool uses_frame_records = false;

	memcpy(state.regs, words + 1, (raw->fields.user_count - 1) * sizeof(uint64_t));
	state.stack_address = state.regs[state.abi->sp];

	for (size_t depth = 0; depth < RS_MAX_USER_FRAMES; depth++) {
		/* A function that has made a call has a frame, so its caller's must lie higher. */
		const uint64_t lowest_sp = state.regs[state.abi->sp] + !state.pc_is_exact;
		enum unwind_result result = UNWIND_NO_RULE;
		uint64_t pc = state.pc;
		struct user_frame *frame = add_user_frame(builder, space, abi, &pc,
							  state.pc_is_exact);

		if (unlikely(!frame)) {
			if (depth)
				return state.pc == 0;
			add_placeholder(builder, FRAME_UNKNOWN);
		} else if (unlikely(!depth && is_user_probe(raw))) {
			result = unwind_from_entry(&state);
		} else if (likely(!uses_frame_records)) {
			result = step(builder, space, frame, pc, &state);
		}

		if (unlikely(result == UNWIND_NO_RULE) && abi == RS_ABI_ARM64) {
			uses_frame_records = true;
			result = unwind_by_frame_record(&state);
		}
		if (unlikely(result != UNWIND_STEPPED))
			return result == UNWIND_OUTERMOST;
		if (unlikely(state.regs[state.abi->sp] < lowest_sp))
			return false;
	}
	return false;
}

static void add_user_frames(struct builder *builder, const struct raw_stack *raw,
			    const struct space *space)
{
	bool is_complete;

	if (raw->fields.flags & RS_STACK_HAS_REGISTERS)
		is_complete = add_unwound_frames(builder, raw, space);
	else
		is_complete = add_listed_frames(builder, raw, space);
	if (!is_complete && !builder->has_root)
		add_placeholder(builder, FRAME_CUT);
}

static void add_kernel_frames(struct builder *builder, const struct raw_stack *raw)
{
	/* A stack that was taken in a tracepoint starts with the tracing's own frames. */
	bool skips = raw->fields.kind != RS_STACK_CPU && raw->fields.kind != RS_STACK_PROBE;

	for (size_t i = 0; i < raw->fields.kernel_count; i++) {
		const struct named_frame *named = kernel_frame(builder->resolver, raw->words[i]);

		if (!named->is_tracing)
			skips = false;
		if (!skips)
			add_frame(builder, named->frame);
		if (raw->fields.irq_context && named->is_root)
			return;
	}
	if (raw->fields.flags & RS_STACK_IS_CUT)
		add_placeholder(builder, FRAME_CUT);
}

/* Not inlined, so that a hit in the cache does not set up the builder's large frame. */
static NOINLINE struct callstack *build_stack(struct resolver *resolver,
					      const struct raw_stack *raw,
					      const struct space *space)
{
	struct builder builder;

	builder_init(&builder, resolver);
	add_kernel_frames(&builder, raw);
	if (raw->fields.irq_context)
		add_placeholder(&builder, FRAME_INTERRUPT);
	else if (raw->fields.user_count)
		add_user_frames(&builder, raw, space);
	return builder_finish(&builder);
}

static COLD struct map_entry *cache_insert(struct resolver *resolver, uint64_t key)
{
	if (resolver->stacks.count == MAX_CACHED_STACKS) {
		map_destroy(&resolver->stacks);
		map_init(&resolver->stacks);
	}
	return map_insert(&resolver->stacks, key);
}

/*
 * Returns the cache's entry for a stack; its pointer is NULL if the stack is new. @hash covers all
 * but the @addresses on which the callstack depends.
 */
static ALWAYS_INLINE struct map_entry *cache_entry(struct resolver *resolver,
						   const rs_u64 *addresses, size_t count,
						   uint64_t hash)
{
	struct map_entry *entry;

	for (size_t i = 0; i < count; i++)
		hash = ((hash << 29 | hash >> 35) ^ addresses[i]) * HASH_MULTIPLIER;
	hash |= 1; /* a map's key must not be 0 */
	entry = map_find(&resolver->stacks, hash);
	if (likely(entry->key))
		return entry;
	return cache_insert(resolver, hash);
}

/* Returns the callstack of @raw, which has only addresses. */
static ALWAYS_INLINE struct callstack *resolve_listed(struct resolver *resolver,
						      const struct raw_stack *raw,
						      const struct space *space)
{
	struct map_entry *entry;
	uint64_t hash;

	memcpy(&hash, &raw->fields, sizeof(hash));
	hash *= UINT64_C(0xbf58476d1ce4e5b9);
	if (space && raw->fields.user_count)
		hash += space->version;
	entry = cache_entry(resolver, raw->words,
			    (size_t)raw->fields.kernel_count + raw->fields.user_count, hash);
	if (!entry->pointer)
		entry->pointer = build_stack(resolver, raw, space);
	return entry->pointer;
}

/* The context of find_rule(). */
struct rule_search {
	struct resolver *resolver;
	const struct space *space;
	enum rs_abi abi;
};

static const struct unwind_rule *find_rule(void *context, uint64_t pc, bool is_exact)
{
	const struct rule_search *search = context;
	struct user_frame *frame;
	struct builder builder;

	builder_init(&builder, search->resolver);
	frame = add_user_frame(&builder, search->space, search->abi, &pc, is_exact);
	if (!frame)
		return NULL;
	return rule_of(&builder, frame, pc, rs_convention(search->abi));
}

/* Returns the callstack of @raw, which has registers and a copy. */
static NOINLINE struct callstack *resolve_copied(struct resolver *resolver,
						 const struct raw_stack *raw,
						 const struct space *space)
{
	struct rule_search search = { resolver, space, raw->fields.abi };
	rs_u64 words[RS_MAX_KERNEL_FRAMES + RS_MAX_USER_FRAMES];
	struct raw_stack listed = { .fields = raw->fields, .tgid = raw->tgid, .words = words };
	struct quick_result quick = { 0 };

	if (space && !is_user_probe(raw))
		quick = quick_unwind(&resolver->quick, raw, space->version, find_rule, &search,
				     words + raw->fields.kernel_count);
	/* The result of the full unwinder depends on the whole copy, so it cannot be cached. */
	if (!quick.count)
		return build_stack(resolver, raw, space);

	if (raw->fields.kernel_count)
		memcpy(words, raw->words, raw->fields.kernel_count * sizeof(*words));
	listed.fields.flags &= ~(RS_STACK_HAS_REGISTERS | RS_USER_STACK_IS_CUT);
	if (quick.is_cut)
		listed.fields.flags |= RS_USER_STACK_IS_CUT;
	listed.fields.user_count = quick.count;
	listed.fields.copied = 0;
	return resolve_listed(resolver, &listed, space);
}

struct callstack *resolve_stack(struct resolver *resolver, const struct raw_stack *raw)
{
	const struct space *space = spaces_of(&resolver->spaces, raw->tgid);

	if (raw->fields.flags & RS_STACK_HAS_REGISTERS)
		return resolve_copied(resolver, raw, space);
	return resolve_listed(resolver, raw, space);
}

struct callstack *resolve_caller(struct resolver *resolver, uint32_t tgid, uint64_t address)
{
	const struct space *space = spaces_of(&resolver->spaces, tgid);
	struct map_entry *entry;
	struct builder builder;
	uint64_t hash = 0;

	if (space)
		hash = space->version;
	else if (!tgid)
		hash = 1; /* tells the kernel from a process whose mappings we do not know */
	entry = cache_entry(resolver, &(rs_u64){ address }, 1, hash);
	if (entry->pointer)
		return entry->pointer;

	builder_init(&builder, resolver);
	/* The ABI is unknown. arm64's rule strips a signature, and spares a mapped address. */
	if (tgid)
		add_user_frame(&builder, space, RS_ABI_ARM64, &address, false);
	else
		add_frame(&builder, kernel_frame(resolver, address)->frame);
	entry->pointer = builder_finish(&builder);
	return entry->pointer;
}

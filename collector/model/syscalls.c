// SPDX-License-Identifier: MIT
/* Decodes system calls, with the collector's copy of the table in uapi/syscall_table.h. */
#include "model/syscalls.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>

#include "base/suggest.h"
#include "uapi/syscall_table.h"

#define PREFIX "sys_"

/* Returns the row of @call, or NULL if it has none. */
static const struct rs_syscall_row *row_of(uint16_t call)
{
	unsigned int count;
	const struct rs_syscall_row *rows = rs_syscall_table(&count);

	return call < count ? &rows[call] : NULL;
}

struct call_name syscall_name(uint16_t call)
{
	const struct rs_syscall_row *row = row_of(call);
	struct call_name name;

	if (row)
		snprintf(name.text, sizeof(name.text), PREFIX "%s", rs_syscall_name(row));
	else if (call == SYSCALL_UNNAMED)
		snprintf(name.text, sizeof(name.text), PREFIX "unknown");
	else
		snprintf(name.text, sizeof(name.text), PREFIX "%u", call & ~RS_CALL_UNKNOWN);
	return name;
}

int syscall_find(const char *name)
{
	if (strncasecmp(name, PREFIX, strlen(PREFIX)) != 0)
		return -1;
	for (uint16_t call = 0; row_of(call); call++)
		if (!strcasecmp(rs_syscall_name(row_of(call)), name + strlen(PREFIX)))
			return call;
	return -1;
}

const char *syscall_shape(const char *name)
{
	const int call = syscall_find(name);

	if (call < 0)
		return "";
	return row_of((uint16_t)call)->shape;
}

const char *syscall_nearest(const char *name)
{
	struct suggestion suggestion = suggestion_for(name + strlen(PREFIX));

	for (uint16_t call = 0; row_of(call); call++)
		suggestion_consider(&suggestion, rs_syscall_name(row_of(call)));
	return suggestion.best;
}

uint16_t syscall_of_number(enum rs_abi abi, int64_t number)
{
	for (uint16_t call = 0; abi < RS_ABIS && number >= 0 && row_of(call); call++)
		if (rs_syscall_number(row_of(call), abi) == number)
			return call;
	return (uint16_t)(RS_CALL_UNKNOWN | number);
}

enum rs_abi abi_of_machine(const char *machine)
{
	static const char *const prefixes[RS_ABIS] = {
		[RS_ABI_X86_64] = "x86_64",   [RS_ABI_I386] = "i686", [RS_ABI_X32] = "x32",
		[RS_ABI_ARM64] = "aarch64",   [RS_ABI_ARM] = "arm",   [RS_ABI_RISCV64] = "riscv64",
		[RS_ABI_RISCV32] = "riscv32",
	};
	enum rs_abi abi = 0;

	while (abi < RS_ABIS && !text_starts_with(text_of(machine), prefixes[abi]))
		abi++;
	return abi;
}

static bool is_one_of(uint16_t call, const char *const *names)
{
	const struct rs_syscall_row *row = row_of(call);

	return row && matches_any(rs_syscall_name(row), names);
}

bool syscall_never_returns(uint16_t call)
{
	return is_one_of(call, (const char *const[]){ "exit", "exit_group", NULL });
}

bool syscall_forks(uint16_t call)
{
	return is_one_of(call, (const char *const[]){ "clone", "clone3", "fork", "vfork", NULL });
}

bool syscall_is_sigreturn(uint16_t call)
{
	const struct rs_syscall_row *row = row_of(call);

	/* This is asked of each call that fails, so the quick test of the shape comes first. */
	return row && row->shape[0] == '!' && strstr(rs_syscall_name(row), "sigreturn");
}

HOT void syscall_details(struct call_details *details, const struct event *entry)
{
	const struct rs_syscall *fields = entry->fields;
	const struct rs_syscall_row *row = row_of(fields->call);
	const char *shape = row ? row->shape : "";
	const size_t count = MIN(MIN(fields->arg_count, RS_MAX_ARGS),
				 entry->text_size / sizeof(int64_t));
	struct text rest = { entry->text + count * sizeof(int64_t),
			     entry->text_size - count * sizeof(int64_t) };

	details->arg_count = count;
	for (size_t i = 0; i < count; i++) {
		details->args[i] = (int64_t)event_word(entry, i);
		/* After a 64-bit argument, the letters no longer match a 32-bit ABI's registers. */
		if (*shape == 'l' || !*shape)
			continue;
		/* A descriptor is an int, so extend its sign: AT_FDCWD must read as -100. */
		if (*shape == 'f' || *shape == 'd' || *shape == 'm')
			details->args[i] = (int32_t)details->args[i];
		shape++;
	}

	for (details->operand_count = 0; rest.size && details->operand_count < RS_OPERANDS;
	     details->operand_count++) {
		details->folders[details->operand_count] = text_split(&rest, '\0');
		details->names[details->operand_count] = text_split(&rest, '\0');
	}
}

HOT struct text path_join(char *to, struct text folder, struct text name)
{
	/*
	 * The kernel gave @folder, so it has no symbolic links and ".." can remove its last step. A
	 * step of @name might be a link, so any ".." after one is kept.
	 */
	bool is_exact = folder.size && folder.start[0] == '/';
	size_t size = MIN(folder.size, RS_MAX_PATH - 1);

	name.size = MIN(name.size, RS_MAX_PATH - 1);
	if (!name.size)
		return folder;
	if (!size || name.start[0] == '/')
		return name;

	memcpy(to, folder.start, size);
	if (text_is(folder, "/"))
		size = 0;
	while (name.size) {
		const struct text step = text_split(&name, '/');

		if (!step.size || text_is(step, "."))
			continue;
		if (is_exact && text_is(step, "..")) {
			const char *slash = memrchr(to, '/', size);

			size = slash ? (size_t)(slash - to) : 0;
			continue;
		}
		is_exact = false;
		to[size++] = '/';
		memcpy(to + size, step.start, step.size);
		size += step.size;
	}
	if (!size)
		return text_of("/");
	return (struct text){ to, size };
}

/* These errors are the kernel's own and are not in <errno.h>, but a tracer sees them. */
#define ERESTARTSYS 512
#define ERESTARTNOINTR 513
#define ERESTARTNOHAND 514
#define ENOIOCTLCMD 515
#define ERESTART_RESTARTBLOCK 516
#define ENOTSUPP 524

bool is_restart(int64_t result)
{
	return result == -ERESTARTSYS || result == -ERESTARTNOINTR || result == -ERESTARTNOHAND ||
	       result == -ERESTART_RESTARTBLOCK;
}

const char *errno_name(int64_t result)
{
	/* clang-format off */
#define E(name) { name, #name }
	static const struct {
		int number;
		const char *name;
	} names[] = {
		E(EPERM), E(ENOENT), E(EAGAIN), E(ESRCH), E(EINTR), E(EIO), E(ENXIO), E(E2BIG),
		E(ENOEXEC), E(EBADF), E(ECHILD), E(ENOMEM), E(EACCES), E(EFAULT), E(ENOTBLK), E(EBUSY),
		E(EEXIST), E(EXDEV), E(ENODEV), E(ENOTDIR), E(EISDIR), E(EINVAL), E(ENFILE), E(EMFILE),
		E(ENOTTY), E(ETXTBSY), E(EFBIG), E(ENOSPC), E(ESPIPE), E(EROFS), E(EMLINK), E(EPIPE),
		E(EDOM), E(ERANGE), E(EDEADLK), E(ENAMETOOLONG), E(ENOLCK), E(ENOSYS), E(ENOTEMPTY),
		E(ELOOP), E(ENOMSG), E(EIDRM), E(ECHRNG), E(EL2NSYNC), E(EL3HLT), E(EL3RST), E(ELNRNG),
		E(EUNATCH), E(ENOCSI), E(EL2HLT), E(EBADE), E(EBADR), E(EXFULL), E(ENOANO), E(EBADRQC),
		E(EBADSLT), E(EBFONT), E(ENOSTR), E(ENODATA), E(ETIME), E(ENOSR), E(ENONET), E(ENOPKG),
		E(EREMOTE), E(ENOLINK), E(EADV), E(ESRMNT), E(ECOMM), E(EPROTO), E(EMULTIHOP),
		E(EDOTDOT), E(EBADMSG), E(EOVERFLOW), E(ENOTUNIQ), E(EBADFD), E(EREMCHG), E(ELIBACC),
		E(ELIBBAD), E(ELIBSCN), E(ELIBMAX), E(ELIBEXEC), E(EILSEQ), E(ERESTART), E(ESTRPIPE),
		E(EUSERS), E(ENOTSOCK), E(EDESTADDRREQ), E(EMSGSIZE), E(EPROTOTYPE), E(ENOPROTOOPT),
		E(EPROTONOSUPPORT), E(ESOCKTNOSUPPORT), E(EOPNOTSUPP), E(EPFNOSUPPORT),
		E(EAFNOSUPPORT), E(EADDRINUSE), E(EADDRNOTAVAIL), E(ENETDOWN), E(ENETUNREACH),
		E(ENETRESET), E(ECONNABORTED), E(ECONNRESET), E(ENOBUFS), E(EISCONN), E(ENOTCONN),
		E(ESHUTDOWN), E(ETOOMANYREFS), E(ETIMEDOUT), E(ECONNREFUSED), E(EHOSTDOWN),
		E(EHOSTUNREACH), E(EALREADY), E(EINPROGRESS), E(ESTALE), E(EUCLEAN), E(ENOTNAM),
		E(ENAVAIL), E(EISNAM), E(EREMOTEIO), E(EDQUOT), E(ENOMEDIUM), E(EMEDIUMTYPE),
		E(ECANCELED), E(ENOKEY), E(EKEYEXPIRED), E(EKEYREVOKED), E(EKEYREJECTED), E(EOWNERDEAD),
		E(ENOTRECOVERABLE), E(ERFKILL), E(EHWPOISON), E(ERESTARTSYS), E(ERESTARTNOINTR),
		E(ERESTARTNOHAND), E(ENOIOCTLCMD), E(ERESTART_RESTARTBLOCK), E(ENOTSUPP),
	};
#undef E
	/* clang-format on */

	for (size_t i = 0; result < 0 && i < ARRAY_SIZE(names); i++)
		if (result == -names[i].number)
			return names[i].name;
	return NULL;
}

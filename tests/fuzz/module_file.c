// SPDX-License-Identifier: MIT
/* The input is read as ringside.ko, and as a kernel's configuration. */
#include "fuzz.h"
#include "system/kernel_info.h"
#include "system/module_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct input_file file = as_file(data, size);
	char *text = as_string(data, size);
	struct module_file module;
	char *refusal = module_file_read(&module, file.path);

	if (!refusal) {
		assert(strlen(module.release) < sizeof(module.release));
		free(module_file_check_release(&module));
		refusal = module_file_check_signature(&module, "module.sig_enforce");
		assert(module.is_signed == !refusal);
	}
	assert(!config_has(text, "NET") || strstr(text, "CONFIG_NET=y"));
	free(refusal);
	free(text);
	close(file.fd);
	return 0;
}

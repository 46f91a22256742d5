// SPDX-License-Identifier: MIT
/* What a board does just before it is reset. */
#include <glob.h>
#include <ringside/trace.h>
#include <sys/mman.h>

#include "workload.h"

/* The registers of the i6300esb watchdog, for which not every test kernel has a driver. */
#define PCI_ID 0x25ab8086
#define CONFIG_REGISTER 0x60
#define LOCK_REGISTER 0x68
enum { FIRST_STAGE = 0, SECOND_STAGE = 4, RELOAD = 12 };

static int open_in(const char *folder, const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), "%s%s", folder, name);
	return (int)MUST(open(path, O_RDWR));
}

static const char *find_watchdog(void)
{
	static glob_t devices;

	glob("/sys/bus/pci/devices/*/", 0, NULL, &devices);
	for (size_t i = 0; i < devices.gl_pathc; i++) {
		uint32_t id;

		MUST(read(open_in(devices.gl_pathv[i], "config"), &id, sizeof(id)));
		if (id == PCI_ID)
			return devices.gl_pathv[i];
	}
	errx(1, "there is no watchdog");
}

/* Returns @address, which may then be written once. */
static volatile void *unlock(char *registers, int address)
{
	*(volatile uint16_t *)(registers + RELOAD) = 0x80;
	*(volatile uint16_t *)(registers + RELOAD) = 0x86;
	return registers + address;
}

/* SECONDS: starts the watchdog, which nobody feeds. */
static void start_watchdog(char **arguments)
{
	const char *device = find_watchdog();
	const int config = open_in(device, "config");
	const uint32_t ticks = (uint32_t)number(arguments[0]) << 9;
	char *registers;
	uint32_t address;

	MUST(write(open_in(device, "enable"), "1", 1));
	MUST(pread(config, &address, sizeof(address), 0x10));
	registers = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, open_in(device, "resource0"),
			 0);
	if (registers == MAP_FAILED)
		err(1, "mmap");
	registers += address & 0xff0;
	MUST(pwrite(config, &(uint16_t){ 3 }, 2, CONFIG_REGISTER));
	*(volatile uint32_t *)unlock(registers, FIRST_STAGE) = ticks;
	*(volatile uint32_t *)unlock(registers, SECOND_STAGE) = ticks;
	*(volatile uint16_t *)unlock(registers, RELOAD) = 0x100;
	MUST(pwrite(config, "\2", 1, LOCK_REGISTER));
}

/*
 * FILE TEXT: as the real-time thread "pumpd", waits for a line of input, logs the wall clock and
 * makes a marker. Then it writes TEXT to FILE.
 */
static void last_words(char **arguments)
{
	const int fd = (int)MUST(open(arguments[0], O_WRONLY));
	char byte;

	MUST(prctl(PR_SET_NAME, "pumpd"));
	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }));
	MUST(read(STDIN_FILENO, &byte, 1));
	dprintf(STDOUT_FILENO, "%d %lld", getpid(), now());
	dprintf(STDOUT_FILENO, " %lld\n", read_clock(CLOCK_REALTIME));
	ringside_instant("last words");
	MUST(write(fd, arguments[1], strlen(arguments[1])));
}

/* FILE: makes the markers m0, m1 and so on for ever. FILE's size says how many have been made. */
static void count_markers(char **arguments)
{
	const int log = (int)MUST(open(arguments[0], O_WRONLY | O_CREAT, 0644));
	char name[32];

	for (long serial = 0;; serial++) {
		if (serial % 20 == 0)
			MUST(ftruncate(log, serial));
		snprintf(name, sizeof(name), "m%ld", serial);
		ringside_instant(name);
	}
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{ "watchdog", 1, start_watchdog },
		{ "last-words", 2, last_words },
		{ "count", 1, count_markers },
		{ 0 },
	};

	return run_mode(modes, argc, argv);
}

// SPDX-License-Identifier: GPL-2.0-only
/* A thermal zone, "gadget", and a fan whose state is a tenth of that zone's degrees. */
#include <linux/thermal.h>
#include <linux/version.h>

#include "gadget.h"

static struct thermal_zone_device *zone;
static struct thermal_cooling_device *fan;
static int millidegrees;

static int get_temp(struct thermal_zone_device *device, int *temperature)
{
	*temperature = READ_ONCE(millidegrees);
	return 0;
}

static int get_max_state(struct thermal_cooling_device *device, unsigned long *state)
{
	*state = 20;
	return 0;
}

static int get_cur_state(struct thermal_cooling_device *device, unsigned long *state)
{
	*state = READ_ONCE(millidegrees) / 10000;
	return 0;
}

static int set_cur_state(struct thermal_cooling_device *device, unsigned long state)
{
	return 0;
}

static struct thermal_zone_device_ops zone_ops = { .get_temp = get_temp };
static const struct thermal_cooling_device_ops fan_ops = {
	.get_max_state = get_max_state,
	.get_cur_state = get_cur_state,
	.set_cur_state = set_cur_state,
};

void gadget_heat(unsigned long temperature)
{
	WRITE_ONCE(millidegrees, temperature);
	if (zone)
		return;
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 6, 0)
	zone = thermal_tripless_zone_device_register("gadget", NULL, &zone_ops, NULL);
#else
	zone = thermal_zone_device_register("gadget", 0, 0, NULL, &zone_ops, NULL, 0, 0);
#endif
	fan = thermal_cooling_device_register("gadget-fan", NULL, &fan_ops);
	BUG_ON(IS_ERR(zone) || IS_ERR(fan));
}

void gadget_remove_thermal(void)
{
	if (!zone)
		return;
	thermal_cooling_device_unregister(fan);
	thermal_zone_device_unregister(zone);
}

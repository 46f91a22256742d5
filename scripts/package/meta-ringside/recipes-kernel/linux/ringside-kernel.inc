# SPDX-License-Identifier: MIT
# For any kernel recipe that merges fragments. A vendor's bbappend can require this file.
FILESEXTRAPATHS:prepend := "${RINGSIDE_LAYER}/recipes-kernel/linux/files:"

# Adding a layer should change nothing by itself, so this waits for the distro feature.
SRC_URI += "${@bb.utils.contains('DISTRO_FEATURES', 'ringside', 'file://ringside.cfg', '', d)}"

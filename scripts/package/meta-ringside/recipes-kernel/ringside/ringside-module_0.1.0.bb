# SPDX-License-Identifier: MIT
SUMMARY = "Whole-system tracer that writes Perfetto traces: the kernel module"
LICENSE = "GPL-2.0-only"
LIC_FILES_CHKSUM = "file://LICENSES/GPL-2.0-only.txt;md5=b234ee4d69f5fce4486a80fdaf4a4263"

inherit module

RINGSIDE_FILES = "Kbuild module"
require ringside.inc

MAKE_TARGETS = "module"

RPROVIDES:${PN} += "kernel-module-ringside"

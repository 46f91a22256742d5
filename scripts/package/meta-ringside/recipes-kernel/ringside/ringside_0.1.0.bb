# SPDX-License-Identifier: MIT
SUMMARY = "Whole-system tracer that writes Perfetto traces: the collector"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://LICENSES/MIT.txt;md5=f9267a37659fa687653af3e81f958ffe"

DEPENDS = "libnl protobuf-c protobuf-c-native"

inherit bash-completion pkgconfig ptest systemd useradd

RINGSIDE_FILES = "collector include module/uapi proto docs/ringside.1 \
                  scripts/package/60-ringside.rules scripts/package/ringside.bash \
                  scripts/package/systemd"
require ringside.inc
SRC_URI += "file://run-ptest"

# Kirkstone and langdale have no recipe for libtraceevent.
PACKAGECONFIG ??= "zlib libdw \
    ${@bb.utils.contains_any('LAYERSERIES_CORENAMES', 'kirkstone langdale', '', 'traceevent', d)}"
PACKAGECONFIG[zlib] = "WITH_ZLIB=yes,WITH_ZLIB=no,zlib"
PACKAGECONFIG[libdw] = "WITH_LIBDW=yes,WITH_LIBDW=no,elfutils,libdw"
PACKAGECONFIG[babeltrace] = "WITH_BABELTRACE=yes,WITH_BABELTRACE=no,babeltrace2"
PACKAGECONFIG[jansson] = "WITH_JANSSON=yes,WITH_JANSSON=no,jansson"
PACKAGECONFIG[traceevent] = "WITH_TRACEEVENT=yes,WITH_TRACEEVENT=no,libtraceevent"

EXTRA_OEMAKE = "${PACKAGECONFIG_CONFARGS} WITH_TRACECMD=no \
                BINDIR=${bindir} INCLUDEDIR=${includedir} \
                DATADIR=${datadir} UDEVDIR=${nonarch_base_libdir}/udev \
                UNITDIR=${systemd_system_unitdir}"

SYSTEMD_SERVICE:${PN} = "ringside-boot.service ringside-flight.service ringside-recover.service"
SYSTEMD_AUTO_ENABLE = "disable"

# 'make clean' would also clean a module, against the build machine's kernel.
CLEANBROKEN = "1"

do_compile() {
	oe_runmake collector
}

do_install() {
	oe_runmake install DESTDIR=${D}
	# A read-only root needs this, to mount storage for the units' files on.
	install -d ${D}${localstatedir}/lib/ringside
}

# The udev rule opens the marker device to this group.
USERADD_PACKAGES = "${PN}"
GROUPADD_PARAM:${PN} = "--system ringside"

FILES:${PN} += "${systemd_system_unitdir}/ringside-storage.service"

RRECOMMENDS:${PN} = "kernel-module-ringside"
RDEPENDS:${PN}-ptest += "kernel-module-ringside"

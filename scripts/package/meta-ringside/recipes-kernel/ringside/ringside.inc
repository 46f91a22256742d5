# SPDX-License-Identifier: MIT
# Files are unpacked into ${BP}, which is the default S of every release.
FILESEXTRAPATHS:prepend := "${RINGSIDE_SOURCE}:"

def ringside_files(names):
    return " ".join("file://%s;subdir=${BP}" % name for name in names.split())

SRC_URI = "${@ringside_files('Makefile LICENSES ' + d.getVar('RINGSIDE_FILES'))}"

# SPDX-License-Identifier: MIT
"""Builds ringside for Debian's kernels, boots them in QEMU, and reads the traces."""

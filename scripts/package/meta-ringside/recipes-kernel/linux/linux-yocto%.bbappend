# SPDX-License-Identifier: MIT
require ringside-kernel.inc

# SPDX-License-Identifier: MIT
"""What the Makefile says when it cannot build, and what it installs."""
import re

import pytest

from boards import altered_headers, assert_says
from harness import build
from harness.host import JOBS, PROJECT, Failure, run

pytestmark = pytest.mark.only("6.12", "5.10", "latest")


def make_error(*arguments):
    with pytest.raises(Failure) as failure:
        run("make", "-s", *arguments)
    return str(failure.value).split(" failed:\n", 1)[1]


def test_a_kernel_without_tracepoints_or_netlink(kernel, tmp_path):
    source = tmp_path / "source"
    build.copy_module_source(source)
    for option, words in ("TRACEPOINTS", ["CONFIG_FTRACE=y", "CONFIG_ENABLE_DEFAULT_TRACERS=y"]), \
                         ("NET", ["CONFIG_NET=y"]):
        tree = altered_headers(kernel, tmp_path / option, {
            "include/config/auto.conf": (f"\nCONFIG_{option}=y\n", "\n"),
            "include/generated/autoconf.h": (f"#define CONFIG_{option} 1\n", "")})
        arguments = "-C", source, f"KDIR={tree}", *kernel.kbuild_variables
        errors = make_error("-j4", *arguments, "module")
        assert_says(errors, *words)
        assert errors.count("ringside: ") == 1 and "error:" not in errors
        assert "CONFIG_" not in run("make", "-s", *arguments, "clean")


def test_kernels_that_cannot_have_the_module(kernel, tmp_path):
    source = tmp_path / "source"
    build.copy_module_source(source)
    for variables, words in [(["VERSION=4", "PATCHLEVEL=19"], "Linux 4.19, and the module needs"),
                             (["CONFIG_CPU_CACHE_VIVT=y"], "VIVT caches")]:
        errors = make_error("-C", source, "module", f"KDIR={kernel.headers}",
                            *kernel.kbuild_variables, *variables)
        assert words in errors and errors.count("ringside: ") == 1
        assert not list(source.rglob("*.result"))


@pytest.mark.long
def test_symbols_that_the_kernel_has_trimmed(kernel, tmp_path):
    source = tmp_path / "source"
    # Debian's 5.10 lacks the script that tracks a trimmed kernel's exports. The module has none.
    trimmed = "CONFIG_TRIM_UNUSED_KSYMS=y", "cmd_gen_ksymdeps="
    build.make_module(kernel, source, *trimmed)
    tree = altered_headers(kernel, tmp_path / "headers", {
        "Module.symvers": ("\tfor_each_kernel_tracepoint\t", "\tsomething_else\t")})
    errors = make_error(JOBS, "-C", source, "module", f"KDIR={tree}", *kernel.kbuild_variables,
                        *trimmed)
    assert_says(errors, f"Add {source}/ringside.symbols to", "CONFIG_UNUSED_KSYMS_WHITELIST")
    assert "undefined!" not in errors
    assert (source / "ringside.symbols").read_text() == "for_each_kernel_tracepoint\n"


def test_the_module_leaves_the_shared_per_cpu_area_alone(kernel):
    sections = run("readelf", "--section-headers", "--wide", build.module(kernel))
    assert ".text" in sections and "percpu" not in sections


def test_a_broken_toolchain_is_not_taken_for_an_old_kernel(kernel, tmp_path):
    build.copy_module_source(tmp_path)
    errors = make_error("-C", tmp_path, "module", f"KDIR={kernel.headers}",
                        *kernel.kbuild_variables, "KCFLAGS=-mcpu=cortex-a53 -mthumb")
    assert_says(errors, "-mthumb", "cannot compile against this kernel's headers", "CROSS_COMPILE")
    assert not list(tmp_path.rglob("detected.h"))


def test_other_mistakes(kernel, tmp_path):
    build.copy_module_source(tmp_path)
    assert_says(make_error("-C", tmp_path, "module", "KDIR=/missing"), "no kernel build tree")
    assert_says(make_error("-C", tmp_path, "modules_install", f"KDIR={kernel.headers}",
                           f"DESTDIR={tmp_path}/root"), "make module")
    assert_says(make_error("-C", tmp_path, "collector", "WITH_ZLIB=maybe"), "neither yes nor no")
    assert_says(make_error("-C", tmp_path, "dist"), "no git checkout")
    assert_says(make_error("-C", PROJECT, "collector", f"BUILD={tmp_path}", "PKG_CONFIG=false"),
                "libnl-genl-3-dev", "WITH_ZLIB=no")


@pytest.mark.only("6.12")
def test_install_and_uninstall(kernel, tmp_path):
    root = tmp_path / "a root"

    def make(target):
        build.make_programs(build.label_of(kernel), target, *build.cross_variables(kernel),
                            "PREFIX=/opt/rs", f"DESTDIR={root}")
        return {str(file.relative_to(root)): file.stat().st_mode & 0o777
                for file in root.rglob("*") if file.is_file()}

    assert make("install") == {
        "opt/rs/bin/ringside": 0o755, "opt/rs/share/man/man1/ringside.1": 0o644,
        "opt/rs/share/bash-completion/completions/ringside": 0o644,
        "opt/rs/lib/udev/rules.d/60-ringside.rules": 0o644,
        "opt/rs/lib/systemd/system/ringside-boot.service": 0o644,
        "opt/rs/lib/systemd/system/ringside-flight.service": 0o644,
        "opt/rs/lib/systemd/system/ringside-recover.service": 0o644,
        "opt/rs/lib/systemd/system/ringside-storage.service": 0o644,
        **{f"opt/rs/include/ringside/{header.name}": 0o644
           for header in PROJECT.glob("include/ringside/*")}}
    assert make("uninstall") == {}


def test_every_package_has_the_sources_version():
    [version] = re.findall(r'RS_VERSION "(.*)"', (PROJECT / "module/uapi/version.h").read_text())
    assert f'PACKAGE_VERSION="{version}"' in (PROJECT / "dkms.conf").read_text()
    assert (PROJECT / "debian/changelog").read_text().startswith(f"ringside ({version})")
    assert {recipe.name for recipe in PROJECT.glob("scripts/package/**/*.bb")} == \
        {f"ringside_{version}.bb", f"ringside-module_{version}.bb"}

# SPDX-License-Identifier: MIT
"""The Yocto layer, as far as it can be tried without BitBake."""
import hashlib
import re
import shutil

import pytest

from boards import OWN_MODULES, SLEEP, assert_recorded_sleep, install
from harness.guest import Guest, Machine
from harness.host import JOBS, PROJECT, run

RECIPES = PROJECT / "scripts/package/meta-ringside/recipes-kernel/ringside"


def variable(recipe, name):
    [file] = RECIPES.glob(f"{recipe}_*.bb")
    return re.search(rf'^{name} = "([^"]*)"', file.read_text(), re.M)[1].replace("\\\n", "").split()


def unpack(recipe, to):
    """Copies only the files that the recipe fetches."""
    for name in "Makefile", "LICENSES", *variable(recipe, "RINGSIDE_FILES"):
        (to / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (PROJECT / name).is_dir() else shutil.copy)(PROJECT / name, to / name)


@pytest.mark.parametrize("recipe", ["ringside", "ringside-module"])
def test_the_licences_have_the_recipes_checksums(recipe):
    [licence] = variable(recipe, "LIC_FILES_CHKSUM")
    name, digest = re.fullmatch(r"file://(.*);md5=(.*)", licence).groups()
    assert hashlib.md5((PROJECT / name).read_bytes()).hexdigest() == digest


@pytest.mark.long
@pytest.mark.only("6.12-tiny")
def test_the_module_builds_as_module_bbclass_builds_it(kernel, load, tmp_path):
    """The kernel signs what it installs, as with CONFIG_MODULE_SIG_ALL in an image."""
    source, image = tmp_path / "source", tmp_path / "image"
    unpack("ringside-module", source)
    prefix, modules = kernel.cross_prefix, image / "lib/modules" / kernel.release
    make = ("env", "-u", "CFLAGS", "-u", "CPPFLAGS", "-u", "CXXFLAGS", "-u", "LDFLAGS", "ARCH=x86",
            f"CROSS_COMPILE={prefix}", f"KBUILD_OUTPUT={kernel.headers}", "LOCALVERSION=",
            "make", JOBS, f"KERNEL_SRC={kernel.source}", f"CC={kernel.compiler} -fuse-ld=bfd",
            f"LD={prefix}ld.bfd", f"OBJCOPY={prefix}objcopy", f"STRIP={prefix}strip",
            f"O={kernel.headers}", "KBUILD_EXTRA_SYMBOLS=")
    log = run(*make, f"KERNEL_PATH={kernel.source}", f"KERNEL_VERSION={kernel.release}",
              f"AR={prefix}ar", *variable("ringside-module", "MAKE_TARGETS"), cwd=source)
    log += run(*make, "DEPMOD=echo", f"MODLIB={modules}", f"INSTALL_FW_PATH={image}/lib/firmware",
               "modules_install", cwd=source)
    assert "warning:" not in log and (source / "Module.symvers").exists()
    [module] = image.rglob("*.ko")
    assert module == modules / "updates/ringside.ko"

    with Guest(Machine(kernel, arguments="module.sig_enforce=1")) as guest:
        assert_recorded_sleep(load(guest.run(f"""
            {OWN_MODULES}; {install(guest.share(module))}
            ringside record -- {SLEEP}
        """)))


@pytest.mark.long
def test_the_collectors_recipe_fetches_all_that_it_installs(tmp_path):
    unpack("ringside", tmp_path / "source")
    for source, image in (tmp_path / "source", "from-recipe"), (PROJECT, "from-checkout"):
        run("make", "-s", JOBS, "-C", source, "install", "CFLAGS=-O0", f"BUILD={tmp_path}/build",
            f"DESTDIR={tmp_path / image}")
    assert sorted(run("find", cwd=tmp_path / "from-recipe").split()) == \
        sorted(run("find", cwd=tmp_path / "from-checkout").split())


@pytest.mark.only("6.12", "6.12-armhf", "6.12-tiny")
def test_the_ptest_passes_and_can_fail(guest):
    ptest = guest.share(RECIPES / "files/run-ptest")
    assert [line[:5] for line in guest.run(ptest).out.splitlines()] == ["PASS:"] * 5
    job = guest.run(f"rmmod ringside; {ptest} || echo status $?; insmod /ringside.ko")
    assert job.out.count("FAIL: ") == 5 and job.out.endswith("status 1\n")

import os
import re
from pathlib import Path

import pytest
from conftest import ROOT, run


def does_the_main_job(binary):
    assert '"verified":true' in run(binary, *"add --n 1000000 --block 256 --json".split())
    run(binary, "brighten-image", ROOT / "assets/dusk.png", "-o", "bright.png", "--verify")
    run(binary, "brighten-image", "bright.png", "-o", "bright.tif")
    run(binary, "brighten-image", "bright.tif", "-o", "bright.webp")


def test_the_tarball_runs_where_it_is_moved_with_its_own_libraries(prefix):
    does_the_main_job(prefix / "bin/cudakit")
    for binary in prefix / "bin/cudakit", prefix / "lib/libcudakit.so":
        for name, path in re.findall(r"(\S+) => (.*)", run("ldd", binary)):
            assert path.startswith(str(prefix)) or re.match(
                r"lib(c|m|gcc_s|stdc\+\+)\.so", name
            ), name
    assert (prefix / "share/doc/cudakit/LICENSE").exists()


def test_the_deb_declares_its_libraries_and_no_cuda(packages):
    deb = next(packages.glob("*.deb"))
    depends = run("dpkg-deb", "--field", deb, "Depends")
    assert "libspdlog" in depends and "libjpeg" in depends and "cuda" not in depends
    assert all(loaded in depends for loaded in ["libtiff6", "libheif1", "liblcms2-2"])
    assert all(
        loaded in depends for loaded in ["libisal2", "libmuparser2v5", "libzip4", "libzstd1"]
    )
    run("dpkg-deb", "--extract", deb, ".")
    assert not list(Path().rglob("libspdlog*.so*"))
    does_the_main_job("usr/bin/cudakit")


def test_the_library_exports_only_its_interface(prefix):
    names = run(
        "nm", "-DC", "--defined-only", "--just-symbols", prefix / "lib/libcudakit.so"
    ).splitlines()
    headers = "".join(header.read_text() for header in (prefix / "include/cudakit").iterdir())
    functions = [name for name in names if not re.search(r"cudakit::(Error$|Session::)", name)]
    assert sorted(name.split("(")[0] for name in functions) == sorted(
        "cudakit::" + name for name in re.findall(r"^Report (\w+)\(", headers, re.MULTILINE)
    )


def test_the_installed_pages_link_to_installed_files(prefix):
    pages = list((prefix / "share/doc/cudakit").rglob("*.md"))
    links = [(page, to) for page in pages for to in re.findall(r"\]\(([^)#]+)", page.read_text())]
    assert links and not [to for page, to in links if not (page.parent / to).exists()]


def run_the_example(*options, **environment):
    environment = os.environ | environment
    run("cmake", "-S", ROOT / "examples", "-B", ".", "-G", "Ninja", *options, env=environment)
    run("cmake", "--build", ".", env=environment)
    assert run("./example").startswith("2.5 on ")


def test_the_example_builds_against_the_package_with_no_nvcc(prefix):
    run_the_example(f"-DCMAKE_PREFIX_PATH={prefix}", PATH="/usr/bin:/bin")
    assert "CUDA_COMPILER" not in Path("CMakeCache.txt").read_text()


def test_the_example_builds_through_fetchcontent():
    run("git", "init", "--bare", "--initial-branch=main", "origin.git")
    run("git", "-C", "origin.git", "fetch", "--update-shallow", ROOT, "HEAD:main")
    url = Path("origin.git").absolute().as_uri()
    run_the_example(f"-DCUDAKIT_URL={url}", "-DCUDAKIT_CUDA=OFF", "-DCUDAKIT_HOST_SIMD=ON")


def test_the_man_page_is_clean_and_has_every_option(prefix):
    source = prefix / "share/man/man1/cudakit.1"
    page = run("sh", "-c", 'groff -man -ww -Tascii -P-cbou "$0" 2>warnings', source)
    assert Path("warnings").read_text() == ""
    for name in "add", "brighten-image", "sweep":
        for option in re.findall(r"--[a-z-]+", run(prefix / "bin/cudakit", name, "--help")):
            assert option in page


def typed_into(shell, setup, line):
    """Shells complete only on a terminal, so this types the line, a tab and a return."""
    script = """zmodload zsh/zpty; zpty z $1
    zpty -w z "$2; cudakit() { echo; echo got: \\$@; }"
    zpty -w z "$3"$'\\t'; zpty -w z exit
    while zpty -r z line; do [[ $line == got:* ]] && echo $line; done; true"""
    return run("zsh", "-fc", script, "zsh", shell, setup, line, timeout=60)


def bash_offers(prefix, line):
    file = prefix / "share/bash-completion/completions/cudakit"
    return typed_into("bash --norc", f"unset HISTFILE; source '{file}'", line)


def zsh_offers(prefix, line):
    folder = prefix / "share/zsh/vendor-completions"
    return typed_into("zsh -f", f"fpath=('{folder}' $fpath); autoload compinit; compinit -uD", line)


def fish_offers(prefix, line):
    script = "source $argv[1]; complete -C $argv[2]"
    return run(
        "fish",
        "--no-config",
        "-c",
        script,
        prefix / "share/fish/vendor_completions.d/cudakit.fish",
        line,
    )


@pytest.mark.parametrize("offers", [bash_offers, fish_offers, zsh_offers])
@pytest.mark.parametrize(
    "line,expected",
    [
        ("bri", "brighten-image"),
        ("reduce --skip-n", "--skip-nan"),
        ("add --kernel gr", "grid-stride"),
        ("add --kernel=gr", "--kernel=grid-stride"),
        ("reduce --op sum,mea", "sum,mean"),
        ("sweep add --kernels=simple,gr", "simple,grid-stride"),
        ("brighten-image --out-dir=my", "my-folder"),
        ("add -o my-fi", "my-file"),
        ("--ver", "--version"),
        ("sweep red", "reduce"),
        ("sweep add --blo", "--block"),
    ],
)
def test_completions(prefix, offers, line, expected):
    os.mkdir("my-folder")
    Path("my-file").touch()
    assert expected in offers(prefix, "cudakit " + line)

"""Builds the Docker image from this checkout and a Moses that is already compiled. Needs only the standard library."""

import argparse
import hashlib
import io
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import urllib.request
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

RELEASE = "https://www.statmt.org/moses/RELEASE-4.0/binaries/ubuntu-16.04.tgz"
PROGRAMS = ("moses", "build_binary", "lmplz")
HERE = Path(__file__).resolve().parent
_SOURCES = ("pyproject.toml", "constraints.txt", "CMakeLists.txt", "README.md", "LICENSE")
_PACKAGES = ("moses_ext", "sentctx", "tuning")
_LABEL = "moses-ext.context"
_ELF_MACHINES = {62: "linux/amd64", 183: "linux/arm64"}
_MACH_O_MAGICS = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


class BuildError(Exception):
    pass


def check_sum(archive: Path, sha256: str | None, name: str) -> None:
    with archive.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if not sha256:
        print(f"{name} has the SHA-256 {found}. Give it as MOSES_SHA256 to have it checked.", file=sys.stderr)
    elif found != sha256.strip().lower():
        raise BuildError(f"{name} has the SHA-256 {found}, not {sha256}. Nothing was taken from it.")


def downloaded(url: str, cache: Path, sha256: str | None) -> Path:
    """An archive with the wrong checksum is not kept."""
    path = cache / f"moses-{hashlib.sha256(url.encode()).hexdigest()[:8]}.tar"
    if path.is_file():
        check_sum(path, sha256, f"{path}, the earlier download of {url},")
        return path
    print(f"Downloading {url} to {path}", file=sys.stderr)
    cache.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache) as folder:
        try:
            partial, _ = urllib.request.urlretrieve(url, Path(folder) / "archive")
        except (OSError, HTTPException) as error:
            raise BuildError(
                f"Cannot download {url} ({error}). Name a folder, an archive or an image with MOSES_FROM."
            ) from None
        check_sum(Path(partial), sha256, url)
        if not tarfile.is_tarfile(partial):
            raise BuildError(f"{url} is not a tar archive.")
        Path(partial).replace(path)
    return path


def unpack_programs(archive: Path, out: Path) -> None:
    """Fill `out` with bin/, and with lib/ from the shared libraries in the lib/ beside Moses's folder.

    Files are taken under their bare names, so no path in the archive is ever followed.
    """
    try:
        with tarfile.open(archive) as tar:
            members = {PurePosixPath(member.name): member for member in tar if not member.isdir()}
            found = [path for path in members if path.name == "moses"]
            if not found:
                raise BuildError(f"There is no `moses` program in {archive}. It must hold binaries, not source code.")
            folder = min(found, key=lambda path: (path.parent.name != "bin", len(path.parts))).parent
            wanted = {
                "bin": [folder / name for name in PROGRAMS if folder / name in members],
                "lib": [path for path in members if path.parent == folder.parent / "lib" and ".so" in path.suffixes],
            }
            for kind, paths in wanted.items():
                (out / kind).mkdir(parents=True)
                for path in paths:
                    if content := tar.extractfile(members[path]):
                        (out / kind / path.name).write_bytes(content.read())
                        (out / kind / path.name).chmod(0o755)
    except (tarfile.TarError, EOFError, KeyError) as error:
        raise BuildError(f"{archive} is not a whole tar archive ({error}).") from None


def gather_moses(source: str, out: Path, cache: Path, sha256: str | None = None) -> None:
    """Fill `out` with bin/ and lib/ from a folder, an archive, an address or image:NAME."""
    script = (HERE / "gather.sh").read_text()
    if source.startswith(("http://", "https://")):
        # gather.sh is not for a download: its ldd may run the program that it is given.
        unpack_programs(downloaded(source, cache, sha256), out)
        return
    path = Path(source)
    if not source.startswith("image:") and not path.exists():
        raise BuildError(f"There is no folder or archive {source}. For a Docker image, write image:{source}.")
    if sha256 and not path.is_file():
        raise BuildError(f"MOSES_SHA256 goes with an archive or an address, and {source} is neither.")
    if sha256:
        check_sum(path, sha256, source)
    if source.startswith("image:"):
        options = ["--rm", "--network=none", "--user=0", "--entrypoint=sh"]
        run_gather([engine_program(), "run", *options, "--", source.removeprefix("image:"), "-c", script], source, out)
    elif path.is_file():
        with TemporaryDirectory() as unpacked:
            unpack_programs(path, Path(unpacked))
            run_gather(["sh", "-c", script, "gather", unpacked], source, out)
            shutil.copytree(Path(unpacked) / "lib", out / "lib", dirs_exist_ok=True)
    else:
        run_gather(["sh", "-c", script, "gather", str(path.absolute())], source, out)


def run_gather(command: list[str], source: str, out: Path) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE)
    if done.returncode:
        raise BuildError(f"Cannot take Moses from {source}.")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as tar:
        for kind in ("bin", "lib"):
            (out / kind).mkdir(parents=True)
        for member in tar:
            if member.isfile() and (content := tar.extractfile(member)):
                path = out / ("bin" if member.name.startswith("bin/") else "lib") / PurePosixPath(member.name).name
                path.write_bytes(content.read())


def platform_flags(moses: Path, flags: list[str]) -> list[str]:
    """The image must be for Moses's processor, whatever the host's. A platform among `flags` stands."""
    with moses.open("rb") as file:
        header = file.read(20)
    if header.startswith(_MACH_O_MAGICS):
        raise BuildError("This Moses was built for macOS, and the image needs one for Linux. Name it with MOSES_FROM.")
    if not header.startswith(b"\x7fELF") or any(flag.startswith("--platform") for flag in flags):
        return []
    platform = _ELF_MACHINES.get(int.from_bytes(header[18:], "little"))
    return [f"--platform={platform}"] if platform else []


def engine_program() -> str:
    for program in ("docker", "podman"):
        if shutil.which(program):
            return program
    raise BuildError("There is no `docker` program on the PATH, nor `podman`. Install one.")


def fill_context(context: Path) -> None:
    for name in _PACKAGES:
        shutil.copytree(HERE.parent / name, context / "source" / name, ignore=shutil.ignore_patterns("__py*", "*.so"))
    for name in _SOURCES:
        shutil.copy(HERE.parent / name, context / "source")
    for name in ("Dockerfile", "entrypoint.sh"):
        shutil.copy(HERE / name, context)
    # Whatever the caller's umask, any user of the image must be able to read and run these.
    for path in context.rglob("*"):
        path.chmod(0o644 if path.is_file() and path.is_relative_to(context / "source") else 0o755)


def digest(context: Path, flags: list[str]) -> str:
    total = hashlib.sha256(shlex.join(flags).encode())
    for path in sorted(path for path in context.rglob("*") if path.is_file()):
        total.update(os.fsencode(path.relative_to(context)) + hashlib.sha256(path.read_bytes()).digest())
    return total.hexdigest()


def build(image: str, source: str, flags: list[str], cache: Path, sha256: str | None) -> None:
    engine = engine_program()
    if subprocess.run([engine, "version"], stdout=subprocess.DEVNULL).returncode:
        raise BuildError("No Docker engine answers. Start one.")
    with TemporaryDirectory() as name:
        context = Path(name)
        gather_moses(source, context / "moses", cache, sha256)
        flags = [*platform_flags(context / "moses" / "bin" / "moses", flags), *flags]
        fill_context(context)
        wanted, label = digest(context, flags), f'{{{{index .Config.Labels "{_LABEL}"}}}}'
        built = subprocess.run([engine, "image", "inspect", "--format", label, "--", image], capture_output=True)
        if built.stdout.decode().strip() == wanted:
            print(f"docker-image: {image} is up to date.", file=sys.stderr)
        elif subprocess.run([engine, "build", f"--tag={image}", f"--label={_LABEL}={wanted}", *flags, name]).returncode:
            raise BuildError("The image was not built. The cause is above.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", default="moses-ext", help="the image's name")
    parser.add_argument("--moses", default=RELEASE, help="a folder, a tar archive, its address, or image:NAME")
    parser.add_argument("--sha256", help="the checksum that the archive must have")
    parser.add_argument("--base-image", help="Debian 12 or later, or Ubuntu 24.04 or later")
    parser.add_argument("--cache", type=Path, default=Path("work"), help="the folder for a downloaded archive")
    parser.add_argument("--flags", default="", help="more options for `docker build`, split as by a shell")
    arguments = parser.parse_args()
    base = [f"--build-arg=BASE_IMAGE={arguments.base_image}"] if arguments.base_image else []
    try:
        build(
            arguments.image, arguments.moses, [*base, *shlex.split(arguments.flags)], arguments.cache, arguments.sha256
        )
    except (BuildError, OSError, ValueError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()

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


class BuildError(Exception):
    pass


def downloaded(url: str, cache: Path) -> Path:
    path = cache / f"moses-{hashlib.sha256(url.encode()).hexdigest()[:8]}.tar"
    if path.is_file():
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
        if not tarfile.is_tarfile(partial):
            raise BuildError(f"{url} is not a tar archive.")
        Path(partial).replace(path)
    return path


def unpack_programs(archive: Path, out: Path) -> None:
    """Only the programs are taken, under names of our own, so no path in the archive is ever followed."""
    try:
        with tarfile.open(archive) as tar:
            members = {PurePosixPath(member.name): member for member in tar if not member.isdir()}
            found = [path for path in members if path.name == "moses"]
            if not found:
                raise BuildError(f"There is no `moses` program in {archive}. It must hold binaries, not source code.")
            folder = min(found, key=lambda path: (path.parent.name != "bin", len(path.parts))).parent
            out.mkdir(parents=True)
            for name in PROGRAMS:
                if folder / name in members and (content := tar.extractfile(members[folder / name])):
                    (out / name).write_bytes(content.read())
                    (out / name).chmod(0o755)
    except (tarfile.TarError, EOFError, KeyError) as error:
        raise BuildError(f"{archive} is not a whole tar archive ({error}).") from None


def gather_moses(source: str, out: Path, cache: Path) -> None:
    """Fill `out` with bin/ and lib/ from a folder, an archive, an address or image:NAME."""
    script = (HERE / "gather.sh").read_text()
    with TemporaryDirectory() as unpacked:
        if source.startswith("image:"):
            options = ["--rm", "--network=none", "--user=0", "--entrypoint=sh"]
            command = ["docker", "run", *options, "--", source.removeprefix("image:"), "-c", script]
        else:
            path = downloaded(source, cache) if source.startswith(("http://", "https://")) else Path(source)
            if not path.exists():
                raise BuildError(f"There is no folder or archive {source}. For a Docker image, write image:{source}.")
            if path.is_file():
                unpack_programs(path, Path(unpacked) / "bin")
            command = ["sh", "-c", script, "gather", unpacked if path.is_file() else str(path.absolute())]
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


def build(image: str, source: str, flags: list[str], cache: Path) -> None:
    if not shutil.which("docker"):
        raise BuildError("There is no `docker` program on the PATH. Install Docker.")
    if subprocess.run(["docker", "version"], stdout=subprocess.DEVNULL).returncode:
        raise BuildError("No Docker engine answers. Start one.")
    with TemporaryDirectory() as name:
        context = Path(name)
        gather_moses(source, context / "moses", cache)
        fill_context(context)
        wanted, label = digest(context, flags), f'{{{{index .Config.Labels "{_LABEL}"}}}}'
        built = subprocess.run(["docker", "image", "inspect", "--format", label, "--", image], capture_output=True)
        if built.stdout.decode().strip() == wanted:
            print(f"docker-image: {image} is up to date.", file=sys.stderr)
        elif subprocess.run(
            ["docker", "build", f"--tag={image}", f"--label={_LABEL}={wanted}", *flags, name]
        ).returncode:
            raise BuildError("The image was not built. The cause is above.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", default="moses-ext", help="the image's name")
    parser.add_argument("--moses", default=RELEASE, help="a folder, a tar archive, its address, or image:NAME")
    parser.add_argument("--base-image", help="Debian 12 or later, or Ubuntu 24.04 or later")
    parser.add_argument("--cache", type=Path, default=Path("work"), help="the folder for a downloaded archive")
    parser.add_argument("--flags", default="", help="more options for `docker build`, split as by a shell")
    arguments = parser.parse_args()
    base = [f"--build-arg=BASE_IMAGE={arguments.base_image}"] * bool(arguments.base_image)
    try:
        build(arguments.image, arguments.moses, [*base, *shlex.split(arguments.flags)], arguments.cache)
    except (BuildError, OSError, ValueError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()

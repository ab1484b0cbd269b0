"""Replay the Dockerfile without Docker, and have the result serve episodes as a container would.

    sudo .venv/bin/python -m bench.replay_image WORK --python PREFIX --build-arg BAKE=default

A minimal Debian and the Python installed at PREFIX stand in for the base image, and each RUN runs
in a chroot. The worker then runs as the image's user, on a read-only root, in a network that has
only loopback. It needs root, debootstrap, iproute2, Java and Maven. Finished stages in WORK are
kept: delete one to build it again.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import psutil

from streams.embedded import S3Server
from tests.deploy.dockerfile import DOCKERFILE, read_stages
from tests.service.apache_kafka import ApacheKafka, jars
from tests.service.deployment import DEMO, Deployment, write_short_recording
from tests.service.workers import eventually

PYTHONS_LIBRARIES = "ca-certificates,libffi8,libreadline8,libsqlite3-0,libssl3,netbase,tzdata"
# How this machine reaches the package index and the hub.
PASSED_ON = re.compile(r"(PIP|UV)_.*INDEX.*|HF_(ENDPOINT|HUB_.*)|OMP_NUM_THREADS|(?i:.*_proxy)")
SPANISH = """Hoy hablamos del pan que se hace en casa. La masa madre necesita harina, agua y mucha
paciencia. Durante una semana hay que alimentarla todas las mañanas. Cuando huele a yogur y dobla su
tamaño, ya está lista. Después se mezcla con sal y se deja reposar toda la noche. El horno debe
estar muy caliente, y un poco de vapor ayuda a que la corteza quede crujiente."""


def run(*command):
    subprocess.run(list(map(str, command)), check=True)


def inside(root, user, environment, command, folder="/", read_only=False):
    """The command line that runs `command` in the root. Its mounts end with it."""
    mounts = ["mount --bind . .", 'cd "$PWD"']
    mounts += ["mount -t proc proc proc", "mount -t sysfs -o ro sys sys"]
    mounts += [f"mount -t tmpfs tmp {at}" for at in ["dev/shm", *["tmp", "cache"] * read_only]]
    mounts += ["mount -o remount,bind,ro ."] * read_only
    script = " && ".join([f"cd {shlex.quote(str(root))}", *mounts, 'exec "$@"'])
    users = (line.split(":") for line in (root / "etc/passwd").read_text().splitlines())
    group, home = next((fields[3], fields[5]) for fields in users if fields[2] == user)
    pairs = [f"{name}={value}" for name, value in ({"HOME": home} | environment).items()]
    enter = ["chroot", f"--userspec={user}:{group}", ".", "env", "-i", "-C", folder, *pairs]
    return ["unshare", "--mount", "sh", "-c", script, "sh", *enter, *command]


def make_base(root, python):
    run("debootstrap", "--variant=minbase", f"--include={PYTHONS_LIBRARIES}", "bookworm", root)
    added = shutil.ignore_patterns("site-packages", "test", "pip*.[0-9]", "pip", "pip3")
    shutil.copytree(python / "bin", root / "usr/local/bin", True, added, dirs_exist_ok=True)
    added = shutil.ignore_patterns("site-packages", "test")
    shutil.copytree(python / "lib", root / "usr/local/lib", True, added, dirs_exist_ok=True)
    run("chroot", root, "sh", "-c", "ldconfig && /usr/local/bin/python3 -m ensurepip --default-pip")


def build(stage, root, work):
    run("cp", "-a" if stage.parent == "base" else "-al", work / stage.parent, root)
    for name in ("etc/hosts", "etc/resolv.conf"):
        shutil.copyfile(f"/{name}", root / name)
    network = {name: value for name, value in os.environ.items() if PASSED_ON.fullmatch(name)}
    if certificates := os.environ.get("SSL_CERT_FILE"):
        shutil.copyfile(certificates, root / "run/ca.pem")
        network |= dict.fromkeys(["SSL_CERT_FILE", "PIP_CERT"], "/run/ca.pem")
    for step in stage.steps:
        print(step.word, *step.text.split(), flush=True)
        (root / step.folder[1:]).mkdir(exist_ok=True)
        if step.word == "RUN":
            command = ["sh", "-c", step.text]
            run(*inside(root, step.user, network | step.environment, command, step.folder))
        else:
            copy(step, root, work)
    for path in root.glob("models/**/*"):  # a layer is a tar file, which keeps whole seconds
        seconds = int(path.lstat().st_mtime)
        os.utime(path, (seconds, seconds), follow_symlinks=False)


def copy(step, root, work):
    *sources, target = step.text.split()
    target = root / Path(step.folder, target).relative_to("/")
    if sources[0].startswith("--from="):
        run("cp", "-al", work / sources[0].removeprefix("--from=") / sources[1][1:], target)
        return
    admitted = DOCKERFILE.with_name(".dockerignore").read_text().split()
    for source in map(DOCKERFILE.with_name, sources):
        assert f"!{source.name}" in admitted, f".dockerignore leaves out {source.name}"
        if source.is_dir():
            shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(source, target)


def serve(image, work, recipe):
    run("ip", "link", "set", "lo", "up")
    assert [name for name, link in psutil.net_if_stats().items() if link.isup] == ["lo"]
    shutil.rmtree(folder := work / "serving", ignore_errors=True)
    with ExitStack() as stack:
        kafka, s3 = stack.enter_context(ApacheKafka(folder / "kafka")), S3Server()
        s3.start()
        stack.callback(s3.stop)
        service = stack.enter_context(closing(Deployment(kafka, s3, folder, recipe=recipe)))
        ours = ("PODSUM_KAFKA_", "PODSUM_S3_", "PODSUM_RECIPE", "AWS_", "OMP_")
        settings = {k: v for k, v in service.environment.items() if k.startswith(ours)}
        command = image.entrypoint + image.command
        line = inside(work / "image", image.user, image.environment | settings, command, "/", True)
        worker = stack.enter_context(subprocess.Popen(line))
        stack.callback(worker.kill)

        clip = write_short_recording(folder / "clip.wav").read_bytes()
        demo = {"audio": DEMO / "episode.mp3", "transcript": DEMO / "episode.vtt"}
        episodes = {
            "demo": {part: service.put(f"in/{p.name}", p.read_bytes()) for part, p in demo.items()},
            "audio-alone": {"audio": service.put("in/clip.wav", clip)},
            "spanish": {"transcript": service.put("in/pan.txt", SPANISH)},
        }
        for id, inputs in episodes.items():
            service.send(id, {"id": id} | inputs)

        def finished():
            assert worker.poll() is None, "the worker stopped"
            return len(service.seen("summaries")) >= len(episodes)

        eventually(finished, "the results", patience_s=3600)
        for id in episodes:
            result = service.result(id)
            assert result["status"] == "ready", result["reason"]
            assert bool(result["trailer"]) == ("audio" in episodes[id])
            print(f"{id}: {result['summary']['text']}\n  {result['provenance']}")
        user = psutil.Process(worker.pid).uids().effective
        assert user != 0
        assert os.statvfs(f"/proc/{worker.pid}/root").f_flag & os.ST_RDONLY
        worker.terminate()
        assert worker.wait() == 0
        print(f"Served {len(episodes)} episodes as user {user}, read-only and with no network.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", type=lambda text: Path(text).resolve())
    parser.add_argument("--python", type=Path, default=Path(sys.base_prefix))
    parser.add_argument("--build-arg", action="append", default=["BAKE=default"])
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    arguments = dict(pair.split("=", 1) for pair in options.build_arg)
    stages, work = read_stages(**arguments), options.work
    if options.serve:
        serve(stages[-1], work, arguments["BAKE"].split()[0])
        return
    work.mkdir(exist_ok=True)
    for name, stage in {"base": None, **{stage.name: stage for stage in stages}}.items():
        if not (work / name).exists():
            shutil.rmtree(partial := work / "partial", ignore_errors=True)
            build(stage, partial, work) if stage else make_base(partial, options.python)
            partial.rename(work / name)
    run("du", "-sh", work / "image/opt", work / "image/models")
    jars()  # while there is a network
    run("unshare", "--net", sys.executable, "-m", __spec__.name, *sys.argv[1:], "--serve")


if __name__ == "__main__":
    main()

"""The detector on one host, the tracker on another: network namespaces joined by veth."""

import os
import shutil
import subprocess
import uuid

import pytest
from ros_replay import FRAMES, offline_tracks, write_video

# Fast DDS takes processes with one machine id for neighbours, and would use shared memory.
OWN_MACHINE = """
mount --bind "$0/shm" /dev/shm || exit
[ ! -e /etc/machine-id ] || mount --bind "$0/id" /etc/machine-id || exit
exec "$@"
"""


def ip(words):
    return subprocess.run(["ip", *words.split()], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def hosts(missing):
    if os.geteuid() or not shutil.which("ip"):
        missing("making network namespaces needs root and iproute2")
    names = [f"olnt{os.getpid()}{letter}" for letter in "ab"]
    try:
        for name in names:
            ip(f"netns add {name}")
        ip(f"-n {names[0]} link add wire type veth peer name wire netns {names[1]}")
        for number, name in enumerate(names, 1):
            ip(f"-n {name} address add 192.0.2.{number}/24 dev wire")
            ip(f"-n {name} link set lo up")
            ip(f"-n {name} link set wire up")
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def test_two_hosts_give_the_same_tracks(hosts, ros):
    network = {**os.environ, "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_LOCALHOST_ONLY": ""}
    launchers = {}
    for host in hosts:
        (ros.folder / host / "shm").mkdir(parents=True)
        (ros.folder / host / "id").write_text(uuid.uuid4().hex)
        prefix = ["ip", "netns", "exec", host, "sh", "-c", OWN_MACHINE, ros.folder / host]
        launchers[host] = {"prefix": prefix, "env": network}
        ros.wait(lambda host=host: "state UP" in ip(f"-n {host} link show wire"))
    first, second = launchers.values()

    video, out = write_video(ros.folder / "video.mp4"), ros.folder / "live.txt"
    ros.start("detector", **first)
    ros.start("tracker", max_wait=600, **second)
    camera = ros.start("camera", source=video, out=out, **first)
    assert camera.finish() == 0, camera.output

    assert out.read_text() == offline_tracks(ros, video)
    crossed = ip(f"netns exec {hosts[1]} cat /sys/class/net/wire/statistics/rx_bytes")
    assert int(crossed) > FRAMES * 320 * 240 * 3

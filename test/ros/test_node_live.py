"""The camera node and the demo on live cameras."""

import os
import signal
import time
from pathlib import Path

import pytest
from cameras import PASSWORD, free_port
from rcl_interfaces.msg import Log, ParameterEvent
from rcl_interfaces.srv import GetParameters
from vision_msgs.msg import Detection2DArray

from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.io.sources import open_source

DEMO = Path(__file__).parents[2] / "scripts" / "demo"


def test_a_stream_outlasts_a_cut_and_its_password_stays_unseen(ros, mjpeg):
    heard = [ros.listen(ParameterEvent, "/parameter_events"), ros.listen(Log, "/rosout")]
    tracks = ros.listen(Detection2DArray, "tracks")
    ros.start("detector_and_tracker")
    logs = {**os.environ, "ROS_LOG_DIR": str(ros.folder / "logs")}
    camera = ros.start("camera", source=mjpeg.address, out=ros.folder / "tracks.txt", env=logs)
    ros.wait(lambda: len(tracks) > 10)
    mjpeg.cut()
    ros.spin_until(time.monotonic() + 3)
    before = len(tracks)
    mjpeg.restore()
    ros.wait(lambda: len(tracks) > before + 10)
    client, asked = ros.node.create_client(GetParameters, "camera/get_parameters"), []
    request = GetParameters.Request(names=["source"])  # repeated, until the server knows the client
    ros.wait(lambda: any(f.done() for f in asked), lambda: asked.append(client.call_async(request)))
    (value,) = next(future for future in asked if future.done()).result().values
    assert value.string_value == f"http://127.0.0.1:{mjpeg.server_port}"
    camera.stop()
    assert "is back after" in repr(heard)
    assert " frames; tracks: " in camera.output
    logged = "".join(file.read_text() for file in (ros.folder / "logs").iterdir())
    assert "playing http://127.0.0.1" in logged
    assert PASSWORD not in camera.output + logged + repr(heard)


def test_a_live_camera_outlasts_its_tracker(ros, mjpeg):
    tracks, nodes = ros.listen(Detection2DArray, "tracks"), ros.start("detector_and_tracker")
    camera = ros.start("camera", source=mjpeg.address)
    ros.wait(lambda: tracks)
    nodes.stop()
    ros.wait(lambda: "does not answer" in camera.output)
    tracks.clear()
    ros.start("detector_and_tracker")
    ros.wait(lambda: len(tracks) > 10)


@pytest.mark.parametrize("form", ["-p source:={}", "-p source:='{}", "source:={}", "-p sorce:={}"])
def test_a_camera_that_cannot_start_does_not_repeat_its_address(ros, form):
    address = f"rtsp://admin:{PASSWORD}@127.0.0.1:{free_port()}/video"
    camera = ros.start("camera", "-p", "video:=bad.gif", *form.format(address).split())
    assert camera.finish() == 1
    assert PASSWORD not in camera.output


def test_the_demo_runs_on_a_webcam_until_it_is_stopped(ros, webcam):
    out = ros.folder / "out"
    demo = ros.run(DEMO, "63", env={**os.environ, **webcam, "OLNT_DEMO_OUT": str(out)})
    rows = out / "tracks.txt"
    ros.wait(lambda: rows.exists() and rows.read_text().count("\n") > 30)
    demo.may_end = True
    demo.process.send_signal(signal.SIGTERM)
    demo.finish()
    assert " frames; tracks: " in demo.output
    assert abs(read_labels(rows).boxes[-1, 1] - 100) < 5
    assert len(list(open_source(out / "annotated.mp4"))) > 30

"""Network cameras on this machine's loopback, which can be cut off and restored."""

import base64
import socket
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from recordings import encoded

from olnt_ros.boxes import Box
from olnt_ros.synthetic import render, sprite, texture

PASSWORD = "hunter2secret"
BOX = "60,100,40,48"  # where the object is, give or take its sway
PATIENCE = 120.0  # seconds; only a failing test waits this long


def swaying_object():
    """Two seconds at 20 frames a second, which join up when repeated."""
    background, look = texture(320, 240), sprite((40, 50, 200))
    shifts = [*range(0, 10), *range(10, -10, -1), *range(-10, 0)]
    return [render(background, [(look, Box(60 + shift / 2, 100, 40, 48))]) for shift in shifts]


def wait_for(condition):
    limit = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < limit
        time.sleep(0.05)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class MjpegCamera(ThreadingHTTPServer):
    """While `fault` is "closed" it hangs up, and while "silent" it keeps connections waiting."""

    def __init__(self, frames, fps=20):
        super().__init__(("127.0.0.1", 0), _MjpegHandler)
        self.pictures, self.fps = [encoded(frame, ".jpg") for frame in frames], fps
        self.fault, self.file = "", b""
        self.address = f"http://admin:{PASSWORD}@127.0.0.1:{self.server_port}/video"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def cut(self):
        self.fault = "closed"

    def restore(self):
        self.fault = ""

    def close(self):
        self.cut()
        self.shutdown()
        self.server_close()


class _MjpegHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        token = base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {token}":
            self._answer(401, {"WWW-Authenticate": 'Basic realm="camera"'})
        elif self.path == "/file.avi":
            self._answer(200, {"Content-Length": len(self.server.file)})
            self.wfile.write(self.server.file)
        elif not self.path.startswith("/video"):
            self._answer(404, {})
        elif self.server.fault != "closed":
            self._answer(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
            with suppress(OSError):
                self._stream(self.server)

    def _answer(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, camera):
        head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
        index = 0
        while camera.fault != "closed":
            if not camera.fault:
                picture = camera.pictures[index % len(camera.pictures)]
                self.wfile.write(head % len(picture) + picture + b"\r\n")
                index += 1
            time.sleep(1 / camera.fps)

    def log_message(self, *_):
        pass


_MEDIAMTX = """
logLevel: info
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: no
hls: no
webrtc: no
srt: no
authInternalUsers:
- {{user: admin, pass: {password}, permissions: [{{action: publish}}, {{action: read}}]}}
paths: {{video: {{}}}}
"""


class RtspCamera:
    """MediaMTX, to which ffmpeg sends H.264. A cut kills both, as a power failure would."""

    def __init__(self, frames, folder):
        port, self._folder = free_port(), folder
        self.address = f"rtsp://admin:{PASSWORD}@127.0.0.1:{port}/video"
        (folder / "mediamtx.yml").write_text(_MEDIAMTX.format(port=port, password=PASSWORD))
        for number, frame in enumerate(frames):
            (folder / f"{number}.png").write_bytes(encoded(frame, ".png"))
        self._processes = []
        self.restore()

    def restore(self):
        log = self._folder / "log"
        with log.open("w") as file:
            self._start(["mediamtx", "mediamtx.yml"], stdout=file)
        wait_for(lambda: "listener opened" in log.read_text())
        sending = "-v error -re -loop 1 -framerate 20 -i %d.png -pix_fmt yuv420p -c:v libx264 -g 10"
        quickly = "-preset ultrafast -tune zerolatency -f rtsp -rtsp_transport tcp"
        self._start(["ffmpeg", *sending.split(), *quickly.split(), self.address])
        wait_for(lambda: "is publishing" in log.read_text())

    def cut(self):
        while self._processes:
            process = self._processes.pop(0)
            process.kill()
            process.wait()

    close = cut

    def _start(self, command, **options):
        process = subprocess.Popen(command, cwd=self._folder, stdin=subprocess.DEVNULL, **options)
        self._processes.append(process)

"""A program that holds one connection to a camera, and sends its frames to standard output.

It is a process of its own for two reasons. OpenCV and FFmpeg log addresses with their passwords,
and only here can all that they print be withheld. And a call that waits for a silent camera can
only be ended with its process.
"""

import faulthandler
import os
import pickle
import sys
import time

CONNECT_SECONDS = 7  # until the first frame
SILENT_SECONDS = 5  # between frames
IS_RECORDING = "this is a recording"


def main() -> None:
    target = pickle.load(sys.stdin.buffer)  # not an argument, which other users could list
    nowhere = os.open(os.devnull, os.O_WRONLY)
    frames = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # OpenCV logs to both
    faulthandler.dump_traceback_later(CONNECT_SECONDS, exit=True, file=nowhere)
    import cv2

    is_stream = "://" in str(target)
    device_backend = cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY
    capture = cv2.VideoCapture(target, cv2.CAP_FFMPEG if is_stream else device_backend)
    if str(target).startswith("http") and capture.get(cv2.CAP_PROP_FRAME_COUNT) > 1:
        sys.exit(IS_RECORDING)
    while (frame := capture.read()[1]) is not None:
        faulthandler.dump_traceback_later(SILENT_SECONDS, exit=True, file=nowhere)
        for log in (1, 2):  # the log is read only to learn why no frame came
            os.dup2(nowhere, log)
        own_time = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        pickle.dump((frame, time.monotonic(), own_time), frames, protocol=5)
        frames.flush()


if __name__ == "__main__":
    main()

"""The command's options. The work is imported only when it is asked for, so help is instant."""

import gc
import logging
import os
import signal
import sys
import warnings
from pathlib import Path
from typing import Any

import click

from olnt_ros.cli.interrupts import Interrupts
from olnt_ros.errors import InputError
from olnt_ros.io.live.address import without_passwords
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.version import VERSION


class _UserPath(click.Path):
    def convert(self, value: Any, param: Any, ctx: Any) -> Path:
        """The shell leaves the tilde of `--out=~/tracks.txt` as it is."""
        return Path(os.path.expanduser(value))  # noqa: PTH111  Path's own raises for "~draft.txt"


_PATH = _UserPath()
_TRACKERS = click.Choice(TrackerSettings.definitions()["tracker"].choices)

_source = click.argument("path", metavar="SOURCE")
_topic = click.option("--topic", metavar="T", help="The bag's camera, if it has several.")
_fps = click.option(
    "--fps",
    type=float,
    metavar="N",
    help="Frames a second, in place of the source's own times. A folder of images has 30.",
)
_start = click.option("--start", type=int, metavar="N", help="The first frame, counted from 1.")
_end = click.option("--end", type=int, metavar="N", help="The last frame.")
_show = click.option("--show", is_flag=True, help="Play the result in a window as it is made.")
_config = click.option(
    "--config", type=_PATH, metavar="FILE", help="A parameter file, the same as for the nodes."
)
_namespace = click.option(
    "--namespace", metavar="NS", help="The camera, if the parameter file is that of several."
)
_set = click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="NAME=VALUE",
    help="Any setting, over the parameter file's. Repeat for more.",
)


def _text_output(name: str, what: str, default: str | None = None) -> Any:
    return click.option(
        name,
        type=_PATH,
        metavar="FILE",
        default=default,
        show_default=True,
        callback=lambda _context, _option, path: Path("/dev/stdout") if str(path) == "-" else path,
        help=f"{what}; - for standard output.",
    )


@click.group(context_settings={"help_option_names": ["-h", "--help"]}, invoke_without_command=True)
@click.version_option(VERSION)
@click.pass_context
def olnt(context: click.Context) -> None:
    """Find moving objects in a video, images, a ROS bag or a live camera, and follow each one."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@olnt.command()
@_source
@click.option(
    "--box",
    "boxes",
    multiple=True,
    metavar="X,Y,W,H",
    help="An object in the first frame, in pixels from 0. Repeat for more.",
)
@click.option(
    "--pick", is_flag=True, help="Draw boxes, lines, zones and floor points with the mouse."
)
@click.option("--refine", is_flag=True, help="Use later frames too, for better tracks.")
@click.option(
    "--count", type=click.IntRange(1), metavar="N", help="Refine, knowing there are N objects."
)
@click.option(
    "--detections",
    metavar="FILE|TOPIC",
    help="Another detector's boxes: a table, a folder of YOLO files, or a topic of the bag.",
)
@click.option("--tracker", type=_TRACKERS, help=f"[default: {TrackerSettings.tracker}]")
@_topic
@_fps
@_start
@_end
@_config
@_namespace
@_set
@click.option(
    "--camera-info",
    type=_PATH,
    metavar="FILE",
    help="The lens's calibration as YAML, for floor_points. A bag's own is found without this.",
)
@_text_output("--out", "Where to write MOTChallenge text", "tracks.txt")
@_text_output("--table", "Also write a CSV with times, classes, velocities and metres")
@_text_output("--events", "Also write a CSV of the crossings of lines and the visits to zones")
@click.option("--out-bag", type=_PATH, metavar="DIR", help="Also write a ROS 2 bag of /tracks.")
@click.option(
    "--video", type=_PATH, metavar="FILE", help="Also write the frames with their tracks."
)
@_show
@click.pass_obj
def track(interrupts: Interrupts, **options: Any) -> None:
    """Follow objects through a video, a folder of images, a bag or a live camera.

    A live SOURCE is a webcam's number or path, or an rtsp:// or http:// address; Ctrl-C ends it.
    With neither --box nor --detections, whatever moves before a fixed camera is tracked.
    """
    from olnt_ros.cli.track import run

    run(interrupts, **options)


@olnt.command()
@_source
@_topic
@_fps
@_start
@_end
@_config
@_namespace
@_set
@_text_output("--out", "Where to write MOTChallenge text", "detections.txt")
@click.option("--masks", type=_PATH, metavar="DIR", help="Also write each frame's foreground.")
@click.option("--video", type=_PATH, metavar="FILE", help="Also write the frames with their boxes.")
@_show
@click.pass_obj
def detect(interrupts: Interrupts, **options: Any) -> None:
    """Find what moves before a fixed camera."""
    from olnt_ros.cli.detect import run

    run(interrupts, **options)


@olnt.command()
@click.argument("paths", metavar="TABLE...", type=_PATH, nargs=-1, required=True)
@_config
@_set
@_text_output("--out", "Where to write the CSV", "site.csv")
def merge(**options: Any) -> None:
    """Give each object one id across cameras that see one floor.

    Each TABLE is a camera's `olnt track --table`, made with floor_points.
    """
    from olnt_ros.cli.merge import run

    run(**options)


@olnt.command("eval")
@click.argument("tracks", type=_PATH)
@click.argument("truth", type=_PATH)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
@click.option("--report", type=_PATH, metavar="FILE", help="Write a page of plots and failures.")
@click.option(
    "--source",
    "path",
    type=_PATH,
    metavar="SOURCE",
    help="The recording, for the report's frames and to pair stamps with frame numbers.",
)
@_topic
@_fps
@click.option("--tracks-topic", metavar="T", help="The topic, if TRACKS is a bag with several.")
@click.option("--truth-topic", metavar="T", help="The topic, if TRUTH is a bag with several.")
@click.option("--id", "track_id", metavar="ID", help="Score this track alone.")
def evaluate(**options: Any) -> None:
    """Score tracks against true labels.

    Each is MOTChallenge, OTB or VOT text, or a bag with a Detection2DArray topic.
    """
    from olnt_ros.cli.evaluate import run

    run(**options)


def main() -> None:
    interrupts = Interrupts()
    _quieten_libraries()
    status, message = 0, ""
    try:
        olnt.main(prog_name="olnt", obj=interrupts, standalone_mode=False)
        interrupts.ignore()
    except BaseException as error:
        interrupts.ignore()
        # A library may have made another error of the KeyboardInterrupt. Abort is a closed window.
        if interrupts.received or isinstance(error, click.Abort):
            status, message = 128 + (interrupts.received or signal.SIGINT), "interrupted"
        elif isinstance(error, click.ClickException):
            status, message = 2, f"{error.format_message()} See `olnt --help`."
        elif isinstance(error, InputError):
            status, message = 2, str(error)
        elif isinstance(error, OSError):
            status, message = 1, str(error)
        elif isinstance(error, ImportError):
            status, message = 1, f"{error}: {_remedy(error)}"
        else:
            raise
    if message:
        click.echo("olnt: " + " ".join(without_passwords(message, sys.argv).splitlines()), err=True)
    gc.freeze()  # spares Python a last search of all that numba and SciPy hold
    sys.exit(status)


def _remedy(error: ImportError) -> str:
    if "cannot open shared object" in str(error):  # TrackEval brings OpenCV's desktop build along
        return "run `pip install --force-reinstall --no-deps opencv-python-headless`"
    return "install olnt_ros again with pip, or follow docs/install.md under ROS"


class _Once(logging.Filter):
    """A bag is opened for each topic that is read, and would warn each time."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        new = record.getMessage() not in self._said
        self._said.add(record.getMessage())
        return new


def _quieten_libraries() -> None:
    """We say what is wrong with an input in one line; its decoder would add several more."""
    handler = logging.StreamHandler()
    handler.addFilter(_Once())
    logging.basicConfig(format="olnt: warning: %(message)s", handlers=[handler])
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    warnings.filterwarnings("ignore", module="PIL")

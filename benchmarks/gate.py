"""The accuracy gate: fails when a score on a fixed subset falls below the committed baseline."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import click

from benchmarks.runs import OURS, Plan, run_all
from benchmarks.sequences import FROM_MOTION, WITH_DETECTIONS, data_folder
from benchmarks.tables import figure, print_table
from olnt_ros.evaluation.comparison import compare

_BASELINE = Path(__file__).with_name("baseline.json")
# Short sequences from both halves, with occlusion, absence, deformation, drones and grey video.
_SEQUENCES = (
    *("Bird2", "Bolt2", "Caviar1", "Coke", "Couple", "Crossing", "David3", "Deer", "DragonBaby"),
    *("Football1", "Freeman1", "Human7", "Jogging-2", "MountainBike", "Subway", "Surfer"),
    *("tld_pedestrian2", "tld_pedestrian3", "uav_wakeboard7", "vot14_bicycle", "vot_book"),
)
_SCENES = {"from motion": FROM_MOTION, "from det.txt": WITH_DETECTIONS}
# Another processor rounds differently, which can lose a track: means over many runs absorb that.
_TOLERANCES = {"AUC": 0.02, "HOTA": 2.5, "flagged": 0.1, "held": 0.1}


@click.command()
@click.option("--update", is_flag=True, help="Make today's scores the baseline.")
def main(update: bool) -> None:
    """Fail if any tracker, or the scene, has become less accurate."""
    scores = _single_scores() | {f"HOTA {kind}": _mean_hota(kind) for kind in _SCENES}
    if update:
        rounded = {name: round(value, 3) for name, value in scores.items()}
        _BASELINE.write_text(json.dumps(rounded, indent=2) + "\n")
    baseline = json.loads(_BASELINE.read_text())
    worse = regressions(scores, baseline)
    rows = (
        [name, figure(old), figure(scores[name]), "WORSE" if name in worse else ""]
        for name, old in baseline.items()
    )
    print_table("Accuracy gate", ["Score", "Baseline", "Now", ""], rows)
    if worse:
        raise SystemExit(f"worse than the baseline: {', '.join(worse)}; --update accepts that")


def regressions(scores: dict[str, float], baseline: dict[str, float]) -> list[str]:
    return [
        name
        for name, old in baseline.items()
        if not scores[name] >= old - _TOLERANCES[name.split()[0]]
    ]


def _single_scores() -> dict[str, float]:
    runs = run_all(Plan(OURS, ("plain", "mirrored", "third")), _SEQUENCES, jobs=2)
    scores = {f"AUC of {n}": fmean(r.scores.auc for r in runs if r.tracker == n) for n in OURS}
    absences = [run.scores for run in runs if run.tracker == "fused" and run.has_absences]
    scores["flagged by fused"] = fmean(run.flagged for run in absences)
    scores["held by fused"] = fmean(run.held for run in absences)
    return scores


def _mean_hota(kind: str) -> float:
    values = []
    with TemporaryDirectory() as scratch:
        out = Path(scratch, "tracks.txt")
        for name in _SCENES[kind]:
            folder = data_folder() / "multi" / name
            options = ["--detections", str(folder / "det.txt")] if "det.txt" in kind else []
            track = ["track", str(folder / "video.mp4"), "--out", str(out), *options]
            subprocess.run([sys.executable, "-m", "olnt_ros.cli", *track], check=True)
            values.append(compare(out, folder / "gt.txt").scores()["hota"] or 0.0)
    return fmean(values)


if __name__ == "__main__":
    main()

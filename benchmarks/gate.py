"""The accuracy gate: fails when a score on a fixed subset falls below the committed baseline."""

import json
from pathlib import Path

import click

from benchmarks.clips import clips
from benchmarks.runs import OURS, Plan, run_all
from benchmarks.scene_gate import scene_scores
from benchmarks.scores import mean, only, right_when_sure
from benchmarks.tables import figure, print_table

_BASELINE = Path(__file__).with_name("baseline.json")
# Short sequences with occlusion, absence, deformation, drones and grey video.
_SEQUENCES = (
    *("Bird2", "Bolt2", "Caviar1", "Coke", "Couple", "Crossing", "David3", "Deer", "DragonBaby"),
    *("Football1", "Freeman1", "Human7", "Jogging-2", "MountainBike", "Subway", "Surfer"),
    *("tld_pedestrian2", "tld_pedestrian3", "uav_wakeboard7", "vot14_bicycle", "vot_book"),
)
# Another processor rounds differently, which can lose a track: means over many runs absorb that.
# A negative tolerance marks a score that should be low.
_TOLERANCES = {
    "AUC": 0.03, "flagged": 0.1, "held": 0.07, "right": 0.03, "wrong": -0.035, "fooled": -0.1,
    "HOTA": 2.5, "MOTA": 4.0,
}  # fmt: skip


@click.command()
@click.option("--update", is_flag=True, help="Make today's scores the baseline.")
def main(update: bool) -> None:
    """Fail if any tracker, or the scene, has become less accurate."""
    scores = _single_scores() | scene_scores()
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
    def within_tolerance(name: str) -> bool:
        tolerance = _TOLERANCES[name.split()[0]]
        return (baseline[name] - scores[name]) / tolerance <= 1

    return [name for name in baseline if not within_tolerance(name)]


def _single_scores() -> dict[str, float]:
    short = (clip for clip in clips("single") if clip.name in _SEQUENCES)
    runs = run_all(Plan(OURS, ("plain", "third")), short, jobs=2)
    scores = {f"AUC of {name}": mean(only(runs, tracker=name), "auc") for name in OURS}
    absences = only(runs, tracker="fused", has_absences=True)
    scores |= {f"{score} through absences": mean(absences, score) for score in ("flagged", "held")}
    runs = run_all(Plan(("fused",), ("plain", "third")), clips("single-check", "episodes"), jobs=2)
    hard, episodes = only(runs, group="single-check"), only(runs, group="episodes")
    scores |= {
        "AUC on single-check": mean(hard, "auc"),
        "wrong on single-check": mean(hard, "wrong"),
    }
    scores |= {
        f"{score} in episodes": mean(episodes, score) for score in ("wrong", "fooled", "held")
    }
    return scores | {"right above 0.9": right_when_sure(runs)}


if __name__ == "__main__":
    main()

"""The fused tracker's parameters as fitted without each fold, for figures that are out of fold."""

import json
from dataclasses import asdict
from pathlib import Path

from benchmarks.clips import folds
from olnt_ros.trackers.fused.confidence import ContinuityCues, IdentityCues
from olnt_ros.trackers.fused.parameters import Parameters

_FILE = Path(__file__).with_name("folds.jsonl")


def save_folds(by_fold: list[Parameters]) -> None:
    _FILE.write_text("".join(json.dumps(asdict(parameters)) + "\n" for parameters in by_fold))


def load_folds() -> list[Parameters]:
    return [
        Parameters(
            **values
            | {
                "continuity": ContinuityCues(*values["continuity"]),
                "identity": IdentityCues(*values["identity"]),
            }
        )
        for values in map(json.loads, _FILE.read_text().splitlines())
    ]


def out_of_fold() -> dict[str, Parameters]:
    """For each clip's name, parameters that were fitted without its source video."""
    by_fold = load_folds()
    return {name: by_fold[fold] for name, fold in folds().items()}
